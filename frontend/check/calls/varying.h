// The parts of values that have derivatives, for the forms that take them and the rules that give
// them.
#pragma once

#include "frontend/check/operations.h"

namespace dslc::checker {

/// The numbers of the leaves that have derivatives. An image's geometry has none.
std::vector<size_t> varyingLeaves(const Type &type);
ir::Values varying(const Value &value);
Value withVarying(Value value, ir::ValueRange leaves);
/// A derivative has the geometry of its value, and is zero outside a constant border.
Value asDerivative(Context &c, const Value &value, ir::ValueRange leaves);
/// Whether it is made of reals alone.
bool isReal(const Value &value);

Value tupleOf(Arguments members);
/// The members of a tuple, or else the value itself.
std::vector<Value> spread(const Value &value);

void knowSameExtents(Context &c, ir::ValueRange arrays, ir::ValueRange models);
/// Writes a derivative. Its first results, `copies` times over, are shaped as its region's yields.
ir::Values createDerivative(Context &c, ir::Opcode opcode, ir::ValueRange operands,
                            llvm::ArrayRef<ir::Type> types, ir::Attributes attributes,
                            ir::Regions regions, int copies = 1);
/// A function with the parameters of another.
Value derived(const Value &function, std::string name, Builtin run);

void defineDerivativeRules(Context &c); // derivative_rules.cpp

} // namespace dslc::checker
