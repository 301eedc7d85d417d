#include "stdlib/runtime/formats/picture_tags.h"

#include <algorithm>
#include <cmath>

namespace dslc::formats {

int exifOrientation(string_view exif) {
  constexpr uint32_t orientationTag = 274, entryBytes = 12, longType = 4;
  bool isBigEndian = exif.starts_with("MM");
  auto number = [&](uint64_t offset, size_t bytes) {
    string_view digits = take(drop(exif, offset), bytes);
    uint32_t value = 0;
    for (size_t index = 0; index < digits.size(); ++index)
      value = value << 8 | uint8_t(digits[isBigEndian ? index : digits.size() - 1 - index]);
    return value;
  };
  uint64_t directory = number(4, 4), entry = directory + 2;
  for (uint32_t left = number(directory, 2); left > 0; --left, entry += entryBytes)
    if (number(entry, 2) == orientationTag)
      return int(number(entry + 8, number(entry + 2, 2) == longType ? 4 : 2));
  return 1;
}

void orient(Header &header, int orientation) {
  if (orientation < 2 || orientation > 8)
    return;
  int row = header.gridRank - 2, column = row + 1;
  Shape &order = header.storageOrder;
  while (order.rank < header.shape.rank)
    order.add(order.rank);
  if (orientation >= 5) {
    std::swap(header.shape.extents[row], header.shape.extents[column]);
    std::swap(header.geometry.steps[0][0], header.geometry.steps[1][1]);
    std::swap(header.geometry.origin[0], header.geometry.origin[1]);
    for (int64_t &axis : std::span(order.extents, order.rank))
      axis = axis == row ? column : axis == column ? row : axis;
  }
  int turn = orientation % 4;
  header.reversedAxes = (turn == 2 || turn == 3) << column | (turn == 3 || turn == 0) << row;
}

bool wantsColours(const Reading &reading, int gridRank, bool ifUntyped) {
  if (!reading.type)
    return ifUntyped;
  const Shape &shape = reading.type->shape;
  if (shape.endsDynamic() &&
      shape.rank > (reading.wantsImage() ? reading.type->outerRank : gridRank))
    return ifUntyped;
  if (reading.wantsImage())
    return reading.wantedComponents() != 1;
  return shape.rank > gridRank && (shape[shape.rank - 1] == 3 || shape[shape.rank - 1] == 4);
}

bool areInks(const SampleFacts &samples) { return samples.intentName.view() == "CMYK"; }

bool acceptInks(Reading &reading, int inks) {
  reading.header.facts.samples.intentName = "CMYK";
  int64_t wanted = reading.wantedComponents();
  return wanted <= 0 || wanted == inks ||
         reading.report.fail("holds CMYK inks, which are %d components; save it as RGB", inks);
}

bool isDefaultResolution(double dotsPerInch) {
  // Dots per centimetre are often rounded: 28 and 38.
  return std::ranges::any_of(
      std::initializer_list<double>{1, 72, 96, 28 * 2.54, 38 * 2.54},
      [&](double usual) { return std::fabs(dotsPerInch / usual - 1) < 3e-4; });
}

bool setSpacing(Reading &reading, double across, double down, bool areMillimetres) {
  Header &header = reading.header;
  if (reading.report.files.readsAsDiderot ||
      !(across > 0 && down > 0 && std::isfinite(across + down)))
    return false;
  header.geometry.steps[0][0] = across;
  header.geometry.steps[1][1] = down;
  header.facts.grid.orientation = Orientation::Spacing;
  header.facts.grid.millimetres = areMillimetres;
  return true;
}

} // namespace dslc::formats
