#include "ir/evaluator/machine.h"

#include "ir/ports.h"
#include "ir/printer.h"

#include <cstdio>

namespace dslc::ir::eval {
namespace {

using Kind = Failure::Kind;

/// As compiled code prints it.
std::string printedText(const Constant &value) {
  Scalar scalar = value.type().scalar;
  if (!isFloat(scalar))
    return scalar == Scalar::Str ? value.asString() : toText(value);
  char text[32];
  std::snprintf(text, sizeof text, "%.*g", scalar == Scalar::F32 ? 9 : 17, value.asReal());
  return text;
}

bool fits(const Type &actual, const Type &declared) {
  auto agree = [](int64_t extent, int64_t wanted) {
    return wanted == dynamicExtent || wanted == extent;
  };
  return actual.scalar == declared.scalar &&
         std::equal(actual.shape.begin(), actual.shape.end(), declared.shape.begin(),
                    declared.shape.end(), agree);
}

} // namespace

Machine::Machine(const Module &module, const Planner &planner, int64_t &steps, std::string *printed)
    : module_(module), steps_(steps), printed_(printed), scalars_(planner.scalarSlots),
      arrays_(planner.arraySlots) {
  for (auto [slot, constant] : planner.constants)
    write(slot, *constant);
}

Evaluation Machine::call(const Routine &routine, ValueRange results,
                         llvm::ArrayRef<Constant> arguments) {
  for (auto [slot, argument] : llvm::zip_equal(routine.arguments, arguments))
    write(slot, argument);
  Evaluation evaluation;
  try {
    if (!run(routine))
      fail(Kind::NotStatic, "it jumps out of the code that is evaluated");
    for (auto [slot, result] : llvm::zip_equal(routine.yields, results))
      evaluation.values.push_back(read(slot, result->type.scalar));
  } catch (Failure &failure) {
    evaluation.failure = std::move(failure);
  }
  return evaluation;
}

Constant Machine::read(Slot slot, Scalar scalar) {
  return slot.isArray ? array(slot) : Constant::fromBits(scalar, bits(slot));
}

void Machine::write(Slot slot, const Constant &value) {
  if (slot.isArray)
    arrays_[slot.number] = {value};
  else
    bits(slot) = value.bits();
}

Machine::Array Machine::take(Slot slot) {
  if (slot.isLastUse)
    return std::move(arrays_[slot.number]);
  return arrays_[slot.number];
}

void Machine::assign(Slot to, Slot from) {
  if (to.isArray)
    arrays_[to.number] = take(from);
  else
    bits(to) = bits(from);
}

void Machine::assign(llvm::ArrayRef<Slot> to, llvm::ArrayRef<Slot> from) {
  if (from.size() == 1)
    return assign(to[0], from[0]);
  for (Slot slot : from) {
    if (slot.isArray)
      movingArrays_.push_back(take(slot));
    else
      movingScalars_.push_back(bits(slot));
  }
  for (Slot slot : llvm::reverse(to)) {
    if (slot.isArray) {
      arrays_[slot.number] = std::move(movingArrays_.back());
      movingArrays_.pop_back();
    } else {
      bits(slot) = movingScalars_.back();
      movingScalars_.pop_back();
    }
  }
}

const std::byte *Machine::bytesOf(Slot slot) {
  return slot.isArray ? array(slot).data() : reinterpret_cast<const std::byte *>(&bits(slot));
}

void Machine::fail(Kind kind, const llvm::Twine &message, int port) const {
  throw Failure{kind, message.str(), current_ ? current_->location : Location(), port};
}

void Machine::outOfSteps() const { fail(Kind::Budget, "the evaluator ran out of steps"); }

void Machine::foresee(int64_t turns, const Routine &routine) const {
  if (!routine.mayLeave && turns > steps_ / routine.steps)
    outOfSteps();
}

bool Machine::run(const Routine &routine) {
  spend(routine.steps);
  for (Slot slot : routine.dropped)
    arrays_[slot.number] = {};
  for (const Instruction &instruction : routine.instructions) {
    if (instruction.isElementwise) {
      const Slots &in = instruction.operands;
      bits(instruction.results[0]) = instruction.scalar(bits(in[0]), bits(in[1]), bits(in[2]));
    } else if (!execute(instruction)) {
      return false;
    }
    for (Slot slot : instruction.dropped)
      arrays_[slot.number] = {};
  }
  return true;
}

bool Machine::runInto(const Routine &routine, llvm::ArrayRef<Slot> results) {
  if (!run(routine))
    return false;
  assign(results, routine.yields);
  return true;
}

bool Machine::runFor(const Instruction &instruction) {
  const Routine &body = instruction.regions[0];
  auto carried = llvm::ArrayRef(body.arguments).drop_front();
  int64_t count = integer(instruction.operands[0]);
  foresee(count, body);
  assign(carried, llvm::ArrayRef(instruction.operands).drop_front());
  for (int64_t turn = 0; turn < count; ++turn) {
    bits(body.arguments[0]) = turn;
    if (!runInto(body, carried))
      return false;
  }
  for (auto [result, last] : llvm::zip(instruction.results, carried))
    assign(result, {last.number, last.isArray, true});
  return true;
}

bool Machine::runLoop(const Instruction &instruction) {
  const Routine &body = instruction.regions[0];
  for (const Slots *next = &instruction.operands;; next = &body.yields) {
    bool goesOn = bits(next->front()) != 0;
    assign(goesOn ? body.arguments : instruction.results, llvm::ArrayRef(*next).drop_front());
    if (!goesOn)
      return true;
    if (!run(body))
      return false;
  }
}

bool Machine::runScope(const Instruction &instruction) {
  return runInto(instruction.regions[0], instruction.results) ||
         leaving_ == instruction.op->region().arguments[0];
}

void Machine::runAccumulate(const Instruction &instruction) {
  const Routine &body = instruction.regions[0];
  assign(body.arguments, instruction.operands);
  runInto(body, llvm::ArrayRef(instruction.results).drop_front(body.arguments.size()));
  for (auto [result, total] : llvm::zip(instruction.results, body.arguments))
    assign(result, {total.number, total.isArray, true});
}

std::string Machine::format(const Instruction &instruction, size_t firstScalar) {
  const std::string &pattern = instruction.op->attributes.text;
  std::string text;
  size_t next = firstScalar;
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern.compare(i, 2, "{}") == 0) {
      Scalar scalar = instruction.op->operands[next]->type.scalar;
      text += printedText(read(instruction.operands[next++], scalar));
    } else {
      text += pattern[i];
    }
    if (pattern[i] == '{' || pattern[i] == '}')
      ++i;
  }
  spend(static_cast<int64_t>(text.size()));
  return text;
}

