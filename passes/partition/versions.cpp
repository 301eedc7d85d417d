// Multi-versioning. A contraction's tile is many lanes wide and several rows high, so it is mostly
// idle if an extent turns out to be short:
//
//   if (columns <= 4) { dot products } else if (rows <= 3) { flat tiles } else { the usual tiles }
//
// One version takes all the elements, so equal rows and columns still give equal sums.
#include "passes/partition/steps.h"
#include "passes/schedule/planner.h"
#include "passes/tile/nest_builder.h"

namespace dslc::passes::partitioning {

using namespace ir;
using namespace scheduling;

namespace {

/// A version is as much code again.
constexpr double leastSaving = 1.0 / 3;

/// The nest for up to `limit` elements along an axis.
struct Version {
  int axis;
  int limit;
  /// If its lanes run along a sum of unknown length, that must fill them.
  Value *terms = nullptr;
  int fewestTerms = 0;
};
using Versions = llvm::SmallVector<Version, 2>;

bool isUnbounded(const Value *extent) { return boundOf(extent) == INT32_MAX; }

std::optional<Version> tryVersion(const Op &map, const Schedule &usual, Version version,
                                  const Options &options) {
  if (!isUnbounded(map.operands[version.axis]))
    return std::nullopt;
  Rewriter writer;
  auto draft = writer.makeBlock({}, [&](ValueRange) {
    Values extents = map.operands;
    extents[version.axis] = writer.i32(version.limit);
    auto element = [&](ValueRange at) { return writer.inlineBlock(map.region(), at); };
    return writer.map(extents, element, map.attributes);
  });
  const Op &small = *draft->ops.back();
  Planner planner(options);
  const Plan &plan = planner.planFor(small);
  double otherwise = planner.cyclesUnder(small, usual);
  if (!std::isfinite(otherwise) || plan.cycles > (1 - leastSaving) * otherwise)
    return std::nullopt;
  for (const auto &[inner, its] : llvm::drop_begin(plan.schedules))
    if (Value *extent = inner->operands[its.laneAxis];
        its.lanes > 0 && isUnbounded(extent) && !isDefinedWithin(extent, *draft)) {
      version.terms = extent;
      version.fewestTerms = its.lanes;
    }
  return version;
}

Versions versionsOf(const Op &map, const Options &options) {
  // Each version may lay the constants out in its own way.
  if (llvm::none_of(map.operands, isUnbounded) || !stacksAll(map) || !canJam(map) ||
      llvm::any_of(arraysOf(map),
                   [&](const Value *array) { return isLargeConstant(array, options.machine); }))
    return {};
  Schedule usual = Planner(options).planFor(map).schedules[0].second;
  Versions versions;
  auto add = [&](int axis, int limit) {
    if (auto version = tryVersion(map, usual, {axis, std::max(limit, 1)}, options))
      versions.push_back(*version);
  };
  if (usual.lanes > 0)
    add(usual.laneAxis, nativeLanesOf(map, options) / 4);
  if (usual.lanes > 0 && usual.height > 0)
    add(usual.jamAxis, usual.height / 2);
  return versions;
}

class Versioner : public NestBuilder {
public:
  llvm::DenseMap<const Op *, Versions> versions;

private:
  void visit(const Op &op) override {
    auto found = versions.find(&op);
    if (found == versions.end()) {
      clone(op);
      return;
    }
    restructure(op, [&](Body element) { return run(lookup(op.operands), found->second, element); });
  }

  Values run(Values extents, llvm::ArrayRef<Version> choices, Body element) {
    if (choices.empty())
      return map(extents, element);
    const Version &version = choices[0];
    Value *extent = extents[version.axis], *limit = i32(version.limit);
    Value *isShort = both(lt(i32(0), extent), le(extent, limit));
    if (version.terms)
      isShort = both(isShort, le(i32(version.fewestTerms), lookup(version.terms)));
    // The same extent, in a form that shows its bounds to the planner.
    Values bounded = extents;
    bounded[version.axis] = min(max(extent, i32(1)), limit);
    return ifElse(
        isShort, [&] { return map(bounded, element); },
        [&] { return run(extents, choices.drop_front(), element); });
  }
};

} // namespace

void addShortVersions(Function &function, const Options &options) {
  Versioner versioner;
  for (const Op *map : openMapsOf(function, options))
    if (Versions versions = versionsOf(*map, options); !versions.empty())
      versioner.versions[map] = std::move(versions);
  if (!versioner.versions.empty())
    versioner.rewrite(function);
}

} // namespace dslc::passes::partitioning
