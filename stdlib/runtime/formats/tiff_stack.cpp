#include "stdlib/runtime/formats/tiff_stack.h"

#include "stdlib/runtime/formats/facts.h"

#include <algorithm>
#include <cmath>

namespace dslc::formats {
namespace {

constexpr size_t absent = string_view::npos;
constexpr string_view axisLetters = "ZTC"; // in the order of TiffStack::Axis

/// What stands between `start` and the next of `ends`; empty if there is no `start`.
string_view textAfter(string_view text, string_view start, string_view ends) {
  size_t at = text.find(start);
  text = at == absent ? "" : drop(text, at + start.size());
  return take(text, text.find_first_of(ends));
}

int64_t integerOr(string_view word, int64_t otherwise) {
  int64_t value = 0;
  return parseInteger(trim(word), value) && value >= 0 && value <= INT32_MAX ? value : otherwise;
}

double realOrZero(string_view word) {
  double value = 0;
  return parseReal(trim(word), value) && std::isfinite(value) ? value : 0;
}

/// Both formats may escape what is not ASCII.
Text unescaped(string_view unit) {
  struct Escape {
    string_view code, letter;
  };
  constexpr Escape escapes[] = {{"\\u00b5", "u"},      {"\\u03bc", "u"},     {"&#181;", "u"},
                                {"&#xb5;", "u"},       {"&#956;", "u"},      {"&#x3bc;", "u"},
                                {"\\u00c5", "\u00c5"}, {"&#197;", "\u00c5"}, {"&#xc5;", "\u00c5"},
                                {"\xc5", "\u00c5"}};
  unit = trim(unit);
  for (auto [code, letter] : escapes)
    if (sameWord(take(unit, code.size()), code))
      return std::move(Text(letter).append(drop(unit, code.size())));
  return Text(unit);
}

/// From the three letters, fastest first.
void takeOrder(string_view order, TiffStack &stack) {
  auto upper = [](char c) { return char(c & ~0x20); };
  if (std::ranges::is_permutation(order, axisLetters, {}, upper))
    for (int place = 0; place < 3; ++place)
      stack.order[2 - place] = TiffStack::Axis(axisLetters.find(upper(order[place])));
}

void parseImageJ(string_view text, TiffStack &stack) {
  auto value = [&](const char *prefix, const char *key) {
    return textAfter(text, Text().print("\n%s%s=", prefix, key).view(), "\r\n");
  };
  stack.dialect = TiffStack::ImageJ;
  stack.counts[TiffStack::Slices] = integerOr(value("", "slices"), 1);
  stack.counts[TiffStack::Frames] = integerOr(value("", "frames"), 1);
  stack.counts[TiffStack::Channels] = integerOr(value("", "channels"), 1);
  if (stack.planes() == 1)
    stack.counts[TiffStack::Slices] = integerOr(value("", "images"), 1);
  takeOrder(value("", "order"), stack);
  const char *axes[] = {"x", "y", "z"};
  for (int axis = 0; axis < 3; ++axis) {
    string_view own = value(axes[axis], "unit");
    stack.millimetres[axis] =
        millimetresIn(unescaped(own.empty() ? value("", "unit") : own).view());
    stack.originIndex[axis] = realOrZero(value(axes[axis], "origin"));
  }
  stack.steps[2] = std::fabs(realOrZero(value("", "spacing")));
  string_view timeUnit = value("t", "unit");
  stack.seconds = realOrZero(value("", "finterval")) *
                  (timeUnit.empty() ? 1 : secondsIn(unescaped(timeUnit).view()));
}

/// Moves past the next start tag of that name, with or without a namespace, and gives its
/// attributes.
bool nextElement(string_view &xml, string_view name, string_view &attributes) {
  for (size_t open = 0; (open = xml.find('<')) != absent;) {
    xml.remove_prefix(open + 1);
    attributes = take(xml, xml.find_first_of("<>"));
    string_view tag = nextWord(attributes, " \t\r\n/");
    if (!xml.starts_with('/') && drop(tag, tag.find(':') + 1) == name)
      return true;
  }
  return false;
}

string_view attribute(string_view attributes, string_view name) {
  while (!attributes.empty()) {
    string_view key = trim(nextWord(attributes, "="));
    attributes = trim(drop(attributes, 1));
    string_view value = take(drop(attributes, 1), drop(attributes, 1).find(take(attributes, 1)));
    if (key == name)
      return value;
    attributes = drop(attributes, value.size() + 2);
  }
  return "";
}

void parseOme(string_view xml, string_view pixels, int64_t samples, TiffStack &stack) {
  auto value = [&](const char *start, char letter, const char *end = "") {
    return attribute(pixels, Text(start).append(letter).append(end).view());
  };
  stack.dialect = TiffStack::Ome;
  for (int axis = 0; axis < 3; ++axis) {
    stack.counts[axis] = integerOr(value("Size", axisLetters[axis]), 1);
    string_view unit = value("PhysicalSize", "XYZ"[axis], "Unit");
    stack.steps[axis] = std::fabs(realOrZero(value("PhysicalSize", "XYZ"[axis])));
    stack.millimetres[axis] = millimetresIn(unescaped(unit.empty() ? "um" : unit).view());
  }
  int64_t &channels = stack.counts[TiffStack::Channels];
  channels = std::max<int64_t>(channels / samples, 1);
  takeOrder(drop(attribute(pixels, "DimensionOrder"), 2), stack);
  string_view timeUnit = attribute(pixels, "TimeIncrementUnit");
  stack.seconds = realOrZero(attribute(pixels, "TimeIncrement")) *
                  (timeUnit.empty() ? 1 : secondsIn(unescaped(timeUnit).view()));

  xml = take(xml, xml.find("Pixels>"));
  for (string_view data; stack.planes() > 0 && nextElement(xml, "TiffData", data);) {
    int64_t plane = 0, page = integerOr(attribute(data, "IFD"), 0);
    for (TiffStack::Axis axis : stack.order)
      plane = plane * stack.counts[axis] +
              integerOr(attribute(data, Text("First").append(axisLetters[axis]).view()), 0) %
                  stack.counts[axis];
    if (plane != page)
      stack.placements.add({plane, page, integerOr(attribute(data, "PlaneCount"), 1)});
  }
}

/// {"shape": [3, 2, 5, 6], "axes": "ZCYX"}, whose leading axes count the pages.
void parseTifffile(string_view json, int64_t pixels, int64_t samples, TiffStack &stack) {
  Shape shape;
  string_view list = textAfter(json, "\"shape\": [", "]");
  string_view letters = textAfter(json, "\"axes\": \"", "\"");
  for (string_view word; shape.rank < maxRank && !(word = nextWord(list, ", ")).empty();)
    shape.add(integerOr(word, 0));
  stack.dialect = TiffStack::Tifffile;
  TiffStack::Axis *next = stack.order;
  for (int place = 0; shape.count() > 0 && shape.from(place).count() / samples > pixels; ++place) {
    if (shape[place] == 1)
      continue;
    string_view letter = take(drop(letters, place), 1);
    TiffStack::Axis axis = isOneOf(letter, {"C", "S", "E"}) ? TiffStack::Channels
                           : letter == "T"                  ? TiffStack::Frames
                                                            : TiffStack::Slices;
    if (stack.counts[axis] > 1)
      stack.hasUnnamedAxes = true;
    else
      std::iter_swap(next++, std::ranges::find(stack.order, axis));
    stack.counts[axis] *= shape[place];
  }
}

} // namespace

TiffStack TiffStack::parse(string_view description, int64_t pixels, int64_t samples) {
  TiffStack stack;
  if (description.starts_with("ImageJ=") || description.starts_with("SCIFIO="))
    parseImageJ(description, stack);
  else if (description.starts_with('{') && description.find("\"shape\": [") != absent)
    parseTifffile(description, pixels, samples, stack);
  else if (string_view found;
           nextElement(description, "OME", found) && nextElement(description, "Pixels", found))
    parseOme(description, found, samples, stack);
  return stack;
}

} // namespace dslc::formats
