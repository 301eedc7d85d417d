#include "stdlib/runtime/executable/outputs.h"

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

formats::WriteOptions OutputFiles::writeOptionsOf(const Port &output) const {
  formats::WriteOptions writing = options.writing;
  writing.displacement = optionsOf(output).displacement;
  return writing;
}

bool OutputFiles::check() {
  for (const Port &port : host.ports) {
    if (!port.isOutput())
      continue;
    if (!checkDistinct(port) || !checkFile(port, pathOf(port, -1)))
      return false;
    if (options.snapshotPeriod == 0)
      continue;
    Text first = pathOf(port, 0);
    if (port.isOfStrands())
      first = formats::defaultStrandOutputPath(port.type, first.append("-0000").str());
    if (!checkFile(port, first))
      return false;
  }
  return true;
}

bool OutputFiles::checkFile(const Port &output, const Text &path) {
  auto check = output.isOfStrands() ? formats::checkStrandOutput : formats::checkOutput;
  return check(host.files, output.type, path.str(), writeOptionsOf(output));
}

bool OutputFiles::checkDistinct(const Port &output) {
  Text path = pathOf(output, -1);
  if (path.view() == "-" || path.view().starts_with("/dev/"))
    return true;
  for (const Port *earlier = host.ports.begin(); earlier != &output; ++earlier)
    if (earlier->isOutput() && pathOf(*earlier, -1).view() == path.view()) {
      host.files.error.print("the outputs '%s' and '%s' would both be written to \"%s\"",
                             earlier->declared->name, output.declared->name, path.str());
      return false;
    }
  return true;
}

bool OutputFiles::write(const Port &output, int32_t snapshot) {
  Text path = pathOf(output, snapshot);
  std::span<const formats::Leaf> leaves(output.value.leaves.data(), output.value.leaves.size());
  if (!output.isOfStrands())
    return formats::writeFile(host.files, output.type, leaves, path.str(), writeOptionsOf(output));
  return formats::writeStrandOutput(host.files, output.type, leaves,
                                    {.grid = host.grid, .snapshot = snapshot}, path.str(),
                                    writeOptionsOf(output));
}

} // namespace dslc::runtime
