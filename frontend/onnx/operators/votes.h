// Counting a forest's votes in whole numbers. Their sums are the same in any order, so classes that
// tie stay tied; in floating point, 45 times 0.01 depends on which trees gave them.
#pragma once

#include "frontend/onnx/operators/forest.h"

namespace dslc::onnx {

/// If the weights are votes, from 0 to 1, makes them whole numbers whose sums fit an int32, and
/// gives the number that stands for 1. Unless `mayRound`, each must be a simple fraction of a vote.
std::optional<double> countVotes(Forest &, bool mayRound);

} // namespace dslc::onnx
