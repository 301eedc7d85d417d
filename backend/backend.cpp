#include "backend/backend.h"

#include "stdlib/runtime/abi.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/ErrorHandling.h>

namespace dslc::backend {

std::string entrySymbol(const ir::Module &module, const ir::Function &function,
                        const Options &options) {
  if (!function.exported)
    return options.symbolPrefix + "main";
  std::string symbol =
      options.symbolPrefix + "entry" + std::to_string(&function - module.functions.data()) + "_";
  for (char c : function.name)
    if (llvm::isAlnum(c) || c == '_')
      symbol += c;
  return symbol;
}

std::string programSymbol(const Options &options) { return options.symbolPrefix + "this_program"; }

void notLowered(ir::Opcode opcode) {
  llvm::report_fatal_error(llvm::Twine("the back end cannot translate '") +
                           ir::infoOf(opcode).name + "'");
}

int64_t workspaceBytes(const ir::Block &body) {
  for (const auto &op : body.ops)
    if (op->opcode == ir::Opcode::Workspace)
      return op->attributes.type->count();
  return 0;
}

std::vector<std::string> textPieces(const ir::Op &op) {
  const std::string &text = op.attributes.text;
  std::vector<std::string> pieces(1);
  if (op.opcode == ir::Opcode::Check) {
    if (text.empty())
      return {};
    pieces[0] = op.location.file ? op.location.text() + ": error: " : "error: ";
  }
  for (size_t at = 0; at < text.size(); ++at) {
    std::string_view pair = std::string_view(text).substr(at, 2);
    if (pair == "{}")
      pieces.emplace_back();
    else
      pieces.back() += text[at];
    at += pair == "{}" || pair == "{{" || pair == "}}";
  }
  return pieces;
}

PortDescription describe(const ir::Port &port) {
  static constexpr int32_t roles[] = {DSL_PORT_INPUT, DSL_PORT_LOAD, DSL_PORT_OUTPUT,
                                      DSL_PORT_STRAND_OUTPUT};
  int32_t role = roles[static_cast<int>(port.role)];
  if (port.fixed)
    role = DSL_PORT_FIXED;
  return {role,
          {port.name, port.type, port.help, port.defaultText, port.file, port.member, port.gridOf,
           port.copyOf, port.location.text()}};
}

} // namespace dslc::backend
