// The IR as text, which ir/parser.h reads back. docs/ir.md describes it.
#pragma once

#include "ir/ir.h"

namespace llvm {
class raw_ostream;
}

namespace dslc::ir {

void print(llvm::raw_ostream &out, const Module &module);
std::string toText(const Module &module);

/// One operation with its regions, for messages and debugging. Values have the names that they
/// have in the text of the outermost block around them.
std::string toText(const Op &op);
/// "2.5", "true", "[1, 2]": exact, and without the type.
std::string toText(const Constant &constant);

} // namespace dslc::ir
