// An executable's command line: the built-in options, and one for each of the program's inputs.
#pragma once

#include "stdlib/runtime/host.h"

namespace dslc::runtime {

using Words = std::span<const char *const>;

/// What the command line says about one port.
struct PortOptions {
  List<const char *> words; ///< an input's value; empty if none is given
  const char *path = nullptr;
  const char *snapshotPrefix = nullptr;
  bool displacement = false;
};

struct Options {
  enum class Help { None, Short, Long };
  Help help = Help::None;
  int32_t stepLimit = 0, snapshotPeriod = 0, threads = 0; ///< 0 stands for the default
  bool verbose = false, timing = false;
  const char *printPath = "-";
  const char *device = nullptr;
  formats::WriteOptions writing;
  List<PortOptions> ports; ///< parallel to the host's

  bool listsDevices() const { return device && std::string_view(device) == "list"; }
  /// Whether it asks for something other than a run.
  bool onlyAsks() const { return help != Help::None || listsDevices(); }
  bool printsToFile() const { return std::string_view(printPath) != "-"; }
};

enum class Builtin {
  Help,
  Output,
  Threads,
  Device,
  Limit,
  Snapshot,
  SnapshotPrefix,
  Print,
  Range,
  Displacement,
  Timing,
  Verbose
};

struct BuiltinOption {
  enum class Needs { Nothing, Strands, Outputs, Ports, Gpu };

  Builtin meaning;
  const char *shortName; ///< may be empty
  const char *longName;
  const char *operands; ///< as help shows them; empty for a flag
  const char *help;
  Needs needs = Needs::Nothing; ///< what a program must have for help to show the option
  bool yieldsToInputs = false;  ///< whether an input of the same name takes `--longName` over

  bool isPerOutput() const {
    return meaning == Builtin::Output || meaning == Builtin::SnapshotPrefix;
  }
};

std::span<const BuiltinOption> builtinOptions();

/// `words` leaves out the program's name. False, with a message in `error`, if they are wrong.
/// Inputs' values are only collected here, so that of a repeated option only the last is read.
[[nodiscard]] bool parseOptions(const Host &host, Words words, Options &options, Text &error);

} // namespace dslc::runtime
