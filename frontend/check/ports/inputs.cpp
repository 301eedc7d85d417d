// Inputs: their defaults, and the values that -D or a static expression fixes them at.
#include "frontend/check/syntax.h"

namespace dslc::checker {
namespace {

std::string oneLine(std::string_view text) {
  std::string line;
  for (char letter : text)
    if (!std::isspace(static_cast<unsigned char>(letter)))
      line += letter;
    else if (!line.ends_with(' '))
      line += ' ';
  return line;
}

void forgetReads(Context &c) {
  for (Input &input : llvm::make_second_range(c.inputs))
    input.lastRead = {};
}

/// Of the inputs read since `forgetReads`.
bool readsOnlyDefinedInputs(Context &c) {
  for (const Input &input : llvm::make_second_range(c.inputs))
    if (input.lastRead && !input.isDefined)
      return bool(c.fail(input.lastRead, "a default cannot read the input " +
                                             quoted(input.declaration->name.text) +
                                             " unless -D fixes it"));
  return true;
}

bool canBeFixed(const Context &c, int port) {
  const Input &input = c.inputs.at(port);
  return !input.symbol->value.type.holds(Kind::Image) &&
         (!input.defaults.empty() || !c.module.ports[port].file.empty());
}

Value defaultValue(Context &c, const ast::Stmt &stmt, const std::optional<Type> &type) {
  std::string subject = "the default of " + quoted(stmt.name.text);
  if (type)
    expectLoads(c, *stmt.value, *type);
  Value value = expression(c, *stmt.value, type ? &*type : nullptr);
  if (!readsOnlyDefinedInputs(c))
    return {};
  if (value && !value.isStatic())
    return c.fail(value.range, subject + " must be known while compiling");
  // Its sizes count only if it is used.
  return type ? coerce(c, value, type->withoutSizes(), subject) : value;
}

/// The port's leaves, or else those of the default.
Value givenOrDefault(Context &c, int port, const Type &type, const Value &fallback) {
  ir::Values &defaults = c.inputs[port].defaults = toPortLeaves(c, fallback);
  ir::Value *isGiven = c.b.create(ir::Opcode::InputGiven, {}, {Scalar::Bool}, {.port = port})[0];
  auto given = [&] {
    return c.b.create(ir::Opcode::Input, {}, portLeafTypes(c, type), {.port = port});
  };
  return fromPortLeaves(c, type, c.b.ifElse(isGiven, given, [&] { return defaults; }),
                        quoted(c.module.ports[port].name));
}

} // namespace

const std::string *findDefinition(const Context &c, std::string_view name) {
  for (const auto &[defined, text] : llvm::reverse(c.options.definitions))
    if (defined == name)
      return &text;
  return nullptr;
}

void declareInput(Context &c, const ast::Stmt &stmt) {
  c.definableNames.emplace_back(stmt.name.text);
  bool hasFile = stmt.value && isLoad(c, *stmt.value);
  std::optional<Type> type;
  if (!stmt.type->isAuto() || !stmt.value || hasFile)
    type = resolveType(c, *stmt.type);
  if (type && !type->is(Kind::Error) && !isPortType(*type))
    type = c.fail(stmt.type->range, "an input cannot be " + c.text(*type)).type;
  forgetReads(c);
  Value fallback = stmt.value && !hasFile ? defaultValue(c, stmt, type) : Value();
  if (!type && fallback && (!isPortType(fallback.type) || fallback.type.holds(Kind::Unknown)))
    fallback = c.fail(fallback.range, "an input cannot be " + c.text(fallback));
  type = type.value_or(fallback.type);
  if (type->is(Kind::Error)) {
    c.declare(stmt.name, Role::Global, {});
    return;
  }

  int port = addPort(c, ir::Port::Role::Input, stmt.name, *type);
  const std::string *definition = findDefinition(c, stmt.name.text);
  c.inputs[port] = {&stmt, nullptr, definition != nullptr};
  c.module.ports[port].help = stmt.text;
  if (hasFile && !definition) {
    setDefaultFile(c, port, *type, *stmt.value);
    readsOnlyDefinedInputs(c);
  } else if (fallback) {
    c.module.ports[port].defaultText = oneLine(stmt.value->range.text());
  }
  bool isValid = true;
  if (definition) {
    c.module.ports[port].fixed = *definition;
    isValid = reportReading(c, ir::readFixedPort(c.module, c.module.ports[port]), stmt.name.range,
                            "-D " + std::string(stmt.name.text) + ": ");
  }
  Value value;
  if (isValid)
    value = fallback && !definition ? givenOrDefault(c, port, *type, fallback)
                                    : portValue(c, port, *type);
  Symbol &symbol = declareVariable(c, stmt.name, Role::Input, value, type);
  symbol.port = port;
  c.inputs[port].symbol = &symbol;
  if (auto early = c.fixedEarly.find(stmt.name.text); early != c.fixedEarly.end() && value)
    fixInput(c, port, stmt.name.range, early->second);
}

void noteSizingInput(Context &c, int number) {
  ir::Port &port = c.module.ports[number];
  if (port.role == ir::Port::Role::Input && !port.fixed && canBeFixed(c, number))
    port.sizesTensors = true;
}

bool fixInput(Context &c, int number, SourceRange range, const llvm::Twine &subject) {
  std::string needs = (subject + " must be known while compiling").str();
  if (c.module.ports[number].role == ir::Port::Role::Load) {
    c.error(range,
            needs + ", but the file \"" + c.module.ports[number].file + "\" is read at run time")
        .note("--embed-loads reads it while compiling");
    return false;
  }
  Input &input = c.inputs[number];
  ast::Name name = input.declaration->name;
  bool isImage = input.symbol->value.type.holds(Kind::Image);
  if (!canBeFixed(c, number)) {
    c.error(range, needs + ", but it needs the input " + quoted(name.text) +
                       (isImage ? ", which is read at run time" : ", which has no default"))
        .note(name.range, "fix the input with -D " + std::string(name.text) + "=...");
    return false;
  }
  std::optional<Constants> leaves;
  if (!input.defaults.empty() &&
      !(leaves = require(c, input.defaults, input.declaration->value->range,
                         "the default of " + quoted(name.text))))
    return false;
  ir::Port &port = c.module.ports[number];
  port.fixed = leaves ? port.defaultText : port.file;
  port.leaves = leaves;
  if (std::exchange(port.sizesTensors, false))
    c.fixedTooLate.emplace(name.text, subject.str());
  if (!reportReading(c, ir::readFixedPort(c.module, port), name.range))
    return false;
  c.diagnostics.note(name.range, "the input " + quoted(name.text) +
                                     " is fixed at its default, since " + subject +
                                     " needs it; -D " + name.text + "=... gives it another value");
  return true;
}

Value definedConstant(Context &c, const ast::Stmt &stmt, const Type &type) {
  if (type.is(Kind::Error))
    return {};
  if (!isPortType(type))
    return c.fail(stmt.name.range, "-D cannot give a value to " + c.text(type));
  ir::Port port{.name = std::string(stmt.name.text),
                .type = portText(type),
                .fixed = *findDefinition(c, stmt.name.text)};
  if (!reportReading(c, ir::readFixedPort(c.module, port), stmt.name.range,
                     "-D " + port.name + ": "))
    return {};
  ir::Values leaves;
  for (const ir::Constant &leaf : *port.leaves)
    leaves.push_back(c.b.constant(leaf));
  return fromPortLeaves(c, type, leaves);
}

void reportUnusedDefinitions(Context &c) {
  for (const std::string &name : llvm::make_first_range(c.options.definitions))
    if (!llvm::is_contained(c.definableNames, name))
      c.error({},
              "-D names " + quoted(name) + ", which is not an input or a constant of the program")
          .suggest(name, c.definableNames);
}

} // namespace dslc::checker
