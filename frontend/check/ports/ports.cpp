// The ports through which values enter and leave a program.
#include "frontend/check/syntax.h"

namespace dslc::checker {
namespace {

constexpr size_t imagePortLeaves = 3;

/// The port that gives this leaf as it stands, or nothing.
std::string portBehind(const Context &c, const ir::Value *leaf) {
  const ir::Op *input = withoutCasts(leaf)->definedBy(ir::Opcode::Input);
  return input ? c.module.ports[input->attributes.port].name : "";
}

/// A file may hold anything, so each struct in a sequence is tested too.
void checkLeafSizes(Context &c, const Value &value, const Type &type, const llvm::Twine &subject) {
  const Type &inner = type.innermost();
  if (!inner.is(Kind::Struct)) {
    checkSizes(c, value, type, subject);
    return;
  }
  for (auto [number, member] : llvm::enumerate(inner.members())) {
    Type column = type;
    column.innermost() = member;
    ir::ValueRange leaves = ir::ValueRange(value.leaves).drop_front(inner.firstLeafOf(number));
    checkLeafSizes(c, {column.withoutSizes(), ir::Values(leaves.take_front(member.leafCount()))},
                   column, subject);
  }
}

} // namespace

const ir::Value *withoutCasts(const ir::Value *leaf) {
  while (const ir::Op *cast = leaf->definedBy(ir::Opcode::Reshape))
    leaf = cast->operands[0];
  return leaf;
}

bool isPortType(const Type &type) {
  return type.isData() && !type.holds(Kind::Handle) && !type.holds(Kind::Tuple);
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

Value fromPortLeaves(Context &c, const Type &type, ir::ValueRange leaves,
                     const llvm::Twine &subject) {
  if (!type.is(Kind::Struct)) {
    Value value = type.is(Kind::Image)    ? makeImage(c, leaves[ImageSamples], leaves[ImageOrigin],
                                                      leaves[ImageDirections])
                  : type.is(Kind::Tensor) ? Value::of(leaves[0])
                                          : Value{type.withoutSizes(), ir::Values(leaves)};
    if (value && type.hasSizes())
      checkLeafSizes(c, value, type, subject);
    return value;
  }
  Value value{type};
  for (auto [member, name] : llvm::zip(type.members(), type.structure->names)) {
    size_t count = portLeafTypes(c, member).size();
    Value part = fromPortLeaves(c, member, leaves.take_front(count),
                                "the member " + quoted(name) + " of " + subject);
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
  ir::Values leaves = c.b.create(ir::Opcode::Input, {}, portLeafTypes(c, type), {.port = port});
  if (const auto &known = c.module.ports[port].leaves)
    for (auto [leaf, constant] : llvm::zip(leaves, *known))
      leaf = c.b.cast(leaf, constant.type());
  return fromPortLeaves(c, type, leaves, quoted(c.module.ports[port].name));
}

bool checkOutputType(Context &c, const Symbol &symbol, bool allowsStrings) {
  const Type &type = symbol.value.type;
  auto isText = [](const ir::Type &leaf) { return leaf.scalar == Scalar::Str; };
  if (isPortType(type) && !type.isImageList() &&
      (allowsStrings || !llvm::any_of(c.aliases.leavesOf(type), isText)))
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
    Value value = readSymbol(c, *symbol, symbol->name.range);
    if (value.is(Kind::Image)) {
      c.module.ports[port].gridOf = portBehind(c, value.leaves[ImageOrigin]);
      c.module.ports[port].copyOf = portBehind(c, value.leaves[ImageSamples]);
    }
    c.b.create(ir::Opcode::Output, toPortLeaves(c, value), {}, {.port = port});
  }
}

} // namespace dslc::checker
