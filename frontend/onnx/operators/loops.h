// The ways to write a loop of a model.
#pragma once

#include "frontend/onnx/operators/common.h"

namespace dslc::onnx {

/// One turn: from its number and the carried values, to the next ones and then the stacked ones.
using Turn = llvm::function_ref<Values(const Value &, const Values &)>;

/// Gives the last carried values, and then the stacks.
Values countedLoop(Node &, const Size &turns, const Values &initial, Turn);
/// Likewise. The first carried value says whether to go on, and is no result.
Values whileLoop(Node &, const std::optional<Value> &limit, const Values &initial, Turn);

/// The shape of a variable that takes either value. An extent is open unless they share it, and it
/// is older than the branch or loop, which began when there were this many names.
Shape sharedShape(const Value &, const Value &, size_t namesBefore);
/// A variable's value, once it is assigned no more.
Value settled(Node &, const Value &variable);

} // namespace dslc::onnx
