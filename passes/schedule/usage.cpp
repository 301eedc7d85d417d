#include "passes/schedule/usage.h"

#include "passes/nests.h"

namespace dslc::passes::scheduling {

using namespace ir;

Usage &Usage::operator+=(const Usage &other) {
  arithmetic += other.arithmetic;
  memory += other.memory;
  integer += other.integer;
  fetch += other.fetch;
  serial += other.serial;
  dividing += other.dividing;
  return *this;
}

Usage Usage::operator*(double times) const {
  return {arithmetic * times, memory * times, integer * times,
          fetch * times,      serial * times, dividing * times};
}

double Usage::cycles(const MachineModel &machine, double chain, double recurrence) const {
  constexpr double loopControl = 2;
  double issued = arithmetic - dividing + memory + integer + loopControl;
  // The window holds the end of one turn and the start of those that follow.
  double waiting = chain * issued / (issued + machine.window);
  std::array limits{arithmetic / machine.arithmeticPorts,
                    memory / machine.loadPorts,
                    issued / machine.issueWidth,
                    fetch,
                    waiting,
                    recurrence};
  // No core overlaps them perfectly, so of two schedules with one bottleneck the leaner wins.
  constexpr double exposed = 0.1;
  double longest = *llvm::max_element(limits);
  return longest + exposed * (limits[1] + fetch + recurrence) + serial;
}

OpCost costOf(const Op &op, int lanes, const MachineModel &machine) {
  bool onFloats = !op.operands.empty() && isFloat(op.operands[0]->type.scalar);
  double latency = machine.floatLatency, division = machine.division * machine.arithmeticPorts;
  switch (op.opcode) {
  case Opcode::Const:
  case Opcode::Undefined:
  case Opcode::Extent:
  case Opcode::Reshape:
  case Opcode::Untouched:
  case Opcode::Bitcast: return {0, 0};
  case Opcode::Add:
  case Opcode::Sub:
  case Opcode::Mul: return {1, onFloats ? latency : 1};
  case Opcode::Convert:
    // An integer saturates, and is 0 for a NaN.
    if (onFloats && isInteger(op.result()->type.scalar) && !op.has(NoWrap))
      return {5, 2 * latency};
    return {1, onFloats ? latency : 1};
  case Opcode::Scale: return {3, latency + 1};
  case Opcode::Array: return {countOf(op.result()->type), 1};
  case Opcode::Sqrt: return {division, 3 * machine.division};
  case Opcode::Div:
  case Opcode::Rem:
    // Integers are multiplied by a constant's reciprocal, or else divided as doubles.
    if (!onFloats && op.operands[1]->constant())
      return {6, 3 * latency};
    return {onFloats || lanes == 1 ? division : 4 * division, 3 * machine.division};
  // The polynomials of passes/lanes/maths.cpp, each step of which waits for the last.
  case Opcode::Exp:
  case Opcode::Log:
  case Opcode::Tanh:
    return {op.opcode == Opcode::Exp && machine.hasLdexp ? 15.0 : 20.0, 16 * latency};
  // The rows of a lane are loaded on their own, four samples at a time.
  case Opcode::Probe:
  case Opcode::Splat: {
    double scalar = weightOf(op), share = op.opcode == Opcode::Probe ? 0.25 : 0.75;
    return {scalar * std::max(1.0, lanes * share), 0};
  }
  case Opcode::Call: return {weightOf(op) * lanes, 0};
  default: return {weightOf(op), op.is(Costly) ? 0.0 : 1.0};
  }
}

Paths::Paths(const Block &body, const MachineModel &machine) {
  // For each value, when it is ready after the start of the turn, and after the carried values.
  llvm::DenseMap<const Value *, std::pair<double, double>> ready;
  const Op &loop = *body.parent;
  constexpr double unrelated = -INFINITY;
  auto readyOf = [&](const Value *value) {
    auto found = ready.find(value);
    return found == ready.end() ? std::pair(0.0, unrelated) : found->second;
  };
  for (const Value *carried : isLoop(loop) ? LoopView(loop).carried : ValueRange())
    if (!carried->type.isArray())
      ready[carried] = {0, 0};
  for (const auto &op : body.ops) {
    double latency = isAccess(*op)         ? machine.loadLatency
                     : op->regions.empty() ? costOf(*op, 1, machine).latency
                                           : 0;
    std::pair<double, double> after{0, unrelated};
    for (const Value *operand : op->regions.empty() ? op->operands : usedValues(*op))
      after = {std::max(after.first, readyOf(operand).first),
               std::max(after.second, readyOf(operand).second)};
    for (const Value *result : op->results)
      ready[result] = {after.first + latency, after.second + latency};
    chain = std::max(chain, after.first + latency);
  }
  for (auto [position, next] : llvm::enumerate(body.yields)) {
    if (isLoop(loop)) {
      recurrence = std::max(recurrence, readyOf(next).second);
    } else if (loop.attributes.combine[position] != Combine::Stack && isFloat(next->type.scalar)) {
      // The products of an unrolled window join the total one by one.
      double links = 1;
      for (const Op *sum = next->definedBy(Opcode::Add);
           sum && sum->operands[1]->definedBy(Opcode::Mul) &&
           sum->operands[0]->definedBy(Opcode::Add);
           sum = sum->operands[0]->op)
        ++links;
      recurrence = std::max(recurrence, links * machine.floatLatency);
    }
  }
}

} // namespace dslc::passes::scheduling
