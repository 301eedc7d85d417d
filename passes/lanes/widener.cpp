#include "passes/lanes/widener.h"

namespace dslc::passes {

using namespace ir;

Widener::Widener(Block &place, const Block &body, const Variance &variance, int lanes,
                 const MachineModel &machine)
    : Rewriter(place), body_(body), variance_(variance), lanes_(lanes), machine_(machine) {}

Values Widener::run(ValueRange index, Value *end, ValueRange idle) {
  Value *elements = index.back();
  if (variance_.varies(body_.arguments.all().back())) {
    elements = add(widen(elements), laneNumbers(Scalar::I32));
    ramps_[elements] = {index.back(), 1};
  }
  if (end)
    mask_ = lt(laneNumbers(Scalar::I32), widen(sub(end, index.back())));
  Values results = widen(inlineBlock(body_, join({index.drop_back(), elements})));
  for (auto [result, otherwise] : llvm::zip(results, idle))
    result = ifRunning(result, otherwise);
  return results;
}

Values Widener::inlineBlock(const Block &block, ValueRange arguments) {
  size_t outerQueries = queries_.size();
  Values yields = Rewriter::inlineBlock(block, arguments);
  while (queries_.size() > outerQueries)
    call("dsl_free", queries_.pop_back_val());
  return yields;
}

Value *Widener::widen(Value *value) {
  return isVector(value) ? value
                         : create(Opcode::Broadcast, value, value->type.withLanes(lanes_))[0];
}

Values Widener::widen(ValueRange values) {
  Values vectors;
  for (Value *value : values)
    vectors.push_back(widen(value));
  return vectors;
}

Values Widener::widenLike(ValueRange values, ValueRange shapes) {
  Values shaped;
  for (auto [value, shape] : llvm::zip(values, shapes))
    shaped.push_back(variance_.varies(shape) ? widen(value) : value);
  return shaped;
}

Value *Widener::laneNumbers(Scalar scalar) {
  return convert(create(Opcode::Iota, {}, Type(Scalar::I32).withLanes(lanes_))[0], scalar);
}

Value *Widener::laneOf(Value *value, Value *lane) {
  return isVector(value) ? create(Opcode::Lane, {value, lane}, value->type.withLanes(1))[0] : value;
}

Value *Widener::inFirstRunning(Value *value) {
  return laneOf(value, mask_ ? create(Opcode::FirstLane, mask_, {Scalar::I32})[0] : i32(0));
}

Value *Widener::mask() { return mask_ ? mask_ : splat(Scalar::Bool, 1); }

// A select, unlike an `and`, does not read the idle lanes.
Value *Widener::where(Value *test) {
  Value *lanes = ifRunning(widen(test), splat(Scalar::Bool, 0));
  if (mask_)
    outerMasks_[lanes] = mask_;
  return lanes;
}

Value *Widener::any(Value *lanes) { return create(Opcode::Any, lanes, {Scalar::Bool})[0]; }

Value *Widener::ifRunning(Value *value, Value *otherwise) {
  return mask_ ? select(mask_, widen(value), widen(otherwise)) : value;
}

void Widener::visit(const Op &op) {
  switch (op.opcode) {
  case Opcode::If:
    return bind(op.results,
                isVector(lookup(op.operands[0])) ? widenVaryingIf(op) : widenUniformIf(op));
  case Opcode::For:
  case Opcode::Loop:
    return bind(op.results, variance_.diverges(op) ? widenDivergentLoop(op) : widenUniformLoop(op));
  case Opcode::Local: return widenLocal(op);
  case Opcode::StoreAddRows: return widenAddRows(op);
  case Opcode::StoreAdd: return widenStoreAdd(op);
  case Opcode::Candidates: return widenCandidates(op);
  case Opcode::RankLanes: return widenRanks(op);
  case Opcode::OneLane: return bind(op.result(), inFirstRunning(lookup(op.operands[0])));
  case Opcode::Release:
    if (variance_.isInterleaved(op.operands[0]))
      clone(op);
    return;
  case Opcode::Call:
    if (!op.has(Extern))
      return runLaneByLane(op);
    break;
  default: break;
  }
  if (!variance_.anyVaries(op.operands)) {
    clone(op);
    return;
  }
  switch (op.opcode) {
  case Opcode::Load: return widenLoad(op);
  case Opcode::Store: return widenStore(op);
  case Opcode::Rows: return widenRows(op);
  case Opcode::Check: return widenCheck(op);
  default: break;
  }
  bool comparesStrings = op.is(Compares) && op.operands[0]->type.scalar == Scalar::Str;
  op.is(Elementwise) && !comparesStrings ? widenElementwise(op) : runLaneByLane(op);
}

void Widener::widenElementwise(const Op &op) {
  Values operands = lookup(op.operands), vectors = widen(operands);
  Type type = op.result()->type.withLanes(lanes_);
  bool divides = op.opcode == Opcode::Div || op.opcode == Opcode::Rem;
  Value *result = nullptr;
  if (divides && type.scalar == Scalar::I32 && !operands[1]->constant()) {
    // No target divides integers in lanes, but doubles do it exactly. -1 and 0 have their own
    // rules.
    Value *x = vectors[0], *y = vectors[1], *zero = splat(Scalar::I32, 0);
    Value *isSpecial = inRange(neg(y), splat(Scalar::I32, 2));
    Value *divisor = convert(select(isSpecial, splat(Scalar::I32, 1), y), Scalar::F64);
    Value *quotient = convert(div(convert(x, Scalar::F64), divisor), Scalar::I32, NoWrap);
    result = op.opcode == Opcode::Div ? select(isSpecial, mul(x, y), quotient)
                                      : select(isSpecial, zero, sub(x, mul(quotient, y)));
  } else {
    // The maths library is slow on NaNs and huge numbers, which idle lanes may hold.
    if (op.is(Costly) || (divides && isFloat(type.scalar) && op.opcode == Opcode::Rem))
      for (auto [vector, operand] : llvm::zip(vectors, operands))
        vector = isVector(operand) ? ifRunning(vector, real(type.scalar, 0.5)) : vector;
    result = create(op.opcode, vectors, type, op.attributes)[0];
  }
  if (auto ramp = deriveRamp(op, operands))
    ramps_[result] = *ramp;
  else if (auto near = deriveNearRamp(op, operands, result))
    nearRamps_[result] = *near;
  else if (auto uniform = deriveNearUniform(op, operands))
    nearUniforms_[result] = *uniform;
  bind(op.result(), result);
}

void Widener::widenCheck(const Op &op) {
  Value *failing = where(invert(lookup(op.operands[0])));
  ifThen(any(failing), [&] {
    Value *lane = create(Opcode::FirstLane, failing, {Scalar::I32})[0];
    Values shown;
    for (Value *value : lookup(op.operandsFrom(1)))
      shown.push_back(laneOf(value, lane));
    check(boolean(false), op.attributes.text, shown);
  });
}

void Widener::widenRanks(const Op &op) {
  auto reduce = [&](Combine how, Value *vector) {
    return create(Opcode::ReduceLanes, vector, {Scalar::I32}, {.combine = {how}})[0];
  };
  auto number = [&](int64_t value) { return splat(Scalar::I32, value); };
  Value *holds = where(lookup(op.operands[0]));
  Value *ownBit = apply(Opcode::Shl, {number(1), laneNumbers(Scalar::I32)});
  Value *bits = reduce(Combine::Or, select(holds, ownBit, number(0)));
  // Counts the bits below each lane's own, in fields that double in width.
  Value *rank = both(widen(bits), sub(ownBit, number(1)));
  for (int width = 1; width < lanes_; width *= 2) {
    Value *fields = number(UINT32_MAX / ((int64_t{1} << width) + 1));
    rank = add(both(rank, fields), both(apply(Opcode::Shr, {rank, number(width)}), fields));
  }
  bind(op.results, {rank, reduce(Combine::Add, convert(holds, Scalar::I32))});
}

Values Widener::laneByLane(llvm::ArrayRef<Type> results, llvm::function_ref<Values(Value *)> body) {
  Values vectors;
  for (const Type &type : results)
    vectors.push_back(widen(undefined(type)));
  Value *running = mask_ ? spill(convert(mask_, Scalar::I32)) : nullptr;
  return forLoop(i32(lanes_), vectors, [&](ValueRange carried) {
    Value *lane = carried[0];
    ValueRange before = carried.drop_front();
    auto runLane = [&] {
      Values after;
      for (auto [vector, scalar] : llvm::zip(before, body(lane)))
        after.push_back(create(Opcode::WithLane, {vector, lane, scalar}, vector->type)[0]);
      return after;
    };
    return running ? ifElse(ne(load(Scalar::I32, running, lane), i32(0)), runLane,
                            [&] { return Values(before); })
                   : runLane();
  });
}

void Widener::runLaneByLane(const Op &op) {
  Types types = typesOf(op.results);
  bind(op.results, laneByLane(types, [&](Value *lane) {
         Values operands;
         for (Value *operand : lookup(op.operands))
           operands.push_back(laneOf(operand, lane));
         return create(op.opcode, operands, types, op.attributes);
       }));
}

} // namespace dslc::passes
