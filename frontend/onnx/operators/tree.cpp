// Tree ensembles. They become tables that `onnx.find_leaves` walks, so code does not grow with
// them.
#include "frontend/onnx/operators/forest.h"
#include "frontend/onnx/operators/ml.h"
#include "frontend/onnx/operators/votes.h"

#include <array>
#include <cmath>

namespace dslc::onnx {
namespace {

/// The greatest value of the type that is below the threshold, or that is not above it.
double greatestBelow(double threshold, bool orEqual, Scalar scalar) {
  if (!orEqual && threshold == -INFINITY)
    return NAN;
  double rounded = scalar == Scalar::F32 ? float(threshold) : threshold;
  if (rounded < threshold || (rounded == threshold && orEqual))
    return rounded;
  return scalar == Scalar::F32 ? std::nextafter(float(rounded), -INFINITY)
                               : std::nextafter(rounded, -double(INFINITY));
}

/// A branch that tests `<=` or `==`, which a missing value fails. A feature past the last stands
/// for a negated one.
struct Split {
  int64_t feature;
  bool isEquality;
  double threshold;
  std::array<Link, 2> children;
  int64_t set = -1; ///< if it tests a set of categories instead, the number of that
};

std::vector<Split> splitsOf(const Forest &forest, const Value &x) {
  std::vector<Split> splits(forest.branches.size());
  int64_t width = x.shape[1].value();
  for (auto [number, branch] : llvm::enumerate(forest.branches)) {
    require(branch.feature >= 0 && branch.feature < width, "a tree reads feature ", branch.feature,
            " of ", width);
    if (branch.test == Test::Member) {
      splits[number] = {branch.feature, false, 0, {branch.ifTrue, branch.ifFalse}, branch.set};
      continue;
    }
    bool isEquality = branch.test == Test::Equal || branch.test == Test::Unequal;
    bool isNegated = branch.test == Test::AtLeast || branch.test == Test::Greater ||
                     branch.test == Test::Unequal;
    double bound = greatestBelow(
        branch.threshold, branch.test != Test::Less && branch.test != Test::AtLeast, x.scalar);
    require(!std::isnan(branch.threshold) || isEquality || !isNegated, "a threshold is NaN");
    Link holds = isNegated ? branch.ifFalse : branch.ifTrue;
    Link fails = isNegated ? branch.ifTrue : branch.ifFalse;
    Link missing =
        branch.missingIsTrue || branch.test == Test::Unequal ? branch.ifTrue : branch.ifFalse;
    Split split{branch.feature,
                isEquality,
                isEquality && bound != branch.threshold ? NAN : bound,
                {holds, fails}};
    if (missing != fails && isEquality) {
      splits.push_back(split);
      split = {branch.feature, false, INFINITY, {Link(splits.size()) - 1, missing}};
    } else if (missing != fails) { // x > bound is -x < -bound
      double negated = std::isnan(bound) ? INFINITY : greatestBelow(-bound, false, x.scalar);
      split = {width + branch.feature, false, negated, {fails, holds}};
    }
    splits[number] = split;
  }
  return splits;
}

/// The branches that the roots reach: tree by tree and level by level, for the cache's sake.
Sizes orderOf(const std::vector<Split> &splits, const Sizes &roots) {
  Sizes order;
  std::vector<bool> seen(splits.size());
  auto reach = [&](Link link) {
    if (link >= 0 && !seen[link]) {
      seen[link] = true;
      order.push_back(link);
    }
  };
  size_t next = 0;
  for (Link root : roots)
    for (reach(root); next < order.size(); ++next)
      llvm::for_each(splits[order[next]].children, reach);
  return order;
}

/// The most steps from a root to a leaf; past 8 the walk tests for its end instead.
int64_t depthOf(const std::vector<Split> &splits, const Sizes &roots) {
  constexpr int64_t deep = 9;
  std::set<Link> level(roots.begin(), roots.end());
  int64_t depth = 0;
  for (; depth < deep && *level.rbegin() >= 0; ++depth)
    for (Link link : std::exchange(level, {}))
      if (link >= 0)
        level.insert(splits[link].children.begin(), splits[link].children.end());
  return depth;
}

/// A row of bits for each set: that of a NaN, that of any other value, and then one for each
/// category.
Value membersOf(Node &node, const Forest &forest) {
  int64_t words = 1;
  for (const Categories &set : forest.sets)
    for (int64_t category : set.members)
      words = std::max(words, (category + 2) / 32 + 1);
  Sizes bits(forest.sets.size() * words);
  for (auto [number, set] : llvm::enumerate(forest.sets)) {
    bits[number * words] = set.holdsNan;
    for (int64_t category : set.members)
      bits[number * words + (category + 2) / 32] |= int64_t{1} << (category + 2) % 32;
  }
  return node.constant(Scalar::I32, {std::ssize(forest.sets), words}, bits, "members");
}

/// Writes the tables, and gives the matrix of rows by leaves reached, one for each root and then
/// some that fill up the last group.
Value findLeaves(Node &node, const Forest &forest, const Value &x, Sizes roots) {
  constexpr int64_t treesInStep = 8;
  std::vector<Split> splits = splitsOf(forest, x);
  Sizes order = orderOf(splits, roots), numbers(splits.size());
  for (auto [number, link] : llvm::enumerate(order))
    numbers[link] = int64_t(number);
  auto branches = int64_t(order.size()), count = branches + int64_t(forest.leaves.size());
  auto numberOf = [&](Link link) { return link < 0 ? branches - 1 - link : numbers[link]; };

  Sizes features, children, equalities, sets;
  std::vector<double> thresholds;
  for (int64_t number = 0; number < count; ++number) {
    Link leaf = branches - 1 - number;
    Split split = number < branches ? splits[order[number]] : Split{0, false, 0, {leaf, leaf}};
    features.push_back(split.feature);
    equalities.push_back(split.isEquality);
    sets.push_back(split.set);
    thresholds.push_back(split.threshold);
    children.insert(children.end(), {numberOf(split.children[0]), numberOf(split.children[1])});
  }
  int64_t depth = depthOf(splits, roots), group = std::min(treesInStep, int64_t(roots.size()));
  int64_t groups = (int64_t(roots.size()) + group - 1) / group;
  roots.resize(groups * group, roots.back());
  for (Link &root : roots)
    root = numberOf(root);

  auto narrowest = [](int64_t limit) {
    return limit <= 1 << 8 ? Scalar::U8 : limit <= 1 << 16 ? Scalar::U16 : Scalar::I32;
  };
  bool negates = *llvm::max_element(features) >= x.shape[1].value();
  std::string arguments =
      join({negates ? cat("concat(", x, "[i], -", x, "[i])") : cat(x, "[i]"),
            node.constant(Scalar::I32, {groups, group}, roots, "roots").text,
            node.constant(narrowest(2 * x.shape[1].value()), {count}, features, "feature").text,
            node.constant(x.scalar, {count}, thresholds, "threshold").text,
            node.constant(narrowest(count), {count, 2}, children, "children").text,
            llvm::is_contained(equalities, 1)
                ? node.constant(Scalar::Bool, {count}, equalities, "tests_equality").text
                : "false",
            cat("first_leaf=", branches), cat("depth=", depth)});
  if (!forest.sets.empty())
    arguments += cat(", sets=", node.constant(Scalar::I32, {count}, sets, "sets"),
                     ", members=", membersOf(node, forest));
  return node.define(
      Scalar::I32, {x.shape[0], groups * group},
      cat("[ reshape(onnx.find_leaves(", arguments, "), {-1}) | i in 0..<", x.shape[0], " ]"),
      "leaves");
}

/// The rows, with a static number of features.
Value featuresRead(Node &node, const Forest &forest) {
  Value x = rowsOf(node);
  int64_t last = 0;
  for (const Branch &branch : forest.branches)
    last = std::max(last, branch.feature);
  return x.shape[1].isStatic() ? x : sliceAxis(node, x, 1, 0, Size(last) + 1);
}

/// The matrix of rows by targets. `aggregate` is sum, mean, min or max.
Value evaluate(Node &node, Forest forest, const std::string &aggregate, bool classifies = false) {
  Value x = featuresRead(node, forest);
  Sizes targetOfTree = targetsOfTrees(forest);
  findSets(forest);
  Shape shape = {x.shape[0], forest.targets};
  auto trees = int64_t(forest.roots.size());
  require(trees > 0, "it has no trees");
  bool adds = aggregate == "sum" || aggregate == "mean";
  require(adds || (forest.targets == 1 &&
                   llvm::none_of(forest.leaves, [](const Leaf &leaf) { return leaf.empty(); })),
          "MIN and MAX are supported for one target only");

  std::optional<double> unit = adds ? countVotes(forest, /*mayRound=*/classifies) : std::nullopt;
  std::vector<double> weights;
  auto tableOf = [&](const Sizes &sizes) {
    return unit ? node.constant(Scalar::I32, sizes, Sizes(weights.begin(), weights.end()), "votes")
                : node.constant(x.scalar, sizes, weights, "leaf_weights");
  };
  auto scoresOf = [&](int64_t count, const std::string &term) {
    Scalar scalar = unit ? Scalar::I32 : x.scalar;
    Value totals = node.define(
        scalar, Loops("i", shape),
        reduceIn(scalar, Loops("tree", {count}), adds ? "sum" : aggregate, term), "scores");
    double divisor = unit.value_or(1) * double(aggregate == "mean" ? trees : 1);
    if (!unit && divisor == 1)
      return totals;
    totals = convert(node, totals, unit ? Scalar::F64 : x.scalar);
    return convert(node, node.like(totals, cat(totals, " / ", literal(totals.scalar, divisor))),
                   x.scalar);
  };
  if (llvm::is_contained(targetOfTree, severalTargets)) {
    Sizes tableShape = {int64_t(forest.leaves.size()), forest.targets};
    weights.resize(productOf(tableShape));
    for (size_t leaf = 0; leaf < forest.leaves.size(); ++leaf)
      for (auto [target, weight] : forest.leaves[leaf])
        if (target >= 0 && target < forest.targets)
          weights[leaf * forest.targets + target] = weight;
    Value leaves = findLeaves(node, forest, x, forest.roots);
    return scoresOf(trees, tableOf(tableShape).at({cat("int(", leaves, "[i0, tree])"), "i1"}));
  }

  // Boosting gives each target trees of its own. An empty leaf fills up the shorter lists.
  forest.leaves.emplace_back();
  for (const Leaf &leaf : forest.leaves)
    weights.push_back(leaf.empty() ? 0 : leaf.begin()->second);
  std::map<int64_t, Sizes> rootsOf;
  int64_t longest = 1;
  for (auto [root, target] : llvm::zip(forest.roots, targetOfTree)) {
    rootsOf[target].push_back(root);
    longest = std::max(longest, int64_t(rootsOf[target].size()));
  }
  checkShape({forest.targets, longest, 2 * sizeof(Link)}); // bounds the memory of `links`
  Sizes links(forest.targets * longest, -int64_t(forest.leaves.size()));
  for (const auto &[target, own] : rootsOf)
    if (target != noTarget)
      llvm::copy(own, links.begin() + target * longest);
  Value leaves = findLeaves(node, forest, x, links);
  return scoresOf(longest, tableOf({int64_t(weights.size())})
                               .at({cat("int(", leaves, "[i0, ", longest, " * i1 + tree])")}));
}

Value withBase(Node &node, const Value &scores, const std::vector<double> &base) {
  if (llvm::all_of(base, [](double value) { return value == 0; }))
    return scores;
  return node.like(
      scores,
      cat(scores, " + ",
          node.constant(scores.scalar, {scores.shape[1].value()}, base, "base_values")),
      "scores");
}

Value importRegressor(Node &node) {
  std::string aggregate = node.choice("aggregate_function", {"SUM", "AVERAGE", "MIN", "MAX"});
  Value scores = evaluate(node, readNumberedNodes(node, "target", node.positive("n_targets", 1)),
                          aggregate == "AVERAGE" ? "mean" : llvm::StringRef(aggregate).lower());
  scores = withBase(node, scores, node.reals("base_values"));
  return convert(node, transformScores(node, scores, transformOf(node)), Scalar::F32);
}

/// With two classes, exporters store one score, that of the second: a margin or a probability.
Value scoresOfTwoClasses(Node &node, Forest forest, const std::string &transform) {
  std::vector<double> base = node.reals("base_values");
  require(transform == "NONE" || transform == "LOGISTIC",
          "its post_transform is not supported for one score");
  require(base.size() < 2 || base == std::vector(2, base[0]),
          "it has two base values for one score");
  bool isProbability = transform == "NONE";
  for (Leaf &leaf : forest.leaves)
    if (!leaf.empty()) {
      leaf = {{0, leaf.begin()->second}};
      isProbability &= leaf[0] >= 0;
    }
  forest.targets = 1;
  Value second = withBase(node, evaluate(node, std::move(forest), "sum", /*classifies=*/true),
                          slice(base, 0, 1));
  return isProbability ? concatenate(node, {node.like(second, cat("1 - ", second)), second}, 1)
                       : bothSides(node, second);
}

Value importClassifier(Node &node) {
  Value labels = labelsOf(node, "classlabels_int64s");
  Forest forest = readNumberedNodes(node, "class", labels.count().value());
  std::string transform = transformOf(node);
  Value scores = labels.count() == 2 && llvm::all_equal(node.integers("class_ids"))
                     ? scoresOfTwoClasses(node, std::move(forest), transform)
                     : withBase(node, evaluate(node, std::move(forest), "sum", /*classifies=*/true),
                                node.reals("base_values"));
  return node.setOutputs({bestLabels(node, labels, scores),
                          convert(node, transformScores(node, scores, transform), Scalar::F32)});
}

Value importTreeEnsemble(Node &node) {
  auto pick = [&](const char *name, int64_t otherwise, const Words &choices) {
    int64_t code = node.integer(name, otherwise);
    require(code >= 0 && size_t(code) < choices.size(), name, " ", code, " is not supported");
    return choices[code];
  };
  Value scores = evaluate(node, readLinkedNodes(node),
                          pick("aggregate_function", 1, {"mean", "sum", "min", "max"}));
  return transformScores(
      node, scores,
      pick("post_transform", 0, {"NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"}));
}

} // namespace

Operators treeOperators() {
  return {{"TreeEnsembleRegressor", importRegressor},
          {"TreeEnsembleClassifier", importClassifier},
          {"TreeEnsemble", importTreeEnsemble}};
}

} // namespace dslc::onnx
