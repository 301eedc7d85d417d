#include "backend/c/rows.h"

#include <llvm/ADT/StringExtras.h>

namespace dslc::backend::c {
namespace {

std::string at(size_t index) { return "[" + std::to_string(index) + "]"; }

std::string countTo(const std::string &counter, int count) {
  return "for (int " + counter + " = 0; " + counter + " < " + std::to_string(count) + "; ++" +
         counter + ")";
}

std::string declareWeights(Scope &scope, const std::string &real, const char *stem,
                           llvm::ArrayRef<ir::ValueRange> sets) {
  std::vector<std::string> rows;
  for (ir::ValueRange set : sets) {
    std::vector<std::string> weights;
    for (const ir::Value *weight : set)
      weights.push_back(scope.use(weight).text);
    rows.push_back("{" + llvm::join(weights, ", ") + "}");
  }
  std::string name = scope.freshName(stem);
  scope.line("const " + real + " " + name + at(sets.size()) + at(sets[0].size()) + " = {" +
             llvm::join(rows, ", ") + "};");
  return name;
}

} // namespace

void emitRows(Scope &scope, const ir::Op &op) {
  ir::RowsView<> rows(op);
  std::string real = typeName(op.result()->type.scalar);
  std::string wy = declareWeights(scope, real, "wy", rows.ySets);
  std::string wz = declareWeights(scope, real, "wz", rows.zSets);
  std::string sums = scope.freshName("sums"), plane = scope.freshName("plane");
  std::string row = scope.freshName("row");
  std::string k = scope.freshName("k"), y = scope.freshName("y"), z = scope.freshName("z");
  auto step = [&](const std::string &counter, const ir::Value *stride) {
    return " + (ptrdiff_t)" + counter + " * " + scope.use(stride).text;
  };

  auto addRow = [&] {
    scope.line("const " + typeName(op.attributes.type->scalar) + " *" + row + " = " +
               scope.use(rows.samples).pointingTo(op.attributes.type->scalar).text + " + " +
               scope.use(rows.offset).text + step(y, rows.strideY) + step(z, rows.strideZ) + ";");
    for (size_t set = 0; set < rows.ySets.size(); ++set)
      scope.line(countTo(k, rows.length) + " " + plane + at(set) + "[" + k + "] += " + wy +
                 at(set) + "[" + y + "] * (" + real + ")" + row + "[" + k + "];");
  };
  scope.line(real + " " + sums + at(rows.pairs.size()) + at(rows.length) + " = {{0}};");
  scope.braces(countTo(z, rows.nz), [&] {
    scope.line(real + " " + plane + at(rows.ySets.size()) + at(rows.length) + " = {{0}};");
    scope.braces(countTo(y, rows.ny), addRow);
    for (auto [number, pair] : llvm::enumerate(rows.pairs))
      scope.line(countTo(k, rows.length) + " " + sums + at(number) + "[" + k + "] += " + wz +
                 at(pair.zSet) + "[" + z + "] * " + plane + at(pair.ySet) + "[" + k + "];");
  });
  for (auto [number, result] : llvm::enumerate(op.results))
    scope.bind(result, {sums + at(number / rows.length) + at(number % rows.length)});
}

} // namespace dslc::backend::c
