// Products of matrices and of tensors.
#include "frontend/onnx/operators/common.h"

#include <llvm/ADT/StringExtras.h>

namespace dslc::onnx {

Value multiply(Node &node, const Value &a, const Value &b) {
  requireSameType({a, b});
  require(a.size(-1) == b.size(b.rank() == 1 ? 0 : -2), "the shapes ", describe(a.shape), " and ",
          describe(b.shape), " do not multiply");
  auto batchOf = [](const Value &x) {
    return slice(x.shape, 0, std::max<int64_t>(x.rank() - 2, 0));
  };
  Sizes shape = broadcast(batchOf(a), batchOf(b));
  if (a.rank() > 1)
    shape.push_back(a.size(-2));
  if (b.rank() > 1)
    shape.push_back(b.size(-1));
  std::string product = cat("matmul(", a, ", ", b, ")");
  bool widens = ir::byteSize(a.scalar) < 4;
  return node.define(a.scalar, shape, widens ? cat(typeName(a.scalar), "(", product, ")") : product,
                     "product");
}

namespace {

std::string scaled(const Value &x, double factor) {
  return factor == 1 ? x.text : cat(literal(x.scalar, factor), " * ", x);
}

Value importGemm(Node &node) {
  node.ignore({"broadcast"});
  auto matrix = [&](size_t input, const char *flag) {
    Value x = requireRank(node.input(input), 2, 2);
    return node.flag(flag) ? transpose(node, x, {1, 0}) : x;
  };
  Value a = matrix(0, "transA"), b = matrix(1, "transB"), product = multiply(node, a, b);
  double alpha = node.real("alpha", 1), beta = node.real("beta", 1);
  Value c = node.has(2) ? node.input(2) : product;
  if (!node.has(2) || beta == 0)
    return alpha == 1 ? product : node.like(product, scaled(product, alpha));
  return requireShape(lift(node, {product, c}, cat(scaled(product, alpha), " + ", scaled(c, beta))),
                      product.shape);
}

Value importDet(Node &node) {
  Value x = requireFloating(node.input(0));
  require(x.size(-1) == x.size(-2), "its matrices are not square");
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
  std::map<char, int64_t> sizes, uses;
  for (auto [term, operand] : llvm::zip(terms, operands)) {
    labels.push_back(labelsOf(term, operand.rank() + 3 - int64_t(term.size())));
    require(labels.back().size() == operand.shape.size(), "the term ", quote(term),
            " does not fit the shape ", describe(operand.shape));
    for (auto [label, size] : llvm::zip(labels.back(), operand.shape)) {
      sizes[label] = broadcast({sizes.emplace(label, 1).first->second}, {size})[0];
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
  Sizes shape, inner;
  for (char label : kept) {
    require(sizes.contains(label) && llvm::count(kept, label) == 1,
            "its result's labels are wrong");
    shape.push_back(sizes[label]);
  }
  for (auto [label, size] : sizes)
    if (!llvm::is_contained(kept, label)) {
      summed += label;
      inner.push_back(size);
    }

  Loops i("i", shape), k("k", inner);
  Words factors;
  for (auto [own, operand] : llvm::zip(labels, operands)) {
    Words indices;
    for (char label : own)
      indices.push_back(llvm::is_contained(kept, label) ? i[kept.find(label)]
                                                        : k[summed.find(label)]);
    factors.push_back(operand.broadcastAt(indices));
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
