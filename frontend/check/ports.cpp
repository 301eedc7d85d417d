// Inputs and outputs.
#include "ir/ports.h"
#include "frontend/check/syntax.h"

namespace dslc::checker {
namespace {

constexpr size_t imagePortLeaves = 3;

bool isPortType(const Type &type) {
  return type.isData() && !type.holds(Kind::Handle) && !type.holds(Kind::Tuple);
}

std::string oneLine(std::string_view text) {
  std::string line;
  for (char letter : text)
    if (!std::isspace(static_cast<unsigned char>(letter)))
      line += letter;
    else if (!line.ends_with(' '))
      line += ' ';
  return line;
}

Value defaultValue(Context &c, const ast::Stmt &stmt, const std::optional<Type> &type) {
  llvm::SaveAndRestore inDefault(c.isInDefault, true);
  llvm::SaveAndRestore declared(c.declaredType, type ? &*type : nullptr);
  std::string subject = "the default of " + quoted(stmt.name.text);
  Value value = expression(c, *stmt.value, c.declaredType);
  if (value && !value.isStatic())
    return c.fail(value.range, subject + " must be known while compiling");
  return type ? coerce(c, value, *type, subject) : value;
}

/// The port's leaves, or else those of the default.
Value givenOrDefault(Context &c, int port, const Type &type, const Value &fallback) {
  ir::Values &defaults = c.inputs[port].defaults = toPortLeaves(c, fallback);
  ir::Value *isGiven = c.b.create(ir::Opcode::InputGiven, {}, {Scalar::Bool}, {.index = port})[0];
  auto given = [&] {
    return c.b.create(ir::Opcode::Input, {}, portLeafTypes(c, type), {.index = port});
  };
  return fromPortLeaves(c, type, c.b.ifElse(isGiven, given, [&] { return defaults; }));
}

} // namespace

const std::string *findDefinition(const Context &c, std::string_view name) {
  for (const auto &[defined, text] : llvm::reverse(c.options.definitions))
    if (defined == name)
      return &text;
  return nullptr;
}

ir::Types portLeafTypes(const Context &c, const Type &type) {
  ir::Types leaves;
  if (type.is(Kind::Struct))
    for (const Type &member : type.members())
      leaves.append(portLeafTypes(c, member));
  else
    leaves = c.aliases.leavesOf(type);
  if (type.is(Kind::Image))
    leaves.resize(imagePortLeaves);
  return leaves;
}

ir::Values toPortLeaves(Context &c, const Value &value) {
  ir::Values leaves;
  if (value.is(Kind::Struct))
    for (size_t number = 0; number < value.type.members().size(); ++number)
      leaves.append(toPortLeaves(c, value.member(number)));
  else
    leaves = c.canonical(value);
  if (value.is(Kind::Image))
    leaves.resize(imagePortLeaves);
  return leaves;
}

Value fromPortLeaves(Context &c, const Type &type, ir::ValueRange leaves) {
  if (type.is(Kind::Image))
    return makeImage(c, leaves[ImageSamples], leaves[ImageOrigin], leaves[ImageDirections]);
  if (!type.is(Kind::Struct))
    return {type, ir::Values(leaves)};
  Value value{type};
  for (const Type &member : type.members()) {
    size_t count = portLeafTypes(c, member).size();
    Value part = fromPortLeaves(c, member, leaves.take_front(count));
    if (!part)
      return part;
    value.leaves.append(part.leaves);
    leaves = leaves.drop_front(count);
  }
  return value;
}

int addPort(Context &c, ir::Port::Role role, ast::Name name, const Type &type) {
  llvm::SaveAndRestore location(c.b.location, {});
  c.locate(name.range);
  c.module.ports.push_back({.role = role,
                            .name = std::string(name.text),
                            .type = portText(type),
                            .location = c.b.location});
  return static_cast<int>(c.module.ports.size()) - 1;
}

bool reportReading(Context &c, const ir::PortReading &reading, SourceRange range,
                   const llvm::Twine &prefix) {
  for (const std::string &path : reading.opened)
    c.sources.addDependency(path);
  for (const std::string &warning : reading.warnings)
    c.warning(range, warning);
  if (!reading)
    c.error(range, prefix + reading.error);
  return bool(reading);
}

Value portValue(Context &c, int port, const Type &type) {
  ir::Values leaves = c.b.create(ir::Opcode::Input, {}, portLeafTypes(c, type), {.index = port});
  if (const auto &known = c.module.ports[port].leaves)
    for (auto [leaf, constant] : llvm::zip(leaves, *known))
      leaf = c.b.cast(leaf, constant.type());
  return fromPortLeaves(c, type, leaves);
}

void declareInput(Context &c, const ast::Stmt &stmt) {
  c.definableNames.emplace_back(stmt.name.text);
  std::optional<Type> type;
  if (stmt.type->kind != ast::TypeKind::Auto || !stmt.value || isLoad(c, *stmt.value))
    type = resolveType(c, *stmt.type);
  if (type && !type->is(Kind::Error) && !isPortType(*type))
    type = c.fail(stmt.type->range, "an input cannot be " + c.text(*type)).type;
  bool hasFile = stmt.value && isLoad(c, *stmt.value);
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
  if (hasFile && !definition)
    setDefaultFile(c, port, *type, *stmt.value);
  else if (fallback)
    c.module.ports[port].defaultText = oneLine(stmt.value->range.text());
  bool isValid = true;
  if (definition) {
    c.module.ports[port].fixed = *definition;
    isValid = reportReading(c, ir::readFixedPort(c.module, c.module.ports[port]), stmt.name.range,
                            "-D " + std::string(stmt.name.text) + ": ");
  }
  Value value = !isValid                  ? Value()
                : fallback && !definition ? givenOrDefault(c, port, *type, fallback)
                                          : portValue(c, port, *type);
  Symbol &symbol = declareVariable(c, stmt.name, Role::Input, value);
  symbol.port = port;
  c.inputs[port].symbol = &symbol;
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
  if (isImage || (input.defaults.empty() && c.module.ports[number].file.empty())) {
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

bool checkOutputType(Context &c, const Symbol &symbol, bool allowsStrings) {
  const Type &type = symbol.value.type;
  auto isText = [](const ir::Type &leaf) { return leaf.scalar == Scalar::Str; };
  if (isPortType(type) && (allowsStrings || !llvm::any_of(c.aliases.leavesOf(type), isText)))
    return true;
  if (symbol.value) {
    Diagnostic &error = c.error(symbol.name.range, "an output cannot be " + c.text(type));
    if (type.is(Kind::Field))
      error.note("sample(field, image) gives an image, which can be an output");
  }
  return false;
}

void declareOutput(Context &c, Symbol &symbol) {
  bool isValid = checkOutputType(c, symbol, /*allowsStrings=*/true);
  c.outputs.emplace_back(
      isValid ? addPort(c, ir::Port::Role::Output, symbol.name, symbol.value.type) : -1, &symbol);
}

void publishOutputs(Context &c) {
  llvm::SaveAndRestore location(c.b.location);
  for (auto [port, symbol] : c.outputs) {
    if (port < 0)
      continue;
    c.locate(symbol->name.range);
    c.b.create(ir::Opcode::Output, toPortLeaves(c, readSymbol(c, *symbol, symbol->name.range)), {},
               {.index = port});
  }
}

} // namespace dslc::checker
