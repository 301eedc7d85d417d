#include "backend/toolchain.h"

#include <llvm/Support/Program.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/Triple.h>

#include <cstdlib>

namespace dslc::backend {
namespace {

llvm::Triple tripleOf(const Options &options) {
  return llvm::Triple(options.triple.empty() ? llvm::sys::getProcessTriple()
                                             : llvm::Triple::normalize(options.triple));
}

std::string defaultCompiler(const Options &options) {
  return isForThisMachine(options) ? "cc" : gnuTripleOf(options) + "-gcc";
}

/// A path that no tool takes for an option or a file of options.
std::string asOperand(const std::string &path) {
  return path.starts_with('-') || path.starts_with('@') ? "./" + path : path;
}

/// Runs the compiler that the environment's `variable` names, or else the usual one.
llvm::Error runCompiler(const char *variable, const std::string &usual,
                        llvm::ArrayRef<std::string> arguments) {
  const char *chosen = std::getenv(variable);
  std::string name = chosen && *chosen ? chosen : usual;
  llvm::ErrorOr<std::string> program = llvm::sys::findProgramByName(name);
  if (!program)
    return llvm::createStringError("cannot find the C compiler '" + name +
                                   "'; install it, or name another in " + variable);
  llvm::SmallVector<llvm::StringRef> command{*program};
  command.append(arguments.begin(), arguments.end());
  std::string cause;
  int status = llvm::sys::ExecuteAndWait(*program, command, std::nullopt, {}, 0, 0, &cause);
  if (status < 0)
    return llvm::createStringError("cannot run '" + name + "': " + cause);
  if (status > 0)
    return llvm::createStringError("'" + name + "' failed with status " + llvm::Twine(status));
  return llvm::Error::success();
}

} // namespace

bool isForThisMachine(const Options &options) {
  llvm::Triple host(llvm::sys::getProcessTriple());
  llvm::Triple target = tripleOf(options);
  return target.getArch() == host.getArch() && target.getOS() == host.getOS();
}

std::string gnuTripleOf(const Options &options) {
  llvm::Triple triple = tripleOf(options);
  return (triple.getArchName() + "-" + triple.getOSAndEnvironmentName()).str();
}

llvm::Error runCCompiler(const Options &options, llvm::ArrayRef<std::string> arguments) {
  return runCompiler("DSLC_CC", defaultCompiler(options), arguments);
}

llvm::Error compileC(const Options &options, const std::string &source, const std::string &object,
                     llvm::ArrayRef<std::string> moreFlags) {
  std::vector<std::string> arguments{"-std=c99", "-fPIC", "-fno-math-errno",
                                     options.optimize ? "-O2" : "-O0"};
  if (options.debugInfo)
    arguments.emplace_back("-g");
  std::string cpu = options.cpu.empty() && isForThisMachine(options) ? "native" : options.cpu;
  if (!cpu.empty() && cpu != "generic")
    arguments.push_back((tripleOf(options).isX86() ? "-march=" : "-mcpu=") + cpu);
  arguments.insert(arguments.end(), moreFlags.begin(), moreFlags.end());
  arguments.insert(arguments.end(), {"-c", asOperand(source), "-o", asOperand(object)});
  return runCCompiler(options, arguments);
}

llvm::Error writeVersionScript(llvm::ArrayRef<std::string> symbols, const std::string &path) {
  return llvm::writeToOutput(path, [&](llvm::raw_ostream &out) {
    out << "{ global:";
    for (const std::string &symbol : symbols)
      out << " \"" << symbol << "\";";
    out << " local: *; };\n";
    return llvm::Error::success();
  });
}

llvm::Error link(const Options &options, Linked kind, llvm::ArrayRef<std::string> inputs,
                 const std::string &output) {
  std::vector<std::string> arguments{"-O2", "-o", asOperand(output)};
  if (kind == Linked::SharedLibrary)
    arguments.insert(arguments.end(), {"-shared", "-fPIC", "-Wl,-z,defs"});
  if (isForThisMachine(options) && llvm::sys::findProgramByName("ld.lld"))
    arguments.emplace_back("-fuse-ld=lld");
  arguments.insert(arguments.end(), inputs.begin(), inputs.end());
  arguments.insert(arguments.end(), {"-lm", "-pthread", "-Wl,--gc-sections"});
  if (kind == Linked::MpiExecutable)
    return runCompiler("DSLC_MPICC", "mpicc", arguments);
  return runCCompiler(options, arguments);
}

} // namespace dslc::backend
