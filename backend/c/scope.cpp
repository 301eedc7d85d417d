#include "backend/c/scope.h"

#include "backend/library/c_text.h"
#include "backend/library/reserved_names.h"

namespace dslc::backend::c {
namespace {

using ir::Opcode;

/// A longer expression reads better with a variable of its own.
constexpr size_t longestInline = 60;

/// Whether the C for an operation evaluates this operand more than once.
bool isRepeated(const ir::Op &op, const ir::Value *operand) {
  if (op.opcode == Opcode::Print || op.opcode == Opcode::Check)
    return operand->type.scalar == ir::Scalar::Str;
  auto isVector = [](const ir::Value *value) { return value->type.lanes > 1; };
  if (op.regions.empty() &&
      (llvm::any_of(op.operands, isVector) || llvm::any_of(op.results, isVector)))
    return true;
  return op.opcode == Opcode::Rows || (op.opcode == Opcode::For && operand == op.operands[0]);
}

} // namespace

Scope::Scope(Unit &unit, const ir::Block &body) : unit_(unit) { countUses(body); }

void Scope::countUses(const ir::Block &block) {
  auto note = [&](const ir::Value *value, bool needsVariable) {
    Uses &uses = uses_[value];
    uses.needsVariable |= ++uses.count > 1 || needsVariable || value->block() != &block;
  };
  for (const auto &op : block.ops) {
    for (const ir::Value *operand : op->operands)
      note(operand, isRepeated(*op, operand));
    notePointees(*op);
    for (const auto &region : op->regions)
      countUses(*region);
  }
  // A loop's variables change one by one, so no later yield may be an expression over them.
  bool isLoop = block.parent && block.parent->opcode != Opcode::If;
  for (auto [position, value] : llvm::enumerate(block.yields))
    note(value, isLoop && position > 0);
}

void Scope::notePointees(const ir::Op &op) {
  switch (op.opcode) {
  case Opcode::Load: pointees_.try_emplace(op.operands[0], op.result()->type.scalar); break;
  case Opcode::Store: pointees_.try_emplace(op.operands[0], op.operands[2]->type.scalar); break;
  case Opcode::Copy:
    pointees_.try_emplace(op.operands[2], op.attributes.type->scalar);
    [[fallthrough]];
  case Opcode::Address:
  case Opcode::Rows: pointees_.try_emplace(op.operands[0], op.attributes.type->scalar); break;
  default: break;
  }
}

void Scope::line(const std::string &statement) {
  if (unit_.options.debugInfo && location_.file && location_.line > 0)
    text_ += "#line " + std::to_string(location_.line) + " " + cString(*location_.file) + "\n";
  text_ += std::string(2 * static_cast<size_t>(depth_), ' ') + statement + "\n";
}

void Scope::indented(llvm::function_ref<void()> body) {
  ++depth_;
  body();
  --depth_;
}

void Scope::braces(const std::string &header, llvm::function_ref<void()> body) {
  line(header + (header.empty() ? "{" : " {"));
  indented(body);
  line("}");
}

std::string Scope::freshName(const std::string &wanted) {
  std::string stem = cIdentifier(wanted);
  if (stem != "t" && (isReservedEverywhere(stem) || isCMathsName(stem)))
    stem += '_';
  std::string name = stem;
  while (unit_.externs.contains(name) || !names_.insert(name).second)
    name =
        stem + (stem == "t" || stem.ends_with('_') ? "" : "_") + std::to_string(++suffixes_[stem]);
  return name;
}

std::string Scope::freshName(const ir::Value *value) {
  bool isCounter = value->argumentOf && value->position == 0 && value->argumentOf->parent &&
                   value->argumentOf->parent->opcode == Opcode::For;
  return freshName(value->name ? *value->name : isCounter ? "i" : "t");
}

std::optional<ir::Scalar> Scope::pointeeOf(const ir::Value *value) const {
  auto found = pointees_.find(value);
  if (found == pointees_.end() || value->type.scalar != ir::Scalar::Ptr)
    return std::nullopt;
  return found->second;
}

std::string Scope::typeOf(const ir::Value *value) const {
  ir::Scalar scalar = value->type.scalar;
  return scalar == ir::Scalar::Ptr ? pointerName(pointeeOf(value)) : typeName(scalar);
}

void Scope::bindVariable(const ir::Value *value, const std::string &name) {
  bind(value, {name, Precedence::Postfix, pointeeOf(value)});
}

Expression Scope::convertedFor(const ir::Value *variable, const Expression &expression) const {
  bool convertsItself = !expression.pointsToConst && (!expression.pointee || !pointeeOf(variable));
  if (variable->type.scalar != ir::Scalar::Ptr || convertsItself)
    return expression;
  return expression.pointingTo(pointeeOf(variable));
}

void Scope::declare(const ir::Value *value, const Expression &initial) {
  std::string name = freshName(value);
  line(declaration(typeOf(value), name) + " = " + convertedFor(value, initial).text + ";");
  bindVariable(value, name);
}

void Scope::define(const ir::Value *value, Expression expression, bool readsMemory) {
  Uses uses = uses_.lookup(value);
  if (uses.count == 0) {
    line("(void)" + expression.within(Precedence::Unary) + ";");
  } else if (uses.needsVariable || value->name || expression.text.size() > longestInline) {
    declare(value, expression);
  } else {
    bind(value, std::move(expression));
    if (readsMemory)
      waitingLoads_.push_back(value);
  }
}

Expression Scope::use(const ir::Value *value) {
  // Constants are defined only if they are used, and need no capture.
  if (const ir::Constant *constant = value->constant())
    return unit_.scalar(*constant);
  if (value->definedBy(Opcode::Undefined))
    return unit_.scalar(ir::Constant::zeros(value->type));
  if (const ir::Op *data = value->definedBy(Opcode::Data))
    return unit_.data(*data->attributes.constant);
  std::erase(waitingLoads_, value);
  return values_.at(value);
}

void Scope::finishLoads() {
  for (const ir::Value *value : std::exchange(waitingLoads_, {}))
    declare(value, Expression(values_.at(value)));
}

} // namespace dslc::backend::c
