// The sizes of one call. They are tested before any work, so compiled code can rely on them.
#include "backend/library/signature.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>

namespace dslc::backend {
namespace {

/// An int64_t that equals what compiled code computes, unless it clears `dsl_fits`.
std::string expressionOf(const ir::Formula &formula) {
  if (formula.number())
    return formula.word;
  if (formula.isName())
    return "dsl_size(&dsl_fits, (int64_t)" + formula.word + ")";
  static const llvm::StringMap<const char *> helpers = {{"/", "dsl_size_quotient"},
                                                        {"%", "dsl_size_remainder"},
                                                        {"min", "dsl_lesser_size"},
                                                        {"max", "dsl_greater_size"}};
  std::string a = expressionOf(formula.operands[0]), b = expressionOf(formula.operands[1]);
  if (const char *helper = helpers.lookup(formula.word))
    return fill("$0($1, $2)", {helper, a, b});
  return fill("dsl_size(&dsl_fits, $0 $1 $2)", {a, formula.word, b});
}

class SizeTests {
public:
  explicit SizeTests(const Signature &signature) : signature(signature) {}

  std::string write() {
    for (const CValue &size : signature.sizes()) {
      const std::string &name = size.leaves[0].name;
      text += refuseIf(name + " > INT32_MAX", signature,
                       "the size '" + size.name + "' is too large: the limit is 2147483647");
      computed.insert(name);
    }
    for (const CValue &parameter : signature.parameters)
      test(parameter, /*isResult=*/false);
    for (const CValue &result : signature.results)
      test(result, /*isResult=*/true);
    return (computed.size() > signature.sizes().size() ? "  bool dsl_fits = true;\n" : "") + text;
  }

private:
  void compute(const CValue &value, const CAxis &axis) {
    if (!axis.formula || !computed.insert(axis.variable).second)
      return;
    text += fill("  size_t $0 = (size_t)$1;\n",
                 {axis.variable, expressionOf(inCNames(*axis.formula, signature.parameters))});
    text += refuseIf(
        "!dsl_fits || " + axis.variable + " > INT32_MAX", signature,
        fill("the size $0 of '$1' is negative or too large", {axis.formula->text(), value.name}));
  }

  void test(const CValue &value, bool isResult) {
    Strings tests;
    for (const std::string &extent : isResult ? Strings() : value.extents)
      tests.push_back(extent + " > INT32_MAX");
    for (const CLeaf &leaf : value.leaves) {
      for (const CAxis &axis : leaf.axes)
        compute(value, axis);
      if (!leaf.isDynamic() || (isResult && leaf.bringsSize()))
        continue;
      std::string count = "(double)" + CValue::countOf(leaf, value.extents);
      tests.push_back(leaf.role == CLeaf::Role::Samples
                          ? count + " > INT32_MAX"
                          : "dsl_exceeds_memory(" + count + " * sizeof *" + leaf.name + ")");
    }
    if (!tests.empty())
      text += refuseIf(llvm::join(tests, " ||\n      "), signature,
                       "'" + value.name + "' is too large");
  }

  const Signature &signature;
  llvm::StringSet<> computed;
  std::string text;
};

} // namespace

std::string computeSizes(const Signature &signature) { return SizeTests(signature).write(); }

} // namespace dslc::backend
