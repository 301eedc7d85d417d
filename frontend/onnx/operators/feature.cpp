// The operators of ai.onnx.ml that prepare features or present results.
#include "frontend/onnx/operators/columns.h"
#include "frontend/onnx/operators/keys.h"
#include "frontend/onnx/operators/ml.h"

#include <cmath>

namespace dslc::onnx {
namespace {

Value listOf(Node &node, Scalar scalar, const auto &elements, std::string_view wish) {
  return node.constant(scalar, {int64_t(elements.size())}, elements, wish);
}

/// One value for all features, or one for each.
Value perFeature(Node &node, const Value &list, const Value &x) {
  if (list.count() != 1)
    node.expect(equal(list.count(), x.size(-1)), "it has ", list.count(), " values for ",
                x.size(-1), " features");
  return list;
}

Value importScaler(Node &node) {
  Value x = node.input(0);
  x = ir::isFloat(x.scalar) ? x : convert(node, x, Scalar::F32);
  Value offset = perFeature(node, listOf(node, x.scalar, node.reals("offset"), "offset"), x);
  Value scale = perFeature(node, listOf(node, x.scalar, node.reals("scale"), "scale"), x);
  return convert(node, lift(node, {x, offset, scale}, "(@ - @) * @"), Scalar::F32);
}

Value importNormalizer(Node &node) {
  Value x = convert(node, requireRank(node.input(0), 1, 2), Scalar::F32);
  std::string norm = node.choice("norm", {"MAX", "L1", "L2"}), along = ", axis=-1, keepdims=true)";
  std::string divisor = norm == "MAX"  ? cat("max(", x, along)
                        : norm == "L1" ? cat("sum(abs(", x, ")", along)
                                       : cat("sqrt(sum(", x, " * ", x, along, ")");
  return node.like(x, cat("onnx.divide_or_keep(", x, ", ", divisor, ")"));
}

Value importBinarizer(Node &node) {
  Value x = requireFloating(node.input(0));
  return node.like(
      x, cat(typeName(x.scalar), "(", x, " > ", literal(x.scalar, node.real("threshold", 0)), ")"));
}

Value importImputer(Node &node) {
  Value x = node.input(0);
  bool floating = ir::isFloat(x.scalar);
  Value values = floating
                     ? listOf(node, x.scalar, node.reals("imputed_value_floats"), "imputed")
                     : listOf(node, x.scalar, node.integers("imputed_value_int64s"), "imputed");
  double real = node.real("replaced_value_float", 0);
  int64_t integer = node.integer("replaced_value_int64", 0);
  std::string isMissing = floating && std::isnan(real)
                              ? "isnan(@)"
                              : cat("@ == ", floating ? literal(x.scalar, real) : cat(integer));
  return lift(node, {x, perFeature(node, values, x), x}, cat("where(", isMissing, ", @, @)"));
}

Value importArrayFeatureExtractor(Node &node) {
  Value x = node.input(0), indices = node.input(1);
  Value taken = gather(node, x, reshape(node, indices, {indices.count()}), -1);
  return x.rank() == 1 ? reshape(node, taken, {1, taken.count()}) : taken;
}

Value importFeatureVectorizer(Node &node) {
  Values parts = node.inputs();
  for (auto [part, width] : llvm::zip(parts, node.sizes("inputdimensions", parts.size(), 0))) {
    Size rows = part.rank() < 2 ? 1 : part.shape[0];
    part = reshape(node, convert(node, part, Scalar::F32),
                   {rows, countOf(slice(part.shape, part.rank() > 1))});
    part = pad(node, part, {0, 0, 0, width - part.shape[1]}, "float32(0)");
  }
  return concatenate(node, parts, 1);
}

Value importOneHotEncoder(Node &node) {
  Value x = node.input(0);
  bool takesStrings = x.scalar == Scalar::Str;
  Value categories = takesStrings
                         ? node.constant(node.texts("cats_strings"), "categories")
                         : listOf(node, Scalar::I64, node.integers("cats_int64s"), "categories");
  x = takesStrings ? x : convert(node, x, Scalar::I64);
  Keys keys(node, *categories.constant);
  Loops each("i", x.shape), i("i", x.shape + categories.shape);
  Value places = node.define(Scalar::I32, each, keys.find(x.at(each.names)), "category");
  if (!node.flag("zeros", true))
    node.writer.check(cat("all(", places, " < ", categories.count(), ")"),
                      {stringLiteral("a value is in none of the encoder's categories")});
  // A category that is listed twice has two ones.
  std::string own = keys.areDistinct ? i.names.back() : keys.find(categories.at({i.names.back()}));
  Value hot = node.define(
      Scalar::F32, i, cat("float32(", places.at(slice(i.names, 0, x.rank())), " == ", own, ")"));
  return keys.areDistinct ? asOneHot(node, hot, places) : hot;
}

Value lookUp(Node &node, const Value &x, const Value &keys, Value values,
             const ir::Constant &otherwise) {
  require(keys.scalar == x.scalar && keys.rank() == 1 && keys.shape == values.shape &&
              keys.count() != 0 && otherwise.type().scalar == values.scalar &&
              otherwise.type().count() == 1,
          "its keys, values and default do not fit its input");
  int64_t count = keys.count().value();
  auto element = [&](int64_t at) {
    return at < count ? values.constant->at(at) : elementOf(otherwise, 0);
  };
  values = node.constant(tabulate(values.scalar, {count + 1}, element), "values");
  Loops i("i", x.shape);
  return node.define(values.scalar, i, values.at({Keys(node, *keys.constant).find(x.at(i.names))}));
}

ir::Constant defaultOf(Node &node, Scalar scalar) {
  node.ignore({"default_string", "default_int64", "default_float"});
  if (node.has("default_tensor"))
    return node.tensor("default_tensor");
  if (scalar == Scalar::Str)
    return ir::Constant::string(node.text("default_string", "_Unused"));
  return ir::isFloat(scalar) ? ir::Constant::real(scalar, node.real("default_float", -0.0F))
                             : ir::Constant::integer(scalar, node.integer("default_int64", -1));
}

Value importLabelEncoder(Node &node) {
  auto column = [&](const std::string &stem) {
    if (node.has(stem + "_tensor"))
      return node.constant(node.tensor(stem + "_tensor"));
    if (node.has(stem + "_strings"))
      return node.constant(node.texts(stem + "_strings"));
    return node.has(stem + "_floats")
               ? listOf(node, Scalar::F32, node.reals(stem + "_floats"), stem)
               : listOf(node, Scalar::I64, node.integers(stem + "_int64s"), stem);
  };
  Value values = column("values");
  return lookUp(node, node.input(0), column("keys"), values, defaultOf(node, values.scalar));
}

Value importCategoryMapper(Node &node) {
  Value x = node.input(0), keys = node.constant(node.texts("cats_strings"));
  Value values = listOf(node, Scalar::I64, node.integers("cats_int64s"), "values");
  if (x.scalar != Scalar::Str)
    std::swap(keys, values);
  return lookUp(node, x, keys, values, defaultOf(node, values.scalar));
}

/// The maps stay a matrix, with a column for each class.
Value importZipMap(Node &node) {
  Value x = node.input(0);
  node.expect(equal(x.size(-1), labelsOf(node, "classlabels_int64s").count()),
              "its labels do not fit its input");
  return x;
}

} // namespace

Operators featureOperators() {
  return {
      {"Scaler", importScaler},
      {"Normalizer", importNormalizer},
      {"Binarizer", importBinarizer},
      {"Imputer", importImputer},
      {"ArrayFeatureExtractor", importArrayFeatureExtractor},
      {"FeatureVectorizer", importFeatureVectorizer},
      {"OneHotEncoder", importOneHotEncoder},
      {"LabelEncoder", importLabelEncoder},
      {"CategoryMapper", importCategoryMapper},
      {"ZipMap", importZipMap},
  };
}

} // namespace dslc::onnx
