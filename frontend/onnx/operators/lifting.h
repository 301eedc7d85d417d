// Operations element by element, on operands that broadcast.
#pragma once

#include "frontend/onnx/operators/parts.h"
#include "ir/scalar.h"

namespace dslc::onnx {

Size broadcast(Node &, const Size &a, const Size &b);
Shape broadcast(Node &, const Shape &a, const Shape &b);
/// ONNX broadcasts an axis that is 1 at run time, and the language only a static 1. This repeats
/// the first kind, so that the language takes `x` to a shape which `broadcast` gave.
Value stretch(Node &, const Value &x, const Shape &);
/// Stretches them all, and gives their common shape.
Shape stretchAll(Node &, Values &);
/// The row-major number, in `source`, of the element that broadcasting puts at this one of `shape`.
int64_t broadcastIndex(const Shape &source, const Shape &shape, int64_t flatIndex);

/// An expression that lifts over its operands, in the type of the first. Each '@' of the pattern
/// stands for the next operand.
Value lift(Node &, Values operands, std::string_view pattern, std::string_view wish = "t");
/// Likewise an operation of the IR, which is done at once to constants and sizes.
Value apply(Node &, Values operands, std::string_view pattern, ir::Opcode);
Value convert(Node &, const Value &, Scalar);

} // namespace dslc::onnx
