#include "compiler/format.h"

#include "frontend/layout/layout.h"
#include "frontend/parse.h"

namespace dslc {
namespace {

void formatFile(Compilation &compilation, const std::string &path) {
  bool isFilter = path == "-";
  std::string cause;
  const SourceFile *file = compilation.sources.read(isFilter ? "/dev/stdin" : path, cause);
  if (!file) {
    compilation.fail("cannot read '" + path + "': " + cause);
    return;
  }
  if (isFilter)
    file = &compilation.sources.add("<stdin>", file->text());
  std::unique_ptr<ast::Program> program = parse(*file, compilation.diagnostics);
  if (!program)
    return;
  std::string text = formatted(*program);
  auto [own, wanted] = std::ranges::mismatch(file->text(), text);
  bool differs = own != file->text().end() || wanted != text.end();
  if (compilation.invocation.onlyReports) {
    auto offset = static_cast<uint32_t>(own - file->text().begin());
    if (differs)
      compilation.diagnostics.error({file, offset, offset}, "'dslc fmt' would change this");
  } else if (isFilter || differs) {
    // A compilation never writes over what it has read.
    Compilation writer({});
    if (!writer.write(path, text) || !writer.commit())
      compilation.fail(writer.diagnostics.all().front().message);
  }
}

} // namespace

void formatFiles(Compilation &compilation) {
  formatFile(compilation, compilation.invocation.file);
  for (const std::string &path : compilation.invocation.arguments)
    formatFile(compilation, path);
}

} // namespace dslc
