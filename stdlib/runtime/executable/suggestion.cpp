#include "stdlib/runtime/executable/suggestion.h"

#include <algorithm>
#include <cctype>

namespace dslc::runtime {
namespace {

bool alike(unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); }

/// Counts insertions, deletions, changes and swaps of neighbours, and ignores case.
size_t editDistance(std::string_view a, std::string_view b) {
  size_t width = b.size() + 1;
  formats::List<size_t> lastRows;
  lastRows.resize(3 * width);
  auto at = [&](size_t i, size_t j) -> size_t & { return lastRows[i % 3 * width + j]; };
  for (size_t i = 0; i <= a.size(); ++i)
    for (size_t j = 0; j <= b.size(); ++j) {
      size_t cost = i + j;
      if (i > 0 && j > 0)
        cost = std::min(
            {at(i - 1, j) + 1, at(i, j - 1) + 1, at(i - 1, j - 1) + !alike(a[i - 1], b[j - 1])});
      if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) && alike(a[i - 2], b[j - 1]))
        cost = std::min(cost, at(i - 2, j - 2) + 1);
      at(i, j) = cost;
    }
  return at(a.size(), b.size());
}

} // namespace

Suggestion::Suggestion(std::string_view misspelt)
    : misspelt(misspelt), bestDistance(1 + (misspelt.size() + 1) / 3) {}

void Suggestion::consider(const char *dashes, std::string_view name) {
  bool isAbbreviation = misspelt.size() >= 3 && name.starts_with(misspelt);
  size_t distance = isAbbreviation ? 1 : editDistance(misspelt, name);
  if (distance >= bestDistance)
    return;
  bestDistance = distance;
  best.clear();
  best.append(dashes).append(name);
}

formats::Text Suggestion::question() const {
  formats::Text text;
  if (!best.empty())
    text.print("; did you mean '%s'?", best.str());
  return text;
}

} // namespace dslc::runtime
