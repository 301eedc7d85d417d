// The reconstruction kernels, as the evaluator and the passes share them.
#pragma once

#include "ir/ir.h"

namespace dslc::ir {

const char *nameOf(Kernel kernel);
/// The kernel is zero from this distance on, so a probe reads twice as many samples on each axis.
int supportOf(Kernel kernel);

/// The weight of sample `floor(x) + tap + 1 - support` in the `order`-th derivative of a probe at
/// x, as the coefficients of 1, f, f², ... in f = x - floor(x). It is empty if the weight is zero.
/// This form cancels far less than powers of the distance do.
std::vector<double> weightPolynomial(Kernel kernel, int order, int tap);

} // namespace dslc::ir
