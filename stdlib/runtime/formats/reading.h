// The reading of one array. A format's reader fills in the header, checks that the file can hold
// what it claims, calls begin(), and hands over the samples in the order of the file. They go
// straight to their place in the wanted type, so that there is never a second copy.
#pragma once

#include "stdlib/runtime/formats/header.h"
#include "stdlib/runtime/formats/stream.h"

namespace dslc::formats {

class Reading {
public:
  /// With no type, only the header is wanted.
  Reading(Report &report, const LeafType *type, Value &value)
      : report(report), type(type), value(value) {}

  bool wantsSamples() const { return type != nullptr; }
  bool wantsImage() const { return type && type->role == LeafType::Samples; }
  /// The number of components in one sample of an image; negative if the file decides it, and 0 if
  /// no image is wanted.
  int64_t wantedComponents() const;

  /// Refuses a shape whose size cannot even be counted.
  [[nodiscard]] bool checkSize();
  /// Checks the header against the type and sets memory aside.
  [[nodiscard]] bool begin();
  /// Takes the next `count` stored numbers, and may overwrite them.
  [[nodiscard]] bool put(void *stored, size_t count);
  [[nodiscard]] bool putFrom(Stream &stream, uint64_t count);
  /// The whole of it, for a file whose samples are the next bytes of one stream.
  [[nodiscard]] bool readAll(Stream &stream);
  /// Adds the leaves to the value, with an image in the run's space.
  [[nodiscard]] bool finish();

  Report &report;
  const LeafType *const type;
  Value &value;
  Header header;

private:
  struct Share;

  /// Returns how many fit; if not all, `misfit` is the first that does not.
  size_t convertPiece(void *stored, size_t count, void *out, Text *misfit) const;
  void scatter(const uint8_t *converted, size_t count);
  bool putInParallel(Stream &stream, uint64_t count);
  bool enterWorld();
  bool addGeometry();

  Fit fit;
  Block samples;
  uint64_t done = 0;
  bool isInOrder = true;
  int64_t firstOffset = 0;
  Shape storedExtents, strides; // of the stored axes, in elements of `samples`
};

} // namespace dslc::formats
