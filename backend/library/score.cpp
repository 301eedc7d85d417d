// The entry point that m2cgen gives a model, so that ours can take the place of its output.
#include "backend/library/signature.h"

#include <functional>

namespace dslc::backend {
namespace {

/// The last floating result, or failing that the last one.
const CLeaf &scoresAmong(llvm::ArrayRef<CLeaf> results) {
  auto floating = llvm::find_if(llvm::reverse(results), std::mem_fn(&CLeaf::isFloating));
  return floating == results.rend() ? results.back() : *floating;
}

/// The arrays of one call, on the stack if they are small.
class Arrays {
public:
  Arrays(llvm::ArrayRef<CLeaf> leaves, bool mayBeStatic) {
    int64_t mostOnStack = mayBeStatic ? scoreStackBytes / 8 : 1024;
    int64_t count = 0;
    for (const CLeaf &leaf : leaves) {
      count += leaf.staticCount();
      members +=
          fill("    $0$1[$2];\n", {leaf.isString() ? "char *" : leaf.numberType() + " ", leaf.name,
                                   std::to_string(std::max<int64_t>(1, leaf.staticCount()))});
    }
    isStatic = count > mostOnStack && mayBeStatic;
    onHeap = count > mostOnStack && !mayBeStatic;
  }

  /// Declares `row`, which is null if memory has run out.
  std::string declaration() const {
    return (isStatic ? "  static struct dsl_row {\n" : "  struct dsl_row {\n") + members +
           (onHeap ? "  } *row = (struct dsl_row *)malloc(sizeof *row);\n"
                   : "  } room, *row = &room;\n");
  }
  std::string release() const { return onHeap ? "  free(row);\n" : ""; }

  bool isStatic;

private:
  std::string members;
  bool onHeap;
};

std::string forEach(const CLeaf &leaf, const std::string &condition, const std::string &statement) {
  return fill("  for (long i = 0; $0i < $1; ++i)\n    $2;\n",
              {condition, std::to_string(leaf.staticCount()), statement});
}

} // namespace

void addScore(Interface &interface, const Signature &predict, const std::string &withName) {
  if (predict.parameters.size() != 1 || predict.results.empty() || predict.hasDynamicExtents())
    return;
  std::vector<CLeaf> leaves = predict.parameters[0].leaves;
  if (leaves.size() != 1 || leaves[0].isString())
    return;
  for (const CValue &result : predict.results)
    llvm::append_range(leaves, result.leaves);
  const CLeaf &input = leaves[0];
  llvm::ArrayRef<CLeaf> results = llvm::ArrayRef(leaves).drop_front();
  const CLeaf &scores = scoresAmong(results);
  if (scores.isString() || llvm::any_of(leaves, std::mem_fn(&CLeaf::isHalf)))
    return;

  Arrays arrays(leaves, interface.keepsMemory());
  bool hasWorkspace = predict.workspaceBytes > 0;
  std::string body = arrays.declaration();
  body += fill("  void *workspace = $0;\n",
               {!hasWorkspace             ? "NULL"
                : interface.keepsMemory() ? "dsl_room"
                                          : "malloc(" + roomFor(predict.workspaceBytes) + ")"});
  bool takesTurns = interface.keepsMemory() && (hasWorkspace || arrays.isStatic);
  body += takesTurns ? "  dsl_lock();\n" : "";
  body += forEach(input, "row && ",
                  fill("row->$0[i] = ($1)input[i]", {input.name, input.numberType()}));
  Strings arguments = {"workspace", "row->" + input.name + (input.isScalar() ? "[0]" : "")};
  for (const CLeaf &result : results)
    arguments.push_back("row->" + result.name);
  body += cCall("  bool scored = row && " + withName, arguments) + " == 0;\n";

  bool isOneValue = results.size() == 1 && scores.staticCount() == 1;
  if (isOneValue)
    body += fill("  double output = scored ? (double)row->$0[0] : NAN;\n", {scores.name});
  else
    body +=
        forEach(scores, "", fill("output[i] = scored ? (double)row->$0[i] : NAN", {scores.name}));
  for (const CLeaf &result : results)
    if (result.isString())
      body += forEach(result, "scored && ", "free(row->" + result.name + "[i])");
  body += (takesTurns     ? "  dsl_unlock();\n"
           : hasWorkspace ? "  free(workspace);\n"
                          : "") +
          arrays.release();

  std::string comment =
      fill("As m2cgen spells it: takes one row of $0 numbers, and gives $1. After a "
           "fault it gives NaN.",
           {std::to_string(input.staticCount()),
            isOneValue ? "the prediction"
                       : "the " + std::to_string(scores.staticCount()) + " of " + scores.name});
  if (isOneValue)
    interface.add({{comment},
                   "double ",
                   interface.exportName("score"),
                   {"double *input"},
                   body + "  return output;\n"});
  else
    interface.add({{comment},
                   "void ",
                   interface.exportName("score"),
                   {"double *input", "double *output"},
                   body});
}

} // namespace dslc::backend