void Machine::readPort(const Instruction &instruction) {
  int number = instruction.op->attributes.port;
  const Port &port = module_.ports[number];
  if (!port.fixed && !port.leaves)
    fail(Kind::UnfixedInput, "'" + port.name + "' is read at run time", number);
  if (instruction.opcode == Opcode::InputGiven) {
    bits(instruction.results[0]) = 1;
    return;
  }
  if (PortReading reading = readFixedPort(module_, port); !reading)
    fail(Kind::BadInput, reading.error, number);
  const std::vector<Constant> &leaves = *port.leaves;
  const Definitions &results = instruction.op->results;
  auto agree = [](const Constant &leaf, Value *result) { return fits(leaf.type(), result->type); };
  if (!std::equal(leaves.begin(), leaves.end(), results.begin(), results.end(), agree))
    fail(Kind::BadInput, "'" + port.name + "' does not hold the leaves that are read", number);
  for (auto [slot, leaf] : llvm::zip(instruction.results, leaves))
    write(slot, leaf);
}

void Machine::publish(const Instruction &instruction) {
  *printed_ += module_.ports[instruction.op->attributes.port].name;
  const char *separator = " = ";
  for (auto [slot, leaf] : llvm::zip(instruction.operands, instruction.op->operands))
    *printed_ += std::exchange(separator, ", ") + toText(read(slot, leaf->type.scalar));
  *printed_ += '\n';
}

bool Machine::execute(const Instruction &instruction) {
  const Op &op = *instruction.op;
  const Slots &in = instruction.operands;
  const Slots &out = instruction.results;
  current_ = &op;
  switch (instruction.opcode) {
  case Opcode::Const: write(out[0], *op.attributes.constant); break;
  case Opcode::Undefined: makeUndefined(instruction); break;

  case Opcode::Array: makeArray(instruction); break;
  case Opcode::ReadAt:
  case Opcode::Extract: extract(instruction); break;
  case Opcode::Update: update(instruction); break;
  case Opcode::Extent: bits(out[0]) = array(in[0]).type().shape[op.attributes.axis]; break;
  case Opcode::Reshape: reshape(instruction); break;
  case Opcode::Append: append(instruction); break;
  case Opcode::Sort:
  case Opcode::Nth: sort(instruction); break;
  case Opcode::ToBytes: toBytes(instruction); break;
  case Opcode::Regroup: {
    const Constant &whole = array(instruction.operands[0]);
    Type type = whole.type().withScalar(instruction.op->result()->type.scalar);
    type.shape.back() = instruction.op->result()->type.shape.back();
    write(instruction.results[0], whole.view(0, std::move(type)));
    break;
  }
  case Opcode::FromBytes: fromBytes(instruction); break;

  case Opcode::If: return runInto(instruction.regions[bits(in[0]) != 0 ? 0 : 1], out);
  case Opcode::For: return runFor(instruction);
  case Opcode::Loop: return runLoop(instruction);
  case Opcode::Map: runMap(instruction); break;
  case Opcode::Accumulate: runAccumulate(instruction); break;
  case Opcode::StoreAt:
  case Opcode::AddAt: addAt(instruction); break;

  case Opcode::Check:
    if (bits(in[0]) == 0)
      fail(Kind::Fault, format(instruction, 1));
    break;
  case Opcode::Print:
    if (printed_)
      *printed_ += format(instruction, 0);
    break;
  case Opcode::Call: fail(Kind::NotStatic, "it calls '" + op.attributes.text + "'");
  case Opcode::ReadFile: fail(Kind::NotStatic, "it reads a file whose name is computed");
  case Opcode::Input:
  case Opcode::InputGiven: readPort(instruction); break;
  case Opcode::Output:
    if (printed_)
      publish(instruction);
    break;

  case Opcode::Probe: probe(instruction); break;
  case Opcode::Splat: splat(instruction); break;
  case Opcode::AddRows: addRows(instruction); break;
  case Opcode::Rows: sumRows(instruction); break;

  case Opcode::Jvp:
  case Opcode::Vjp: fail(Kind::Derivative, "it depends on a derivative");
  case Opcode::WithDerivative:
    assign(instruction.regions[0].arguments, in);
    return runInto(instruction.regions[0], out);

  case Opcode::StopGradient:
  case Opcode::Untouched:
  case Opcode::OneLane:
  case Opcode::Var:
  case Opcode::Get: assign(out[0], in[0]); break;
  case Opcode::Set: assign(in[0], in[1]); break;
  case Opcode::Scope: return runScope(instruction);
  case Opcode::Leave: leaving_ = op.operands[0]; return false;

  default:
    fail(Kind::NotStatic, llvm::Twine("'") + infoOf(op.opcode).name + "' runs only in a program");
  }
  return true;
}

} // namespace dslc::ir::eval
