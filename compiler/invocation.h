// The command line, parsed. docs/command-line.md describes it.
#pragma once

#include "backend/backend.h"
#include "frontend/check.h"

#include <map>

namespace llvm {
class raw_ostream;
}

namespace dslc {

enum ExitStatus : int { Success = 0, Failed = 1, BadCommandLine = 2 };

enum class Command : uint8_t {
  Compile,
  Run,
  View,
  Call,
  Check,
  Info,
  Import,
  Opt,
  Format,
  Lsp,
  Python,
  Help,
  Version,
  ListPasses
};
enum class Emit : uint8_t { Tokens, Ast, Ir, Llvm, Asm, C, Object, Executable, Static, Shared };

struct Invocation {
  Command command = Command::Compile;
  std::string file;
  std::vector<std::string> outputs;    ///< each -o; only `call` takes more than one
  std::vector<std::string> linkInputs; ///< C files, objects, archives, -l, -L and -I, in order
  std::vector<std::string> arguments;  ///< of the program for `run`, of the function for `call`;
                                       ///< more files for `info` and `fmt`
  std::string function;                ///< for `call`, if it is named
  bool batch = false;
  bool onlyReports = false; ///< for `fmt`
  int64_t port = 0;         ///< for `view`; 0 for any
  bool opensBrowser = true; ///< for `view`

  CheckOptions check;
  std::map<std::string, std::vector<int64_t>> shapes; ///< --shape, by the name of a model's input
  std::vector<std::string> modelOutputs;              ///< --outputs

  backend::Options target;
  Emit emit = Emit::Executable;
  bool emitGiven = false;
  bool throughC = false; ///< --backend=c
  bool mpi = false;
  bool gpu = false;
  int64_t gpuLeastWork = 100000; ///< what a core does in the time of a launch
  std::string prefix;
  int64_t maxStack = 65536;
  std::string depfile;

  std::vector<std::string> passes; ///< for `opt`
  std::optional<int> vectorBits;   ///< for `opt`
  bool evaluate = false;           ///< for `opt`
  std::vector<std::string> dumpAfter;
  bool explain = false;
  std::vector<std::pair<int, std::string>> givenSchedules; ///< by source line
  std::optional<uint64_t> randomSchedules;                 ///< the seed
  bool verifyEach = false;
  bool timePasses = false;

  /// The options as they were written, but for -o: what tells one cached build from another.
  std::vector<std::string> optionWords;
  /// The options and files that `view` hands on to each compilation.
  std::vector<std::string> compilerWords;

  bool isModel() const;
  /// Whether linking takes more than dslc holds itself.
  bool needsCCompiler() const;
  /// The one output, or `otherwise` if there is no -o.
  std::string outputOr(const std::string &otherwise) const {
    return outputs.empty() ? otherwise : outputs[0];
  }
};

/// Gives nothing after reporting what is wrong with the words.
std::optional<Invocation> parseCommandLine(llvm::ArrayRef<std::string> words, Diagnostics &);

void printHelp(llvm::raw_ostream &out);

} // namespace dslc
