#include "backend/llvm/target.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>

#include <dlfcn.h>

namespace dslc::backend {
namespace codegen {
namespace {

void initialize(const llvm::Triple &triple) {
  if (triple.isX86()) {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
  } else {
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64Target();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64AsmPrinter();
  }
}

/// A virtual machine may hide features that its CPU's name implies, so absent ones are listed too.
std::vector<std::string> hostFeatures() {
  std::vector<std::string> features;
  for (const auto &feature : llvm::sys::getHostCPUFeatures())
    features.push_back((feature.second ? "+" : "-") + feature.first().str());
  llvm::sort(features);
  return features;
}

llvm::Error checkCpu(const llvm::Target &target, const llvm::Triple &triple,
                     const std::string &cpu) {
  using Subtarget = std::unique_ptr<llvm::MCSubtargetInfo>;
  Subtarget baseline(target.createMCSubtargetInfo(triple.str(), "", ""));
  if (baseline->isCPUStringValid(cpu) &&
      (!triple.isX86() ||
       Subtarget(target.createMCSubtargetInfo(triple.str(), cpu, ""))->checkFeatures("+64bit")))
    return llvm::Error::success();
  const char *examples = triple.isX86() ? "x86-64-v2, x86-64-v3, x86-64-v4 or znver3"
                                        : "generic, cortex-a76 or neoverse-v1";
  return llvm::createStringError("unknown CPU '" + cpu + "' for " + triple.getArchName() +
                                 "; try " + examples);
}

/// glibc has had five functions since 2.22, and the others since 2.35.
Libmvec libmvecOf(const llvm::Triple &triple, bool isHost) {
  if (!triple.isX86() || !triple.isGNUEnvironment())
    return Libmvec::Absent;
  using Version = const char *(*)();
  auto version = reinterpret_cast<Version>(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"));
  bool recent = isHost && version && llvm::StringRef(version()).compare_numeric("2.35") >= 0;
  return recent ? Libmvec::Complete : Libmvec::Basic;
}

void readFeatures(Target &target) {
  const llvm::MCSubtargetInfo &subtarget = *target.machine->getMCSubtargetInfo();
  std::vector<llvm::StringRef> names;
  for (const llvm::SubtargetFeatureKV &feature : subtarget.getAllProcessorFeatures())
    if (subtarget.hasFeature(feature.Value))
      names.emplace_back(feature.Key);
  target.enabledFeatures = llvm::join(names, ",");
  target.hasAvx2 = llvm::is_contained(names, "avx2");
  target.hasAvx512 = llvm::is_contained(names, "avx512bw") && llvm::is_contained(names, "avx512vl");
  bool isAmd = llvm::is_contained(names, "sse4a");
  target.dividesSlowly = target.hasAvx512 && !isAmd;
  target.scattersSlowly = isAmd;

  // The caches go by the kind of CPU, so that equal targets give equal code on any host.
  ir::MachineModel &model = target.model;
  model.vectorBits = target.hasAvx512 ? 512 : target.hasAvx2 ? 256 : 128;
  model.registers = target.hasAvx512 || !target.isX86 ? 32 : 16;
  auto has = [&](const char *name) { return llvm::is_contained(names, name); };
  model.byteDot = has(target.hasAvx512 ? "avx512vnni" : "avxvnni") ? ir::ByteDot::Unsigned
                  : has("dotprod")                                 ? ir::ByteDot::Signed
                                                                   : ir::ByteDot::None;
  model.convertsHalves = !target.isX86 || has("f16c");
  model.hasLdexp = target.hasAvx512;
  model.secondCacheBytes = target.hasAvx512         ? 1 << 20
                           : isAmd || !target.isX86 ? 512 << 10
                                                    : 256 << 10;
  // Intel gathers in its load ports, and AMD in microcode; the others load lane by lane.
  model.gatherPerLane = !target.hasAvx2 ? 1 : isAmd ? 1.5 : 0.75;
  model.division = target.dividesSlowly ? 11 : 5;
}

} // namespace

llvm::Expected<Target> resolveTarget(const Options &options) {
  llvm::Triple host(llvm::sys::getProcessTriple());
  llvm::Triple triple(options.triple.empty() ? host.str()
                                             : llvm::Triple::normalize(options.triple));
  if (triple.getArch() != llvm::Triple::x86_64 && triple.getArch() != llvm::Triple::aarch64)
    return llvm::createStringError("cannot make code for '" + options.triple +
                                   "'; the triple must start with x86_64 or aarch64, or use "
                                   "--emit=c for another machine");
  if (!triple.isArch64Bit() || triple.isX32())
    return llvm::createStringError("cannot make code for '" + options.triple +
                                   "', whose pointers are not 64 bits wide");
  initialize(triple);
  std::string cause;
  const llvm::Target *found = llvm::TargetRegistry::lookupTarget(triple.str(), cause);
  if (!found)
    return llvm::createStringError(cause);

  bool isHost = triple.getArch() == host.getArch();
  std::string cpu = options.cpu;
  std::vector<std::string> features;
  if (isHost && (cpu == "native" || (cpu.empty() && options.triple.empty()))) {
    cpu = llvm::sys::getHostCPUName();
    features = hostFeatures();
  }
  if (cpu.empty() || cpu == "generic")
    cpu = triple.isX86() ? "x86-64" : "generic";
  if (llvm::Error error = checkCpu(*found, triple, cpu))
    return error;
  // Where LLVM thinks gathers slow it branches on each lane's mask, which is slower still.
  if (triple.isX86())
    features.emplace_back("+fast-gather");

  llvm::TargetOptions settings;
  settings.FunctionSections = true;
  settings.DataSections = true;
  Target target;
  target.machine.reset(found->createTargetMachine(
      triple.str(), cpu, llvm::join(features, ","), settings, llvm::Reloc::PIC_, std::nullopt,
      options.optimize ? llvm::CodeGenOptLevel::Default : llvm::CodeGenOptLevel::None));
  target.isX86 = triple.isX86();
  target.libmvec = libmvecOf(triple, isHost);
  readFeatures(target);
  return target;
}

} // namespace codegen

llvm::Expected<ir::MachineModel> machineModelOf(const Options &options) {
  llvm::Expected<codegen::Target> target = codegen::resolveTarget(options);
  if (!target)
    return target.takeError();
  return target->model;
}

std::string featuresOf(const Options &options) {
  std::optional<codegen::Target> target = llvm::expectedToOptional(codegen::resolveTarget(options));
  return target ? target->enabledFeatures : "";
}

std::string describeTarget(const Options &options) {
  std::optional<codegen::Target> target = llvm::expectedToOptional(codegen::resolveTarget(options));
  if (!target)
    return "";
  return target->machine->getTargetTriple().str() + " " + target->machine->getTargetCPU().str() +
         " " + target->enabledFeatures;
}

} // namespace dslc::backend
