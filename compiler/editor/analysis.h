// The check of one version of a file. It runs in a process of its own, since it evaluates static
// values and reads data files, and either may take any time.
#pragma once

#include "compiler/editor/document.h"
#include "frontend/check.h"

namespace dslc::editor {

json::Array diagnosticsOf(const Document &document, Diagnostics &messages);

class Analysis {
public:
  Analysis(Document &document, const CheckOptions &options);
  Analysis(const Analysis &) = delete;
  ~Analysis() { stop(); }

  /// Where its result arrives; -1 once that is complete.
  int descriptor() const { return pipe; }
  /// Reads what has arrived. True if there are new diagnostics.
  bool receive();

  struct Typed {
    uint32_t begin, end;
    std::string type;
  };
  std::vector<Typed> types; ///< a range in a generic function may have several
  json::Array diagnostics;

private:
  int stop();

  Document &document;
  int process = -1, pipe = -1;
  std::string bytes;
};

} // namespace dslc::editor
