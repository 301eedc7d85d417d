#include "stdlib/runtime/executable/help.h"

#include "stdlib/runtime/gpu/listing.h"

#include "stdlib/runtime/executable/options.h"
#include "stdlib/runtime/executable/outputs.h"
#include "stdlib/runtime/formats/spelling.h"

#include <algorithm>

namespace dslc::runtime {
namespace {

constexpr int lineWidth = 100;
constexpr int meaningColumn = 34;

int widthOf(std::string_view text) {
  return int(std::count_if(text.begin(), text.end(), [](char c) { return (c & 0xc0) != 0x80; }));
}

const char *placeholderOf(formats::Scalar scalar) {
  if (scalar == formats::Scalar::Bool)
    return "BOOL";
  if (scalar == formats::Scalar::String)
    return "TEXT";
  return formats::isFloating(scalar) ? "X" : "N";
}

/// Such as "-eye X X X" or "-scan FILE".
Text synopsisOf(const Port &input) {
  constexpr int mostShown = 4;
  const formats::LeafType &leaf = input.type.leaves[0];
  int64_t count = leaf.shape.count();
  Text text;
  text.print("-%s", input.declared->name);
  if (input.type.isImageList())
    text.append(" FILE...");
  else if (input.type.isStruct || leaf.shape.first(leaf.outerRank).isDynamic())
    text.append(" FILE");
  else if (count < 0 || count > mostShown)
    text.print(" %s...|FILE", placeholderOf(leaf.scalar));
  else
    for (int64_t component = 0; component < count; ++component)
      text.print(" %s", placeholderOf(leaf.scalar));
  return text;
}

void addRow(Text &help, const Text &option, std::string_view meaning) {
  help.print("  %s  ", option.str());
  int column = widthOf(option.view()) + 4;
  for (bool isFirst = true; !meaning.empty(); isFirst = false) {
    std::string_view word = formats::nextWord(meaning);
    if (isFirst ? column > meaningColumn : column + 1 + widthOf(word) > lineWidth) {
      help.append('\n');
      column = 0;
    }
    int gap = std::max(meaningColumn - column, isFirst ? 0 : 1);
    help.print("%*s", gap, "").append(word);
    column += gap + widthOf(word);
  }
  help.append('\n');
}

int countPorts(const Host &host, bool (Port::*hasRole)() const) {
  return int(std::count_if(host.ports.begin(), host.ports.end(),
                           [&](const Port &port) { return (port.*hasRole)(); }));
}

void addInput(Text &help, const Port &input) {
  const dsl_port &declared = *input.declared;
  Text meaning;
  if (*declared.help)
    meaning.print("%s ", declared.help);
  const char *type = input.type.isImageList() ? "a list of images" : declared.type;
  if (input.isRequired())
    meaning.print("(%s; required)", type);
  else
    meaning.print("(%s; default: %s)", type,
                  *declared.file ? declared.file : declared.default_text);
  addRow(help, synopsisOf(input), meaning.str());
}

void addOutput(Text &help, const Port &output) {
  Text option, meaning;
  option.print("-o-%s FILE", output.declared->name);
  if (*output.declared->help)
    meaning.print("%s ", output.declared->help);
  meaning.print("(%s%s; default: %s)", output.declared->type,
                output.isOfStrands() ? " of each strand" : "", defaultPathOf(output).str());
  addRow(help, option, meaning.str());
}

bool isOfUse(const Host &host, const BuiltinOption &builtin) {
  int outputs = countPorts(host, &Port::isOutput);
  switch (builtin.needs) {
  case BuiltinOption::Needs::Strands: return host.program.strands != DSL_NO_STRANDS;
  case BuiltinOption::Needs::Outputs: return builtin.isPerOutput() ? outputs == 1 : outputs > 0;
  case BuiltinOption::Needs::Ports: return !host.ports.empty();
  case BuiltinOption::Needs::Gpu: return gpu::listDevices != nullptr;
  default: return true;
  }
}

void addBuiltin(Text &help, const Host &host, const BuiltinOption &builtin) {
  auto isInputName = [&](const char *name) { return host.findPort(name, &Port::isInput); };
  if (!isOfUse(host, builtin) || (builtin.yieldsToInputs && isInputName(builtin.longName)))
    return;
  const char *suffix =
      builtin.isPerOutput() && countPorts(host, &Port::isOutput) > 1 ? "-NAME" : "";
  Text option;
  if (*builtin.shortName && !isInputName(builtin.shortName))
    option.print("-%s%s, ", builtin.shortName, suffix);
  option.print("--%s%s %s", builtin.longName, suffix, builtin.operands);
  addRow(help, option, builtin.help);
}

Text synopsis(const Host &host, const char *command) {
  Text help;
  help.print("usage: %s", command);
  int column = widthOf(help.view());
  auto add = [&](const Text &item) {
    if (column + 1 + widthOf(item.view()) > lineWidth) {
      help.append("\n      ");
      column = 6;
    }
    help.append(' ').append(item.view());
    column += 1 + widthOf(item.view());
  };
  for (const Port &port : host.ports)
    if (port.isRequired())
      add(synopsisOf(port));
  for (const Port &port : host.ports)
    if (port.isInput() && !port.isRequired())
      add(Text().print("[%s]", synopsisOf(port).str()));
  add(Text("[OPTION...]"));
  help.append('\n');
  return help;
}

} // namespace

Text shortHelp(const Host &host, const char *command) {
  Text help = synopsis(host, command);
  help.append("--help describes each option.\n");
  return help;
}

Text longHelp(const Host &host, const char *command) {
  Text help = synopsis(host, command);
  if (countPorts(host, &Port::isInput) > 0)
    help.append("\nInputs:\n");
  for (const Port &port : host.ports)
    if (port.isInput())
      addInput(help, port);
  if (countPorts(host, &Port::isOutput) > 0)
    help.append("\nOutputs:\n");
  for (const Port &port : host.ports)
    if (port.isOutput())
      addOutput(help, port);
  help.append("\nOptions:\n");
  for (const BuiltinOption &builtin : builtinOptions())
    addBuiltin(help, host, builtin);
  return help;
}

} // namespace dslc::runtime
