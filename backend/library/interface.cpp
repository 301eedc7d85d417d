#include "backend/library/interface.h"

namespace dslc::backend {
namespace {

/// A number, a name, or a list of an operator and its operands.
llvm::json::Value manifestOf(const ir::Formula &formula) {
  if (std::optional<int64_t> number = formula.number())
    return *number;
  if (formula.isName())
    return formula.word;
  return llvm::json::Array{formula.word, manifestOf(formula.operands[0]),
                           manifestOf(formula.operands[1])};
}

} // namespace

std::string Interface::add(const CFunction &function) {
  std::string signature =
      cCall(function.returns + function.name,
            function.parameters.empty() ? std::vector<std::string>{"void"} : function.parameters);
  if (!function.comment.empty())
    declarations += "\n" + cComment(function.comment);
  declarations += signature + ";\n";
  definitions += "\n" + signature + " {\n" + function.body + "}\n";
  return symbols.emplace_back(function.name);
}

std::string jsonText(llvm::StringRef text) {
  return llvm::json::isUTF8(text) ? text.str() : llvm::json::fixUTF8(text);
}

llvm::json::Object manifestOf(const CValue &value) {
  static constexpr const char *roles[] = {"plain", "samples", "origin", "directions", "lengths"};
  llvm::json::Array leaves;
  for (const CLeaf &leaf : value.leaves) {
    llvm::json::Array shape; // extent k is written as -1 - k
    for (const CAxis &axis : leaf.axes)
      shape.push_back(axis.formula       ? manifestOf(*axis.formula)
                      : axis.isBrought() ? llvm::json::Value(-1 - axis.extent)
                                         : llvm::json::Value(axis.size));
    leaves.push_back(llvm::json::Object{{"role", roles[int(leaf.role)]},
                                        {"member", leaf.member},
                                        {"scalar", leaf.scalar},
                                        {"shape", std::move(shape)}});
  }
  return llvm::json::Object{{"name", value.name},
                            {"type", value.type},
                            {"leaves", std::move(leaves)},
                            {"extents", value.extents.size()}};
}

} // namespace dslc::backend
