#include "passes/partition/strips.h"

#include "ir/ops/views.h"
#include "passes/nests.h"

namespace dslc::passes::partitioning {

using namespace ir;

namespace {

constexpr int64_t farthestReach = 64;
/// Neighbouring strips both make the rows that they share.
constexpr int64_t rowsPerRepeatedRow = 8;
/// A strip of so many rows holds whole sliding tiles, which are mostly 7 or 4 high.
constexpr int64_t wholeTiles = 28;

/// The rows that one load reads along an axis, as the counters within the reader turn.
std::optional<Strips> windowOf(const Op &reader, const Op &load, size_t axis) {
  Polynomial index = polynomialOf(indicesOf(load)[axis]);
  Strips window{.least = index.constant};
  for (const auto &[factors, slope] : index.terms) {
    Value *extent = factors.size() == 1 ? extentOf(factors[0]) : nullptr;
    if (!extent || !isDefinedWithin(factors[0], reader.region()))
      return std::nullopt;
    if (factors[0]->argumentOf == &reader.region() && !window.counter) {
      window.counter = factors[0];
      window.stride = slope;
    } else if (factors[0]->argumentOf != &reader.region() && extent->integer().value_or(0) > 0 &&
               *extent->integer() <= farthestReach && std::abs(slope) <= farthestReach) {
      int64_t span = slope * (*extent->integer() - 1);
      window.least += std::min<int64_t>(span, 0);
      window.reach += std::abs(span);
    } else {
      return std::nullopt;
    }
  }
  bool isNear = 0 < window.stride && window.stride <= farthestReach && 0 <= window.least &&
                window.least + window.reach <= farthestReach;
  return isNear ? std::optional(window) : std::nullopt;
}

} // namespace

std::optional<Strips> stripsOf(const Op &reader, const Op &producer,
                               llvm::ArrayRef<const Op *> loads, const MachineModel &machine) {
  size_t axis = producer.operands.size() - 2;
  std::optional<Strips> all;
  for (const Op *load : loads) {
    auto own = windowOf(reader, *load, axis);
    if (!own || (all && (own->counter != all->counter || own->stride != all->stride)))
      return std::nullopt;
    all = all.value_or(*own);
    int64_t most = std::max(all->least + all->reach, own->least + own->reach);
    all->least = std::min(all->least, own->least);
    all->reach = most - all->least;
  }
  double rowBytes = tripsOf(producer.operands.back()) * byteSize(producer.result()->type.scalar);
  auto fitting = static_cast<int64_t>(static_cast<double>(machine.firstCacheBytes) / 2 / rowBytes);
  int64_t wanted = std::max(fitting, rowsPerRepeatedRow * all->reach) / all->stride;
  all->rows = llvm::alignTo(std::max<int64_t>(wanted, 1), wholeTiles);
  bool gains = tripsOf(extentOf(all->counter)) > 1.5 * static_cast<double>(all->rows) &&
               all->counter != reader.region().arguments.all().back();
  return gains ? all : std::nullopt;
}

} // namespace dslc::passes::partitioning
