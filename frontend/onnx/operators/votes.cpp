#include "frontend/onnx/operators/votes.h"

#include <cmath>
#include <numeric>

namespace dslc::onnx {
namespace {

/// The multiple of `1 / parts` that was stored as this weight, in those parts.
std::optional<double> partsIn(double weight, double parts) {
  double scaled = weight * parts, nearest = std::round(scaled);
  double epsilon = float(weight) == weight ? 0x1p-23 : 0x1p-52;
  return std::abs(scaled - nearest) <= scaled * epsilon ? std::optional(nearest) : std::nullopt;
}

} // namespace

std::optional<double> countVotes(Forest &forest, bool mayRound) {
  std::vector<double *> weights;
  double greatest = 0;
  for (Leaf &leaf : forest.leaves)
    for (double &weight : llvm::make_second_range(leaf)) {
      if (!(weight >= 0 && weight <= 1))
        return std::nullopt;
      weights.push_back(&weight);
      greatest = std::max(greatest, weight);
    }
  if (greatest == 0)
    return std::nullopt;
  auto trees = double(forest.roots.size());
  double mostUnit = (INT32_MAX - 1024 - trees) / (greatest * trees);

  // An exporter that averages has divided each weight by the number of trees. A leaf of a few
  // samples splits its vote in halves, thirds and so on.
  double votes = greatest * trees < 1.001 ? trees : 1;
  int64_t shares = 1;
  for (int64_t samples = 2; samples <= 16; ++samples)
    if (votes * double(std::lcm(shares, samples)) <= mostUnit)
      shares = std::lcm(shares, samples);
  double parts = votes * double(shares), finer = std::floor(mostUnit / parts);
  if (finer < 1 ||
      !(mayRound ||
        llvm::all_of(
            weights, [&](const double *weight) { return partsIn(*weight, parts).has_value(); })))
    return std::nullopt;
  for (double *weight : weights)
    *weight = std::round(partsIn(*weight, parts).value_or(*weight * parts) * finer);
  return parts * finer;
}

} // namespace dslc::onnx
