#include "stdlib/runtime/executable/outputs.h"

#include "stdlib/runtime/formats/spelling.h"

namespace dslc::runtime {

Text defaultPathOf(const Port &output) {
  return output.isOfStrands() ? formats::defaultStrandOutputPath(output.type, output.declared->name)
                              : formats::defaultOutputPath(output.type, output.declared->name);
}

Text OutputFiles::pathOf(const Port &output, int32_t snapshot) const {
  const PortOptions &chosen = optionsOf(output);
  if (snapshot < 0)
    return chosen.path ? Text(chosen.path) : defaultPathOf(output);
  Text prefix(chosen.snapshotPrefix ? chosen.snapshotPrefix : output.declared->name);
  if (output.isOfStrands())
    return prefix; // the writer adds the number
  return formats::defaultOutputPath(output.type, prefix.print("-%04d", snapshot).str());
}

bool OutputFiles::check() {
  const char *ofThisRun = std::getenv(formats::sourcesVariable);
  for (std::string_view rest : {host.program.sources, ofThisRun ? ofThisRun : ""})
    while (!rest.empty()) {
      std::string_view path = formats::nextWord(rest, "\n");
      staged.sources.add(Text(path));
      snapshots.sources.add(Text(path));
    }
  if (options.printsToFile()) {
    if (!staged.checkNotSource(options.printPath))
      return false;
    claims.add({formats::realPathOf(options.printPath), nullptr});
  }
  for (const Port &port : host.ports) {
    if (!port.isOutput())
      continue;
    if (!checkFile(port, pathOf(port, -1)))
      return false;
    if (options.snapshotPeriod == 0)
      continue;
    Text first = pathOf(port, 0);
    if (port.isOfStrands())
      first = formats::strandSnapshotPath(port.type, first.str(), 0);
    if (!checkFile(port, first))
      return false;
  }
  return true;
}

bool OutputFiles::checkFile(const Port &output, const Text &path) {
  auto check = output.isOfStrands() ? formats::checkStrandOutput : formats::checkOutput;
  host.files.checked.clear();
  if (!check(host.files, output.type, path.str()))
    return false;
  for (Text &realPath : host.files.checked)
    if (!staged.checkNotSource(realPath.str()) || !claim(output, std::move(realPath)))
      return false;
  return true;
}

bool OutputFiles::claim(const Port &output, Text realPath) {
  for (const Claim &earlier : claims) {
    if (earlier.output == &output || earlier.realPath.view() != realPath.view())
      continue;
    Text &error = host.files.error;
    if (earlier.output)
      error.print("the outputs '%s' and '%s'", earlier.output->declared->name,
                  output.declared->name);
    else
      error.print("the printed text and the output '%s'", output.declared->name);
    error.print(" would both be written to \"%s\"", realPath.str());
    return false;
  }
  claims.add({std::move(realPath), &output});
  return true;
}

std::FILE *OutputFiles::openPrintFile() {
  formats::Output file(staged, options.printPath);
  if (!file.open())
    return nullptr;
  std::FILE *stream = fdopen(file.descriptor, "w");
  if (stream)
    file.descriptor = -1;
  else
    file.failToWrite();
  return stream;
}

bool OutputFiles::write(const Port &output, int32_t snapshot) {
  Text path = pathOf(output, snapshot);
  std::span<const formats::Leaf> leaves = output.value.leaves;
  const formats::WriteOptions &writing = options.writing;
  formats::Outputs &into = snapshot < 0 ? staged : snapshots;
  bool isWritten = output.isOfStrands()
                       ? formats::stageStrandOutput(into, output.type, leaves,
                                                    {.grid = host.grid, .snapshot = snapshot},
                                                    path.str(), writing)
                       : formats::stageFile(into, output.type, leaves, path.str(), writing);
  return isWritten && (snapshot < 0 || snapshots.commit());
}

} // namespace dslc::runtime
