#include "compiler/model.h"

#include "frontend/onnx/import.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include <mimalloc.h>

namespace dslc {
namespace {

namespace path = llvm::sys::path;

std::optional<onnx::ImportedModel> importModel(Compilation &compilation,
                                               const std::string &weightsPath) {
  Phase phase(compilation, "import");
  const Invocation &invocation = compilation.invocation;
  onnx::ImportOptions options{weightsPath, invocation.shapes, invocation.modelOutputs};
  if (invocation.command == Command::Call && !invocation.batch)
    options.arguments = invocation.arguments;
  options.isProgram =
      invocation.command == Command::Run ||
      (invocation.command == Command::Compile && invocation.emit == Emit::Executable);
  return onnx::importModel(invocation.file, options, compilation.sources, compilation.diagnostics);
}

} // namespace

const SourceFile *readModel(Compilation &compilation) {
  // Each pass that lays the weights out anew frees them, and they go back to the system at once.
  mi_option_set(mi_option_decommit_delay, 0);
  std::optional<std::string> weights = compilation.scratchPath("weights.npz");
  std::optional<onnx::ImportedModel> model =
      weights ? importModel(compilation, *weights) : std::nullopt;
  if (!model || !onnx::writeWeights(*model, *weights, compilation.diagnostics))
    return nullptr;
  compilation.invocation.check.embedLoads = true;
  return &compilation.sources.add(compilation.invocation.file, std::move(model->source));
}

void writeModelSource(Compilation &compilation) {
  const Invocation &invocation = compilation.invocation;
  std::string named = path::stem(invocation.file).str() + ".dsl",
              source = invocation.outputOr(named);
  llvm::SmallString<128> weights(source == "-" ? named : source);
  path::replace_extension(weights, "weights.npz");
  std::optional<onnx::ImportedModel> model =
      importModel(compilation, path::filename(weights).str());
  if (!model)
    return;
  if (!model->weights.empty()) {
    std::optional<std::string> scratch = compilation.scratchPath("weights.npz");
    if (!scratch || !onnx::writeWeights(*model, *scratch, compilation.diagnostics) ||
        !compilation.copy(*scratch, weights.str().str()))
      return;
  }
  compilation.write(source, model->source);
}

} // namespace dslc
