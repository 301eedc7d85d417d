#include "backend/c/lanes.h"

#include "backend/c/rows.h"
#include "backend/library/c_text.h"

#include <llvm/ADT/StringExtras.h>

namespace dslc::backend::c {

using ir::Opcode;
using ir::Scalar;

namespace {

std::string countTo(const std::string &count) {
  return "for (int dsl_l = 0; dsl_l < " + count + "; ++dsl_l)";
}
std::string countTo(int count) { return countTo(std::to_string(count)); }

std::string indexed(const std::string &name, int index) {
  return name + "[" + std::to_string(index) + "]";
}

const ir::Value *scalarOf(const ir::Value *vector) {
  const ir::Op *spread = vector->definedBy(Opcode::Broadcast);
  return spread ? spread->operands[0] : nullptr;
}

/// The number of running lanes, if they are the first ones.
const ir::Value *leadingLanes(const ir::Value *mask) {
  const ir::Op *test = mask->definedBy(Opcode::Lt);
  return test && test->operands[0]->definedBy(Opcode::Iota) ? scalarOf(test->operands[1]) : nullptr;
}

} // namespace

bool LaneWriter::takes(const ir::Op &op) {
  return op.regions.empty() &&
         (llvm::any_of(op.operands, isVector) || llvm::any_of(op.results, isVector) ||
          op.opcode == Opcode::Prefetch);
}

bool LaneWriter::inRegisters(const ir::Value *value) const {
  return unit_.rendering != Rendering::Arrays && Registers::holds(value->type.scalar);
}

int LaneWriter::widthOf(const ir::Value *value) const {
  return std::min<int>(value->type.lanes, unit_.rendering == Rendering::Avx2 ? 8 : 4);
}

std::string LaneWriter::partOf(const ir::Value *value, int part) const {
  return scalarOf(value) ? names_.at(value) : indexed(names_.at(value), part);
}

std::string LaneWriter::newVariable(const ir::Value *value) {
  std::string name = scope_.freshName(value);
  Scalar scalar = value->type.scalar;
  scope_.line(inRegisters(value)
                  ? registersOf(value).type(scalar) + " " + indexed(name, partsOf(value)) + ";"
                  : declaration(typeName(scalar), indexed(name, value->type.lanes)) + ";");
  return name;
}

void LaneWriter::declare(const ir::Value *value) { names_[value] = newVariable(value); }

void LaneWriter::define(const ir::Value *value, llvm::function_ref<std::string(int)> part) {
  declare(value);
  for (int number = 0; number < partsOf(value); ++number)
    scope_.line(partOf(value, number) + " = " + part(number) + ";");
}

void LaneWriter::copy(const ir::Value *like, const std::string &to, const ir::Value *from) {
  if (!inRegisters(like))
    return scope_.line(countTo(like->type.lanes) + " " + to + "[dsl_l] = " + laneOf(from).text +
                       ";");
  for (int part = 0; part < partsOf(like); ++part)
    scope_.line(indexed(to, part) + " = " + partOf(from, part) + ";");
}

void LaneWriter::assign(ir::ValueRange variables, ir::ValueRange sources) {
  std::vector<std::string> targets;
  for (const ir::Value *variable : variables)
    targets.push_back(isVector(variable) ? names_.at(variable) : "");
  llvm::DenseMap<const ir::Value *, std::string> moved;
  for (auto [at, source] : llvm::enumerate(sources))
    if (isVector(source) && llvm::is_contained(variables.take_front(at), source) &&
        !moved.contains(source)) {
      std::string saved = newVariable(source);
      copy(source, saved, source);
      moved[source] = std::exchange(names_[source], saved);
    }
  for (auto [variable, target, source] : llvm::zip(variables, targets, sources))
    if (isVector(variable) && variable != source)
      copy(variable, target, source);
  for (auto &[value, name] : moved)
    names_[value] = name;
}

Expression LaneWriter::laneOf(const ir::Value *value) {
  Scalar scalar = value->type.scalar;
  if (const ir::Value *shared = isVector(value) ? scalarOf(value) : value)
    return scalar == Scalar::Ptr ? scope_.use(shared).pointingTo(std::nullopt) : scope_.use(shared);
  if (value->definedBy(Opcode::Iota))
    return {"dsl_l"};
  if (!inRegisters(value))
    return {names_.at(value) + "[dsl_l]"};
  std::string name = scope_.freshName("lanes");
  scope_.line(Registers::laneType(scalar) + " " + indexed(name, value->type.lanes) + ";");
  for (int part = 0; part < partsOf(value); ++part)
    scope_.line(
        registersOf(value).at(scalar, name + " + " + std::to_string(part * widthOf(value))) +
        " = " + partOf(value, part) + ";");
  return {scalar == Scalar::Bool ? "(" + name + "[dsl_l] != 0)" : name + "[dsl_l]"};
}

void LaneWriter::store(const ir::Value *result, const Expression &place, const Expression &lane) {
  bool isMask = inRegisters(result) && result->type.scalar == Scalar::Bool;
  scope_.line(place.text + " = " +
              (isMask ? "-(int32_t)" + lane.within(Precedence::Unary) : lane.text) + ";");
}

void LaneWriter::forEachLane(const ir::Op &op,
                             llvm::function_ref<void(const Lanes &, const Lanes &)> body) {
  int lanes = (op.results.empty() ? op.operands.back() : op.result())->type.lanes;
  for (const ir::Value *result : op.results)
    if (!names_.contains(result))
      declare(result);
  scope_.braces("", [&] {
    Lanes operands, places;
    std::vector<std::string> arrays;
    for (const ir::Value *operand : op.operands)
      operands.push_back(laneOf(operand));
    for (const ir::Value *result : op.results) {
      arrays.push_back(inRegisters(result) ? scope_.freshName("lanes") : names_.at(result));
      places.push_back({arrays.back() + "[dsl_l]"});
      if (inRegisters(result))
        scope_.line(Registers::laneType(result->type.scalar) + " " + indexed(arrays.back(), lanes) +
                    ";");
    }
    scope_.braces(countTo(lanes), [&] { body(operands, places); });
    for (auto [result, array] : llvm::zip(op.results, arrays))
      for (int part = 0; inRegisters(result) && part < partsOf(result); ++part)
        scope_.line(partOf(result, part) + " = " +
                    registersOf(result).at(result->type.scalar,
                                           array + " + " + std::to_string(part * widthOf(result))) +
                    ";");
  });
}

void LaneWriter::emit(const ir::Op &op) {
  if (op.is(ir::Elementwise))
    return emitElementwise(op);
  switch (op.opcode) {
  case Opcode::Broadcast: return emitBroadcast(op);
  case Opcode::Undefined:
  case Opcode::Iota: {
    const ir::Value *result = op.result();
    int step = op.opcode == Opcode::Iota;
    if (!inRegisters(result))
      return forEachLane(op,
                         [&](auto &, auto &to) { store(result, to[0], {step ? "dsl_l" : "0"}); });
    return define(result, [&](int part) {
      return registersOf(result).listing(result->type.scalar, [&](int lane) {
        return std::to_string(step * (part * widthOf(result) + lane));
      });
    });
  }
  case Opcode::WithLane:
    return forEachLane(op, [&](const Lanes &in, const Lanes &to) {
      store(
          op.result(), to[0],
          {fill("dsl_l == $0 ? $1 : $2", {in[1].text, in[2].text, in[0].text}), Precedence::Loose});
    });
  case Opcode::LoadLanes:
  case Opcode::StoreLanes: return emitAccess(op);
  case Opcode::StoreRow:
    return forEachLane(op, [&](const Lanes &in, const Lanes &) {
      std::string row = in[0].pointingTo(op.operands[3]->type.scalar).within(Precedence::Postfix);
      for (auto [place, scalar] : llvm::enumerate(llvm::drop_begin(in, 3)))
        scope_.line(
            fill("if ($0) $1[$2 + $3] = $4;", {in[2].text, row, in[1].within(Precedence::Sum),
                                               std::to_string(place), scalar.text}));
    });
  case Opcode::Lane:
  case Opcode::Any:
  case Opcode::FirstLane: return emitQuery(op);
  case Opcode::ReduceLanes: return emitReduction(op);
  case Opcode::Prefetch:
    return scope_.line((unit_.rendering == Rendering::Arrays ? "(void)(" : "__builtin_prefetch(") +
                       scope_.use(op.operands[0]).text + ");");
  case Opcode::Rows:
    return forEachLane(op, [&](const Lanes &in, const Lanes &to) {
      for (auto [operand, lane] : llvm::zip(op.operands, in))
        if (isVector(operand))
          scope_.bind(operand, lane);
      for (const Expression &place : to)
        scope_.line(place.text + " = 0;");
      scope_.braces("if (" + scope_.use(ir::RowsView<>(op).offset).text + " >= 0)", [&] {
        emitRows(scope_, op);
        for (auto [result, place] : llvm::zip(op.results, to))
          store(result, place, scope_.use(result));
      });
    });
  default: notLowered(op.opcode);
  }
}

void LaneWriter::emitBroadcast(const ir::Op &op) {
  const ir::Value *result = op.result();
  if (!inRegisters(result))
    return;
  std::string lane = scope_.use(op.operands[0]).text,
              &name = names_[result] = scope_.freshName(result);
  if (result->type.scalar == Scalar::Bool)
    lane = "-(int32_t)" + lane;
  Registers registers = registersOf(result);
  scope_.line(registers.type(result->type.scalar) + " " + name + " = " +
              registers.listing(result->type.scalar, [&](int) { return lane; }) + ";");
}

std::optional<std::string> LaneWriter::inOneRegister(const ir::Op &op, int part) {
  Registers registers = registersOf(op.result());
  std::vector<std::string> operands;
  for (const ir::Value *operand : op.operands)
    operands.push_back(partOf(operand, part));
  if (op.opcode == Opcode::DotPairs) {
    const ir::Op *widening = op.operands[1]->definedBy(Opcode::Convert);
    bool wasNarrow = widening && widening->operands[0]->type.scalar == Scalar::I16;
    return registers.dotPairs(operands[0], wasNarrow
                                               ? partOf(widening->operands[0], part)
                                               : registers.converted(operands[1], Scalar::I16));
  }
  Scalar scalar = op.result()->type.scalar;
  for (int side : {1, 0})
    if (const ir::Op *product =
            op.opcode == Opcode::Add ? op.operands[side]->definedBy(Opcode::Mul) : nullptr;
        product && product->has(ir::Fusable) && ir::isFloat(scalar))
      return registers.multiplyAdd(scalar, partOf(product->operands[0], part),
                                   partOf(product->operands[1], part), operands[1 - side]);
  return registers.elementwise(op, operands);
}

void LaneWriter::emitElementwise(const ir::Op &op) {
  auto isHeld = [&](const ir::Value *value) { return inRegisters(value); };
  if (llvm::all_of(op.operands, isHeld) && isHeld(op.result()) && inOneRegister(op, 0))
    return define(op.result(), [&](int part) { return *inOneRegister(op, part); });
  forEachLane(op, [&](const Lanes &in, const Lanes &to) {
    Expression lane = elementwise(unit_, op, in);
    // An idle lane may hold a null string.
    if (op.is(ir::Compares) && op.operands[0]->type.scalar == Scalar::Str)
      lane = {fill("(uintptr_t)$0 && (uintptr_t)$1 && $2", {in[0].text, in[1].text, lane.text}),
              Precedence::Loose};
    store(op.result(), to[0], lane);
  });
}

void LaneWriter::emitAccess(const ir::Op &op) {
  const ir::Value *moved = op.results.empty() ? op.operands[2] : op.result(),
                  *mask = op.operands.back();
  Scalar scalar = moved->type.scalar;
  bool isConsecutive = !isVector(op.operands[0]) && !isVector(op.operands[1]);
  auto laneByLane = [&] {
    forEachLane(op, [&](const Lanes &in, const Lanes &to) {
      std::string place =
          fill("$0[$1$2]", {in[0].pointingTo(scalar).within(Precedence::Postfix),
                            in[1].within(Precedence::Sum), isConsecutive ? " + dsl_l" : ""});
      if (op.results.empty())
        scope_.line(fill("if ($0) $1 = $2;", {in[3].text, place, in[2].text}));
      else
        store(moved, to[0], {fill("$0 ? $1 : 0", {in[2].text, place}), Precedence::Loose});
    });
  };
  if (!isConsecutive || !inRegisters(moved) || scalar == Scalar::Bool)
    return laneByLane();
  std::string start = scope_.use(op.operands[0]).pointingTo(scalar).within(Precedence::Sum) +
                      " + " + scope_.use(op.operands[1]).within(Precedence::Product);
  if (!op.results.empty())
    declare(moved);
  if (leadingLanes(mask) || (scalarOf(mask) && scalarOf(mask)->integer() == 1))
    return emitConsecutive(op, start);
  std::vector<std::string> tests(partsOf(mask));
  for (auto [part, test] : llvm::enumerate(tests))
    test = registersOf(mask).all(partOf(mask, static_cast<int>(part)));
  scope_.braces("if (" + llvm::join(tests, " && ") + ")", [&] { emitConsecutive(op, start); });
  scope_.braces("else", laneByLane);
}

/// All the lanes run, or else the first ones.
void LaneWriter::emitConsecutive(const ir::Op &op, const std::string &start) {
  bool loads = !op.results.empty();
  const ir::Value *moved = loads ? op.result() : op.operands[2];
  const ir::Value *count = leadingLanes(op.operands.back());
  Registers registers = registersOf(moved);
  Scalar scalar = moved->type.scalar;
  for (int part = 0, width = widthOf(moved); part < partsOf(moved); ++part) {
    std::string first = std::to_string(part * width), value = partOf(moved, part);
    std::string place = registers.at(scalar, start + " + " + first);
    std::string whole = loads ? value + " = " + place + ";" : place + " = " + value + ";";
    if (!count) {
      scope_.line(whole);
      continue;
    }
    std::string left = scope_.use(count).within(Precedence::Sum) + " - " + first;
    scope_.line(fill("if ($0 >= $1) $2", {left, std::to_string(width), whole}));
    scope_.braces("else", [&] {
      scope_.line(fill("$0 dsl_some[$1] = {0};", {typeName(scalar), std::to_string(width)}));
      std::string some = registers.at(scalar, "dsl_some"),
                  lane = fill("($0)[$1 + dsl_l]", {start, first});
      scope_.line(loads ? countTo(left) + " dsl_some[dsl_l] = " + lane + ";"
                        : some + " = " + value + ";");
      scope_.line(loads ? value + " = " + some + ";"
                        : countTo(left) + " " + lane + " = dsl_some[dsl_l];");
    });
  }
}

void LaneWriter::emitQuery(const ir::Op &op) {
  const ir::Value *vector = op.operands[0], *result = op.result();
  if (op.opcode == Opcode::Any && inRegisters(vector)) {
    std::vector<std::string> parts(partsOf(vector));
    for (auto [number, part] : llvm::enumerate(parts))
      part = partOf(vector, static_cast<int>(number));
    return scope_.declare(result, {registersOf(vector).any("(" + llvm::join(parts, " | ") + ")")});
  }
  scope_.declare(result, {"0"});
  std::string name = scope_.use(result).text;
  scope_.braces("", [&] {
    Expression lane = scope_.convertedFor(result, laneOf(vector));
    if (op.opcode == Opcode::Lane)
      return scope_.line(
          fill("int dsl_l = $0; $1 = $2;", {scope_.use(op.operands[1]).text, name, lane.text}));
    scope_.line(fill("for (int dsl_l = $0; dsl_l-- > 0;) if ($1) $2 = $3;",
                     {std::to_string(vector->type.lanes), lane.text, name,
                      op.opcode == Opcode::Any ? "true" : "dsl_l"}));
  });
}

/// Each step combines the two halves of what is left.
void LaneWriter::emitReduction(const ir::Op &op) {
  const ir::Value *vector = op.operands[0];
  ir::Op step{.opcode = ir::opcodeOf(op.attributes.combine[0])};
  step.operands.assign(2, op.operands[0]);
  step.addResult(vector->type);
  scope_.declare(op.result(), {"0"});
  scope_.braces("", [&] {
    std::string all = scope_.freshName("totals");
    Expression lane = laneOf(vector);
    scope_.line(typeName(vector->type.scalar) + " " + indexed(all, vector->type.lanes) + ";");
    scope_.line(countTo(vector->type.lanes) + " " + all + "[dsl_l] = " + lane.text + ";");
    for (int half = vector->type.lanes / 2; half > 0; half /= 2) {
      Expression low{all + "[dsl_l]"}, high{fill("$0[dsl_l + $1]", {all, std::to_string(half)})};
      scope_.line(countTo(half) + " " + low.text + " = " +
                  elementwise(unit_, step, {low, high}).text + ";");
    }
    scope_.line(scope_.use(op.result()).text + " = " + all + "[0];");
  });
}

} // namespace dslc::backend::c
