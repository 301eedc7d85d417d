#include "ir/kernels.h"

namespace dslc::ir {
namespace {

/// Integer coefficients over one denominator keep the change of variable exact.
struct KernelTable {
  const char *name;
  int support;
  int denominator;
  int pieces[3][7]; ///< of 1, t, t², ... for t = |x| in [0,1), [1,2) and [2,3)
};

constexpr KernelTable tables[] = {
    {"tent", 1, 1, {{1, -1}}},
    {"ctmr", 2, 2, {{2, 0, -5, 3}, {4, -8, 5, -1}}},
    {"bspln3", 2, 6, {{4, 0, -6, 3}, {8, -12, 6, -1}}},
    {"bspln5",
     3,
     120,
     {{66, 0, -60, 0, 30, -10}, {51, 75, -210, 150, -45, 5}, {243, -405, 270, -90, 15, -1}}},
    {"c4hexic",
     3,
     480,
     {{414, 0, -690, 0, 570, -280, 30},
      {9, 2100, -5115, 4800, -2205, 500, -45},
      {4617, -11340, 11205, -5760, 1635, -244, 15}}},
};

const KernelTable &tableOf(Kernel kernel) { return tables[static_cast<int>(kernel)]; }

} // namespace

const char *nameOf(Kernel kernel) { return tableOf(kernel).name; }

int supportOf(Kernel kernel) { return tableOf(kernel).support; }

std::vector<double> weightPolynomial(Kernel kernel, int order, int tap) {
  const KernelTable &table = tableOf(kernel);
  int offset = tap + 1 - table.support;
  // The distance to the sample is t = start + slope * f.
  int slope = offset > 0 ? -1 : 1;
  int start = -slope * offset;
  const auto &piece = table.pieces[offset > 0 ? offset - 1 : -offset];

  std::vector<double> polynomial(std::size(piece));
  for (size_t power = std::size(piece); power-- > 0;) {
    for (size_t k = polynomial.size() - 1; k > 0; --k)
      polynomial[k] = start * polynomial[k] + slope * polynomial[k - 1];
    polynomial[0] = start * polynomial[0] + piece[power];
  }
  for (int taken = 0; taken < order && !polynomial.empty(); ++taken) {
    for (size_t k = 1; k < polynomial.size(); ++k)
      polynomial[k - 1] = static_cast<double>(k) * polynomial[k];
    polynomial.pop_back();
  }
  while (!polynomial.empty() && polynomial.back() == 0)
    polynomial.pop_back();
  for (double &coefficient : polynomial)
    coefficient /= table.denominator;
  return polynomial;
}

} // namespace dslc::ir
