#include "stdlib/runtime/formats/nrrd_axes.h"

#include <algorithm>
#include <cmath>

namespace dslc::formats {
namespace {

struct Vector {
  int length = 0; // 0 for `none`
  double components[8] = {};
};

struct Axis {
  int64_t size = 0;
  string_view kind, unit;
  double spacing = NAN, min = NAN, max = NAN;
  bool isNodeCentred = false, isSpatial = false;
  Vector direction;

  bool hasKind() const { return !isOneOf(kind, {"", "???", "none"}); }
  bool hasRange() const { return std::isfinite(min + max); }
  double stepInRange() const {
    int64_t intervals = size - isNodeCentred;
    return intervals > 0 ? (max - min) / double(intervals) : 1;
  }
};

MatrixPacking packingOf(string_view kind) {
  bool isMatrix = hasEnding(kind, "-matrix") && (kind[0] == '2' || kind[0] == '3');
  return {isMatrix ? kind[0] - '0' : 0, hasEnding(kind, "symmetric-matrix"),
          sameWord(take(drop(kind, 3), 6), "masked")};
}

Components componentsOf(const Axis &axis) {
  if (MatrixPacking packing = packingOf(axis.kind); packing.side)
    return packing.isSymmetric ? Components::Symmetric : Components::Matrix;
  if (isOneOf(axis.kind, {"vector", "covariant-vector", "normal", "point", "2-vector", "3-vector",
                          "3-gradient", "3-normal"}))
    return Components::Vector;
  if (isOneOf(axis.kind, {"RGB-color", "RGBA-color", "3-color", "4-color"}))
    return Components::Colour;
  if (sameWord(axis.kind, "complex"))
    return Components::Complex;
  return axis.hasKind() ? Components::List : Components::Unstated;
}

/// Takes a word, which may be in quotes, off the text.
string_view nextQuoted(string_view &text) {
  text = trim(text);
  if (!text.starts_with('"'))
    return nextWord(text);
  string_view word = take(drop(text, 1), drop(text, 1).find('"'));
  text = drop(text, word.size() + 2);
  return trim(word);
}

bool parseVector(string_view &text, Vector &vector) {
  text = trim(text);
  if (!text.starts_with('('))
    return sameWord(nextWord(text), "none");
  size_t close = text.find(')');
  string_view inside = drop(take(text, close), 1);
  text = drop(drop(text, close), 1);
  for (string_view word; !(word = nextWord(inside, ", \t")).empty();)
    if (vector.length == std::ssize(vector.components) ||
        !parseReal(standardNumber(word), vector.components[vector.length++]))
      return false;
  // pynrrd and ITK also spell `none` as a vector of NaNs.
  bool isWellFormed = close != string_view::npos && vector.length > 0;
  if (std::all_of(vector.components, vector.components + vector.length,
                  [](double x) { return std::isnan(x); }))
    vector = {};
  return isWellFormed;
}

/// A field with an entry for each axis.
struct AxisField {
  const char *key, *name;
  /// Takes one entry off the text.
  bool (*parse)(string_view &text, Axis &axis);
};

bool parseSize(string_view &text, Axis &axis) {
  return parseInteger(nextWord(text), axis.size) && axis.size >= 0;
}

bool parseKind(string_view &text, Axis &axis) {
  axis.kind = nextWord(text);
  return true;
}

template <double Axis::*member> bool parseNumber(string_view &text, Axis &axis) {
  return parseReal(standardNumber(nextWord(text)), axis.*member);
}

bool parseCentering(string_view &text, Axis &axis) {
  string_view word = nextWord(text);
  axis.isNodeCentred = sameWord(word, "node");
  return isOneOf(word, {"node", "cell", "???", "none"});
}

bool parseDirection(string_view &text, Axis &axis) { return parseVector(text, axis.direction); }

constexpr AxisField axisFields[] = {
    {"sizes", "sizes", parseSize},
    {"kinds", "kinds", parseKind},
    {"spacings", "spacings", parseNumber<&Axis::spacing>},
    {"axismins", "axis mins", parseNumber<&Axis::min>},
    {"axismaxs", "axis maxs", parseNumber<&Axis::max>},
    {"centerings", "centerings", parseCentering},
    {"spacedirections", "space directions", parseDirection},
};

class AxesReader {
public:
  AxesReader(Report &report, const NrrdFields &fields, const LeafType *image, Header &header)
      : report(report), fields(fields), image(image), header(header), facts(header.facts),
        isDiderot(report.files.readsAsDiderot) {}

