// Products of matrices and of tensors.
#include "frontend/onnx/operators/columns.h"
#include "frontend/onnx/operators/quantize.h"

#include <llvm/ADT/StringExtras.h>

namespace dslc::onnx {

Value multiply(Node &node, const Value &a, const Value &b) {
  requireSameType({a, b});
  if (std::optional<Value> product = multiplyQuantised(node, a, b))
    return *product;
  if (std::optional<Value> product = multiplyColumns(node, a, b))
    return *product;
  node.expect(equal(a.size(-1), b.size(b.rank() == 1 ? 0 : -2)), "the shapes ", a.shape, " and ",
              b.shape, " do not multiply");
  auto batchAxes = [](const Value &x) { return std::max<int64_t>(x.rank() - 2, 0); };
  Shape shape = broadcast(node, slice(a.shape, 0, batchAxes(a)), slice(b.shape, 0, batchAxes(b)));
  size_t batch = shape.size();
  Value left = stretch(node, a, shape + slice(a.shape, batchAxes(a)));
  Value right = stretch(node, b, shape + slice(b.shape, batchAxes(b)));
  if (a.rank() > 1)
    shape.push_back(a.size(-2));
  if (b.rank() > 1)
    shape.push_back(b.size(-1));
  if (!ir::isInteger(a.scalar))
    return node.define(a.scalar, shape, cat("matmul(", left, ", ", right, ")"), "product");
  Loops i("i", shape);
  Words row = slice(i.names, 0, batch + (a.rank() > 1)) + Words{"k"};
  Words column = slice(i.names, 0, batch) + Words{"k"} + slice(i.names, batch + (a.rank() > 1));
  Scalar wide = ir::byteSize(a.scalar) < 4 ? Scalar::I32 : a.scalar;
  std::string term = cat(convert(node, left, wide).broadcastAt(row), " * ",
                         convert(node, right, wide).broadcastAt(column));
  return node.define(a.scalar, i, reduceIn(a.scalar, Loops("k", {a.size(-1)}), "sum", term),
                     "product");
}

namespace {

std::string scaled(Scalar scalar, double factor) {
  return factor == 1 ? "@" : cat(literal(scalar, factor), " * @");
}

Value importGemm(Node &node) {
  node.ignore({"broadcast"});
  auto matrix = [&](size_t input, const char *flag) {
    Value x = requireRank(node.input(input), 2, 2);
    return node.flag(flag) ? transposedMatrix(node, x) : x;
  };
  Value a = matrix(0, "transA"), b = matrix(1, "transB"), product = multiply(node, a, b);
  double alpha = node.real("alpha", 1), beta = node.real("beta", 1);
  Value c = node.has(2) ? node.input(2) : product;
  std::string first = scaled(product.scalar, alpha);
  if (!node.has(2) || beta == 0)
    return alpha == 1 ? product : lift(node, {product}, first);
  return requireShape(node, lift(node, {product, c}, cat(first, " + ", scaled(c.scalar, beta))),
                      product.shape);
}

Value importDet(Node &node) {
  Value x = requireFloating(node.input(0));
  node.expect(equal(x.size(-1), x.size(-2)), "its matrices are not square");
  Loops i("i", slice(x.shape, 0, x.rank() - 2));
  return node.define(x.scalar, i, cat("det(", x.at(i.names), ")"));
}

/// One label for each axis. Those that "..." stands for are digits and the like, below 'A', which
/// count from the right so that they broadcast.
std::string labelsOf(llvm::StringRef term, int64_t unnamed) {
  auto [before, after] = term.split("...");
  require(llvm::all_of(before, llvm::isAlpha) && llvm::all_of(after, llvm::isAlpha), "the term ",
          quote(term), " is malformed");
  std::string labels = before.str();
  for (int64_t axis = term.contains("...") ? unnamed : 0; axis > 0; --axis)
    labels += char('A' - axis);
  return labels + after.str();
}

Value importEinsum(Node &node) {
  Values operands = node.inputs();
  requireSameType(operands);
  std::string equation = node.text("equation");
  std::erase(equation, ' ');
  auto [left, right] = llvm::StringRef(equation).split("->");
  llvm::SmallVector<llvm::StringRef> terms;
  left.split(terms, ',');
  require(terms.size() == operands.size(), "its equation has ", terms.size(), " operands");

  Words labels;
  std::map<char, Size> sizes;
  std::map<char, int64_t> uses;
  for (auto [term, operand] : llvm::zip(terms, operands)) {
    labels.push_back(labelsOf(term, operand.rank() + 3 - int64_t(term.size())));
    require(labels.back().size() == operand.shape.size(), "the term ", quote(term),
            " does not fit the shape ", describe(operand.shape));
    for (auto [label, size] : llvm::zip(labels.back(), operand.shape)) {
      sizes[label] = broadcast(node, sizes.emplace(label, 1).first->second, size);
      ++uses[label];
    }
  }
  std::string kept, summed;
  if (equation.find("->") != std::string::npos)
    kept = labelsOf(right, llvm::count_if(sizes, [](auto entry) { return entry.first < 'A'; }));
  else
    for (auto [label, count] : uses)
      if (label < 'A' || count == 1)
        kept += label;
  Shape shape, inner;
  for (char label : kept) {
    require(sizes.contains(label) && llvm::count(kept, label) == 1,
            "its result's labels are wrong");
    shape.push_back(sizes[label]);
  }
  for (const auto &[label, size] : sizes)
    if (!llvm::is_contained(kept, label)) {
      summed += label;
      inner.push_back(size);
    }

  Loops i("i", shape), k("k", inner);
  Words factors;
  for (auto [own, operand] : llvm::zip(labels, operands)) {
    Words indices;
    Shape whole;
    for (char label : own) {
      indices.push_back(llvm::is_contained(kept, label) ? i[kept.find(label)]
                                                        : k[summed.find(label)]);
      whole.push_back(sizes[label]);
    }
    factors.push_back(stretch(node, operand, whole).broadcastAt(indices));
  }
  return node.define(operands[0].scalar, i,
                     reduceIn(operands[0].scalar, k, "sum", join(factors, " * ")));
}

} // namespace

Operators matrixOperators() {
  return {
      {"MatMul", [](Node &node) { return multiply(node, node.input(0), node.input(1)); }},
      {"Gemm", importGemm},
      {"Det", importDet},
      {"Einsum", importEinsum},
  };
}

} // namespace dslc::onnx
