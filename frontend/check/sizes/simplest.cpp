// Partial evaluation of sizes. The evaluator computes all of a value or nothing, but a shape may be
// static on one axis and not on the next.
#include "frontend/check/sizes/sizes.h"
#include "ir/analysis.h"
#include "ir/index/extents.h"

namespace dslc::checker {
namespace {

using ir::Opcode;

class Simplifier {
public:
  explicit Simplifier(Context &c) : c_(c), b_(c.b) {}

  /// One scalar of a value, at constant indices. Null if it lies in a region and cannot leave it.
  ir::Value *at(ir::Value *value, ir::ValueRange index = {}) {
    if (!areWithin(value, index))
      return nullptr;
    Visit *visit = visitOf(value);
    if (value->constant())
      return b_.extract(visit ? b_.constant(*value->constant()) : value, index);
    if (visit && !value->op)
      return visit->arguments[value->position];
    if (!visit && c_.simplestSizes.contains(value))
      return value;
    auto &known = visit ? visit->known : known_;
    if (auto found = known.find(value); found != known.end())
      return found->second;
    ir::Value *result = visit ? inRegion(value, index) : outsideRegions(value, index);
    if (index.empty())
      known[value] = result;
    return result;
  }

  ir::Value *extent(ir::Value *array, int axis) {
    if (array->type.shape[axis] != ir::dynamicExtent)
      return b_.i32(array->type.shape[axis]);
    ir::Value *found = array->op ? extentFromOperation(array, axis) : nullptr;
    if (found)
      return found;
    std::optional<ir::Constant> whole = constantOf(array);
    return whole ? b_.i32(whole->type().shape[axis]) : nullptr;
  }

private:
  /// A region that is being read with known arguments.
  struct Visit {
    const ir::Block *block;
    ir::Values arguments;
    std::map<const ir::Value *, ir::Value *> known;
  };

  static bool areWithin(const ir::Value *array, ir::ValueRange index) {
    for (auto [position, extent] : llvm::zip(index, array->type.shape))
      if (position->integer().value_or(-1) < 0 ||
          (extent != ir::dynamicExtent && *position->integer() >= extent))
        return false;
    return true;
  }

  Visit *visitOf(const ir::Value *value) {
    for (Visit *visit : llvm::reverse(visits_))
      if (visit->block == value->block())
        return visit;
    return nullptr;
  }

  ir::Value *within(const ir::Block &block, ir::ValueRange arguments,
                    llvm::function_ref<ir::Value *()> read) {
    Visit visit{&block, ir::Values(arguments)};
    visits_.push_back(&visit);
    ir::Value *result = read();
    visits_.pop_back();
    return result;
  }

  std::optional<ir::Values> all(ir::ValueRange scalars) {
    ir::Values results;
    for (ir::Value *scalar : scalars)
      if (!results.emplace_back(at(scalar)))
        return std::nullopt;
    return results;
  }

  std::optional<ir::Constant> constantOf(ir::Value *value) {
    if (value->constant())
      return *value->constant();
    if (!visitOf(value)) {
      ir::Evaluation result = c_.evaluator.evaluate({value});
      return result ? std::optional(result.value()) : std::nullopt;
    }
    if (!value->op || value->type.role != ir::Role::Data)
      return std::nullopt;
    std::vector<ir::Constant> used;
    for (ir::Value *operand : ir::usedValues(*value->op)) {
      bool isScalar = !operand->type.isArray() && operand->type.role == ir::Role::Data;
      ir::Value *scalar = isScalar ? at(operand) : nullptr;
      auto constant = !isScalar                      ? constantOf(operand)
                      : scalar && scalar->constant() ? std::optional(*scalar->constant())
                                                     : std::nullopt;
      if (!constant)
        return std::nullopt;
      used.push_back(*constant);
    }
    int64_t steps = 1'000'000;
    ir::Evaluation result = ir::runOperation(c_.module, *value->op, used, steps);
    return result ? std::optional(result.values[value->position]) : std::nullopt;
  }

  ir::Value *evaluated(ir::Value *value, ir::ValueRange index) {
    std::optional<ir::Constant> whole = constantOf(value);
    ir::Value *constant = whole ? b_.constant(*whole) : nullptr;
    return constant && areWithin(constant, index) ? b_.extract(constant, index) : nullptr;
  }

  ir::Value *inRegion(ir::Value *value, ir::ValueRange index) {
    ir::Value *result = fromOperation(value, index);
    return result ? result : evaluated(value, index);
  }

  ir::Value *outsideRegions(ir::Value *value, ir::ValueRange index) {
    bool isPlain =
        value->op && (value->op->is(ir::Elementwise) || value->op->opcode == Opcode::Extent);
    ir::Value *result = isPlain ? nullptr : evaluated(value, index);
    if (!result && value->op)
      result = fromOperation(value, index);
    // A check may guard an element of a dynamic array, which must therefore stay where it is.
    return result || !value->type.isStatic() ? result : b_.extract(value, index);
  }

  /// The one region of a branch or a scope that runs, or null.
  const ir::Block *regionTaken(const ir::Op &op) {
    if (op.opcode == Opcode::Scope)
      return &op.region();
    ir::Value *test = op.opcode == Opcode::If ? at(op.operands[0]) : nullptr;
    return test && test->integer() ? &op.region(*test->integer() ? 0 : 1) : nullptr;
  }