  bool read(Shape &sizes) {
    if (!readPerAxisFields() || !readSpace())
      return false;
    for (const Axis &axis : axes)
      sizes.add(axis.size);
    findSpatialAxes();
    if (!arrangeAxes())
      return false;
    if (spaceDimension)
      placeInSpace();
    else
      placeByExtents();
    describeSamples();
    describeSeries();
    return readFrame() && readKeys();
  }

private:
  /// Gives each axis its entry of a field, if the field is there.
  bool readField(const AxisField &field) {
    auto [key, name, parse] = field;
    string_view text = fields[key];
    if (text.empty())
      return true;
    size_t count = 0;
    for (Axis spare; !trim(text).empty(); ++count, spare = {})
      if (!parse(text, count < axes.size() ? axes[count] : spare))
        return report.fail("has a malformed \"%s\" field: %s", name, quoted(fields[key]).str());
    return count == axes.size() ||
           report.fail("has %zu entries in its \"%s\" field, but says \"dimension: %zu\"", count,
                       name, axes.size());
  }

  bool readPerAxisFields() {
    for (const char *required : {"dimension", "sizes"})
      if (fields[required].empty())
        return report.fail("lacks the NRRD field \"%s\"", required);
    int64_t rank = 0;
    if (!parseInteger(fields["dimension"], rank) || rank < 1 || rank > maxNrrdRank)
      return report.fail("has the dimension %s, expected 1 to %d",
                         quoted(fields["dimension"]).str(), maxNrrdRank);
    axes.resize(rank);
    string_view units = fields["units"];
    for (Axis &axis : axes)
      axis.unit = nextQuoted(units);
    return std::ranges::all_of(axisFields,
                               [&](const AxisField &field) { return readField(field); });
  }

  bool readSpace() {
    if (string_view name = fields["space"]; !name.empty()) {
      if (!findSpace(name))
        return report.fail("names the unknown space %s", quoted(name).str());
      facts.grid.space = findSpace(name);
      spaceDimension = hasEnding(name, "time") || hasEnding(name, "ST") ? 4 : 3;
    } else if (string_view text = fields["spacedimension"]; !text.empty()) {
      if (!parseInteger(text, spaceDimension) || spaceDimension < 1 || spaceDimension > 8)
        return report.fail("has a malformed \"space dimension\" field: %s", quoted(text).str());
    }
    if (string_view text = fields["spaceorigin"]; !text.empty())
      if (!parseVector(text, origin) || !trim(text).empty())
        return report.fail("has a malformed \"space origin\" field: %s",
                           quoted(fields["spaceorigin"]).str());
    return checkLength(origin) &&
           std::ranges::all_of(axes, [&](const Axis &axis) { return checkLength(axis.direction); });
  }

  bool checkLength(const Vector &vector) {
    if (spaceDimension == 0)
      spaceDimension = vector.length;
    return vector.length == 0 || vector.length == spaceDimension ||
           report.fail("has a space direction or origin of %d components in a space of %" PRId64,
                       vector.length, spaceDimension);
  }

  bool wantsTime() const { return image && image->outerRank == spaceTime; }
  bool hasLabels() const { return spaceDimension || std::ranges::any_of(axes, &Axis::hasKind); }

  void findSpatialAxes() {
    auto directed =
        std::ranges::count_if(axes, [](const Axis &axis) { return axis.direction.length > 0; });
    int spatial = 0;
    for (Axis &axis : axes) {
      if (axis.hasKind())
        axis.isSpatial = isOneOf(axis.kind, {"domain", "space", "time"}) &&
                         (axis.direction.length > 0 || directed == 0 || directed < spaceDimension);
      else
        axis.isSpatial = axis.direction.length > 0 || directed == 0;
      spatial += axis.isSpatial;
    }
    for (int axis = 0; wantsTime() && !hasLabels() && spatial > spaceTime; --spatial)
      axes[axis++].isSpatial = false;
    // A series of volumes is a volume of series, as in NIfTI.
    for (Axis &axis : axes)
      if (spatial == 4 && axis.isSpatial && sameWord(axis.kind, "time")) {
        axis.isSpatial = false;
        --spatial;
      }
    if (spatial == 4 && (spaceDimension == 4 || wantsTime() || (image && hasLabels()))) {
      auto slowest =
          std::find_if(std::reverse_iterator(axes.end()), std::reverse_iterator(axes.begin()),
                       [](const Axis &axis) { return axis.isSpatial; });
      slowest->isSpatial = false;
    }
    // The layout of a sequence.
    if (axes.size() == 2 && !spaceDimension && !axes[0].hasKind() && !axes[1].isSpatial)
      axes[0].isSpatial = false;
  }

