#include "compiler/call/argument.h"

#include "compiler/call/pruning.h"
#include "compiler/rereadable.h"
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
  bool isSpatial = false;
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

std::optional<Contents> inspectLiteral(Compilation &compilation, StringRef word) {
  llvm::SmallVector<StringRef> components = componentsOf(word);
  formats::Shape shape;
  if (!formats::shapeOfLiteral(word, shape)) {
    compilation.fail("the argument '" + word +
                     "' has unmatched brackets, or rows of unequal length");
    return std::nullopt;
  }
  if (shape.rank == 0)
    return Contents{typeOfScalar(components[0])};
  return Contents{!components.empty() && isBool(components[0]) ? "bool" : "real",
                  {shape.extents, shape.extents + shape.rank}};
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
                  info.isImageFormat ? info.imageDim : 0,
                  info.isSpatial};
}

/// Fills in what a generic parameter's type leaves open. The checker reports what does not fit.
class Instantiation {
public:
  explicit Instantiation(const ast::Function &function) : function(function) {}

  /// The type's text, with `?` for each extent that is known only when the function runs. So one
  /// executable serves every size.
  std::string textOf(const ast::Type &type) const {
    std::string text(type.range.text());
    const ast::Type *base = &type;
    while (base->kind == ast::TypeKind::Sequence)
      base = base->element;
    bool hasSizeParameters = function.linkage == ast::Linkage::Export;
    for (const ast::Expr *extent : llvm::reverse(base->shape)) {
      std::string_view own = extent->range.text();
      if (namesParameter(own) || (hasSizeParameters && namesGeneric(own)))
        text.replace(own.data() - type.range.text().data(), own.size(), "?");
    }
    return text;
  }

  bool isOpen(const ast::Type &type) const {
    std::string text = textOf(type);
    return wordsOf(text).contains("auto") || namesGeneric(text);
  }

  std::string typeOf(const ast::Type &type, const Contents &contents, Sizes shape) const {
    if (!isOpen(type))
      return textOf(type);
    if (type.kind == ast::TypeKind::Sequence && !shape.empty())
      return typeOf(*type.element, contents, shape.drop_front()) +
             (type.length ? shapeText(shape.take_front()) : "[]");

    std::string element = contents.element;
    if (type.kind == ast::TypeKind::Tensor || type.kind == ast::TypeKind::Image)
      element = type.element ? typeOf(*type.element, contents, {}) : "real";
    size_t dim = type.isAuto() ? contents.imageDim : 0;
    if (type.kind == ast::TypeKind::Image && shape.size() > type.shape.size())
      dim = shape.size() - type.shape.size();
    std::string adjective = type.kind == ast::TypeKind::Image && type.name
                                ? std::string(type.name.text) + " "
                            : type.isAuto() && contents.isSpatial ? "spatial "
                                                                  : "";
    if (dim > 0 && dim <= shape.size())
      return adjective + "image<" + element + ">(" + std::to_string(dim) + ")" +
             shapeText(shape.drop_front(dim));
    return shape.empty() ? element : "tensor<" + element + ">" + shapeText(shape);
  }

private:
  static llvm::StringSet<> wordsOf(std::string_view text) {
    llvm::StringSet<> words;
    collectWords(text, words);
    return words;
  }

  bool namesGeneric(std::string_view text) const {
    llvm::StringSet<> words = wordsOf(text);
    return llvm::any_of(function.generics,
                        [&](ast::Name name) { return words.contains(name.text); });
  }

  bool namesParameter(std::string_view text) const {
    llvm::StringSet<> words = wordsOf(text);
    return llvm::any_of(function.parameters, [&](const ast::Parameter &parameter) {
      return words.contains(parameter.name.text);
    });
  }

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
  CallArgument argument{instantiation.textOf(type), word};
  // Only an open extent has a use for the brackets.
  if (isNumbers && !StringRef(argument.type).contains('?'))
    argument.text = llvm::join(componentsOf(word), ",");
  bool mayLackAxis = isBatch && startsWithUnitAxis(type);
  if (!isNumbers && !instantiation.isOpen(type) && !mayLackAxis)
    return argument;

  if (!isNumbers) {
    std::optional<std::string> path = rereadable(compilation, word);
    if (!path)
      return std::nullopt;
    argument.text = *path;
  }
  formats::Files files;
  if (formats::FileSurvey survey; !isNumbers && type.isAuto() &&
                                  surveyFile(files, argument.text.c_str(), survey) &&
                                  *survey.structure)
    return CallArgument{survey.structure, argument.text,
                        StringRef(survey.structure).split('.').first.str()};
  std::optional<Contents> contents =
      isNumbers ? inspectLiteral(compilation, word) : inspectFile(compilation, argument.text);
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
