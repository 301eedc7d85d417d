// AVX-512's `kmovb k1, k0` widens a mask with zeros, as for a masked store of 8 bytes. LLVM 19
// takes it for a plain copy, and when it spills k1 it stores all of k0 instead, so that the store
// later writes past its end. `kandb k1, k0, k0` does the same, and is not mistaken.
#include "backend/llvm/mask_moves.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/Passes.h>
#include <llvm/CodeGen/TargetInstrInfo.h>

namespace dslc::backend::codegen {
namespace {

class MaskMoves : public llvm::MachineFunctionPass {
public:
  MaskMoves() : MachineFunctionPass(identity) {}

  bool runOnMachineFunction(llvm::MachineFunction &function) override {
    const llvm::TargetInstrInfo &instructions = *function.getSubtarget().getInstrInfo();
    for (llvm::MachineBasicBlock &block : function)
      for (llvm::MachineInstr &move : block) {
        llvm::StringRef name = move.isMoveReg() ? instructions.getName(move.getOpcode()) : "";
        if (!name.consume_front("KMOV"))
          continue;
        move.setDesc(named(instructions, ("KAND" + name.take_front() + "rr").str()));
        move.addOperand(llvm::MachineOperand::CreateReg(move.getOperand(1).getReg(), false));
        move.clearKillInfo();
      }
    return true;
  }

private:
  /// A target's opcodes are not in LLVM's public headers.
  const llvm::MCInstrDesc &named(const llvm::TargetInstrInfo &instructions, llvm::StringRef name) {
    unsigned &opcode = opcodes_[name];
    while (instructions.getName(opcode) != name)
      if (++opcode == instructions.getNumOpcodes())
        llvm::report_fatal_error("LLVM has no instruction " + name);
    return instructions.get(opcode);
  }

  static inline char identity = 0;
  llvm::StringMap<unsigned> opcodes_;
};

} // namespace

void MachinePasses::add(llvm::Pass *pass) {
  bool endsSelection = pass->getPassID() == &llvm::FinalizeISelID;
  PassManager::add(pass);
  if (endsSelection)
    PassManager::add(new MaskMoves);
}

} // namespace dslc::backend::codegen
