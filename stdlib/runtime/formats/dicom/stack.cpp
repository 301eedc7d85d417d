// Stacks the frames of a series into volumes on an even grid, or says why they form none.
#include "stdlib/runtime/formats/dicom/reader.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <map>
#include <tuple>

namespace dslc::formats::dicom {
namespace {

double dot(const Vector &a, const Vector &b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
double length(const Vector &a) { return std::sqrt(dot(a, a)); }
Vector operator-(const Vector &a, const Vector &b) {
  return {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
}
Vector operator*(double s, const Vector &a) { return {s * a[0], s * a[1], s * a[2]}; }
Vector unit(const Vector &a) { return 1 / length(a) * a; }

std::string millimetres(double length) {
  char text[32];
  std::snprintf(text, sizeof text, "%.4g mm", length);
  return text;
}

std::string nameOf(const Slice &slice) {
  return (slice.file->frames.size() > 1 ? "frame " + std::to_string(slice.index + 1) + " of "
                                        : "") +
         dicom::nameOf(slice.file->path);
}

Vector positionOf(const Slice &slice) { return slice.frame().position.value_or(Vector()); }

/// Null if two slices can be part of one volume.
const char *differenceOf(const Slice &first, const Slice &second) {
  constexpr double rounding = 2e-4; // of numbers that are printed with four decimals
  const Frame &a = first.frame(), &b = second.frame();
  if (first.file->pixels != second.file->pixels)
    return "size or type of pixel";
  if (first.file->hasPalette() != second.file->hasPalette() ||
      first.file->isInverted() != second.file->isInverted())
    return "kind of colour";
  if (a.position.has_value() != b.position.has_value())
    return "having a position";
  auto turnA = a.orientation.value_or(std::array<Vector, 2>());
  auto turnB = b.orientation.value_or(std::array<Vector, 2>());
  auto stepsA = a.spacing.value_or(std::array<double, 2>());
  auto stepsB = b.spacing.value_or(std::array<double, 2>());
  for (int axis = 0; axis < 2; ++axis) {
    if (length(turnA[axis] - turnB[axis]) > rounding)
      return "orientation";
    if (std::fabs(stepsA[axis] - stepsB[axis]) > rounding * stepsA[axis])
      return "pixel spacing";
  }
  return nullptr;
}

std::vector<Slice> slicesOf(const std::vector<File> &files) {
  std::vector<Slice> slices;
  std::map<std::string, const File *> instances;
  for (const File &file : files) {
    if (!file.obstacle.empty()) {
      send(Record::File, file.path);
      stop(Record::FileProblem, file.obstacle);
    }
    // Some anonymisers give all files one identifier.
    const File *twin = instances.emplace(file.instanceId, &file).first->second;
    if (twin != &file && twin->instanceNumber == file.instanceNumber &&
        twin->frames[0].position == file.frames[0].position)
      stop(Record::Problem, "holds one image twice, as " + dicom::nameOf(twin->path) + " and " +
                                dicom::nameOf(file.path));
    for (size_t index = 0; index < file.frames.size(); ++index)
      slices.push_back({&file, index});
  }
  for (const Slice &slice : slices)
    if (const char *difference = differenceOf(slices[0], slice))
      stop(Record::Problem, "mixes images that form no volume: " + nameOf(slices[0]) + " and " +
                                nameOf(slice) + " differ in " + difference);
  return slices;
}

void orderInTime(std::vector<Slice> &slices, bool usesMoment) {
  auto keyOf = [&](const Slice &slice) {
    const File &file = *slice.file;
    return std::tuple(usesMoment ? file.moment : File().moment, file.instanceNumber, slice.index);
  };
  std::ranges::sort(slices, {}, keyOf);
  if (auto same = std::ranges::adjacent_find(slices, {}, keyOf); same != slices.end())
    stop(Record::Problem, "has " + nameOf(same[0]) + " and " + nameOf(same[1]) +
                              ", which neither position nor instance number tells apart");
}

/// The slices at each position, in their order in time.
std::vector<std::vector<Slice>> groupByPosition(std::vector<Slice> slices, const Vector &normal) {
  constexpr double samePlace = 1e-3; // mm
  std::ranges::sort(slices, {}, [&](const Slice &s) { return dot(normal, positionOf(s)); });
  std::vector<std::vector<Slice>> places;
  for (const Slice &slice : slices) {
    if (places.empty() || length(positionOf(slice) - positionOf(places.back()[0])) > samePlace)
      places.emplace_back();
    places.back().push_back(slice);
  }
  auto [fewest, most] = std::ranges::minmax_element(places, {}, &std::vector<Slice>::size);
  if (fewest->size() != most->size())
    stop(Record::Problem, "has " + std::to_string(most->size()) + " slices at one position (" +
                              nameOf(most->front()) + ", " + nameOf(most->back()) + ") but " +
                              std::to_string(fewest->size()) + " at that of " +
                              nameOf(fewest->front()));
  for (std::vector<Slice> &place : places)
    orderInTime(place, /*usesMoment=*/true);
  return places;
}

[[noreturn]] void stopForGaps(const std::vector<Slice> &slices, double tolerance) {
  std::vector<double> gaps;
  for (size_t index = 1; index < slices.size(); ++index)
    gaps.push_back(length(positionOf(slices[index]) - positionOf(slices[index - 1])));
  std::vector<double> sorted = gaps;
  std::ranges::sort(sorted);
  double usual = sorted[(sorted.size() - 1) / 2];
  constexpr int mostListed = 4;
  std::string list;
  int odd = 0;
  for (size_t index = 0; index < gaps.size(); ++index)
    if (std::fabs(gaps[index] - usual) > tolerance && ++odd <= mostListed)
      list += (odd > 1 ? ", " : "") + millimetres(gaps[index]) + " between " +
              nameOf(slices[index]) + " and " + nameOf(slices[index + 1]);
  if (odd > mostListed)
    list += " and " + std::to_string(odd - mostListed) + " more";
  stop(Record::Problem, "has unevenly spaced slices: " +
                            (odd ? "the usual gap is " + millimetres(usual) + ", but it is " + list
                                 : "from " + nameOf(slices[0]) + " to " + nameOf(slices.back()) +
                                       " they stray from an even, straight row"));
}

/// It leans away from the normal if the gantry was tilted.
Vector stepThrough(const std::vector<Slice> &slices, const Vector &normal) {
  Vector first = positionOf(slices[0]);
  Vector step = 1 / double(slices.size() - 1) * (positionOf(slices.back()) - first);
  if (dot(step, normal) < 1e-3 * length(step))
    stop(Record::Problem, "has " + nameOf(slices[0]) + " and " + nameOf(slices[1]) +
                              " side by side in one plane, so they form no volume");
  // Scanners print positions with as few as two decimals.
  double tolerance = std::clamp(0.011, 0.01 * length(step), 0.1 * length(step));
  for (size_t index = 0; index < slices.size(); ++index)
    if (length(positionOf(slices[index]) - first - double(index) * step) > tolerance)
      stopForGaps(slices, tolerance);
  return step;
}

} // namespace

Vector normalOf(const std::array<Vector, 2> &orientation) {
  const auto &[a, b] = orientation;
  return unit({a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]});
}

std::vector<Slice> stack(const std::vector<File> &files, Layout &layout) {
  std::vector<Slice> slices = slicesOf(files);
  const Frame &any = slices[0].frame();
  auto orientation = any.orientation.value_or(std::array<Vector, 2>{{{1, 0, 0}, {0, 1, 0}}});
  auto spacing = any.spacing.value_or(std::array{1.0, 1.0});
  Vector normal = normalOf(orientation), step = std::fabs(any.thickness) * normal;
  if (!std::isfinite(length(normal)))
    stop(Record::Problem, "has an orientation of zero or parallel axes in " + nameOf(slices[0]));

  layout.slices = int64_t(slices.size());
  if (any.position) {
    std::vector<std::vector<Slice>> places = groupByPosition(slices, normal);
    layout.slices = int64_t(places.size());
    layout.volumes = int64_t(places[0].size());
    slices.clear();
    for (int64_t volume = 0; volume < layout.volumes; ++volume)
      for (const std::vector<Slice> &place : places)
        slices.push_back(place[volume]);
    if (places.size() > 1)
      step = stepThrough({slices.begin(), slices.begin() + layout.slices}, normal);
  } else if (files.size() > 1) {
    orderInTime(slices, /*usesMoment=*/false);
    send(Record::Warning, "gives its slices no positions, so they go by their instance numbers");
  }

  layout.rows = files[0].pixels.rows;
  layout.columns = files[0].pixels.columns;
  layout.channels = files[0].hasPalette() ? 3 : files[0].pixels.channels;
  layout.isPlaced = any.position || any.orientation;
  layout.hasLengths = any.spacing.has_value();
  std::ranges::copy(positionOf(slices[0]), layout.origin);
  for (int axis = 0; axis < 2; ++axis)
    std::ranges::copy(spacing[axis] * unit(orientation[axis]), layout.steps[axis]);
  std::ranges::copy(step, layout.steps[2]);
  return slices;
}

} // namespace dslc::formats::dicom
