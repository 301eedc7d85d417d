#include "stdlib/runtime/executable/options.h"

#include "stdlib/runtime/executable/suggestion.h"
#include "stdlib/runtime/gpu/listing.h"
#include "stdlib/runtime/thread_pool.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace dslc::runtime {
namespace {

using Needs = BuiltinOption::Needs;

constexpr BuiltinOption builtins[] = {
    {Builtin::Help, "h", "help", "", "show the usage in short, or in full"},
    {Builtin::Output, "o", "output", "FILE", "the file to write; its ending picks the format",
     Needs::Outputs},
    {Builtin::Threads, "n", "nworkers", "N", "threads to use (default: one for each core)"},
    {Builtin::Device, "", "device", "NAME",
     "the OpenCL device, by its number or a part of its name; or 'list'", Needs::Gpu, true},
    {Builtin::Limit, "l", "limit", "N", "run at most N steps (default: no limit)", Needs::Strands},
    {Builtin::Snapshot, "s", "snapshot", "N", "write a snapshot every N steps", Needs::Strands},
    {Builtin::SnapshotPrefix, "sp", "snapshot-prefix", "PREFIX", "how the snapshots' names start",
     Needs::Strands},
    {Builtin::Print, "", "print", "FILE", "where print writes (default: standard output)"},
    {Builtin::Range, "", "range", "LO HI", "the values that a PNG shows as black and as white",
     Needs::Outputs, true},
    {Builtin::Displacement, "", "displacement", "NAME",
     "the image NAME is a warp: convert its vectors between spaces", Needs::Ports, true},
    {Builtin::Timing, "t", "timing", "", "print the seconds that the work took"},
    {Builtin::Verbose, "v", "verbose", "", "report each stage on standard error"},
};

bool canHoldVectors(const Port &port) {
  const formats::LeafType &leaf = port.type.leaves[0];
  int64_t last = leaf.shape.rank ? leaf.shape[leaf.shape.rank - 1] : 0;
  if (port.type.isStruct || !isFloating(leaf.scalar) || (last != 2 && last != 3))
    return false;
  return port.type.isImage() ? leaf.outerRank > 1 && last >= std::min(leaf.outerRank, 3)
                             : port.isOfStrands() && leaf.shape.rank == 1;
}

class Parser {
public:
  Parser(const Host &host, Words words, Options &options, Text &error)
      : host(host), rest(words), options(options), error(error) {
    options.ports.resize(host.ports.size());
  }

  bool parse() {
    while (!rest.empty() && options.help == Options::Help::None)
      if (!parseOption(take()))
        return false;
    return options.onlyAsks() || checkRequiredInputs();
  }

private:
  const char *take() {
    const char *word = rest.front();
    rest = rest.subspan(1);
    return word;
  }

  template <typename... Arguments> bool fail(const char *format, Arguments... arguments) {
    error.print(format, arguments...);
    return false;
  }

  bool parseOption(const char *word) {
    if (word[0] != '-' || !word[1] || word[1] == '=')
      return refuseStrayWord(word);
    size_t length = std::strcspn(word, "=");
    spelling = Text({word, length});
    attached = word[length] ? word + length + 1 : nullptr;
    bool isLong = word[1] == '-';
    size_t dashes = isLong ? 2 : 1;
    Text bare({word + dashes, length - dashes});
    const char *name = bare.str();

    const Port *input = host.findPort(name, &Port::isInput);
    for (const BuiltinOption &builtin : builtins) {
      bool hasLongName = std::strcmp(name, builtin.longName) == 0;
      if (hasLongName && (!input || (isLong && !builtin.yieldsToInputs)))
        return apply(builtin, nullptr, true);
      if (!input && !isLong && std::strcmp(name, builtin.shortName) == 0)
        return apply(builtin, nullptr, false);
      if (const Port *output = outputNamedBy(builtin, name))
        return apply(builtin, output, isLong);
    }
    return input ? collectValue(*input) : refuseUnknown(name);
  }

  /// The output x of an option such as -o-x.
  const Port *outputNamedBy(const BuiltinOption &builtin, const char *name) const {
    if (builtin.isPerOutput())
      for (const char *start : {builtin.shortName, builtin.longName})
        if (size_t length = std::strlen(start);
            !strncmp(name, start, length) && name[length] == '-')
          return host.findPort(name + length + 1, &Port::isOutput);
    return nullptr;
  }

  PortOptions &optionsOf(const Port &port) { return options.ports[host.numberOf(port)]; }

  bool collectValue(const Port &input) {
    List<const char *> &words = optionsOf(input).words;
    words.clear();
    if (attached)
      words.add(attached);
    else
      for (size_t count = formats::countWords(input.type, rest); count > 0; --count)
        words.add(take());
    return !words.empty() || fail("%s needs a value", spelling.str());
  }

