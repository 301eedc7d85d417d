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
  string_view kind;
  double spacing = NAN, min = NAN, max = NAN;
  bool isNodeCentred = false, isSpatial = false;
  Vector direction;

  bool hasKind() const { return !isOneOf(kind, {"", "???", "none"}); }
};

MatrixPacking packingOf(string_view kind) {
  bool isMatrix = hasEnding(kind, "-matrix") && (kind[0] == '2' || kind[0] == '3');
  return {isMatrix ? kind[0] - '0' : 0, hasEnding(kind, "symmetric-matrix"),
          sameWord(take(drop(kind, 3), 6), "masked")};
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
        !parseReal(word, vector.components[vector.length++]))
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
  return parseReal(nextWord(text), axis.*member);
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
  AxesReader(Report &report, const NrrdFields &fields, int wantedDim, Header &header)
      : report(report), fields(fields), wantedDim(wantedDim), header(header) {}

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
    return true;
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
    return std::ranges::all_of(axisFields,
                               [&](const AxisField &field) { return readField(field); });
  }

  bool readSpace() {
    if (string_view name = fields["space"]; !name.empty()) {
      header.space = findSpace(name);
      if (!header.space)
        return report.fail("names the unknown space %s", quoted(name).str());
      spaceDimension = hasEnding(name, "time") || hasEnding(name, "ST") ? 4 : 3;
    } else if (string_view text = fields["spacedimension"]; !text.empty()) {
      if (!parseInteger(text, spaceDimension) || spaceDimension < 1 || spaceDimension > 8)
        return report.fail("has a malformed \"space dimension\" field: %s", quoted(text).str());
      header.space = findSpace(fields.planeSpace.view());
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
    // A series of volumes is a volume of series, as in NIfTI.
    for (Axis &axis : axes)
      if (spatial == 4 && axis.isSpatial && sameWord(axis.kind, "time")) {
        axis.isSpatial = false;
        --spatial;
      }
    if (spatial == 4 && spaceDimension == 4)
      axes.back().isSpatial = false;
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
    if (!spaceDimension && std::ranges::none_of(axes, &Axis::hasKind))
      header.axes = Header::Unlabelled;
    const Axis &last = axes[lastAxis];
    if (!last.isSpatial)
      header.matrix = packingOf(last.kind);
    return !header.matrix.side || header.matrix.storedCount() == last.size ||
           report.fail("has an axis of kind %s and length %" PRId64 ", expected length %d",
                       quoted(last.kind).str(), last.size, header.matrix.storedCount());
  }

  void placeInSpace() {
    std::copy_n(origin.components, 3, header.geometry.origin);
    int next = 0;
    for (const Axis &axis : axes) {
      if (!axis.isSpatial || next == 3)
        continue;
      if (axis.direction.length > 0)
        std::copy_n(axis.direction.components, 3, header.geometry.steps[next]);
      ++next;
    }
  }

  /// Without kinds, it is the type that says whether the fastest axes hold components.
  void placeByExtents() {
    auto hasRange = [](const Axis &axis) { return std::isfinite(axis.min + axis.max); };
    bool hasComponents = header.axes == Header::Unlabelled && wantedDim > 0;
    int skipped = hasComponents ? std::max(int(axes.size()) - wantedDim, 0) : 0;
    std::span<const Axis> grid(axes.begin() + skipped, axes.end());
    bool usesRanges = std::ranges::all_of(
        grid, [&](const Axis &axis) { return !axis.isSpatial || hasRange(axis); });
    int next = 0;
    for (const Axis &axis : grid) {
      if (!axis.isSpatial || next == 3)
        continue;
      double step = std::isnan(axis.spacing) ? 1 : axis.spacing;
      if (usesRanges) {
        int64_t intervals = axis.size - axis.isNodeCentred;
        step = intervals > 0 ? (axis.max - axis.min) / double(intervals) : 1;
        header.geometry.origin[next] = axis.min + (axis.isNodeCentred ? 0 : step / 2);
      }
      header.geometry.steps[next][next] = step;
      ++next;
    }
  }

  Report &report;
  const NrrdFields &fields;
  int wantedDim;
  Header &header;
  List<Axis> axes;
  int64_t spaceDimension = 0;
  Vector origin;
};

} // namespace

bool readNrrdAxes(Report &report, const NrrdFields &fields, int wantedDim, Header &header,
                  Shape &sizes) {
  return AxesReader(report, fields, wantedDim, header).read(sizes);
}

} // namespace dslc::formats
