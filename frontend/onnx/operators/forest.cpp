#include "frontend/onnx/operators/forest.h"

#include <cmath>

namespace dslc::onnx {
namespace {

template <class... Lists> void requireLength(size_t length, const Lists &...lists) {
  require(((lists.size() == length) && ...), "its lists of nodes or of leaves differ in length");
}

Sizes missingOf(Node &node, size_t count) {
  Sizes missing = node.integers("nodes_missing_value_tracks_true");
  return missing.empty() ? Sizes(count, 0) : missing;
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
    if (link.ifFalse != forest.branches[at].ifFalse) {
      forest.branches[at] = forest.branches.back();
      forest.branches.pop_back();
    }
    ++next;
  }
}

} // namespace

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

} // namespace dslc::onnx
