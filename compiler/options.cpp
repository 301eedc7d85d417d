#include "compiler/options.h"

#include "compiler/pipeline.h"

#include <llvm/ADT/StringExtras.h>

namespace dslc {

Diagnostic &OptionUse::reject(const llvm::Twine &wanted) const {
  return diagnostics.error({}, name + " takes " + wanted + ", not '" + value + "'");
}

int64_t OptionUse::number(int64_t least) const {
  int64_t number = 0;
  if (!value.getAsInteger(10, number) && number >= least)
    return number;
  reject("a whole number from " + llvm::Twine(least) + " up");
  return least;
}

size_t OptionUse::choice(const std::vector<std::string> &choices) const {
  auto found = llvm::find(choices, value);
  if (found != choices.end())
    return found - choices.begin();
  reject("one of " + llvm::join(choices, ", ")).suggest(value, choices);
  return 0;
}

namespace {

using Use = const OptionUse &;

void define(Use use) {
  auto [name, value] = use.value.split('=');
  if (name.empty() || !use.value.contains('='))
    use.reject("NAME=VALUE");
  use.invocation.check.definitions.emplace_back(name, value);
}

void setEmit(Use use) {
  use.invocation.emitGiven = true;
  use.invocation.emit = Emit(
      use.choice({"tokens", "ast", "ir", "llvm", "asm", "c", "obj", "exe", "static", "shared"}));
}

void setShape(Use use) {
  auto [name, list] = use.value.rsplit('=');
  std::vector<int64_t> sizes;
  bool valid = !name.empty() && use.value.contains('=');
  if (!list.empty())
    for (llvm::StringRef size : llvm::split(list, ',')) {
      int64_t &value = sizes.emplace_back(-1);
      valid &= size.trim() == "?" || (!size.trim().getAsInteger(10, value) && value >= 0);
    }
  if (!valid)
    use.reject("NAME=SIZE,SIZE,...");
  use.invocation.shapes[name.str()] = std::move(sizes);
}

void setPrefix(Use use) {
  auto continuesName = [](char c) { return llvm::isAlnum(c) || c == '_'; };
  if (!llvm::all_of(use.value, continuesName) ||
      (!use.value.empty() && llvm::isDigit(use.value[0])))
    use.reject("the start of a C name");
  use.invocation.prefix = use.value;
}

void addPassNames(Use use, const std::vector<std::string> &known, std::vector<std::string> &names) {
  if (use.value.empty())
    return;
  for (llvm::StringRef name : llvm::split(use.value, ',')) {
    if (!llvm::is_contained(known, name))
      use.diagnostics.error({}, "there is no pass '" + name + "'")
          .suggest(name, known)
          .note("--list-passes shows them");
    names.emplace_back(name);
  }
}

void setPasses(Use use) { addPassNames(use, passNames(), use.invocation.passes); }

void setDumpAfter(Use use) {
  std::vector<std::string> known = passNames();
  known.emplace_back("all");
  addPassNames(use, known, use.invocation.dumpAfter);
}

void setVectorBits(Use use) {
  size_t choice = use.choice({"0", "128", "256", "512"});
  use.invocation.vectorBits = choice == 0 ? 0 : 64 << choice;
}

void setSchedule(Use use) {
  auto [place, text] = use.value.split(':');
  uint64_t seed = 0;
  int line = 0;
  if (place == "random" && !text.getAsInteger(10, seed))
    use.invocation.randomSchedules = seed;
  else if (!place.getAsInteger(10, line) && line > 0 && use.value.contains(':'))
    use.invocation.givenSchedules.emplace_back(line, text);
  else
    use.reject("LINE:STEPS or random:SEED");
}

void passToCCompiler(Use use) { use.invocation.linkInputs.push_back((use.name + use.value).str()); }
void ignore(Use) {}

const Option table[] = {
    {"-o", "FILE", "where to write; - is standard output",
     [](Use use) { use.invocation.outputs.emplace_back(use.value); }},
    {"--emit", "KIND", "exe, obj, static, shared; as text: c, asm, llvm, ir, ast, tokens", setEmit},
    {"-D", "NAME=VALUE", "fix an input or a constant", define},
    {"--C", "NAME=VALUE", "", define},
    {"--double", "", "make real 64 bits wide",
     [](Use use) { use.invocation.check.doubleReals = true; }},
    {"--long-int", "", "make int 64 bits wide",
     [](Use use) { use.invocation.check.longInts = true; }},
    {"--embed-loads", "", "put loaded files into the output (the default for .dsl)",
     [](Use use) { use.invocation.check.embedLoads = true; }},
    {"--no-embed-loads", "", "read loaded files when the program runs",
     [](Use use) { use.invocation.check.embedLoads = false; }},
    {"--static-steps", "N", "the budget for evaluating one value while compiling",
     [](Use use) { use.invocation.check.staticSteps = use.number(1); }},
    {"--shape", "NAME=SIZES", "set the sizes of a model's input, or free them: x=?,3,224,224",
     setShape},
    {"--outputs", "NAMES", "cut a model at the values of these names, which commas separate",
     [](Use use) {
       for (llvm::StringRef name : llvm::split(use.value, ','))
         use.invocation.modelOutputs.push_back(name.str());
     }},
    {"--batch", "", "call: the first axis of each argument is a batch",
     [](Use use) { use.invocation.batch = true; }, Command::Call},
    {"--check", "", "fmt: change nothing, and fail if a file would change",
     [](Use use) { use.invocation.onlyReports = true; }, Command::Format},
    {"--port", "N", "view: the port to listen on",
     [](Use use) {
       if (use.invocation.port = use.number(0); use.invocation.port > UINT16_MAX)
         use.reject("a port up to 65535");
     },
     Command::View},
    {"--no-browser", "", "view: only print the address",
     [](Use use) { use.invocation.opensBrowser = false; }, Command::View},
    {"--stdio", "", "", [](Use) {}, Command::Lsp}, // editors add it
    {"--depfile", "FILE", "write a Make rule that lists every file read",
     [](Use use) { use.invocation.depfile = use.value; }, Command::Compile},
    {"-O", "LEVEL", "-O0 runs only the passes that a program needs; 1 to 3 run all",
     [](Use use) { use.invocation.target.optimize = use.choice({"0", "1", "2", "3"}) != 0; }},
    {"-g", "", "add debug information that maps to source lines",
     [](Use use) { use.invocation.target.debugInfo = true; }},
    {"--backend", "NAME", "llvm, or c to build through C source and the C compiler",
     [](Use use) { use.invocation.throughC = use.choice({"llvm", "c"}) == 1; }},
    {"--cpu", "NAME", "the CPU to compile for, such as x86-64-v3; by default this one",
     [](Use use) { use.invocation.target.cpu = use.value == "native" ? "" : use.value; }},
    {"--triple", "TRIPLE", "the system to compile for, such as aarch64-linux-gnu",
     [](Use use) { use.invocation.target.triple = use.value; }},
    {"--prefix", "TEXT", "put TEXT before every exported name", setPrefix},
    {"--max-stack", "BYTES", "the most that a function keeps on the stack; by default 65536",
     [](Use use) { use.invocation.maxStack = use.number(0); }},
    {"--mpi", "", "share the work among MPI ranks", [](Use use) { use.invocation.mpi = true; }},
    {"--gpu", "", "run the heavy work on a GPU, through OpenCL",
     [](Use use) { use.invocation.gpu = true; }},
    {"--gpu-least-work", "N", "the fewest operations that go to the GPU; by default 100000",
     [](Use use) { use.invocation.gpuLeastWork = use.number(0); }},
    {"-l", "NAME", "link a library", passToCCompiler},
    {"-L", "FOLDER", "look there for libraries", passToCCompiler},
    {"-I", "FOLDER", "look there for the headers of C files", passToCCompiler},
    {"--explain", "", "print how each costly line runs: its lanes, tiles, threads and copies",
     [](Use use) { use.invocation.explain = true; }, Command::Compile},
    {"--schedule", "PLAN", "LINE:STEPS runs the loops of that line in this way; or random:SEED",
     setSchedule},
    {"--dump-after", "PASSES", "print the IR after these passes, or all, and stop", setDumpAfter},
    {"--list-passes", "", "show the pipeline",
     [](Use use) { use.invocation.command = Command::ListPasses; }},
    {"--time-passes", "", "show what each step took",
     [](Use use) { use.invocation.timePasses = true; }},
    {"--verify-each", "", "verify the IR after every pass",
     [](Use use) { use.invocation.verifyEach = true; }},
    {"--passes", "PASSES", "opt: the passes to run, with commas between", setPasses, Command::Opt},
    {"--vector-bits", "N", "the width of the SIMD lanes, whatever the CPU", setVectorBits},
    {"--evaluate", "", "opt: run main in the evaluator, and print its output instead of the IR",
     [](Use use) { use.invocation.evaluate = true; }, Command::Opt},
    {"--version", "", "show the version",
     [](Use use) { use.invocation.command = Command::Version; }},
    {"--help", "", "show this text", [](Use use) { use.invocation.command = Command::Help; }},
    {"-h", "", "", [](Use use) { use.invocation.command = Command::Help; }},
    // Diderot's makefiles pass these.
    {"--exec", "", "", ignore},
    {"--snapshot", "", "", ignore},
    {"--target", "KIND", "", [](Use use) { use.choice({"sequential", "parallel"}); }},
};

} // namespace

llvm::ArrayRef<Option> options() { return table; }

} // namespace dslc
