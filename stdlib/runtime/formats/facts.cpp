#include "stdlib/runtime/formats/facts.h"

#include <algorithm>
#include <cmath>
#include <span>

namespace dslc::formats {
namespace {

enum class InNrrd { Field, Key };

/// Calls visit(name, place in NRRD, field of each of `facts`...) for every fact.
template <typename Visit, typename... Each> void forEachFact(Visit visit, Each &...facts) {
  using enum InNrrd;
  visit("space", Field, facts.grid.space...);
  visit("orientation", Key, facts.grid.orientation...);
  visit("millimetres", Field, facts.grid.millimetres...);
  visit("sform_code", Key, facts.grid.sformCode...);
  visit("qform_code", Key, facts.grid.qformCode...);
  visit("sform_to_qform", Key, facts.grid.sformToQform...);
  visit("is_slice", Key, facts.grid.isSlice...);
  visit("plane", Key, facts.grid.plane...);
  visit("unit_axes", Field, facts.grid.unitAxes...);
  visit("components", Field, facts.samples.components...);
  visit("declared", Field, facts.samples.declared...);
  visit("packed_side", Field, facts.samples.packing.side...);
  visit("packed_symmetric", Field, facts.samples.packing.isSymmetric...);
  visit("packed_mask", Field, facts.samples.packing.isMasked...);
  visit("packed_lower", Field, facts.samples.packing.isLower...);
  visit("time_step", Field, facts.samples.series.step...);
  visit("time_start", Field, facts.samples.series.start...);
  visit("time_unit", Field, facts.samples.series.unit...);
  visit("keeps_axes", Field, facts.samples.keepsAxes...);
  visit("vector_space", Field, facts.samples.vectorSpace...);
  visit("has_frame", Field, facts.samples.hasFrame...);
  visit("frame", Field, facts.samples.frame...);
  visit("kind", Field, facts.samples.nrrdKind...);
  visit("fifth_axis", Key, facts.samples.isOnFifthAxis...);
  visit("intent", Key, facts.samples.intent...);
  visit("intent_p1", Key, facts.samples.intentParameters[0]...);
  visit("intent_p2", Key, facts.samples.intentParameters[1]...);
  visit("intent_p3", Key, facts.samples.intentParameters[2]...);
  visit("intent_name", Key, facts.samples.intentName...);
}

using Names = std::span<const string_view>;
constexpr string_view truths[] = {"false", "true"};
constexpr string_view orientations[] = {"given", "unnamed", "spacing", "none"};
constexpr string_view declarations[] = {"nothing", "spatial", "multichannel"};
constexpr string_view kinds[] = {"unstated", "list",   "colour",   "complex",
                                 "vector",   "matrix", "symmetric"};
Names namesOf(bool) { return truths; }
Names namesOf(Orientation) { return orientations; }
Names namesOf(Declared) { return declarations; }
Names namesOf(Components) { return kinds; }

void print(Text &text, const Word &word) { text.append(word.view()); }
void print(Text &text, int number) { text.print("%d", number); }
void print(Text &text, double number) { printReal(text, number); }
template <typename Choice> void print(Text &text, Choice choice) {
  text.append(namesOf(choice)[int(choice)]);
}
/// The three steps, then the origin.
void print(Text &text, const Geometry &map) {
  for (int index = 0; index < 12; ++index)
    print(text.append(index ? " " : ""),
          (index < 9 ? map.steps[index / 3] : map.origin)[index % 3]);
}

bool parse(string_view text, Word &word) {
  word = text;
  return true;
}
bool parse(string_view text, int &number) {
  int16_t parsed = 0; // as wide as NIfTI's codes
  bool isValid = parseScalar(text, Scalar::Int16, &parsed) == Parsed::Ok;
  number = parsed;
  return isValid;
}
bool parse(string_view text, double &number) {
  return parseReal(text, number) && std::isfinite(number);
}
template <typename Choice> bool parse(string_view text, Choice &choice) {
  Names names = namesOf(choice);
  auto found = std::ranges::find(names, text);
  choice = found == names.end() ? choice : Choice(found - names.begin());
  return found != names.end();
}
bool parse(string_view text, Geometry &map) {
  for (int index = 0; index < 12; ++index)
    if (!parse(nextWord(text), (index < 9 ? map.steps[index / 3] : map.origin)[index % 3]))
      return false;
  return text.empty();
}

void printLines(Text &text, const Facts &facts, bool asKeys) {
  const Facts defaults;
  auto printLine = [&](const char *name, InNrrd place, const auto &value, const auto &usual) {
    if (value == usual || (asKeys && place != InNrrd::Key))
      return;
    print(text.append(asKeys ? factKeyPrefix : "").append(name).append(asKeys ? ":=" : ": "),
          value);
    text.append('\n');
  };
  forEachFact(printLine, facts, defaults);
  text.append(facts.keys);
}

string_view nextLine(string_view &text) {
  string_view line = take(text, text.find('\n'));
  text = drop(text, line.size() + 1);
  return line;
}

} // namespace

Word &Word::operator=(string_view text) {
  Word word;
  std::ranges::replace_copy_if(
      take(text, sizeof letters - 1), word.letters,
      [](char c) { return uint8_t(c) < ' ' || c == '"' || c == '\\'; }, '?');
  return *this = word;
}

double secondsIn(string_view unit) {
  return isOneOf(unit, {"s", "sec", "second", "seconds"})               ? 1
         : isOneOf(unit, {"ms", "msec", "millisecond", "milliseconds"}) ? 1e-3
         : isOneOf(unit, {"us", "\u00b5s", "usec", "microseconds"})     ? 1e-6
         : isOneOf(unit, {"min", "minute", "minutes"})                  ? 60
         : isOneOf(unit, {"h", "hr", "hour", "hours"})                  ? 3600
                                                                        : 0;
}

bool Series::isKnown() const { return step != 0 || secondsIn(unit.view()) > 0; }

Series Series::along(const Geometry::Time &time) const {
  Series series = {time.step, time.start, unit};
  if (secondsIn(unit.view()) > 0)
    series.unit = "s";
  return series;
}

int MatrixPacking::positionOf(int row, int column) const {
  int low = std::min(row, column), high = std::max(row, column);
  return isMasked + (!isSymmetric ? row * side + column
                     : isLower    ? high * (high + 1) / 2 + low
                                  : low * side - low * (low + 1) / 2 + high);
}

void printFacts(Text &text, const Facts &facts) { printLines(text, facts, /*asKeys=*/false); }
void printFactKeys(Text &text, const Facts &facts) { printLines(text, facts, /*asKeys=*/true); }

bool parseFact(string_view name, string_view value, Facts &facts) {
  bool isValid = true;
  auto parseIfNamed = [&](const char *candidate, InNrrd, auto &field) {
    if (name == candidate)
      isValid = parse(trim(value), field);
  };
  forEachFact(parseIfNamed, facts);
  int side = facts.samples.packing.side;
  return isValid && facts.grid.millimetres >= 0 && (side == 0 || side == 2 || side == 3);
}

string_view parseFacts(string_view text, Facts &facts, Text &keys) {
  for (string_view line; !(line = nextWord(text, "\r\n")).empty();) {
    size_t colon = line.find(':');
    if (colon == string_view::npos)
      facts.grid.space = line;
    else if (drop(line, colon).starts_with(":="))
      keys.append(line).append('\n');
    else if (!parseFact(take(line, colon), drop(line, colon + 1), facts))
      return line;
  }
  if (const char *known = findSpace(facts.grid.space.view()))
    facts.grid.space = known;
  facts.keys = keys.view();
  return {};
}

// Each image is five lines, its facts, and an empty line.
Text printKnownImages(const List<KnownImage> &images) {
  Text text;
  for (const KnownImage &image : images) {
    text.append(take(image.port.view(), image.port.view().find('\n')));
    text.print("\n%s\n%d\n%s\n", image.member.str(), image.dim, image.sample.text().str());
    print(text, image.geometry);
    printFacts(text.append('\n'), image.facts);
    text.append('\n');
  }
  return text;
}

List<KnownImage> parseKnownImages(string_view text) {
  List<KnownImage> images;
  while (!text.empty()) {
    KnownImage image = {.port = Text(nextLine(text)), .member = Text(nextLine(text))};
    bool isValid = parse(nextLine(text), image.dim);
    string_view extents = nextLine(text);
    for (int64_t extent = 0;
         image.sample.rank < maxRank && parseInteger(nextWord(extents, "[,]"), extent);)
      image.sample.add(extent);
    isValid &= parse(nextLine(text), image.geometry);
    Text facts;
    for (string_view line; !(line = nextLine(text)).empty();)
      facts.append(line).append('\n');
    if (isValid && parseFacts(facts.view(), image.facts, image.keys).empty())
      images.add(std::move(image));
  }
  return images;
}

} // namespace dslc::formats