  bool arrangeAxes() {
    int rank = int(axes.size()), lastAxis = 0;
    header.storageOrder.rank = rank;
    for (bool spatial : {true, false}) {
      for (int index = rank - 1; index >= 0; --index) {
        if (axes[index].isSpatial != spatial)
          continue;
        header.storageOrder.extents[rank - 1 - index] = header.shape.rank;
        header.shape.add(axes[index].size);
        header.gridRank += spatial;
        lastAxis = index;
      }
    }
    if (!hasLabels() && !wantsTime())
      header.axes = Header::Unlabelled;
    const Axis &last = axes[lastAxis];
    if (!last.isSpatial)
      header.matrix = packingOf(last.kind);
    return !header.matrix.side || header.matrix.storedCount() == last.size ||
           report.fail("has an axis of kind %s and length %" PRId64 ", expected length %d",
                       quoted(last.kind).str(), last.size, header.matrix.storedCount());
  }

  /// Gives all coordinates the unit of the first that has one.
  void useUnit(int row, string_view unit) {
    double millimetres = millimetresIn(unit), &common = facts.grid.millimetres;
    if (millimetres == 0 || isDiderot)
      return;
    common = common > 0 ? common : millimetres;
    header.geometry.origin[row] *= millimetres / common;
    header.geometry.time.drift[row] *= millimetres / common;
    for (int axis = 0; axis < std::min(header.gridRank, 3); ++axis)
      header.geometry.steps[axis][row] *= millimetres / common;
  }

  void placeInSpace() {
    bool hasDirections =
        std::ranges::any_of(axes, [](const Axis &axis) { return axis.direction.length > 0; });
    if (!hasDirections && !isDiderot)
      placeByExtents();
    if (origin.length > 0)
      std::copy_n(origin.components, 3, header.geometry.origin);
    int next = 0;
    for (const Axis &axis : axes) {
      if (!axis.isSpatial || next == 3)
        continue;
      header.geometry.time.delays[next] = axis.direction.components[3];
      if (axis.direction.length > 0)
        std::copy_n(axis.direction.components, 3, header.geometry.steps[next]);
      else if (hasDirections && !std::isnan(axis.spacing) && !isDiderot)
        header.geometry.steps[next][next] = axis.spacing;
      ++next;
    }
    for (const Axis &axis : axes)
      if (!axis.isSpatial && axis.direction.length == spaceTime)
        std::copy_n(axis.direction.components, 3, header.geometry.time.drift);
    string_view units = fields["spaceunits"];
    for (int row = 0; row < 3; ++row)
      useUnit(row, nextQuoted(units));
    timeUnit = nextQuoted(units);
    if (facts.grid.space.empty())
      facts.grid.orientation = Orientation::Unnamed;
  }

  /// Without kinds, it is the type that says whether the fastest axes hold components.
  void placeByExtents() {
    bool hasComponents = header.axes == Header::Unlabelled && image && image->inner().count() != 1;
    int skipped = hasComponents ? std::max(int(axes.size()) - image->outerRank, 0) : 0;
    std::span<const Axis> grid(axes.begin() + skipped, axes.end());
    bool usesEnds = !isDiderot || std::ranges::all_of(grid, [&](const Axis &axis) {
      return !axis.isSpatial || axis.hasRange();
    });
    int next = 0;
    for (const Axis &axis : grid) {
      if (!axis.isSpatial || next == 3)
        continue;
      double step = usesEnds && axis.hasRange() ? axis.stepInRange()
                    : std::isnan(axis.spacing)  ? 1
                                                : axis.spacing;
      double margin = axis.isNodeCentred ? 0 : step / 2;
      if (usesEnds && std::isfinite(axis.min))
        header.geometry.origin[next] = axis.min + margin;
      else if (usesEnds && std::isfinite(axis.max))
        header.geometry.origin[next] = axis.max - margin - step * double(axis.size - 1);
      header.geometry.steps[next][next] = step;
      useUnit(next++, axis.unit);
    }
    if (facts.grid.space.empty() && !(header.geometry == Geometry()))
      facts.grid.orientation = Orientation::Spacing;
  }

