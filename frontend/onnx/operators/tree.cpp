// Tree ensembles. They become tables that `onnx.find_leaf` walks, so code does not grow with them.
#include "frontend/onnx/operators/ml.h"

#include <cmath>

namespace dslc::onnx {
namespace {

/// In the order of TreeEnsemble's codes.
enum class Test : uint8_t { AtMost, Less, AtLeast, Greater, Equal, Unequal, Member };

/// A link to a node: a branch's number, or -1 - a leaf's.
using Link = int64_t;

struct Branch {
  int64_t feature;
  Test test;
  double threshold;
  Link ifTrue, ifFalse;
  bool missingIsTrue;
};

/// The weight for each target that a leaf speaks of.
using Leaf = std::map<int64_t, double>;

struct Forest {
  std::vector<Branch> branches;
  std::vector<Leaf> leaves;
  std::vector<Link> roots;
  int64_t targets = 0;
};

template <class... Lists> void requireLength(size_t length, const Lists &...lists) {
  require(((lists.size() == length) && ...), "its lists of nodes or of leaves differ in length");
}

Sizes missingOf(Node &node, size_t count) {
  Sizes missing = node.integers("nodes_missing_value_tracks_true");
  return missing.empty() ? Sizes(count, 0) : missing;
}

/// The operators before TreeEnsemble name each node by its tree and its own number.
Forest readNumberedNodes(Node &node, const std::string &kind, int64_t targets) {
  node.ignore({"nodes_hitrates", "nodes_hitrates_as_tensor"});
  Sizes trees = node.integers("nodes_treeids"), numbers = node.integers("nodes_nodeids");
  Sizes features = node.integers("nodes_featureids"), missing = missingOf(node, trees.size());
  Sizes ifTrue = node.integers("nodes_truenodeids"), ifFalse = node.integers("nodes_falsenodeids");
  Words modes = node.texts("nodes_modes");
  std::vector<double> thresholds = node.reals("nodes_values");
  requireLength(trees.size(), numbers, features, missing, ifTrue, ifFalse, modes, thresholds);

  Forest forest{.targets = targets};
  std::map<std::pair<int64_t, int64_t>, Link> links;
  std::set<int64_t> treesSeen;
  int64_t branches = 0;
  for (size_t at = 0; at < trees.size(); ++at) {
    if (modes[at] == "LEAF")
      forest.leaves.emplace_back();
    Link link = modes[at] == "LEAF" ? -int64_t(forest.leaves.size()) : branches++;
    if (!links.emplace(std::pair(trees[at], numbers[at]), link).second)
      refuse("tree ", trees[at], " has two nodes numbered ", numbers[at]);
    if (treesSeen.insert(trees[at]).second)
      forest.roots.push_back(link);
  }
  auto linkTo = [&](int64_t tree, int64_t number) {
    auto found = links.find({tree, number});
    require(found != links.end(), "tree ", tree, " has no node ", number);
    return found->second;
  };
  const Words tests = {"BRANCH_LEQ", "BRANCH_LT",  "BRANCH_GTE", "BRANCH_GT",
                       "BRANCH_EQ",  "BRANCH_NEQ", "LEAF"};
  for (size_t at = 0; at < trees.size(); ++at) {
    auto test = llvm::find(tests, modes[at]);
    if (test == tests.end())
      refuse("the mode ", quote(modes[at]), " is not supported");
    if (modes[at] != "LEAF")
      forest.branches.push_back({features[at], Test(test - tests.begin()), thresholds[at],
                                 linkTo(trees[at], ifTrue[at]), linkTo(trees[at], ifFalse[at]),
                                 missing[at] != 0});
  }

  Sizes leafTrees = node.integers(kind + "_treeids"),
        leafNumbers = node.integers(kind + "_nodeids");
  Sizes leafTargets = node.integers(kind + "_ids");
  std::vector<double> weights = node.reals(kind + "_weights");
  requireLength(leafTrees.size(), leafNumbers, leafTargets, weights);
  for (size_t at = 0; at < weights.size(); ++at)
    if (Link link = linkTo(leafTrees[at], leafNumbers[at]); link < 0)
      forest.leaves[-1 - link][leafTargets[at]] += weights[at];
  return forest;
}

/// A test for membership becomes a chain of tests for equality.
void expandSets(Forest &forest, const std::vector<double> &members) {
  size_t next = 0;
  for (size_t at = 0, count = forest.branches.size(); at < count; ++at) {
    if (forest.branches[at].test != Test::Member)
      continue;
    Branch &head = forest.branches[at];
    head.test = Test::Equal;
    head.threshold = NAN;
    Branch link = head;
    for (; next < members.size() && !std::isnan(members[next]); ++next) {
      link.threshold = members[next];
      forest.branches.push_back(link);
      link.ifFalse = int64_t(forest.branches.size()) - 1;
    }
    forest.branches[at].ifFalse = link.ifFalse;
    ++next;
  }
}

Forest readLinkedNodes(Node &node) {
  node.ignore({"nodes_hitrates"});
  Sizes features = node.integers("nodes_featureids"),
        tests = integersOf(node.tensor("nodes_modes"));
  Sizes ifTrue = node.integers("nodes_truenodeids"), trueIsLeaf = node.integers("nodes_trueleafs");
  Sizes ifFalse = node.integers("nodes_falsenodeids"),
        falseIsLeaf = node.integers("nodes_falseleafs");
  Sizes missing = missingOf(node, features.size()), leafTargets = node.integers("leaf_targetids");
  std::vector<double> thresholds = node.reals("nodes_splits"), weights = node.reals("leaf_weights");
  requireLength(features.size(), tests, ifTrue, trueIsLeaf, ifFalse, falseIsLeaf, missing,
                thresholds);
  requireLength(weights.size(), leafTargets);

  Forest forest{.targets = node.positive("n_targets", 1)};
  auto linkTo = [&](int64_t number, bool isLeaf) {
    require(number >= 0 && size_t(number) < (isLeaf ? weights : thresholds).size(),
            "it has no node ", number);
    return isLeaf ? -1 - number : number;
  };
  for (int64_t root : node.integers("tree_roots"))
    forest.roots.push_back(linkTo(root, false));
  for (size_t at = 0; at < weights.size(); ++at)
    forest.leaves.push_back({{leafTargets[at], weights[at]}});
  for (size_t at = 0; at < features.size(); ++at) {
    require(tests[at] >= 0 && tests[at] <= int(Test::Member), "the mode ", tests[at],
            " is not supported");
    forest.branches.push_back({features[at], Test(tests[at]), thresholds[at],
                               linkTo(ifTrue[at], trueIsLeaf[at]),
                               linkTo(ifFalse[at], falseIsLeaf[at]), missing[at] != 0});
  }
  expandSets(forest, node.reals("membership_values"));
  return forest;
}

constexpr int64_t noTarget = -1, severalTargets = -2;

/// For each tree, the one target of all its leaves. Refuses a cycle, which would never end.
Sizes targetsOfTrees(const Forest &forest) {
  auto merge = [](int64_t a, int64_t b) {
    return a == noTarget || a == b ? b : b == noTarget ? a : severalTargets;
  };
  enum State : uint8_t { Unseen, Open, Done };
  std::vector<State> states(forest.branches.size(), Unseen);
  Sizes ofBranch(forest.branches.size());
  std::function<int64_t(Link, int)> visit = [&](Link link, int depth) {
    int64_t only = noTarget;
    if (link < 0) {
      for (auto [target, weight] : forest.leaves[-1 - link]) {
        require(target >= 0 && target < forest.targets, "it has no class or target ", target);
        only = merge(only, target);
      }
      return only;
    }
    require(states[link] != Open, "a tree has a cycle");
    require(depth < 10'000, "a tree is deeper than the limit of 10000");
    if (std::exchange(states[link], Open) == Unseen) {
      const Branch &branch = forest.branches[link];
      ofBranch[link] = merge(visit(branch.ifTrue, depth + 1), visit(branch.ifFalse, depth + 1));
    }
    states[link] = Done;
    return ofBranch[link];
  };
  Sizes targets;
  for (Link root : forest.roots)
    targets.push_back(visit(root, 0));
  return targets;
}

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

/// Writes the branches with only two tests, `<=` and `==`, and gives the arguments of `find_leaf`
/// after the root.
std::string writeBranches(Node &node, const Forest &forest, const Value &x) {
  Sizes features, links, equalities;
  std::vector<double> thresholds;
  for (const Branch &branch : forest.branches) {
    require(branch.feature >= 0 && branch.feature < x.shape[1], "a tree reads feature ",
            branch.feature, " of ", x.shape[1]);
    bool isEquality = branch.test == Test::Equal || branch.test == Test::Unequal;
    bool isNegated = branch.test == Test::AtLeast || branch.test == Test::Greater ||
                     branch.test == Test::Unequal;
    double bound = greatestBelow(
        branch.threshold, branch.test != Test::Less && branch.test != Test::AtLeast, x.scalar);
    require(!std::isnan(branch.threshold) || isEquality || !isNegated, "a threshold is NaN");
    features.push_back(branch.feature);
    equalities.push_back(isEquality);
    thresholds.push_back(isEquality && bound != branch.threshold ? NAN : bound);
    links.insert(
        links.end(),
        {isNegated ? branch.ifFalse : branch.ifTrue, isNegated ? branch.ifTrue : branch.ifFalse,
         branch.missingIsTrue || branch.test == Test::Unequal ? branch.ifTrue : branch.ifFalse});
  }
  auto count = int64_t(features.size());
  return join({node.constant(Scalar::I32, {count}, features, "feature").text,
               node.constant(x.scalar, {count}, thresholds, "threshold").text,
               node.constant(Scalar::I32, {count, 3}, links, "children").text,
               llvm::is_contained(equalities, 1)
                   ? node.constant(Scalar::Bool, {count}, equalities, "tests_equality").text
                   : "false"});
}

/// The matrix of rows by targets. `aggregate` is sum, mean, min or max.
Value evaluate(Node &node, Forest forest, const std::string &aggregate) {
  Value x = rowsOf(node);
  Sizes targetOfTree = targetsOfTrees(forest), shape = {x.shape[0], forest.targets};
  auto trees = int64_t(forest.roots.size());
  require(trees > 0, "it has no trees");
  if (forest.branches.empty())
    forest.branches.push_back({0, Test::AtMost, 0, -1, -1, false});
  std::string tables = writeBranches(node, forest, x);
  auto leafOf = [&](const std::string &row, const std::string &root) {
    return cat("onnx.find_leaf(", x, "[", row, "], ", root, ", ", tables, ")");
  };
  bool adds = aggregate == "sum" || aggregate == "mean";
  std::string operation = adds ? "sum" : aggregate,
              divisor = aggregate == "mean" ? cat(" / ", trees) : "";
  require(adds || (forest.targets == 1 &&
                   llvm::none_of(forest.leaves, [](const Leaf &leaf) { return leaf.empty(); })),
          "MIN and MAX are supported for one target only");

  std::vector<double> weights;
  if (llvm::is_contained(targetOfTree, severalTargets)) {
    Sizes tableShape = {int64_t(forest.leaves.size()), forest.targets};
    weights.resize(countOf(tableShape));
    for (size_t leaf = 0; leaf < forest.leaves.size(); ++leaf)
      for (auto [target, weight] : forest.leaves[leaf])
        if (target >= 0 && target < forest.targets)
          weights[leaf * forest.targets + target] = weight;
    Value roots = node.constant(Scalar::I32, {trees}, forest.roots, "roots");
    Value leaves = node.define(Scalar::I32, Loops("i", {x.shape[0], trees}),
                               cat("int32(", leafOf("i0", roots.at({"i1"})), ")"), "leaves");
    std::string term = node.constant(x.scalar, tableShape, weights, "leaf_weights")
                           .at({cat("int(", leaves, "[i0, tree])"), "i1"});
    return node.define(x.scalar, Loops("i", shape),
                       Loops("tree", {trees}).reduce("sum", term) + divisor, "scores");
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
  Sizes links(countOf({forest.targets, longest, 16}) / 16, -int64_t(forest.leaves.size()));
  for (const auto &[target, own] : rootsOf)
    if (target != noTarget)
      llvm::copy(own, links.begin() + target * longest);
  Value roots = node.constant(Scalar::I32, {forest.targets, longest}, links, "roots");
  std::string term = node.constant(x.scalar, {int64_t(weights.size())}, weights, "leaf_weights")
                         .at({leafOf("i0", roots.at({"i1", "tree"}))});
  return node.define(x.scalar, Loops("i", shape),
                     Loops("tree", {longest}).reduce(operation, term) + divisor, "scores");
}

Value withBase(Node &node, const Value &scores, const std::vector<double> &base) {
  if (llvm::all_of(base, [](double value) { return value == 0; }))
    return scores;
  return node.like(
      scores,
      cat(scores, " + ", node.constant(scores.scalar, {scores.shape[1]}, base, "base_values")),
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
  Value second = withBase(node, evaluate(node, std::move(forest), "sum"), slice(base, 0, 1));
  return isProbability ? concatenate(node, {node.like(second, cat("1 - ", second)), second}, 1)
                       : bothSides(node, second);
}

Value importClassifier(Node &node) {
  Value labels = labelsOf(node, "classlabels_int64s");
  Forest forest = readNumberedNodes(node, "class", labels.count());
  std::string transform = transformOf(node);
  Value scores =
      labels.count() == 2 && llvm::all_equal(node.integers("class_ids"))
          ? scoresOfTwoClasses(node, std::move(forest), transform)
          : withBase(node, evaluate(node, std::move(forest), "sum"), node.reals("base_values"));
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
