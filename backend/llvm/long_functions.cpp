#include "backend/llvm/long_functions.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

namespace dslc::backend::codegen {
namespace {

constexpr const char *blockStartMark = "starts.block";
constexpr unsigned longFunction = 10000;
constexpr unsigned longBlock = 2500, longBlockOfLongFunction = 500;
/// The scheduler asks of each pair of stores in a block whether they overlap.
constexpr unsigned mostStores = 128;
/// No register stays free for a value over so many instructions.
constexpr unsigned farApart = 1000;
/// The allocator copes with so many such values.
constexpr size_t mostFarValues = 256;
constexpr size_t mostPooledConstants = 2000, mostTabulatedUses = 4;
constexpr size_t mostCalls = 1000;
/// About what it takes to pass a call's arguments and to test its result.
constexpr size_t instructionsPerCall = 10;

struct FarValue {
  llvm::Instruction *definition;
  llvm::SmallVector<llvm::Use *, 2> uses;
};

std::vector<FarValue> findFarValues(llvm::Function &function) {
  llvm::DominatorTree dominators(function);
  llvm::LoopInfo loops(dominators);
  llvm::DenseMap<const llvm::Instruction *, unsigned> places;
  std::vector<llvm::Instruction *> scalars;
  for (llvm::BasicBlock *block : llvm::ReversePostOrderTraversal(&function))
    for (llvm::Instruction &instruction : *block) {
      places.try_emplace(&instruction, places.size());
      const llvm::Type *type = instruction.getType();
      if ((type->isFloatingPointTy() || type->isIntegerTy()) && type->getScalarSizeInBits() <= 64)
        scalars.push_back(&instruction);
    }
  std::vector<FarValue> found;
  for (llvm::Instruction *definition : scalars) {
    FarValue value{definition};
    for (llvm::Use &use : definition->uses()) {
      auto *user = llvm::cast<llvm::Instruction>(use.getUser());
      const llvm::Loop *loop = loops.getLoopFor(user->getParent());
      if (places.lookup(user) > places.lookup(definition) + farApart &&
          (!loop || loop->contains(definition)))
        value.uses.push_back(&use);
    }
    if (!value.uses.empty())
      found.push_back(value);
  }
  return found;
}

/// Where a use reads its value, which for a `phi` is at the end of the block that it comes from.
llvm::Instruction *placeOf(const llvm::Use &use) {
  auto *phi = llvm::dyn_cast<llvm::PHINode>(use.getUser());
  return phi ? phi->getIncomingBlock(use)->getTerminator()
             : llvm::cast<llvm::Instruction>(use.getUser());
}

/// A literal's elements are all computed before the first is stored, and thousands of live values
/// take the register allocator quadratic time.
void computeAtUses(llvm::BasicBlock &block) {
  auto canSink = [&](const llvm::Instruction &instruction) {
    if (instruction.getParent() != &block || !instruction.hasOneUse() ||
        instruction.mayReadOrWriteMemory() ||
        llvm::isa<llvm::PHINode, llvm::AllocaInst>(instruction))
      return false;
    const llvm::Instruction *user = instruction.user_back();
    return user->getParent() == &block && !llvm::isa<llvm::PHINode>(user);
  };
  llvm::DenseMap<const llvm::Instruction *, unsigned> places;
  std::vector<llvm::Instruction *> roots;
  for (llvm::Instruction &instruction : block) {
    places.try_emplace(&instruction, places.size());
    if (!canSink(instruction))
      roots.push_back(&instruction);
  }
  // Each tree is laid out backwards from its root, and its operands keep their order.
  for (llvm::Instruction *root : roots) {
    llvm::SmallVector<llvm::Instruction *> pending{root};
    for (llvm::Instruction *next = root; !pending.empty();) {
      llvm::Instruction *instruction = pending.pop_back_val();
      if (instruction != root)
        instruction->moveBefore(next);
      next = instruction;
      size_t first = pending.size();
      for (llvm::Value *operand : instruction->operand_values())
        if (auto *source = llvm::dyn_cast<llvm::Instruction>(operand); source && canSink(*source))
          pending.push_back(source);
      std::sort(pending.begin() + first, pending.end(),
                [&](auto *a, auto *b) { return places.lookup(a) < places.lookup(b); });
    }
  }
}

bool isCall(const llvm::Instruction &instruction) {
  return llvm::isa<llvm::CallInst>(instruction) && !llvm::isa<llvm::IntrinsicInst>(instruction);
}

/// The allocator would split the range of each argument anew at every one of thousands of calls, so
/// each call reads its pointers from the stack.
void reloadAtCalls(llvm::Function &function) {
  llvm::MapVector<llvm::Value *, llvm::SmallVector<llvm::Use *, 2>> passed;
  size_t calls = 0;
  for (llvm::Instruction &instruction : llvm::instructions(function)) {
    if (!isCall(instruction))
      continue;
    ++calls;
    for (llvm::Use &use : llvm::cast<llvm::CallInst>(instruction).args())
      if (use->getType()->isPointerTy() && !llvm::isa<llvm::Constant, llvm::AllocaInst>(use))
        passed[use].push_back(&use);
  }
  if (calls <= mostCalls)
    return;
  llvm::IRBuilder<> b(function.getContext());
  for (auto &[pointer, uses] : passed) {
    b.SetInsertPointPastAllocas(&function);
    llvm::Value *slot = b.CreateAlloca(pointer->getType());
    if (auto *definition = llvm::dyn_cast<llvm::Instruction>(pointer))
      b.SetInsertPoint(*definition->getInsertionPointAfterDef());
    b.CreateStore(pointer, slot);
    for (llvm::Use *use : uses) {
      b.SetInsertPoint(placeOf(*use));
      use->set(b.CreateLoad(pointer->getType(), slot));
    }
  }
}

/// Whether the function spends its time in thousands of calls, and not in any loop of its own.
bool onlyCalls(llvm::Function &function) {
  size_t calls = llvm::count_if(llvm::instructions(function), isCall);
  return calls > mostCalls && function.getInstructionCount() < calls * instructionsPerCall &&
         llvm::LoopInfo(llvm::DominatorTree(function)).empty();
}

} // namespace

void hurryOverCalls(llvm::Function &function) {
  if (!onlyCalls(function))
    return;
  function.addFnAttr(llvm::Attribute::OptimizeNone);
  function.addFnAttr(llvm::Attribute::NoInline);
}

bool isLong(const llvm::Function &function) {
  return function.getInstructionCount() > longFunction;
}

void parkFarValues(llvm::Function &function) {
  reloadAtCalls(function);
  std::vector<FarValue> values =
      isLong(function) ? findFarValues(function) : std::vector<FarValue>();
  if (values.size() <= mostFarValues)
    return;
  llvm::IRBuilder<> b(&*function.getEntryBlock().getFirstInsertionPt());
  llvm::Type *slot = b.getInt64Ty();
  llvm::Value *tape = b.CreateAlloca(llvm::ArrayType::get(slot, values.size()));
  for (auto [number, value] : llvm::enumerate(values)) {
    auto address = [&, number = number] {
      return b.CreateConstInBoundsGEP1_64(slot, tape, number);
    };
    // A `phi` must take one value from a block, however many edges come from it.
    llvm::SmallDenseMap<llvm::Instruction *, llvm::Value *> loads;
    for (llvm::Use *use : value.uses) {
      llvm::Value *&load = loads[placeOf(*use)];
      b.SetInsertPoint(placeOf(*use));
      load = load ? load : b.CreateLoad(value.definition->getType(), address());
      use->set(load);
    }
    b.SetInsertPoint(*value.definition->getInsertionPointAfterDef());
    b.CreateStore(value.definition, address());
  }
}

void tabulateConstants(llvm::Function &function) {
  if (!isLong(function))
    return;
  llvm::MapVector<llvm::Constant *, llvm::SmallVector<llvm::Use *, 1>> constants;
  for (llvm::Instruction &instruction : llvm::instructions(function))
    if (!llvm::isa<llvm::PHINode, llvm::StoreInst>(instruction))
      for (llvm::Use &use : instruction.operands())
        if (llvm::isa<llvm::ConstantFP, llvm::ConstantDataVector>(use) &&
            use->getType()->isFPOrFPVectorTy())
          constants[llvm::cast<llvm::Constant>(use)].push_back(&use);
  // Those with many uses, such as 0 and 1, make better code where LLVM can see them.
  constants.remove_if([](const auto &entry) { return entry.second.size() > mostTabulatedUses; });
  if (constants.size() <= mostPooledConstants)
    return;
  auto *contents =
      llvm::ConstantStruct::getAnon(llvm::to_vector(llvm::make_first_range(constants)));
  auto *table = new llvm::GlobalVariable(*function.getParent(), contents->getType(), true,
                                         llvm::GlobalValue::PrivateLinkage, contents);
  llvm::IRBuilder<> b(function.getContext());
  for (auto [number, entry] : llvm::enumerate(constants))
    for (llvm::Use *use : entry.second) {
      b.SetInsertPoint(placeOf(*use));
      use->set(b.CreateLoad(entry.first->getType(),
                            b.CreateStructGEP(contents->getType(), table, number)));
    }
}

void startBlockAt(llvm::Instruction &instruction) {
  instruction.setMetadata(blockStartMark, llvm::MDNode::get(instruction.getContext(), {}));
}

void splitLongBlocks(llvm::Function &function) {
  unsigned startsBlock = function.getContext().getMDKindID(blockStartMark);
  unsigned longest = isLong(function) ? longBlockOfLongFunction : longBlock;
  std::vector<llvm::Instruction *> cuts;
  for (llvm::BasicBlock &block : function) {
    if (block.size() > longBlock)
      computeAtUses(block);
    unsigned length = 0, stores = 0;
    for (llvm::Instruction &instruction : block) {
      if ((instruction.hasMetadata(startsBlock) || length >= longest || stores >= mostStores) &&
          !llvm::isa<llvm::PHINode, llvm::AllocaInst>(instruction)) {
        cuts.push_back(&instruction);
        length = stores = 0;
      }
      ++length;
      stores += llvm::isa<llvm::StoreInst>(instruction);
    }
  }
  // A block whose address is taken is not merged again.
  for (llvm::Instruction *cut : llvm::reverse(cuts))
    llvm::BlockAddress::get(cut->getParent()->splitBasicBlock(cut));
}

} // namespace dslc::backend::codegen
