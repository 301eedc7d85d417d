#include "frontend/onnx/writer.h"

#include "frontend/stdlib.h"
#include "frontend/syntax/keywords.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/StringExtras.h>

#include <map>

namespace dslc::onnx {
namespace {

using llvm::StringRef;

/// Longer constants go into the file of weights.
constexpr int64_t maxInlineElements = 8;
constexpr size_t lineWidth = 100;
/// A formula may double with each size that it is built from.
constexpr size_t longestFormula = 4000;

bool continuesWord(char c) { return llvm::isAlnum(c) || c == '_'; }

/// Calls `visit` on each name token, word, string and other character.
void scan(StringRef text, llvm::function_ref<void(StringRef)> visit) {
  while (!text.empty()) {
    size_t length = 1;
    if (text[0] == '"')
      length = text.find('"', 1) + 1;
    else if (text[0] == '$' || continuesWord(text[0]))
      length = std::min(text.size(), text.find_if_not(continuesWord, 1));
    visit(text.take_front(length));
    text = text.drop_front(length);
  }
}

size_t numberOf(StringRef name) { return std::stoul(name.drop_front().str()); }

/// "/layer1/conv/Conv_output_0" gives "layer1_conv_Conv".
std::string identifierFor(StringRef wish) {
  constexpr size_t longest = 48;
  wish.consume_back("_output_0");
  std::string name;
  for (char c : wish.take_back(longest))
    if (llvm::isAlnum(c))
      name += c;
    else if (!name.empty() && name.back() != '_')
      name += '_';
  if (name.ends_with('_'))
    name.pop_back();
  return name.empty() || llvm::isDigit(name[0]) ? "t" + name : name;
}

/// The expression, in brackets unless it is a name or a call.
std::string asOperand(const std::string &expression) {
  int depth = 0;
  for (char c : expression) {
    depth += int(c == '(') - int(c == ')');
    if (c == ' ' && depth == 0)
      return "(" + expression + ")";
  }
  return expression;
}

std::string nestedLiteral(const ir::Constant &constant, size_t axis, int64_t &next) {
  if (axis == constant.type().shape.size())
    return literal(elementOf(constant, next++));
  Words parts;
  for (int64_t at = 0; at < constant.type().shape[axis]; ++at)
    parts.push_back(nestedLiteral(constant, axis + 1, next));
  return "[" + join(parts) + "]";
}

/// Empty if the constant belongs in the file of weights.
std::string inlineText(const ir::Constant &constant, const Shape &shape) {
  const ir::Type &type = constant.type();
  int64_t next = 0;
  if (type.count() == 0)
    return filled(shape, typedLiteral(ir::Constant::zeros(type.scalar)));
  if (type.count() <= maxInlineElements || type.scalar == Scalar::Str)
    return nestedLiteral(constant, 0, next);
  while (next < type.count() && constant.at(next) == constant.at(0))
    ++next;
  return next == type.count() ? filled(shape, typedLiteral(constant.at(0))) : "";
}

/// Finds the names that the results need.
class Liveness {
public:
  explicit Liveness(size_t names) : uses(names), live(names) {}

  void add(const Statement &statement, std::vector<size_t> needs = {}) {
    scan(statement.text, [&](StringRef token) {
      if (token[0] == '$')
        needs.push_back(numberOf(token));
    });
    for (const Block *block : {&statement.body, &statement.otherwise})
      for (const Statement &inner : *block)
        add(inner, needs);
    if (statement.body.empty())
      llvm::append_range(statement.target.empty() ? pending : uses[numberOf(statement.target)],
                         needs);
  }

  void solve() {
    while (!pending.empty()) {
      size_t name = pending.back();
      pending.pop_back();
      if (!live[name])
        llvm::append_range(pending, uses[name]);
      live[name] = true;
    }
  }

