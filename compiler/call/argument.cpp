#include "compiler/call/argument.h"

#include "compiler/call/pruning.h"
#include "frontend/wording.h"
#include "stdlib/runtime/formats/formats.h"

#include <llvm/ADT/StringExtras.h>

namespace dslc {
namespace {

using llvm::StringRef;
using Sizes = llvm::ArrayRef<int64_t>;

/// What an argument holds.
struct Contents {
  std::string element; ///< in source
  std::vector<int64_t> shape;
  int imageDim = 0;
};

llvm::SmallVector<StringRef> componentsOf(StringRef literal) {
  llvm::SmallVector<StringRef> components;
  llvm::SplitString(literal, components, "[]{}, \t\n");
  return components;
}

bool isBool(StringRef word) { return word == "true" || word == "false"; }

bool isLiteral(StringRef word) {
  double number = 0;
  return llvm::all_of(componentsOf(word), [&](StringRef component) {
    return isBool(component) || llvm::to_float(component, number);
  });
}

const char *typeOfScalar(StringRef word) {
  if (isBool(word))
    return "bool";
  int64_t integer = 0;
  if (!llvm::to_integer(word, integer, 10))
    return "real";
  return integer == int32_t(integer) ? "int" : "int64";
}

/// Takes one value off the text, and gives its shape; nothing if its parts differ in shape.
std::optional<std::vector<int64_t>> takeShape(StringRef &text, int depth = 0) {
  if (!text.consume_front("[") && !text.consume_front("{")) {
    text = text.drop_front().drop_until([](char c) { return StringRef("[]{}, \t\n").contains(c); });
    return std::vector<int64_t>{};
  }
  std::vector<int64_t> shape;
  int64_t count = 0;
  for (text = text.ltrim(", \t\n"); !text.consume_front("]") && !text.consume_front("}");
       text = text.ltrim(", \t\n")) {
    auto part =
        text.empty() || depth == formats::maxRank ? std::nullopt : takeShape(text, depth + 1);
    if (!part || (count++ > 0 && *part != shape))
      return std::nullopt;
    shape = *part;
  }
  shape.insert(shape.begin(), count);
  return shape;
}

std::optional<Contents> inspectLiteral(Compilation &compilation, StringRef word) {
  llvm::SmallVector<StringRef> components = componentsOf(word);
  bool hasBrackets = word.find_first_of("[]{}") != StringRef::npos;
  if (!hasBrackets && components.size() == 1)
    return Contents{typeOfScalar(components[0])};
  Contents contents{!components.empty() && isBool(components[0]) ? "bool" : "real",
                    {int64_t(components.size())}};
  if (!hasBrackets)
    return contents;
  StringRef rest = word.trim();
  std::optional<std::vector<int64_t>> shape = takeShape(rest);
  if (!shape || !rest.empty()) {
    compilation.fail("the argument '" + word +
                     "' has unmatched brackets, or rows of unequal length");
    return std::nullopt;
  }
  contents.shape = *shape;
  return contents;
}

std::optional<Contents> inspectFile(Compilation &compilation, const std::string &path) {
  formats::Files files;
  formats::FileInfo info;
  if (!formats::inspectFile(files, path.c_str(), info)) {
    compilation.fail(files.error.str());
    return std::nullopt;
  }
  bool isTyped = info.isImageFormat || path.ends_with(".npy") || path.ends_with(".npz");
  return Contents{isTyped ? formats::nameOf(info.scalar) : "real",
                  {info.shape.extents, info.shape.extents + info.shape.rank},
                  info.isImageFormat ? info.imageDim : 0};
}

/// Fills in what a generic parameter's type leaves open. The checker reports what does not fit.
class Instantiation {
public:
  explicit Instantiation(const ast::Function &function) : function(function) {}

  bool isOpen(const ast::Type &type) const {
    llvm::StringSet<> words;
    collectWords(type.range.text(), words);
    return words.contains("auto") || llvm::any_of(function.generics, [&](ast::Name name) {
             return words.contains(name.text);
           });
  }

  std::string typeOf(const ast::Type &type, const Contents &contents, Sizes shape) const {
    if (!isOpen(type))
      return std::string(type.range.text());
    if (type.kind == ast::TypeKind::Sequence && !shape.empty())
      return typeOf(*type.element, contents, shape.drop_front()) +
             (type.length ? shapeText(shape.take_front()) : "[]");

    std::string element = contents.element;
    if (type.kind == ast::TypeKind::Tensor || type.kind == ast::TypeKind::Image)
      element = type.element ? typeOf(*type.element, contents, {}) : "real";
    size_t dim = type.isAuto() ? contents.imageDim : 0;
    if (type.kind == ast::TypeKind::Image && shape.size() > type.shape.size())
      dim = shape.size() - type.shape.size();
    std::string adjective =
        type.kind == ast::TypeKind::Image && type.name ? std::string(type.name.text) + " " : "";
    if (dim > 0 && dim <= shape.size())
      return adjective + "image<" + element + ">(" + std::to_string(dim) + ")" +
             shapeText(shape.drop_front(dim));
    return shape.empty() ? element : "tensor<" + element + ">" + shapeText(shape);
  }

private:
  const ast::Function &function;
};

} // namespace

bool startsWithUnitAxis(const ast::Type &type) {
  return type.kind == ast::TypeKind::Tensor && !type.shape.empty() &&
         type.shape[0]->range.text() == "1";
}

std::optional<CallArgument> readArgument(Compilation &compilation, const ast::Function &function,
                                         const ast::Parameter &parameter, const std::string &word,
                                         bool isBatch) {
  const ast::Type &type = *parameter.type;
  Instantiation instantiation(function);
  if (type.range.text() == "string" && !isBatch)
    return CallArgument{"string", word};
  bool isNumbers = isLiteral(word);
  CallArgument argument{std::string(type.range.text()),
                        isNumbers ? llvm::join(componentsOf(word), ",") : word};
  bool mayLackAxis = isBatch && startsWithUnitAxis(type);
  if (!isNumbers && !instantiation.isOpen(type) && !mayLackAxis)
    return argument;

  std::optional<Contents> contents =
      isNumbers ? inspectLiteral(compilation, word) : inspectFile(compilation, word);
  if (!contents)
    return std::nullopt;
  Sizes shape = contents->shape;
  if (isBatch && !shape.empty()) {
    shape = shape.drop_front();
    contents->imageDim = 0;
  }
  argument.type = instantiation.typeOf(type, *contents, shape);
  if (mayLackAxis && shape.size() + 1 == type.shape.size()) {
    std::string element =
        type.element ? instantiation.typeOf(*type.element, *contents, {}) : "real";
    argument.type = "tensor<" + element + ">" + shapeText(shape);
    argument.needsFirstAxis = true;
  }
  return argument;
}

} // namespace dslc
