// Where an executable's outputs and snapshots go.
#pragma once

#include "stdlib/runtime/executable/options.h"
#include "stdlib/runtime/formats/output.h"

#include <cstdio>

namespace dslc::runtime {

Text defaultPathOf(const Port &output);

/// A function that returns false leaves its message in the host's `files.error`.
class OutputFiles {
public:
  OutputFiles(Host &host, const Options &options) : host(host), options(options) {}

  /// Tests, before the work starts, that every file can be written, and by one output only.
  [[nodiscard]] bool check();
  /// Opens the file of `--print`, which also appears only with commit().
  [[nodiscard]] std::FILE *openPrintFile();
  /// Writes a published output. `snapshot` is the number of steps done, or -1 for the final one.
  /// A snapshot appears at once, and the final outputs only with commit().
  [[nodiscard]] bool write(const Port &output, int32_t snapshot);
  [[nodiscard]] bool commit() { return staged.commit(); }
  /// Safe to call in a signal handler.
  void removeUnfinished() const {
    staged.removeUnfinished();
    snapshots.removeUnfinished();
  }
  Text pathOf(const Port &output, int32_t snapshot) const;

private:
  /// A file that the run will write.
  struct Claim {
    Text realPath;
    const Port *output; ///< null for `print`
  };

  bool checkFile(const Port &output, const Text &path);
  bool claim(const Port &output, Text realPath);
  const PortOptions &optionsOf(const Port &port) const {
    return options.ports[host.numberOf(port)];
  }

  Host &host;
  const Options &options;
  List<Claim> claims;
  formats::Outputs staged{host.files}, snapshots{host.files};
};

} // namespace dslc::runtime
