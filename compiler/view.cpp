#include "compiler/view.h"

#include "compiler/info.h"
#include "compiler/rereadable.h"

#include <llvm/Support/Errno.h>
#include <llvm/Support/FileSystem.h>

#include <unistd.h>

namespace dslc {

void startViewer(Compilation &compilation) {
  const Invocation &invocation = compilation.invocation;
  llvm::StringRef file = invocation.file;
  if (!llvm::sys::fs::exists(file)) {
    compilation.fail("cannot read '" + file + "': there is no such file");
    return;
  }
  bool isSource = file.ends_with(".dsl") || file.ends_with(".diderot") || file.ends_with(".ddro");
  std::optional<std::string> path = isSource ? file.str() : rereadable(compilation, file.str());
  if (!path)
    return;
  std::optional<DataReader> reader = isSource ? DataReader() : readerOf(compilation, *path);
  if (!reader)
    return;
  // viewer/main.cpp reads these.
  std::vector<std::string> words = {runtimePath("viewer/dslc-view"),
                                    compilerPath(),
                                    std::to_string(invocation.port),
                                    invocation.opensBrowser ? "browser" : "",
                                    invocation.file,
                                    reader->source,
                                    std::to_string(invocation.compilerWords.size())};
  llvm::append_range(words, invocation.compilerWords);
  if (!isSource)
    words.push_back("--" + reader->input + "=" + *path);
  llvm::append_range(words, invocation.arguments);
  std::vector<char *> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string &word : words)
    pointers.push_back(word.data());
  pointers.push_back(nullptr);
  execv(pointers[0], pointers.data());
  compilation.fail("cannot run '" + words[0] + "': " + llvm::sys::StrError());
}

} // namespace dslc
