#include "ir/formula.h"

namespace dslc::ir {
namespace {

using llvm::StringRef;

enum Level : uint8_t { Sum, Product, Atom };
constexpr StringRef operatorsOf[] = {"+-", "*/%"};

Level levelOf(const Formula &formula) {
  for (Level level : {Sum, Product})
    if (operatorsOf[level].contains(formula.word))
      return level;
  return Atom;
}

std::optional<Formula> take(StringRef &text, Level level);

std::optional<Formula> takeAtom(StringRef &text) {
  Formula atom{text.take_until([](char c) { return StringRef(" +-*/%(),]").contains(c); }).str()};
  text = text.drop_front(atom.word.size());
  if (!text.consume_front("("))
    return atom.word.empty() ? std::nullopt : std::optional(atom);
  do {
    std::optional<Formula> operand = take(text, Sum);
    if (!operand)
      return std::nullopt;
    atom.operands.push_back(*operand);
  } while (text.consume_front(","));
  if (!text.consume_front(")") || atom.operands.size() != (atom.word.empty() ? 1 : 2))
    return std::nullopt;
  return atom.word.empty() ? atom.operands[0] : atom;
}

std::optional<Formula> take(StringRef &text, Level level) {
  text = text.ltrim();
  if (level == Atom)
    return takeAtom(text);
  std::optional<Formula> left = take(text, Level(level + 1));
  while (left && !(text = text.ltrim()).empty() && operatorsOf[level].contains(text[0])) {
    std::string word(1, text[0]);
    text = text.drop_front();
    std::optional<Formula> right = take(text, Level(level + 1));
    left = right ? std::optional(Formula{word, {*left, *right}}) : std::nullopt;
  }
  return left;
}

} // namespace

std::optional<Formula> Formula::parse(StringRef &text) { return take(text, Sum); }

std::optional<int64_t> Formula::number() const {
  int64_t value = 0;
  return StringRef(word).getAsInteger(10, value) ? std::nullopt : std::optional(value);
}

std::string Formula::text() const {
  if (operands.empty())
    return word;
  Level level = levelOf(*this);
  if (level == Atom)
    return word + "(" + operands[0].text() + ", " + operands[1].text() + ")";
  auto enclosed = [](const Formula &operand, bool needsBrackets) {
    return needsBrackets ? "(" + operand.text() + ")" : operand.text();
  };
  return enclosed(operands[0], levelOf(operands[0]) < level) + " " + word + " " +
         enclosed(operands[1], levelOf(operands[1]) <= level);
}

Formula Formula::renamed(llvm::function_ref<std::string(const std::string &)> newName) const {
  Formula result{isName() ? newName(word) : word};
  for (const Formula &operand : operands)
    result.operands.push_back(operand.renamed(newName));
  return result;
}

} // namespace dslc::ir
