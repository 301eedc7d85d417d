#pragma once

#include <llvm/IR/LegacyPassManager.h>

namespace dslc::backend::codegen {

/// Takes LLVM's passes that make machine code, and adds one that avoids a fault of theirs.
class MachinePasses : public llvm::legacy::PassManager {
public:
  void add(llvm::Pass *pass) override;
};

} // namespace dslc::backend::codegen
