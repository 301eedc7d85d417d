// The machine that code is made for.
#pragma once

#include "backend/llvm/compile.h"

#include <memory>

namespace llvm {
class TargetMachine;
} // namespace llvm

namespace dslc::backend::codegen {

/// How much of glibc's vector maths library the target has.
enum class Libmvec : uint8_t { Absent, Basic, Complete };

struct Target {
  std::shared_ptr<llvm::TargetMachine> machine;
  std::string enabledFeatures; ///< as "avx2,fma"
  ir::MachineModel model;
  bool isX86 = false;
  bool hasAvx2 = false;        ///< gathers and masked moves of 32 and 64 bits
  bool hasAvx512 = false;      ///< mask registers, scatters, and masked moves of every width
  bool dividesSlowly = false;  ///< a whole register takes as long as twenty multiply-adds
  bool scattersSlowly = false; ///< in microcode, which takes as long for an idle lane
  Libmvec libmvec = Libmvec::Absent;
};

llvm::Expected<Target> resolveTarget(const Options &);

} // namespace dslc::backend::codegen
