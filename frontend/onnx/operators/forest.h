// The trees of an ensemble, as read from a node's attributes.
#pragma once

#include "frontend/onnx/node.h"

namespace dslc::onnx {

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
  int64_t set = -1; ///< for a Member, once `findSets` has run
};

struct Categories {
  Sizes members;
  bool holdsNan = false;
};

/// The weight for each target that a leaf speaks of.
using Leaf = std::map<int64_t, double>;

struct Forest {
  std::vector<Branch> branches;
  std::vector<Leaf> leaves;
  std::vector<Link> roots;
  int64_t targets = 0;
  std::vector<Categories> sets = {};
};

/// The operators before TreeEnsemble name each node by its tree and its own number.
/// `kind` starts the names of the leaves' attributes: "class" or "target".
Forest readNumberedNodes(Node &, const std::string &kind, int64_t targets);
/// For TreeEnsemble.
Forest readLinkedNodes(Node &);

constexpr int64_t noTarget = -1, severalTargets = -2;

/// For each tree, the one target of all its leaves. Refuses a cycle, which would never end.
Sizes targetsOfTrees(const Forest &);

/// Makes one test for membership of each chain of tests for equality with small whole numbers, as
/// which exporters write a split by category. The forest must have no cycle.
void findSets(Forest &);

} // namespace dslc::onnx
