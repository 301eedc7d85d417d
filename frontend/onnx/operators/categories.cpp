// Splits by category.
#include "frontend/onnx/operators/forest.h"

#include <bit>
#include <cmath>

namespace dslc::onnx {
namespace {

/// Each set has a bit for every category up to the greatest.
constexpr double mostCategories = 4096;

bool testsCategory(const Branch &branch) {
  return branch.test == Test::Equal && branch.threshold >= 0 && branch.threshold < mostCategories &&
         branch.threshold == std::floor(branch.threshold);
}

/// Gives equal numbers to equal trees. An exporter may copy a subtree for each link of a chain.
class Likeness {
public:
  explicit Likeness(const Forest &forest) : forest(forest), ofBranch(forest.branches.size(), -1) {}

  int64_t of(Link link) {
    if (link < 0)
      return -1 - leaves.emplace(forest.leaves[-1 - link], leaves.size()).first->second;
    if (ofBranch[link] < 0) {
      const Branch &branch = forest.branches[link];
      std::array key{branch.feature,
                     int64_t(branch.test),
                     std::bit_cast<int64_t>(branch.threshold),
                     int64_t(branch.missingIsTrue),
                     of(branch.ifTrue),
                     of(branch.ifFalse)};
      ofBranch[link] = branches.emplace(key, branches.size()).first->second;
    }
    return ofBranch[link];
  }

private:
  const Forest &forest;
  Sizes ofBranch;
  std::map<Leaf, int64_t> leaves;
  std::map<std::array<int64_t, 6>, int64_t> branches;
};

} // namespace

void findSets(Forest &forest) {
  const Forest old = llvm::any_of(forest.branches, testsCategory) ? forest : Forest();
  Likeness likeness(old);
  std::vector<bool> seen(old.branches.size());
  for (Sizes pending = old.roots; !pending.empty();) {
    Link link = pending.back();
    pending.pop_back();
    if (link < 0 || seen[link])
      continue;
    seen[link] = true;
    Branch &head = forest.branches[link];
    Categories set;
    Link rest = link;
    for (; rest >= 0 && testsCategory(old.branches[rest]); rest = old.branches[rest].ifFalse) {
      const Branch &next = old.branches[rest];
      if (next.feature != head.feature || likeness.of(next.ifTrue) != likeness.of(head.ifTrue))
        break;
      set.members.push_back(int64_t(next.threshold));
      set.holdsNan |= next.missingIsTrue;
    }
    if (rest != link) {
      head = {head.feature, Test::Member, 0, head.ifTrue, rest, false, std::ssize(forest.sets)};
      forest.sets.push_back(std::move(set));
    }
    pending.insert(pending.end(), {head.ifTrue, head.ifFalse});
  }
}

} // namespace dslc::onnx
