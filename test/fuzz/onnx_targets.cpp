#include "frontend/onnx/import.h"
#include "frontend/parse.h"
#include "test/fuzz/targets.h"

#include <sys/mman.h>
#include <unistd.h>

namespace dslc::fuzz {

bool onnxModel(std::string_view bytes) {
  int file = memfd_create("model", 0);
  require(write(file, bytes.data(), bytes.size()) == ssize_t(bytes.size()),
          "the input can be stored");
  SourceManager sources;
  Diagnostics diagnostics;
  // External data are looked for beside the model, and this folder has none.
  std::optional<onnx::ImportedModel> model = onnx::importModel(
      "/proc/self/fd/" + std::to_string(file), {"weights.npz"}, sources, diagnostics);
  close(file);
  require(model.has_value() != diagnostics.hasErrors(),
          "there is a message if and only if it fails");
  require(!model || parse(sources.add("model.dsl", model->source), diagnostics),
          "its source parses");
  return model.has_value();
}

} // namespace dslc::fuzz
