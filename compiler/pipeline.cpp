#include "compiler/pipeline.h"

#include "backend/opencl/source.h"
#include "compiler/explanation.h"
#include "ir/printer.h"
#include "ir/verifier.h"
#include "passes/buffers/buffers.h"
#include "passes/differentiate/differentiate.h"
#include "passes/fuse/fuse.h"
#include "passes/gpu/offload.h"
#include "passes/halves.h"
#include "passes/kernels/kernels.h"
#include "passes/lanes/lanes.h"
#include "passes/layouts/layouts.h"
#include "passes/lift/precompute.h"
#include "passes/lift/unnest.h"
#include "passes/memory.h"
#include "passes/partition/partition.h"
#include "passes/polls.h"
#include "passes/probes/probes.h"
#include "passes/ranks/distribute.h"
#include "passes/scatters.h"
#include "passes/schedule/choose.h"
#include "passes/simplify/simplify.h"
#include "passes/specialize.h"
#include "passes/static_eval.h"
#include "passes/strands/strands.h"
#include "passes/structure/structure.h"
#include "passes/tile/tile.h"

#include <llvm/Support/Format.h>
#include <llvm/Support/raw_ostream.h>

namespace dslc {
namespace {

enum Need : uint8_t { Always, Optimizing, ForMpi, ForGpu, ForCpu, ForPython };

struct Pass {
  llvm::StringRef name;
  Need need;
  void (*run)(ir::Module &, const passes::Options &);
  llvm::StringRef summary;
};

// clang-format off
const Pass pipeline[] = {
  {"strands", Always, passes::lowerStrands, "turns strands into maps and loops over their state"},

  {"structure", Always, passes::structure, "turns jumps into branches, and variables into values"},
  // Before anything that treats static sizes better than others.
  {"specialize", Optimizing, passes::specialize, "adds a version for the default sizes"},

  {"simplify", Optimizing, passes::simplify, "folds, shares, hoists, proves checks and unrolls"},

  {"unnest", Optimizing, passes::unnest, "takes checks and products out of maps over rows"},

  {"differentiate", Always, passes::differentiate, "expands derivatives, innermost first"},

  {"scatters", Always, passes::widenScatters, "gives long scattered sums double precision"},
  {"static-eval", Always, passes::staticEval, "turns fixed inputs and static work into constants"},

  {"simplify", Optimizing, passes::simplify, "makes static the sizes that -D has fixed"},

  {"checks", Optimizing, passes::hoistChecks, "tests the indices of a nest once, at its corners"},
  {"layouts", Optimizing, passes::keepLayouts, "keeps the channels last from one layer to the next"},
  {"fuse", Optimizing, passes::fuse, "moves indexing through maps, and merges sibling maps"},

  {"kernels", Optimizing, passes::formKernels, "turns loops with independent turns into maps"},
  {"precompute", Optimizing, passes::precompute, "stores what a contraction would compute again"},

  {"flatten", Optimizing, passes::flattenAxes, "merges short last axes with those before them"},
  {"partition", Optimizing, passes::partition, "cuts nests into parts that fill the lanes and fit the caches"},
  {"schedule", Optimizing, passes::chooseSchedules, "chooses lanes, tiles and threads for each map"},
  {"tile", Always, passes::tile, "carries out the schedules, and splits long sums"},

  {"distribute", ForMpi, passes::distribute, "divides costly maps among MPI ranks"},

  {"probes", Always, passes::lowerProbes, "turns probes into shared row loads and arithmetic"},

  {"simplify", Optimizing, passes::simplify, "shares the weights and addresses of probes"},

  {"buffers", Always, passes::lowerBuffers, "turns arrays into loads and stores, in place if it can"},

  {"simplify", Optimizing, passes::simplify, "folds and hoists addresses"},

  {"outline", ForCpu, passes::outlineKernels, "makes one function of equal nests"},
  {"halves", Always, passes::lowerHalves, "converts 16-bit floats by their bits, where the machine cannot"},
  {"offload", ForGpu, passes::offload, "turns costly maps into kernels, and keeps their arrays on the GPU"},
  {"lanes", Always, passes::lowerLanes, "turns maps into loops, SIMD lanes and threads"},
  {"polls", ForPython, passes::addPolls, "lets a caller stop long loops"},

  {"memory", Always, passes::placeMemory, "places buffers in the stack, the workspace or the heap"},
};
// clang-format on

bool isNeeded(const Pass &pass, const Invocation &invocation) {
  switch (pass.need) {
  case Optimizing: return invocation.target.optimize;
  case ForMpi: return invocation.mpi;
  case ForGpu: return invocation.gpu;
  case ForCpu: return invocation.target.optimize && !invocation.gpu;
  case ForPython: return invocation.command == Command::Python;
  case Always: break;
  }
  return true;
}

std::optional<passes::Options> optionsFor(Compilation &compilation) {
  const Invocation &invocation = compilation.invocation;
  passes::Options options{.optimize = invocation.target.optimize,
                          .staticSteps = invocation.check.staticSteps,
                          .maxStack = invocation.maxStack,
                          .mpi = invocation.mpi,
                          .gpu = invocation.gpu,
                          .gpuLeastWork = invocation.gpuLeastWork,
                          .writeKernel = backend::openclSourceOf,
                          .givenSchedules = invocation.givenSchedules,
                          .randomSchedules = invocation.randomSchedules};
  std::optional<ir::MachineModel> machine = compilation.machine();
  if (!machine)
    return std::nullopt;
  options.machine = *machine;
  options.vectorBits = machine->vectorBits;
  if (options.vectorBits == 0 && (options.randomSchedules || !options.givenSchedules.empty())) {
    compilation.succeeded(llvm::createStringError(
        "--schedule has no effect with -O0, --vector-bits=0, --gpu or --backend=c"));
    compilation.commandLineAtFault = true;
    return std::nullopt;
  }
  return options;
}

void verifyAfter(llvm::StringRef step, Compilation &compilation, const ir::Module &module) {
  if (!compilation.invocation.verifyEach)
    return;
  Phase phase(compilation, "verify");
  if (std::optional<ir::Violation> violation = ir::verify(module))
    internalError("the IR is invalid after '" + step + "': " + violation->message);
}

bool runPasses(Compilation &compilation, ir::Module &module, std::vector<const Pass *> list) {
  const std::vector<std::string> &dumpAfter = compilation.invocation.dumpAfter;
  auto isDumped = [&](const Pass *pass) {
    return llvm::is_contained(dumpAfter, pass->name) || llvm::is_contained(dumpAfter, "all");
  };
  if (!dumpAfter.empty()) {
    while (!list.empty() && !isDumped(list.back()))
      list.pop_back();
    if (list.empty()) {
      compilation.commandLineAtFault = true;
      return compilation.fail("the pass '" + dumpAfter[0] + "' does not run with these options");
    }
  }
  std::optional<passes::Options> options = optionsFor(compilation);
  if (!options)
    return false;

  options->refuse = [&](const ir::Location &location, const std::string &message) {
    compilation.refuse(location, message);
  };

  Explanation explanation;
  if (compilation.invocation.explain)
    options->explain = [&](const ir::Location &place, const std::string &remark) {
      explanation.add(place, remark);
    };
  bool headings = llvm::count_if(list, isDumped) > 1;
  for (const Pass *pass : list) {
    {
      Phase phase(compilation, pass->name.data());
      pass->run(module, *options);
    }
    if (compilation.diagnostics.hasErrors())
      return false;
    if (isDumped(pass)) {
      if (headings)
        llvm::outs() << "// after " << pass->name << "\n";
      ir::print(llvm::outs(), module);
    }
    verifyAfter(pass->name, compilation, module);
  }
  if (compilation.invocation.explain)
    explanation.print(llvm::outs());
  return true;
}

} // namespace

std::vector<std::string> passNames() {
  std::vector<std::string> names;
  for (const Pass &pass : pipeline)
    if (!llvm::is_contained(names, pass.name))
      names.emplace_back(pass.name);
  return names;
}

void listPasses(llvm::raw_ostream &out) {
  for (const Pass &pass : pipeline)
    out << llvm::left_justify(pass.name, 15) << pass.summary
        << (pass.need == Optimizing  ? " (not with -O0)\n"
            : pass.need == ForMpi    ? " (only with --mpi)\n"
            : pass.need == ForGpu    ? " (only with --gpu)\n"
            : pass.need == ForPython ? " (only from Python)\n"
            : pass.need == ForCpu    ? " (not with -O0 or --gpu)\n"
                                     : "\n");
}

bool lower(Compilation &compilation, ir::Module &module) {
  verifyAfter("check", compilation, module);
  std::vector<const Pass *> list;
  for (const Pass &pass : pipeline)
    if (isNeeded(pass, compilation.invocation))
      list.push_back(&pass);
  return runPasses(compilation, module, std::move(list));
}

bool runNamedPasses(Compilation &compilation, ir::Module &module) {
  std::vector<const Pass *> list;
  for (const std::string &name : compilation.invocation.passes)
    list.push_back(llvm::find_if(pipeline, [&](const Pass &pass) { return pass.name == name; }));
  return runPasses(compilation, module, std::move(list));
}

} // namespace dslc
