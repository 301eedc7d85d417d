#include "stdlib/runtime/formats/tiff_header.h"

#include "stdlib/runtime/formats/picture_tags.h"

namespace dslc::formats {

bool arrangeAxes(Reading &reading, const TiffStack &stack, int64_t height, int64_t width,
                 int64_t samples, bool isPlanar) {
  using enum TiffStack::Axis;
  Header &header = reading.header;
  Shape &shape = header.shape;
  int64_t wanted = reading.wantedComponents();
  int dim = reading.wantsImage() ? reading.type->outerRank : 0;
  Shape range = reading.wantsImage() ? reading.type->inner() : Shape();
  if (dim > 0 && stack.hasUnnamedAxes)
    return reading.report.fail("has its pages along several axes, and does not say which are "
                               "slices; save it with axes such as \"ZCYX\"");
  // The frames of a film of planes are its third axis, unless the type has another place for them.
  int componentAxes = (stack.counts[Channels] > 1) + (samples > 1);
  bool wantsFrames = dim == spaceTime || (range.startsDynamic() && range.rank > componentAxes);
  bool isFilm = stack.counts[Slices] == 1 && dim != 2 && !wantsFrames;
  int axisOf[3] = {-1, -1, -1};
  auto add = [&](TiffStack::Axis axis, bool isWanted = false) {
    if ((stack.counts[axis] > 1 || isWanted) && axisOf[axis] < 0) {
      axisOf[axis] = shape.rank;
      shape.add(stack.counts[axis]);
    }
  };
  add(isFilm ? Frames : Slices, wantsFrames && dim > 2);
  shape = shape.then({2, {height, width}});
  header.gridRank = shape.rank;
  add(Frames, wantsFrames && (dim == spaceTime || componentAxes > 0));
  add(Channels);
  if (shape.rank > header.gridRank) {
    if (stack.counts[Channels] > 1 || !wantsFrames || samples == 1)
      header.facts.samples.components = Components::List;
    int gridRank = dim == spaceTime ? dim : header.gridRank;
    Shape sample = shape.from(gridRank).then({samples > 1, {samples}});
    bool hasFrames = axisOf[Frames] >= header.gridRank && stack.counts[Frames] > 1;
    header.facts.samples.keepsAxes = true;
    if (hasFrames) {
      header.facts.samples.series.step = stack.seconds;
      header.facts.samples.series.unit = "s";
    }
    if (wanted > 0 && wanted != sample.count()) {
      TiffStack::Axis axis = stack.counts[Channels] > 1 ? Channels : Frames;
      return reading.report.fail("has %" PRId64 " %s, which are not slices; read it as image(%d)%s",
                                 stack.counts[axis], axis == Channels ? "channels" : "frames",
                                 gridRank, sample.text().str());
    }
  }

  Shape &order = header.storageOrder;
  for (TiffStack::Axis axis : stack.order)
    if (axisOf[axis] >= 0)
      order.add(axisOf[axis]);
  Shape plane = {2, {header.gridRank - 2, header.gridRank - 1}},
        pixel = {samples > 1, {shape.rank}};
  order = isPlanar ? order.then(pixel).then(plane) : order.then(plane).then(pixel);
  if (samples > 1)
    shape.add(samples);
  return true;
}

namespace {

/// The steps along x and y that the resolution tags give, if they mean any.
void takeResolution(TiffStack &stack, const TiffResolution &resolution) {
  bool isImageJ = stack.dialect == TiffStack::ImageJ;
  double *units = stack.millimetres;
  if (!isImageJ || units[0] == 0)
    units[0] = units[1] = resolution.millimetres;
  if (stack.steps[2] == 0 || units[2] == 0)
    units[2] = isImageJ ? units[0] : 1;
  // ImageJ's other units are never a default.
  double perInch = units[0] > 0 ? 25.4 / units[0] : 1;
  bool isDefault = (!isImageJ || units[0] == 25.4) &&
                   isDefaultResolution(resolution.across * perInch) &&
                   isDefaultResolution(resolution.down * perInch);
  if (isDefault || !(units[0] > 0 || isImageJ || resolution.isAnonymous))
    return;
  stack.steps[0] = resolution.across > 0 ? 1 / resolution.across : isImageJ;
  stack.steps[1] = resolution.down > 0 ? 1 / resolution.down : 0;
}

} // namespace

void calibrate(Reading &reading, TiffStack stack, const TiffResolution &resolution) {
  Header &header = reading.header;
  double *steps = stack.steps, *units = stack.millimetres;
  if (steps[0] == 0)
    takeResolution(stack, resolution);
  if (steps[1] == 0) {
    steps[1] = steps[0];
    units[1] = units[0];
  }
  if (steps[2] == 0)
    steps[2] = 1;
  bool areLengths = units[0] > 0 && units[1] > 0 && units[2] > 0;
  for (int axis = 0; axis < 3 && areLengths; ++axis)
    steps[axis] *= units[axis];
  if (!setSpacing(reading, steps[0], steps[1], areLengths))
    return;
  if (stack.counts[TiffStack::Slices] > 1 || (header.gridRank == 3 && header.shape[0] == 1))
    header.geometry.steps[2][2] = steps[2];
  for (int axis = 0; axis < header.gridRank; ++axis)
    header.geometry.origin[axis] -= stack.originIndex[axis] * header.geometry.steps[axis][axis];
}

} // namespace dslc::formats