  bool apply(const BuiltinOption &builtin, const Port *output, bool isLong) {
    bool isFlag = !*builtin.operands;
    if (isFlag && attached)
      return fail("%s takes no value", spelling.str());
    if (!isFlag && !attached && rest.empty())
      return fail("%s needs a value: %s", spelling.str(), builtin.operands);
    const char *value = isFlag || attached ? attached : take();
    if (!isFlag && !*value)
      return fail("%s needs a value that is not empty", spelling.str());
    if (builtin.isPerOutput() && !output && !(output = onlyOutput()))
      return false;

    switch (builtin.meaning) {
    case Builtin::Help: options.help = isLong ? Options::Help::Long : Options::Help::Short; break;
    case Builtin::Output: optionsOf(*output).path = value; break;
    case Builtin::SnapshotPrefix: optionsOf(*output).snapshotPrefix = value; break;
    case Builtin::Print: options.printPath = value; break;
    case Builtin::Device:
      options.device = value;
      return gpu::listDevices ||
             fail("%s has no use: the program was compiled without --gpu", spelling.str());
    case Builtin::Timing: options.timing = true; break;
    case Builtin::Verbose: options.verbose = true; break;
    case Builtin::Threads: return readCount(value, maxThreads, options.threads);
    case Builtin::Limit: return readCount(value, INT32_MAX, options.stepLimit);
    case Builtin::Snapshot: return readCount(value, INT32_MAX, options.snapshotPeriod);
    case Builtin::Range: return readRange(value);
    case Builtin::Displacement: return markDisplacement(value);
    }
    return true;
  }

  const Port *onlyOutput() {
    const Port *last = nullptr;
    Text choices;
    int count = 0;
    for (const Port &port : host.ports)
      if (port.isOutput()) {
        choices.print("%s%s-%s", count++ ? ", " : "", spelling.str(), port.declared->name);
        last = &port;
      }
    if (count == 0)
      error.print("%s has no use: the program has no output", spelling.str());
    else if (count > 1)
      error.print("the program has several outputs, so %s must name one: %s", spelling.str(),
                  choices.str());
    return count == 1 ? last : nullptr;
  }

  bool readCount(const char *text, int32_t most, int32_t &count) {
    char *end = nullptr;
    long long number = std::strtoll(text, &end, 10);
    if (*end || number < 0 || number > most)
      return fail("%s needs a whole number from 0 to %d, not '%s'", spelling.str(), most, text);
    count = int32_t(number);
    return true;
  }

  bool readRange(const char *text) {
    formats::WriteOptions &range = options.writing;
    char *end = nullptr;
    range.low = std::strtod(text, &end);
    bool hasLow = end != text;
    const char *second = !*end && !rest.empty() ? take() : end + (*end == ',');
    range.high = std::strtod(second, &end);
    range.hasRange = hasLow && end != second && !*end && std::isfinite(range.high - range.low) &&
                     range.low != range.high;
    return range.hasRange || fail("%s needs two different numbers: LO HI", spelling.str());
  }

  bool markDisplacement(const char *name) {
    Suggestion suggestion(name);
    bool found = false;
    for (const Port &port : host.ports) {
      suggestion.consider("", port.declared->name);
      if (std::strcmp(port.declared->name, name) != 0)
        continue;
      if (port.isFixed())
        return fail("%s: '%s' was read when the program was compiled", spelling.str(), name);
      if (!canHoldVectors(port))
        return fail("%s: '%s' cannot be a displacement field: that takes an image with one real "
                    "component for each axis",
                    spelling.str(), name);
      optionsOf(port).displacement = found = true;
    }
    return found || fail("%s: no input or output is named '%s'%s", spelling.str(), name,
                         suggestion.question().str());
  }

  bool refuseUnknown(const char *name) {
    Suggestion suggestion(name);
    for (const Port &port : host.ports) {
      if (port.isFixed() && std::strcmp(port.declared->name, name) == 0)
        return fail("unknown option '%s': that input was fixed when the program was compiled; "
                    "compile it with -D %s=VALUE",
                    spelling.str(), name);
      if (port.isInput())
        suggestion.consider("-", port.declared->name);
      if (port.isOutput()) {
        suggestion.consider("-", Text().print("o-%s", port.declared->name).str());
        suggestion.consider("--", Text().print("output-%s", port.declared->name).str());
      }
    }
    for (const BuiltinOption &builtin : builtins)
      suggestion.consider("--", builtin.longName);
    return fail("unknown option '%s'%s", spelling.str(), suggestion.question().str());
  }

  bool refuseStrayWord(const char *word) {
    if (spelling.empty())
      return fail("unexpected argument '%s': each value follows the option that names it", word);
    return fail("unexpected argument '%s' after %s", word, spelling.str());
  }

  bool checkRequiredInputs() {
    Text missing;
    int count = 0;
    for (const Port &port : host.ports)
      if (port.isRequired() && optionsOf(port).words.empty()) {
        missing.print("%s-%s", count++ ? ", " : "", port.declared->name);
        if (*port.declared->help)
          missing.print(" (%s)", port.declared->help);
      }
    return count == 0 || fail("missing required option%s %s", count > 1 ? "s" : "", missing.str());
  }

  const Host &host;
  Words rest;
  Options &options;
  Text &error;
  Text spelling;                  // of the current option, with its dashes
  const char *attached = nullptr; // what follows its "="
};

} // namespace

std::span<const BuiltinOption> builtinOptions() { return builtins; }

bool parseOptions(const Host &host, Words words, Options &options, Text &error) {
  return Parser(host, words, options, error).parse();
}

} // namespace dslc::runtime
