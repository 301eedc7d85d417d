#include "stdlib/runtime/formats/admission.h"

#include <algorithm>
#include <cmath>
#include <cstdio>

namespace dslc::formats {
namespace {

class Admission {
public:
  Admission(Report &report, const LeafType &type, const Shape &shape, Geometry &geometry,
            Facts &facts)
      : report(report), files(report.files), type(type), shape(shape),
        dim(std::min(type.outerRank, 3)), geometry(geometry), facts(facts), grid(facts.grid),
        samples(facts.samples) {}

  bool admit(TensorMap &change) {
    if (grid.isSlice && dim < 3)
      geometry = grid.plane.after(geometry);
    if (!geometry.isFinite())
      return report.fail("has an origin or an axis direction that is not a finite number");
    if (!geometry.spans(type.outerRank))
      return report.fail("has axis directions that are zero or parallel");
    bool hasThickness = dim == 2 && std::fabs(geometry.spacing(2) - 1) > 1e-6;
    convertLengths();
    convertSpace();
    findPlane(hasThickness);
    if (!convertComponents(change))
      return false;
    remember();
    return true;
  }

private:
  bool isOwnEntry(const KnownImage &image) const {
    return image.port.view() == type.port.name && image.member.view() == type.member.view();
  }

  /// Whether another image of as many axes passes the test.
  template <typename Test> bool anyOther(Test test) const {
    return std::ranges::any_of(files.images, [&](const KnownImage &image) {
      return image.dim == dim && !isOwnEntry(image) && test(image.facts.grid);
    });
  }

  void convertLengths() {
    if (grid.millimetres == 0 || files.readsAsDiderot)
      return;
    if (grid.orientation == Orientation::None)
      grid.orientation = Orientation::Spacing;
    unit = std::exchange(grid.millimetres, 1);
    geometry = Geometry::scaling(unit).after(geometry);
    for (double &shift : grid.sformToQform.origin)
      shift *= unit;
  }

  void convertSpace() {
    auto isUnnamed = [](const GridFacts &other) {
      return other.space.empty() && other.orientation == Orientation::Unnamed;
    };
    auto isPlaced = [](const GridFacts &other) { return isAnatomical(other.space.view()); };
    if (isUnnamed(grid) && !files.readsAsDiderot && dim > 1 && anyOther(isPlaced))
      grid.space = "LPS";
    storedSpace = grid.space;
    if (!grid.space.empty())
      grid.orientation = GridFacts().orientation; // the space says more
    if (grid.space.empty() || dim == 1)
      return;
    // An earlier image that names no space is in the program already, so others must come to it.
    bool followsUnnamed = !files.readsAsDiderot && isPlaced(grid) && anyOther(isUnnamed);
    const char *wanted = followsUnnamed ? "LPS" : files.space[0] ? files.space : storedSpace.str();
    if (!files.readsAsDiderot && isPlaced(grid) && isAnatomical(wanted))
      grid.space = wanted;
    else if (grid.space.view() != wanted)
      report.warn("is in %s space, but an earlier image is in %s; it is not converted",
                  grid.space.str(), wanted);
    geometry = conversion(storedSpace.view(), grid.space.view()).after(geometry);
  }

  void findPlane(bool hasThickness) {
    grid.plane = dim < 3 ? flatten(geometry, dim) : Geometry();
    Geometry lifted = grid.plane.after(geometry);
    bool isLifted = hasThickness;
    for (int row = dim; row < 3; ++row)
      isLifted |=
          lifted.origin[row] != 0 || lifted.steps[0][row] != 0 || lifted.steps[dim - 1][row] != 0;
    // A picture of one row, or a table of one column, is no line in space.
    bool isInSpace = !grid.space.empty() || (dim == 2 && grid.orientation == Orientation::Unnamed);
    bool keepsUnitAxis = isInSpace && grid.unitAxes && sample().count() == 1;
    grid.isSlice =
        dim < 3 && (grid.isSlice || keepsUnitAxis || (isLifted && (isInSpace || dim == 2)));
    if (!grid.isSlice) {
      grid.plane = {};
      grid.unitAxes = 0;
    }
  }

  Shape sample() const { return shape.from(type.outerRank); }

