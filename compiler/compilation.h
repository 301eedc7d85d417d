// What the steps of one command share, and the steps up to checked IR.
#pragma once

#include "compiler/invocation.h"
#include "stdlib/runtime/formats/output.h"

#include <llvm/Support/Error.h>

namespace dslc {

/// A step that fails reports why to `diagnostics`, and gives false or nothing.
class Compilation {
public:
  explicit Compilation(Invocation invocation) : invocation(std::move(invocation)) {}
  Compilation(const Compilation &) = delete;
  Compilation &operator=(const Compilation &) = delete;
  ~Compilation() { removeScratch(); }

  /// Reports an error that has no place in a source file. Always false.
  bool fail(const llvm::Twine &message);
  /// Reports an error that a pass found, with the calls that led to it.
  void refuse(const ir::Location &location, const std::string &message);
  /// Reports the error, if it is one.
  bool succeeded(llvm::Error error);

  /// The command's file. A model is imported first.
  const SourceFile *readSource();
  std::unique_ptr<ast::Program> parse(const SourceFile &file);
  /// What the code is made for. Its `vectorBits` are 0 if it gets no lanes.
  std::optional<ir::MachineModel> machine();
  std::optional<CheckOptions> checkOptions();
  std::optional<ir::Module> check(const ast::Program &program);
  /// All three steps.
  std::optional<ir::Module> readAndCheck();

  /// Writes a file, but never over one that was read. "-" is standard output. A scratch file
  /// appears at once, and the others together, with commit().
  bool write(const std::string &path, llvm::StringRef bytes, bool executable = false);
  /// Does the same with the bytes of another file.
  bool copy(const std::string &from, const std::string &to, bool executable = false);
  bool commit();
  /// A path in a private folder that lasts as long as the compilation.
  std::optional<std::string> scratchPath(const llvm::Twine &name);
  /// The text without the name of that folder, which differs from run to run.
  std::string withoutScratch(llvm::StringRef text) const;
  /// The user's files that were read, or looked for.
  std::vector<std::string> dependencies() const;

  /// Prints the messages and the times so far, and removes the scratch folder.
  void finish();

  Invocation invocation;
  SourceManager sources;
  /// Files that gave only a type, so that the build does not depend on their contents.
  std::vector<std::string> inspected;
  Diagnostics diagnostics;
  bool commandLineAtFault = false; ///< whether a failure has the status of a wrong command line

private:
  using Sink = llvm::function_ref<bool(llvm::StringRef)>;
  bool writePieces(const std::string &path, bool executable,
                   llvm::function_ref<bool(Sink)> produce);

  friend class Phase;
  void removeScratch();

  formats::Files files;
  formats::Outputs outputs{files};
  std::string scratchFolder;
  std::vector<std::pair<const char *, double>> seconds;
};

/// Names the work that is going on, for --time-passes and for the message after a crash.
class Phase {
public:
  Phase(Compilation &compilation, const char *name);
  Phase(const Phase &) = delete;
  Phase &operator=(const Phase &) = delete;
  ~Phase();

  /// Null outside any phase. A signal handler may call it.
  static const char *current();

private:
  Compilation &compilation;
  const char *outer;
  double start;
};

/// The running compiler's own file.
std::string compilerPath();
/// A file of the runtime, which lies in ../lib/dslc from the compiler.
std::string runtimePath(llvm::StringRef name);

} // namespace dslc
