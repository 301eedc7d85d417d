#include "stdlib/runtime/formats/matching.h"

#include <algorithm>

namespace dslc::formats {

bool matchesExactly(const Shape &given, const Shape &wanted) {
  if (given.rank != wanted.rank)
    return false;
  for (int axis = 0; axis < given.rank; ++axis)
    if (wanted[axis] != dynamicExtent && wanted[axis] != given[axis])
      return false;
  return true;
}

bool matchAxes(const Shape &given, const Shape &wanted, Missing missing, Shape &result) {
  // Whether the axes from these two on match.
  bool restMatches[maxRank + 1][maxRank + 1] = {};
  auto canPair = [&](int g, int w) {
    return g < given.rank && w < wanted.rank && restMatches[g + 1][w + 1] &&
           (wanted[w] == dynamicExtent || wanted[w] == given[g]);
  };
  auto canSkipGiven = [&](int g, int w) {
    return g < given.rank && given[g] == 1 && restMatches[g + 1][w];
  };
  auto canSkipWanted = [&](int g, int w) {
    return w < wanted.rank && restMatches[g][w + 1] &&
           (wanted[w] == 1 || (wanted[w] == dynamicExtent && missing == Missing::HasLengthOne));
  };
  for (int g = given.rank; g >= 0; --g)
    for (int w = wanted.rank; w >= 0; --w)
      restMatches[g][w] = (g == given.rank && w == wanted.rank) || canPair(g, w) ||
                          canSkipGiven(g, w) || canSkipWanted(g, w);
  if (!restMatches[0][0])
    return false;

  result = {};
  for (int g = 0; result.rank < wanted.rank;) {
    if (canPair(g, result.rank))
      result.add(given[g++]);
    else if (canSkipGiven(g, result.rank))
      ++g;
    else
      result.add(1);
  }
  return true;
}

bool matchCount(int64_t count, const Shape &wanted, Shape &result) {
  int64_t each = withDynamicAs(1, wanted).count();
  result = withDynamicAs(each > 0 ? count / each : 0, wanted);
  return std::count(wanted.extents, wanted.extents + wanted.rank, dynamicExtent) <= 1 &&
         result.count() == count;
}

Shape withDynamicAs(int64_t length, Shape shape) {
  std::replace(shape.extents, shape.extents + shape.rank, dynamicExtent, length);
  return shape;
}

} // namespace dslc::formats