  /// Whether the file, or the lack of any other word on them, makes the components spatial.
  bool seemSpatial(const Tensors &tensors) const {
    if (type.inner().endsDynamic())
      return false;
    if (samples.areTensors())
      return tensors.side == dim || grid.isSlice;
    return samples.components == Components::Unstated && tensors.side == dim &&
           sample().count() == tensors.numbersEach();
  }

  bool convertComponents(TensorMap &change) {
    Declared declared = type.port.declared;
    Tensors tensors = Tensors::in(sample(), samples);
    bool canBeSpatial = isFloating(type.scalar) && dim > 1 && tensors.side >= dim;
    if (declared == Declared::Spatial && !canBeSpatial)
      return report.fail("cannot be a spatial image: that takes %d real components", dim);
    bool mayBeSpatial = declared == Declared::Nothing && canBeSpatial && !files.readsAsDiderot &&
                        samples.declared != Declared::Multichannel && seemSpatial(tensors);
    if (declared != Declared::Spatial && !mayBeSpatial) {
      samples.declared = sample().count() > 1 ? Declared::Multichannel : Declared::Nothing;
      samples.vectorSpace = "";
      if (samples.hasFrame)
        samples.frame = conversion(storedSpace.view(), grid.space.view()).after(samples.frame);
      return true;
    }

    Word own = samples.vectorSpace.empty() ? storedSpace : samples.vectorSpace;
    change = TensorMap::of(tensors, conversion(own.view(), grid.space.view()), grid);
    bool isDoubtful = mayBeSpatial && samples.components != Components::Symmetric &&
                      samples.declared != Declared::Spatial;
    if (isDoubtful && !change.isIdentity())
      return failForDoubt(Text().print("%s in %s space, but the run is in %s",
                                       tensors.areVectors() ? "vectors" : "matrices", own.str(),
                                       grid.space.str()));
    if (isDoubtful && unit != 1 && samples.components == Components::Vector)
      return failForDoubt(Text().print("vectors in units of %g mm, but the run is in mm", unit));
    if (mayBeSpatial && !samples.areTensors() && !samples.hasFrame)
      return true;

    if (samples.hasFrame && !samples.frame.spans(3))
      return report.fail("has a measurement frame whose vectors are zero or parallel");
    change.map = change.map.after(std::exchange(samples.frame, {}));
    if (tensors.areVectors() && unit != 1)
      change.map = Geometry::scaling(unit).after(change.map);
    if (!samples.areTensors()) {
      samples.components = tensors.areVectors() ? Components::Vector : Components::Matrix;
      samples.nrrdKind = "";
    }
    samples.declared = mayBeSpatial ? samples.declared : declared;
    samples.vectorSpace = "";
    return true;
  }

  bool failForDoubt(const Text &cause) {
    return report.fail("may hold %s. To have them converted, declare it a 'spatial image' (or give "
                       "an executable --displacement); if they are mere channels, declare it a "
                       "'multichannel image'",
                       cause.str());
  }

  void remember() {
    if (!files.space[0] && dim > 1)
      std::snprintf(files.space, sizeof files.space, "%s", grid.space.str());
    KnownImage image = {Text(type.port.name),
                        Text(type.member.view()),
                        dim,
                        sample(),
                        geometry.withoutTime(),
                        facts,
                        Text(facts.keys)};
    if (type.outerRank == spaceTime) {
      image.sample = shape.first(1).then(sample());
      image.facts.samples.isOnFifthAxis = false;
      image.facts.samples.series = samples.series.along(geometry.time);
    }
    image.facts.keys = image.keys.view();
    KnownImage *earlier = std::ranges::find_if(
        files.images, [&](const KnownImage &other) { return isOwnEntry(other); });
    (earlier != files.images.end() ? *earlier : files.images.add()) = std::move(image);
  }

  Report &report;
  Files &files;
  const LeafType &type;
  const Shape &shape;
  const int dim; // in space
  Geometry &geometry;
  Facts &facts;
  GridFacts &grid;
  SampleFacts &samples;

  double unit = 1; // the millimetres in the file's
  Word storedSpace;
};

} // namespace

bool admitImage(Report &report, const LeafType &type, const Shape &shape, Geometry &geometry,
                Facts facts, TensorMap &change) {
  return Admission(report, type, shape, geometry, facts).admit(change);
}

} // namespace dslc::formats
