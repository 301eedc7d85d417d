// The b-values and directions of a diffusion series, from FSL's two tables or a NRRD's keys.
#include "stdlib/runtime/formats/header.h"
#include "stdlib/runtime/formats/readers.h"
#include "stdlib/runtime/formats/structs.h"

#include <algorithm>
#include <cmath>
#include <unistd.h>

namespace dslc::formats {
namespace {

struct Gradient {
  double b = 0, direction[3] = {};

  double squaredLength() const {
    return direction[0] * direction[0] + direction[1] * direction[1] + direction[2] * direction[2];
  }
};

/// `toWorld` takes the directions to the run's space. They come out with length 1, or 0.
bool give(Report &report, const List<Gradient> &gradients, Geometry toWorld, const Type &type,
          Value &value) {
  List<double> b, directions;
  std::ranges::fill(toWorld.origin, 0);
  for (const Gradient &gradient : gradients) {
    Geometry own;
    std::ranges::copy(gradient.direction, own.steps[0]);
    Geometry turned = toWorld.after(own);
    double length = turned.spacing(0);
    b.add(gradient.b);
    for (double component : turned.steps[0])
      directions.add(length > 0 ? component / length : 0);
  }
  auto count = int64_t(gradients.size());
  return addMember(report, type, value, {1, {count}}, b.data()) &&
         addMember(report, type, value, {2, {count, 3}}, directions.data());
}

constexpr const char *tableEndings[] = {"bval", "bvec", "bvals", "bvecs"};
constexpr const char *seriesEndings[] = {"nii.gz", "nii", "nii.bz2", "mgz", "hdr"};

/// The path up to its ending, with the dot; or, for a file that is just called bvals, its folder.
string_view stemOf(string_view path) {
  for (std::span<const char *const> endings :
       {std::span<const char *const>(tableEndings), std::span<const char *const>(seriesEndings)})
    for (string_view ending : endings)
      if (hasEnding(path, ending))
        return take(path, path.size() - ending.size());
  return path;
}

Text firstThatExists(string_view stem, std::span<const char *const> endings) {
  for (const char *ending : endings)
    if (Text path(stem); access(path.append(ending).str(), F_OK) == 0)
      return path;
  return {};
}

bool readTableBeside(Report &report, string_view path, const char *ending, Value &table) {
  Text plural(ending);
  const char *endings[] = {ending, plural.append('s').str()};
  Text own = firstThatExists(stemOf(path), endings);
  if (own.empty()) // as the Human Connectome Project names them
    own = firstThatExists(take(path, path.rfind('/') + 1), endings);
  if (own.empty())
    return report.fail("needs the table \"%s\" beside it, which is not there",
                       Text(stemOf(path)).append(ending).str());
  Type type;
  return type.parse("tensor<float64>[?,?]") && readFile(report.files, type, own.str(), table);
}

/// The grid of the series beside the tables, or else of the run's series of as many volumes.
bool findGrid(Report &report, const char *path, int64_t volumes, Geometry &geometry, Word &space) {
  Text series = namesFslTable(path) ? firstThatExists(stemOf(path), seriesEndings) : Text(path);
  if (Header header; !series.empty()) {
    if (!readHeader(report.files, series.str(), header))
      return false;
    if (int64_t own = header.shape.from(header.gridRank).count(); own != volumes)
      return report.fail("gives %" PRId64 " gradients, but \"%s\" has %" PRId64 " volumes", volumes,
                         series.str(), own);
    geometry = header.geometry;
    space = header.facts.grid.space;
    return true;
  }
  for (const KnownImage &image : report.files.images)
    if (image.dim == 3 && image.sample.count() == volumes) {
      geometry = image.geometry;
      space = image.facts.grid.space;
      return true;
    }
  return report.fail("gives directions along the axes of a series of %" PRId64 " volumes, but none "
                     "of its name lies beside it, and none was read before it",
                     volumes);
}

bool parseDirection(string_view text, Gradient &gradient) {
  return std::ranges::all_of(gradient.direction,
                             [&](double &component) {
                               return parseReal(nextWord(text, " \t,"), component) &&
                                      std::isfinite(component);
                             }) &&
         trim(text).empty();
}

/// The value of a NRRD's key, or null data.
string_view valueOfKey(string_view keys, string_view key) {
  for (string_view line; !(line = nextWord(keys, "\n")).empty();)
    if (trim(take(line, line.find(":="))) == key)
      return trim(drop(line, line.find(":=") + 2));
  return {};
}

} // namespace

bool namesFslTable(string_view path) {
  return std::ranges::any_of(tableEndings, [&](const char *end) { return hasEnding(path, end); });
}

bool readFslGradients(Report &report, const char *path, const Type &type, Value &value) {
  Value strengths, directions;
  if (!readTableBeside(report, path, "bval", strengths) ||
      !readTableBeside(report, path, "bvec", directions))
    return false;
  const Shape &own = strengths.leaves[0].shape, &shape = directions.leaves[0].shape;
  int64_t count = own.count();
  bool isInRows = shape == Shape{2, {3, count}};
  if (own.squeezed().rank > 1 || (!isInRows && shape != Shape{2, {count, 3}}))
    return report.fail(
        "has b-values of shape %s and directions of shape %s, where n and 3 by n are "
        "expected",
        own.text().str(), shape.text().str());
  List<Gradient> gradients;
  for (int64_t volume = 0; volume < count; ++volume) {
    Gradient &gradient =
        gradients.add({static_cast<const double *>(strengths.leaves[0].data)[volume]});
    for (int axis = 0; axis < 3; ++axis)
      gradient.direction[axis] = static_cast<const double *>(
          directions.leaves[0].data)[isInRows ? axis * count + volume : volume * 3 + axis];
  }

  Geometry axes;
  Word space;
  if (!findGrid(report, path, count, axes, space))
    return false;
  // FSL's first axis runs backwards in a file whose axes are right-handed.
  bool isFlipped = !space.empty() && conversion(space.view(), "RAS").after(axes).determinant() > 0;
  for (int axis = 0; axis < 3; ++axis) {
    double length = axes.spacing(axis) * (axis == 0 && isFlipped ? -1 : 1);
    for (double &component : axes.steps[axis])
      component /= length;
  }
  Geometry toRun = conversion(space.view(), settleSpace(report.files, space.view()));
  return give(report, gradients, toRun.after(axes), type, value);
}

bool readNrrdGradients(Report &report, const Header &header, const Type &type, Value &value) {
  const Facts &facts = header.facts;
  double greatest = 0, longest = 0;
  if (!parseReal(valueOfKey(facts.keys, "DWMRI_b-value"), greatest))
    return report.fail("has no number under the key DWMRI_b-value, so it gives no gradients");
  if (!valueOfKey(facts.keys, "DWMRI_B-matrix_0000").empty())
    return report.fail("gives B-matrices, not the directions of its gradients");
  List<Gradient> gradients;
  for (int64_t volumes = header.shape.from(header.gridRank).count(), repeats = 1;
       int64_t(gradients.size()) < volumes;) {
    Text key, repeatsKey;
    key.print("DWMRI_gradient_%04zu", gradients.size());
    repeatsKey.print("DWMRI_NEX_%04zu", gradients.size());
    Gradient gradient;
    if (!parseDirection(valueOfKey(facts.keys, key.view()), gradient))
      return report.fail("lacks three numbers under the key %s", key.str());
    string_view count = valueOfKey(facts.keys, repeatsKey.view());
    if (!parseInteger(count.empty() ? "1" : count, repeats) || repeats < 1 ||
        repeats > volumes - int64_t(gradients.size()))
      return report.fail("has a wrong number of volumes under the key %s", repeatsKey.str());
    longest = std::max(longest, gradient.squaredLength());
    for (int64_t repeat = 0; repeat < repeats; ++repeat)
      gradients.add(gradient);
  }
  // The one b-value is that of the longest gradient.
  for (Gradient &gradient : gradients)
    gradient.b = longest > 0 ? greatest * gradient.squaredLength() / longest : 0;
  string_view space = facts.grid.space.view();
  Geometry toRun = conversion(space, settleSpace(report.files, space));
  return give(report, gradients, toRun.after(facts.samples.frame), type, value);
}

} // namespace dslc::formats
