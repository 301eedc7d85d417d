#include "backend/opencl/source.h"

#include "backend/c/unit.h"
#include "backend/library/c_text.h"
#include "backend/opencl/helpers.h"
#include "ir/analysis.h"

#include <llvm/Support/Regex.h>

namespace dslc::backend {
namespace {

/// The arguments of `dsl_gpu_launch` come first. The first word keeps the lowest item that failed.
constexpr const char *kernel = R"(
__kernel void run(int first, int end, __global long *words, __global long *faults, int fault_words,
                  __global uchar *scratch, long scratch_bytes$0) {
  int place = (int)get_global_id(0);
  if (place < end - first &&
      element(0, first + place, words, faults + (long)place * fault_words, scratch + place * scratch_bytes$1))
    atomic_min((volatile __global int *)words, place);
}
)";
constexpr size_t argumentsBeforeBuffers = 4;

void dropNames(const ir::Block &block) {
  for (ir::Value *argument : block.arguments)
    argument->name = nullptr;
  for (const auto &op : block.ops) {
    for (ir::Value *result : op->results)
      result->name = nullptr;
    for (const auto &region : op->regions)
      dropNames(*region);
  }
}

/// Every pointer in a kernel is to global memory, and `long` has 64 bits. The text holds no name or
/// string of the user's.
std::string inOpenclTerms(llvm::StringRef text) {
  static const llvm::Regex pattern(
      R"(((const )?(void|dsl_context|bool|float|double|u?int[0-9]+_t) \*)|([0-9]U?L)L)");
  std::string result;
  while (!text.empty()) {
    auto [line, rest] = text.split('\n');
    for (llvm::SmallVector<llvm::StringRef> parts; pattern.match(line, &parts);) {
      result.append(line.begin(), parts[0].begin());
      result += parts[1].empty() ? parts[4].str() : "__global " + parts[1].str();
      line = line.drop_front(parts[0].end() - line.begin());
    }
    result += line.str() + "\n";
    text = rest;
  }
  return result;
}

std::string definitionsFor(const ir::Block &body) {
  std::map<std::string, std::string> definitions;
  ir::walk(body, [&](const ir::Op &op) {
    std::string name = ir::infoOf(op.opcode).name;
    if (op.opcode == ir::Opcode::Call)
      definitions[op.attributes.text] =
          opencl::helperNamed(op.attributes.text, op.operands.back()->type.scalar);
    else if (op.is(ir::Elementwise) && op.result()->type == ir::Scalar::F32)
      definitions[name] = fill("#define $0f $0\n", {name});
  });
  std::string text;
  for (const auto &[name, definition] : definitions)
    text += definition;
  return text;
}

} // namespace

std::string openclSourceOf(ir::Function &item) {
  dropNames(*item.body);
  Options options;
  c::Unit unit(options, "");
  c::emitEntry(unit, item, "element", /*isStatic=*/true);
  std::string parameters, arguments;
  for (size_t number = argumentsBeforeBuffers; number < item.body->arguments.size(); ++number) {
    parameters += ", __global uchar *buffer" + std::to_string(number);
    arguments += ", buffer" + std::to_string(number);
  }
  return opencl::dialectOfC + definitionsFor(*item.body) +
         inOpenclTerms(unit.definitions + unit.functions) + fill(kernel, {parameters, arguments});
}

} // namespace dslc::backend