  ir::Value *fromOperation(ir::Value *value, ir::ValueRange index) {
    const ir::Op &op = *value->op;
    if (op.is(ir::Elementwise))
      return elementwise(value);
    switch (op.opcode) {
    case Opcode::Extent: {
      ir::Value *found = extent(op.operands[0], op.attributes.axis);
      bool canAskAgain = !found && visitOf(value) && !visitOf(op.operands[0]);
      return canAskAgain ? b_.extent(op.operands[0], op.attributes.axis) : found;
    }
    case Opcode::Array: return at(op.operands[*index[0]->integer()], index.drop_front());
    case Opcode::Extract: {
      auto leading = all(op.operandsFrom(1));
      return leading ? at(op.operands[0], ir::join({*leading, index})) : nullptr;
    }
    case Opcode::Reshape:
      return index.size() == 1 && op.operands[0]->type.rank() == 1 ? at(op.operands[0], index)
                                                                   : nullptr;
    case Opcode::Append: return appended(op, index);
    case Opcode::Map: return mapped(op, value->position, index);
    default: break;
    }
    const ir::Block *taken = regionTaken(op);
    if (!taken)
      return nullptr;
    return within(*taken, {}, [&] { return at(taken->yields[value->position], index); });
  }

  ir::Value *elementwise(ir::Value *value) {
    const ir::Op &op = *value->op;
    auto operands = all(op.operands);
    if (!operands)
      return nullptr;
    ir::Value *first = (*operands)[0];
    bool isEquality = op.opcode == Opcode::Eq || op.opcode == Opcode::Ne;
    if (isEquality && ir::isInteger(first->type.scalar) && areSameSize(first, (*operands)[1]))
      return b_.boolean(op.opcode == Opcode::Eq);
    // An extent becomes an `int` and an extent again.
    const ir::Op *widening = first->definedBy(Opcode::Convert);
    if (op.opcode == Opcode::Convert && value->type == Scalar::I32 && widening &&
        first->type == Scalar::I64 && widening->operands[0]->type == Scalar::I32)
      return widening->operands[0];
    if (*operands == op.operands && !visitOf(value))
      return value;
    return b_.create(op.opcode, *operands, {value->type}, op.attributes)[0];
  }

  ir::Value *appended(const ir::Op &op, ir::ValueRange index) {
    ir::Value *length = extent(op.operands[0], 0);
    if (!length || !length->integer())
      return nullptr;
    if (*index[0]->integer() < *length->integer())
      return at(op.operands[0], index);
    return at(op.operands[1], ir::join({b_.sub(index[0], length), index.drop_front()}));
  }

  ir::Value *mapped(const ir::Op &op, size_t result, ir::ValueRange index) {
    const ir::Block &body = op.region();
    size_t axes = body.arguments.size();
    auto element = [&](ir::ValueRange counters, ir::ValueRange rest) {
      return within(body, counters, [&] { return at(body.yields[result], rest); });
    };
    ir::Combine combine = op.attributes.combine[result];
    if (combine == ir::Combine::Stack)
      return element(index.take_front(axes), index.drop_front(axes));
    Scalar scalar = op.results[result]->type.scalar;
    ir::Value *count = axes == 1 && !ir::isFloat(scalar) ? at(op.operands[0]) : nullptr;
    if (!count || count->integer().value_or(INT32_MAX) > maxRank)
      return nullptr;
    ir::Value *total = nullptr;
    for (int64_t i = 0; i < *count->integer(); ++i) {
      ir::Value *term = element({b_.i32(i)}, index);
      if (!term)
        return nullptr;
      total = total ? b_.apply(ir::opcodeOf(combine), {total, term}) : term;
    }
    return total ? total : b_.constant(ir::identityOf(combine, scalar));
  }

  ir::Value *extentFromOperation(ir::Value *array, int axis) {
    const ir::Op &op = *array->op;
    if (op.opcode == Opcode::Append && axis == 0) {
      ir::Value *first = extent(op.operands[0], 0), *second = extent(op.operands[1], 0);
      return first && second ? b_.add(first, second) : nullptr;
    }
    bool isCounted = op.opcode == Opcode::Map && axis < std::ssize(op.region().arguments) &&
                     op.attributes.combine[array->position] == ir::Combine::Stack;
    if (isCounted || op.opcode == Opcode::Reshape)
      return at(ir::givenExtent(array, axis));
    const ir::Block *taken = regionTaken(op);
    if (!taken)
      return nullptr;
    return within(*taken, {}, [&] { return extent(taken->yields[array->position], axis); });
  }

  Context &c_;
  Emitter &b_;
  std::vector<Visit *> visits_;
  std::map<const ir::Value *, ir::Value *> known_;
};

ir::Value *simplestVector(Context &c, ir::Value *vector) {
  if (ir::Evaluation whole = c.evaluator.evaluate({vector}))
    return c.b.constant(whole.value());
  Simplifier simplifier(c);
  ir::Value *length = simplifier.extent(vector, 0);
  if (!length || length->integer().value_or(INT32_MAX) > maxRank)
    return vector;
  ir::Values parts;
  for (int64_t i = 0; i < *length->integer(); ++i) {
    ir::Value *part = simplifier.at(vector, {c.b.i32(i)});
    parts.push_back(part ? part : c.b.element(vector, {i}));
    c.simplestSizes.insert(parts.back());
  }
  return parts.empty() ? c.b.zeros({vector->type.scalar, {0}}) : c.b.array(parts);
}

} // namespace

bool isSizeLike(const ir::Value *value) {
  const ir::Type &type = value->type;
  return type.role == ir::Role::Data && type.rank() <= 1 &&
         (ir::isInteger(type.scalar) || type == Scalar::Bool);
}

ir::Value *simplest(Context &c, ir::Value *value) {
  if (value->constant())
    return value;
  if (value->type.isArray())
    return simplestVector(c, value);
  ir::Value *result = Simplifier(c).at(value);
  c.simplestSizes.insert(result);
  return result;
}

} // namespace dslc::checker
