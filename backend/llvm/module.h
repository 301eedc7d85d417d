// What the functions of one LLVM module share: constants, helpers and debug information.
#pragma once

#include "backend/llvm/builder.h"

#include <map>

namespace llvm {
class DIBuilder;
} // namespace llvm

namespace dslc::backend::codegen {

class ModuleEmitter {
public:
  ModuleEmitter(llvm::Module &module, const Target &target, const Options &options);
  ~ModuleEmitter();

  const Target &target;
  /// If set, a large constant becomes a section of zeros, and is listed here by that one's name.
  llvm::StringMap<llvm::StringRef> *leftOut = nullptr;
  std::vector<llvm::Function *> kernels;
  std::vector<bool> mayFault; ///< of each kernel

  /// Defines the symbols that backend/backend.h lists.
  void emit(const ir::Module &);

  /// A private function that returns a status. Its parameters start with the context.
  llvm::Function *newFunction(const llvm::Twine &name, llvm::ArrayRef<llvm::Type *> parameters,
                              const ir::Location &);
  /// Empty without -g.
  llvm::DebugLoc position(const llvm::Function &, const ir::Location &);

  llvm::Constant *scalar(const ir::Constant &);
  llvm::Constant *data(const ir::Constant &);
  /// Writes the text of a `print` or a `check`, in one call.
  void writeText(Builder &, const ir::Op &, ValueRange scalars);

private:
  llvm::GlobalVariable *global(llvm::Constant *value, const llvm::Twine &name);
  llvm::Constant *text(const std::string &);
  llvm::Constant *stringFields(const std::string &);
  llvm::Function *writer(int32_t channel, const std::vector<ir::Scalar> &);
  void describeProgram(const ir::Module &, llvm::Function *run);
  llvm::DIFile *debugFile(const ir::Location &);

  llvm::Module &module_;
  llvm::LLVMContext &context_;
  const Options &options_;
  std::unique_ptr<llvm::DIBuilder> debug_;
  llvm::DenseMap<const std::string *, llvm::DIFile *> debugFiles_;
  llvm::DenseMap<llvm::Constant *, llvm::GlobalVariable *> globals_;
  llvm::DenseMap<std::pair<const std::byte *, size_t>, llvm::Constant *> data_;
  std::map<std::pair<int32_t, std::vector<ir::Scalar>>, llvm::Function *> writers_;
};

// function.cpp
llvm::Function *emitEntry(ModuleEmitter &, llvm::LLVMContext &, const ir::Function &,
                          const std::string &symbol, bool takesWorkspace);

} // namespace dslc::backend::codegen