  void describeSamples() {
    auto isComponent = [](const Axis &axis) { return !axis.isSpatial && axis.size > 1; };
    const Axis *fastest = std::ranges::find_if(axes, isComponent), *slowest = fastest;
    if (fastest == axes.end())
      return;
    for (const Axis &axis : axes)
      slowest = isComponent(axis) ? &axis : slowest;
    SampleFacts &samples = facts.samples;
    samples.components = componentsOf(*fastest);
    samples.keepsAxes = fastest != slowest;
    if (fastest->hasKind() && fastest->direction.length == 0 && !header.matrix.side &&
        !isOneOf(fastest->kind, {"domain", "space"}))
      samples.nrrdKind = fastest->kind;
  }

  /// The series is the slowest axis of a sample. One of length 1 counts if it has a step.
  void describeSeries() {
    const Axis *slowest = nullptr;
    for (const Axis &axis : axes)
      if (!axis.isSpatial && (axis.size > 1 || axis.direction.length || !std::isnan(axis.spacing)))
        slowest = &axis;
    if (!slowest)
      return;
    double step = slowest->spacing, start = slowest->min;
    bool isInSpaceTime = slowest->direction.length == spaceTime;
    if (isInSpaceTime) {
      step = slowest->direction.components[3];
      start = origin.components[3];
    } else if (std::isnan(step) && slowest->hasRange()) {
      step = slowest->stepInRange();
      start += slowest->isNodeCentred ? 0 : step / 2;
    }
    Series &series = facts.samples.series;
    series = {std::isfinite(step) ? step : 0, std::isfinite(start) ? start : 0};
    series.unit = isInSpaceTime ? timeUnit : slowest->unit;
  }

  bool readFrame() {
    string_view text = fields["measurementframe"];
    if (text.empty() || isDiderot)
      return true;
    int64_t count = 0;
    bool isValid = true;
    for (Vector vector; isValid && !trim(text).empty(); ++count, vector = {}) {
      isValid = parseVector(text, vector) && (vector.length == spaceDimension || !vector.length);
      if (count < 3 && vector.length > 0)
        std::copy_n(vector.components, 3, facts.samples.frame.steps[count]);
    }
    facts.samples.hasFrame = true;
    return (isValid && count == spaceDimension && facts.samples.frame.isFinite()) ||
           report.fail("has a malformed \"measurement frame\" field: %s",
                       quoted(fields["measurementframe"]).str());
  }

  /// Takes in the keys that we write, and keeps the others for a copy.
  bool readKeys() {
    string_view text = fields.keys.view();
    for (string_view line; !(line = nextWord(text, "\n")).empty();) {
      string_view name = take(line, line.find(":=")), value = trim(drop(line, name.size() + 2));
      if (line.starts_with(planeSpaceKey)) {
        if (spaceDimension && facts.grid.space.empty() && findSpace(value))
          facts.grid.space = findSpace(value);
      } else if (!name.starts_with(factKeyPrefix)) {
        header.keys.append(line).append('\n');
        // Gradients lie in the measurement frame, which must follow any change of space.
        facts.samples.hasFrame |= name.starts_with("DWMRI_gradient");
      } else if (!parseFact(drop(name, factKeyPrefix.size()), value, facts)) {
        return report.fail("has a malformed key: %s", quoted(line).str());
      }
    }
    facts.keys = header.keys.view();
    return true;
  }

  Report &report;
  const NrrdFields &fields;
  const LeafType *image;
  Header &header;
  Facts &facts;
  const bool isDiderot;
  List<Axis> axes;
  int64_t spaceDimension = 0;
  Vector origin;
  string_view timeUnit; // of the fourth coordinate
};

} // namespace

bool readNrrdAxes(Report &report, const NrrdFields &fields, const LeafType *image, Header &header,
                  Shape &sizes) {
  return AxesReader(report, fields, image, header).read(sizes);
}

} // namespace dslc::formats
