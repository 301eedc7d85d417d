#include "backend/llvm/compile.h"

#include "backend/llvm/long_functions.h"
#include "backend/llvm/mask_moves.h"
#include "backend/llvm/module.h"

#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Object/ELFObjectFile.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Target/TargetMachine.h>

namespace dslc::backend {
namespace {

/// Our own passes have inlined, unrolled and vectorised. What is left for LLVM is the code that
/// lowering adds: addresses, masks and loop counters.
constexpr const char *pipeline = "function("
                                 "sroa,early-cse<memssa>,simplifycfg,"
                                 "instcombine<no-verify-fixpoint>,"
                                 "loop-mssa(licm,simple-loop-unswitch<nontrivial>),"
                                 "loop(indvars,loop-deletion),"
                                 "early-cse<memssa>,instcombine<no-verify-fixpoint>,"
                                 "adce,simplifycfg)";

/// `instcombine` and `indvars` walk up the dominator tree for each value, so a function with
/// thousands of branches or loops in a row goes without them.
constexpr const char *pipelineForManyBlocks =
    "function(sroa,early-cse,simplifycfg,instsimplify,loop-mssa(licm),adce)";
constexpr size_t manyBlocks = 5000;

/// A recurrence such as `t[j] = f(t[j - 1])` waits on a store and a load in each turn, unless the
/// value stays in a register.
constexpr const char *pipelineForRecurrences = "function(gvn,loop-load-elim,adce)";

/// Each constant that leaves a loop is compared with all that left before it, and is then live in
/// every block of the loop.
constexpr size_t mostHoistingSteps = size_t{1500} * 1500;
constexpr size_t stepsPerBlock = 10;
/// Sharing machine instructions visits all the uses of a value at each of them.
constexpr unsigned mostUses = 1500;

void setLlvmFlag(llvm::StringRef name, bool value) {
  if (llvm::cl::Option *option = llvm::cl::getRegisteredOptions().lookup(name))
    option->addOccurrence(0, name, value ? "true" : "false");
}

bool hasManyConstants(const llvm::Function &function) {
  llvm::DenseSet<const llvm::Value *> constants;
  for (const llvm::Instruction &instruction : llvm::instructions(function))
    for (const llvm::Value *operand : instruction.operand_values())
      if (llvm::isa<llvm::ConstantFP, llvm::ConstantDataVector>(operand))
        constants.insert(operand);
  return constants.size() * (constants.size() + stepsPerBlock * function.size()) >
         mostHoistingSteps;
}

bool hasMuchUsedValue(const llvm::Function &function) {
  return llvm::any_of(llvm::instructions(function), [](const llvm::Instruction &instruction) {
    return instruction.hasNUsesOrMore(mostUses);
  });
}

bool hasLongFunction(const llvm::Module &module) {
  return llvm::any_of(module,
                      [](const llvm::Function &function) { return codegen::isLong(function); });
}

/// Whether a block stores a scalar into an array from which it has loaded.
bool mayHaveRecurrence(const llvm::Function &function) {
  for (const llvm::BasicBlock &block : function) {
    llvm::SmallPtrSet<const llvm::Value *, 8> read;
    for (const llvm::Instruction &instruction : block) {
      const llvm::Value *address = llvm::getLoadStorePointerOperand(&instruction);
      if (!llvm::isa_and_present<llvm::GetElementPtrInst>(address))
        continue;
      const llvm::Value *array = llvm::getUnderlyingObject(address);
      if (llvm::isa<llvm::LoadInst>(instruction))
        read.insert(array);
      else if (!instruction.getOperand(0)->getType()->isVectorTy() && read.contains(array))
        return true;
    }
  }
  return false;
}

void runPasses(llvm::Module &module, const char *passes, const codegen::Target &target) {
  // Through the C interface, whose header compiles in no time.
  LLVMPassBuilderOptionsRef settings = LLVMCreatePassBuilderOptions();
  llvm::cantFail(llvm::unwrap(
      LLVMRunPasses(llvm::wrap(&module), passes,
                    reinterpret_cast<LLVMTargetMachineRef>(target.machine.get()), settings)));
  LLVMDisposePassBuilderOptions(settings);
}

void chooseLlvmFlags(const llvm::Module &module, const codegen::Target &target) {
  bool isLong = hasLongFunction(module);
  // Sinking moves a chain of arithmetic past one check at a time.
  setLlvmFlag("instcombine-code-sinking", !isLong);
  setLlvmFlag("disable-machine-sink", isLong);
  setLlvmFlag("disable-machine-licm", llvm::any_of(module, hasManyConstants));
  setLlvmFlag("disable-machine-cse", llvm::any_of(module, hasMuchUsedValue));
  setLlvmFlag("enable-misched", !(isLong && target.isX86));
  // A tenth of the time, for an order that an x86 CPU does not keep.
  setLlvmFlag("disable-post-ra", target.isX86);
}

/// LLVM 19 for x86 may narrow `(x << 2) & mask` to 32 bits, fold the shift into an address, and
/// then leave the high half of `x` in the index register. It is right if the mask comes first.
void maskBeforeScaling(llvm::Function &function) {
  using namespace llvm::PatternMatch;
  for (llvm::Instruction &masked : llvm::make_early_inc_range(llvm::instructions(function))) {
    llvm::Value *x = nullptr;
    uint64_t shift = 0, mask = 0;
    if (!masked.getType()->isIntegerTy(64) ||
        !match(&masked, m_And(m_Shl(m_Value(x), m_ConstantInt(shift)), m_ConstantInt(mask))) ||
        shift > 3 || mask > UINT32_MAX)
      continue;
    llvm::IRBuilder<> builder(&masked);
    masked.replaceAllUsesWith(builder.CreateShl(builder.CreateAnd(x, mask >> shift), shift));
    masked.eraseFromParent();
  }
}

void optimize(llvm::Module &module, const codegen::Target &target) {
  chooseLlvmFlags(module, target);
  bool hasManyBlocks = llvm::any_of(
      module, [](const llvm::Function &function) { return function.size() > manyBlocks; });
  runPasses(module, hasManyBlocks ? pipelineForManyBlocks : pipeline, target);
  if (!hasLongFunction(module) && llvm::any_of(module, mayHaveRecurrence))
    runPasses(module, pipelineForRecurrences, target);
  for (llvm::Function &function : module) {
    codegen::divideByReciprocals(function, target);
    if (target.isX86)
      maskBeforeScaling(function);
    codegen::parkFarValues(function);
    codegen::splitLongBlocks(function);
    codegen::tabulateConstants(function);
    codegen::widenMasks(function, target);
    codegen::hurryOverCalls(function);
  }
}

void verify(const llvm::Module &module) {
  if (llvm::verifyModule(module, &llvm::errs()))
    llvm::report_fatal_error("the LLVM back end made an invalid module");
}

using Sections = llvm::StringMap<llvm::StringRef>;

/// With no kind of text it writes an object, and lists the sections that are still to be filled.
llvm::Error compile(const ir::Module &source, const Options &options, std::optional<LlvmText> text,
                    llvm::raw_pwrite_stream &out, Sections *leftOut = nullptr) {
  llvm::Expected<codegen::Target> target = codegen::resolveTarget(options);
  if (!target)
    return target.takeError();
  llvm::TargetMachine &machine = *target->machine;

  llvm::LLVMContext context;
  context.setDiscardValueNames(!text);
  llvm::Module module(source.name, context);
  module.setTargetTriple(machine.getTargetTriple().str());
  module.setDataLayout(machine.createDataLayout());
  module.setPICLevel(llvm::PICLevel::BigPIC);
  codegen::ModuleEmitter emitter(module, *target, options);
  emitter.leftOut = leftOut;
  emitter.emit(source);
  verify(module);
  if (options.optimize)
    optimize(module, *target);

  if (text == LlvmText::Ir) {
    verify(module);
    module.print(out, nullptr);
    return llvm::Error::success();
  }
  codegen::MachinePasses passes;
  passes.add(new llvm::TargetLibraryInfoWrapperPass(machine.getTargetTriple()));
  auto kind = text ? llvm::CodeGenFileType::AssemblyFile : llvm::CodeGenFileType::ObjectFile;
  if (machine.addPassesToEmitFile(passes, out, nullptr, kind))
    return llvm::createStringError("cannot write code for " + machine.getTargetTriple().str());
  passes.run(module);
  return llvm::Error::success();
}

llvm::Error fillSections(const std::string &path, const Sections &contents,
                         llvm::raw_fd_ostream &out) {
  out.flush();
  auto object = llvm::object::ObjectFile::createObjectFile(path);
  if (!object)
    return object.takeError();
  for (llvm::object::ELFSectionRef section : object->getBinary()->sections())
    if (llvm::StringRef bytes = contents.lookup(llvm::cantFail(section.getName())); !bytes.empty())
      out.pwrite(bytes.data(), bytes.size(), section.getOffset());
  return llvm::Error::success();
}

} // namespace

llvm::Error writeLlvmText(const ir::Module &source, const Options &options, LlvmText text,
                          llvm::raw_pwrite_stream &out) {
  return compile(source, options, text, out);
}

llvm::Error writeObject(const ir::Module &source, const Options &options, const std::string &path) {
  std::error_code problem;
  llvm::raw_fd_ostream out(path, problem);
  if (problem)
    return llvm::createStringError("cannot write '" + path + "': " + problem.message());
  Sections leftOut;
  llvm::Error error = compile(source, options, std::nullopt, out, &leftOut);
  if (!error && !out.has_error())
    error = fillSections(path, leftOut, out);
  out.close();
  problem = out.error();
  out.clear_error();
  if (!problem)
    return error;
  llvm::consumeError(std::move(error));
  return llvm::createStringError("cannot write '" + path + "': " + problem.message());
}

} // namespace dslc::backend
