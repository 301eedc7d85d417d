#include "passes/gpu/launch.h"

#include "passes/gpu/pointers.h"

#include <llvm/Support/SaveAndRestore.h>

namespace dslc::passes::gpu {
namespace {

using namespace ir;

/// A reduction leaves totals for each group. If they are more, a second kernel combines them first.
constexpr int64_t mostTotalsOfHost = 4096;

class Launcher {
public:
  Launcher(Rewriter &host, const Options &options) : b_(host), options_(options) {}

  Values launch(const Op &map, KernelBuilder &way, Value *work, bool isLast) {
    DeviceKernel kernel = way.build();
    run(map, kernel, work);
    if (map.results.empty())
      return {};
    auto combine = [&](Builder &b) {
      auto totalsOf = [&](ValueRange group) {
        Values totals;
        for (const Value *result : map.results)
          totals.push_back(b.load(result->type, kernel.totals,
                                  offsetOfTotal(b, result, group[0], kernel.groups)));
        return totals;
      };
      return b.map(kernel.groups, totalsOf, {.combine = map.attributes.combine});
    };
    auto onHost = [&] { return combine(b_); };
    auto onDevice = [&] {
      Block apart;
      Builder builder(apart);
      const Op &rest = *combine(builder)[0]->op;
      return launch(rest, *asItems(b_, rest), b_.convert(kernel.groups, Scalar::F64), true);
    };
    Value *areFew = isLast
                        ? b_.boolean(true)
                        : b_.le(kernel.groups, b_.i32(mostTotalsOfHost / std::ssize(map.results)));
    Values results = !areFew->constant()      ? b_.ifElse(areFew, onHost, onDevice)
                     : areFew->integer() == 1 ? onHost()
                                              : onDevice();
    b_.create(Opcode::Release, kernel.totals, {});
    return results;
  }

private:
  void run(const Op &map, DeviceKernel &kernel, Value *work) {
    int64_t room = std::max<int64_t>({std::ssize(kernel.words), kernel.shape.faultWords, 1});
    Value *words =
        b_.create(Opcode::Local, {}, {Scalar::Ptr}, {.type = Type(Scalar::I64, {room})})[0];
    for (auto [number, scalar] : llvm::enumerate(kernel.words))
      b_.store(words, offsetOfWord(b_, number, scalar->type.scalar), scalar);
    auto text = [&](const std::string &bytes) { return b_.constant(Constant::string(bytes)); };
    Value *status = b_.call(
        "dsl_gpu_launch",
        {text(options_.writeKernel(kernel.function, kernel.shape)), text(b_.location.text()),
         kernel.groups, b_.i32(kernel.shape.groupSize), work, words,
         b_.i32(std::ssize(kernel.words)), b_.i32(kernel.shape.faultWords), kernel.scratchBytes},
        {Scalar::I32})[0];
    b_.check(b_.le(b_.i32(0), status), "");
    if (!kernel.checks.empty())
      b_.ifThen(b_.lt(b_.i32(0), status), [&] { repeatFault(map, kernel.checks, words); });
    b_.create(Opcode::Release, words, {});
  }

  /// The host fails in the same check, with the scalars that the device has left.
  void repeatFault(const Op &map, llvm::ArrayRef<const Op *> checks, Value *words) {
    Value *failed = b_.load(Scalar::I64, words, b_.i32(0));
    for (auto [number, op] : llvm::enumerate(checks)) {
      llvm::SaveAndRestore place(b_.location, op->location.file ? op->location : b_.location);
      Values scalars;
      size_t word = 1;
      for (Value *scalar : op->operandsFrom(1))
        scalars.push_back(
            !isKnownOutside(scalar, map)
                ? b_.load(scalar->type, words, offsetOfWord(b_, word++, scalar->type.scalar))
            : scalar->constant() ? b_.constant(*scalar->constant())
                                 : b_.lookup(scalar));
      b_.check(b_.ne(failed, b_.i64(static_cast<int64_t>(number))), op->attributes.text, scalars);
    }
  }

  Rewriter &b_;
  const Options &options_;
};

} // namespace

Values launch(Rewriter &host, const Op &map, KernelBuilder &way, Value *work,
              const Options &options) {
  return Launcher(host, options).launch(map, way, work, false);
}

} // namespace dslc::passes::gpu
