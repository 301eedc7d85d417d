// The parts of the DICOM reader. It is a program of its own because GDCM needs the C++ library,
// which executables do without, and because GDCM aborts on some damaged files.
#pragma once

#include "stdlib/runtime/formats/dicom/records.h"

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace gdcm {
class Reader;
} // namespace gdcm

namespace dslc::formats::dicom {

using Vector = std::array<double, 3>;

/// How a file stores its pixels. All those of a series must agree.
struct Pixels {
  int64_t rows = 0, columns = 0, channels = 1, bitsAllocated = 0;
  bool operator==(const Pixels &) const = default;
};

struct Frame {
  std::optional<Vector> position;
  std::optional<std::array<Vector, 2>> orientation; // along a row, and down a column
  std::optional<std::array<double, 2>> spacing;     // likewise
  double thickness = 1, slope = 1, intercept = 0;
};

struct File {
  std::string path, instanceId, seriesId, modality, description, colours;
  std::string obstacle; // why its pixels cannot be read, which matters only if its series is chosen
  int64_t seriesNumber = 0, instanceNumber = 0, bitsStored = 0;
  std::array<int64_t, 3> moment = {}; // orders the files that lie at one position
  bool isSigned = false;
  Pixels pixels;
  std::vector<Frame> frames;

  bool hasPalette() const { return colours == "PALETTE COLOR"; }
  bool isInverted() const { return colours == "MONOCHROME1"; }
};

struct Slice {
  const File *file;
  size_t index;

  const Frame &frame() const { return file->frames[index]; }
};

// ---- main.cpp ----

void send(Record::Kind kind, std::string_view bytes);
/// Sends a Problem or a FileProblem.
[[noreturn]] void stop(Record::Kind kind, const std::string &problem);
/// The path within the folder that was asked for, in quotes.
std::string nameOf(const std::string &path);

// ---- allocation.cpp ----

/// While it lasts, `new` refuses a block that a file of this size could not fill.
struct AllocationLimit {
  explicit AllocationLimit(uint64_t fileBytes);
  AllocationLimit(const AllocationLimit &) = delete;
  ~AllocationLimit();
};

// ---- file.cpp ----

/// Runs GDCM over the file, and stops if it is damaged.
void parse(gdcm::Reader &reader, const std::string &path, bool withPixels);
/// Nothing for a report, a plan or the like.
std::optional<File> describe(const std::string &path);

// ---- folder.cpp ----

/// The files of the folder's only series, or of the one that `choice` names.
std::vector<File> findSeries(const std::string &folder, const std::string &choice);

// ---- stack.cpp ----

/// The unit vector at right angles to a slice.
Vector normalOf(const std::array<Vector, 2> &orientation);
/// Orders the frames by volume and position, and fills in the extents and the geometry.
std::vector<Slice> stack(const std::vector<File> &files, Layout &layout);

// ---- samples.cpp ----

/// The narrowest type that holds every value which the slices could have once they are rescaled.
Scalar scalarFor(const std::vector<Slice> &slices);
void sendSamples(const std::vector<Slice> &slices, Scalar scalar);

} // namespace dslc::formats::dicom