  bool isLive(size_t name) const { return live[name]; }
  bool isLive(const Statement &statement) const {
    auto live = [&](const Statement &inner) { return isLive(inner); };
    if (!statement.body.empty())
      return llvm::any_of(statement.body, live) || llvm::any_of(statement.otherwise, live);
    return statement.target.empty() || isLive(numberOf(statement.target));
  }

private:
  std::vector<std::vector<size_t>> uses;
  std::vector<size_t> pending;
  std::vector<bool> live;
};

void print(const Statement &statement, const Liveness &liveness, size_t depth, Words &lines) {
  if (!liveness.isLive(statement))
    return;
  std::string indent(2 * depth, ' ');
  lines.push_back(indent + statement.text + (statement.body.empty() ? "" : " {"));
  for (const Statement &inner : statement.body)
    print(inner, liveness, depth + 1, lines);
  if (!statement.otherwise.empty())
    lines.push_back(indent + "} else {");
  for (const Statement &inner : statement.otherwise)
    print(inner, liveness, depth + 1, lines);
  if (!statement.body.empty())
    lines.push_back(indent + "}");
}

/// Breaks after '=' if that is enough, or else before a '|' or after a comma, or at any space.
std::string wrap(StringRef line) {
  std::string text, indent(line.size() - line.ltrim().size() + 4, ' ');
  for (size_t room = lineWidth; line.size() > room;
       room = lineWidth - std::min<size_t>(indent.size(), 40)) {
    size_t best = 0, at = 0;
    int bestScore = 0;
    scan(line.take_front(line.contains('"') ? line.size() : room + 1), [&](StringRef token) {
      if (token == " " && at > indent.size() && at <= room) {
        int score = line[at - 1] == '=' && line[at - 2] == ' ' ? 4
                    : line.substr(at + 1).starts_with("| ")    ? 3
                    : line[at - 1] == ','                      ? 2
                                                               : 1;
        if (score >= bestScore)
          std::tie(best, bestScore) = std::pair(at, score);
      }
      at += token.size();
    });
    if (best == 0 || line.size() > 50 * lineWidth)
      break;
    text += cat(line.take_front(best), "\n", indent);
    line = line.drop_front(best + 1);
  }
  return cat(text, line, "\n");
}

} // namespace

std::string Writer::newName(std::string_view wish) {
  wishes.push_back(identifierFor(wish));
  return cat("$", wishes.size() - 1);
}

std::string Writer::wishOf(const std::string &name) const {
  return name.starts_with('$') ? wishes[numberOf(name)] : "c";
}

void Writer::rename(const std::string &name, std::string_view wish, size_t since) {
  if (name.starts_with('$') && numberOf(name) >= since)
    wishes[numberOf(name)] = identifierFor(wish);
}

Value Writer::constant(const ir::Constant &constant, std::string_view wish) {
  const ir::Type &type = constant.type();
  Value value{type.scalar, shapeOf(type.shape), "", constant};
  value.text = type.isArray() ? newName(wish) : typedLiteral(constant);
  if (type.isArray())
    globals.push_back({value.text, constant});
  return value;
}

Value Writer::define(Scalar scalar, const Shape &shape, const std::string &expression,
                     std::string_view wish) {
  checkShape(shape);
  if (isStatic(shape) && llvm::is_contained(shape, 0))
    return constant(ir::Constant::zeros({scalar, sizesOf(shape)}), wish);
  Value value{scalar, shape, newName(wish)};
  declare(value, expression);
  for (auto [axis, extent] : llvm::enumerate(value.shape))
    extent = extent.isOpen() ? size(cat("shape(", value, ")[", axis, "]"), true) : extent.natural();
  return value;
}

void Writer::declare(const Value &variable, const std::string &initial) {
  checkShape(variable.shape);
  auto zeros = [&] {
    Shape shape = variable.shape;
    std::ranges::replace(shape, Size::open(), Size(0));
    return filled(shape, typedLiteral(ir::Constant::zeros(variable.scalar)));
  };
  add({cat(typeName(variable.scalar, variable.shape), " ", variable, " = ",
           initial.empty() ? zeros() : initial, ";"),
       variable.text});
}

void Writer::assign(const Value &variable, const std::string &expression, const Words &indices) {
  // An empty tensor is a constant, and has nothing to change.
  if (!variable.constant)
    block.push_back({cat(variable.at(indices), " = ", expression, ";"), variable.text});
}

void Writer::check(const std::string &test, const Words &message) {
  if (written.emplace("assert " + test, 0).second)
    add({cat("assert(", test, ", ", join(message), ");")});
}

Size Writer::parameter(std::string_view wish) {
  std::string name = newName(wish);
  formulas[numberOf(name)] = name;
  return {*this, numberOf(name), true};
}

Size Writer::size(const std::string &expression, bool isNatural) {
  auto [entry, isNew] = written.try_emplace(expression);
  if (isNew) {
    std::string name = newName("n"), formula = expanded(expression);
    add({cat("int ", name, " = ", expression, ";"), name});
    if (formula == "?")
      ++dataSizes;
    else
      formulas[numberOf(name)] = formula;
    entry->second = {*this, numberOf(name), isNatural};
  }
  return isNatural ? entry->second.natural() : entry->second;
}

std::string Writer::expanded(const std::string &expression) const {
  std::string text;
  bool follows = true;
  scan(expression, [&](StringRef token) {
    auto formula = token[0] == '$' ? formulas.find(numberOf(token)) : formulas.end();
    follows &= token[0] != '$' || formula != formulas.end();
    text += formula == formulas.end() ? token.str()
            : token == expression     ? formula->second
                                      : asOperand(formula->second);
  });
  return follows && text.size() <= longestFormula ? text : "?";
}

std::string Writer::formulaOf(const Size &size) const { return expanded(size.text()); }

Block Writer::collect(llvm::function_ref<void()> write) {
  Block outer = std::exchange(block, {});
  auto restore = llvm::make_scope_exit([&, outside = written]() mutable {
    block = std::move(outer);
    written = std::move(outside);
  });
  write();
  return std::move(block);
}

void Writer::nest(const std::string &header, Block body, Block otherwise) {
  if (!body.empty())
    block.push_back({header, "", std::move(body), std::move(otherwise)});
}

void Writer::forEach(const Loops &loops, llvm::function_ref<void()> write) {
  Block body = collect(write);
  for (size_t axis = loops.sizes.size(); axis-- > 0 && !body.empty();) {
    Statement loop{cat("foreach (int ", loops[axis], " in 0..<", loops.sizes[axis], ")")};
    loop.body = std::exchange(body, {});
    body.push_back(std::move(loop));
  }
  llvm::append_range(block, body);
}

ImportedModel Writer::finish(const std::string &comment, const std::string &header,
                             const std::string &result, const Words &program,
                             const std::string &weightsPath) {
  block.push_back({cat("return ", result, ";")});
  Statement function{header, "", std::move(block)};
  Liveness liveness(wishes.size());
  liveness.add(function);
  for (const std::string &line : program)
    liveness.add({line});
  liveness.solve();

  Words lines;
  ImportedModel model;
  for (const auto &[name, value] : globals) {
    if (!liveness.isLive(numberOf(name)))
      continue;
    Shape shape = shapeOf(value.type().shape);
    std::string text = inlineText(value, shape);
    if (text.empty()) {
      model.weights.emplace_back(name, value);
      if (weightsPath.empty())
        continue;
      text = cat("load_tensor(", stringLiteral(weightsPath), ", '", name, "')");
    }
    lines.push_back(
        cat("const ", typeName(value.type().scalar, shape), " ", name, " = ", text, ";"));
  }
  if (!lines.empty())
    lines.emplace_back();
  print(function, liveness, 0, lines);
  llvm::append_range(lines, program);

  std::set<std::string> taken, modules;
  for (const std::string &word : syntax::reservedWords(ast::Dialect::Full))
    taken.insert(word);
  for (const std::string &line : lines)
    scan(line, [&](StringRef token) {
      if (taken.insert(token.str()).second && *token.end() == '.' && findStdlibFile(token))
        modules.insert(token.str());
    });

  Words names(wishes.size());
  std::map<std::string, int> repeats;
  for (size_t number = 0; number < names.size(); ++number) {
    if (!liveness.isLive(number))
      continue;
    std::string &name = names[number] = wishes[number];
    while (!taken.insert(name).second)
      name = cat(wishes[number], "_", ++repeats[wishes[number]]);
  }

  model.source = "// " + comment + "\n";
  for (const std::string &module : modules)
    model.source += "import " + module + ";\n";
  model.source += "\n";
  for (const std::string &line : lines) {
    std::string text;
    // A name in a string stands between single quotes until here.
    scan(line, [&](StringRef token) {
      text += token[0] == '$' ? names[numberOf(token)] : token == "'" ? "\"" : token.str();
    });
    model.source += wrap(text);
  }
  for (auto &[name, value] : model.weights)
    name = names[numberOf(name)];
  return model;
}

} // namespace dslc::onnx
