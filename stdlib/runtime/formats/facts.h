// What a file says of an image beside its samples and their positions. Readers fill it in, the run
// remembers it, and writers say it again of the images that come from that one.
#pragma once

#include "stdlib/runtime/formats/geometry.h"

namespace dslc::formats {

/// A short name from a file, fit to stand in a line of a header.
class Word {
public:
  Word &operator=(string_view text);
  bool operator==(const Word &) const = default;
  bool empty() const { return !letters[0]; }
  const char *str() const { return letters; }
  string_view view() const { return letters; }

private:
  char letters[32] = "";
};

/// What is known of the coordinates of an image that names no space.
enum class Orientation : uint8_t {
  Given,   // a program or a caller chose them, so they are those of whatever space they meet
  Unnamed, // a file gives directions; beside a named space they are LPS, as in ITK
  Spacing, // a file gives only lengths
  None     // a plain array or picture
};

struct GridFacts {
  Word space;
  Orientation orientation = Orientation::None;
  /// In the unit of the geometry; 0 if the file names none. Once the image is read it is 0 or 1.
  double millimetres = 0;
  /// NIfTI's names for the frame, such as 4 for MNI.
  int sformCode = 1, qformCode = 1;
  Geometry sformToQform; // in RAS

  /// An image of fewer than three axes that has a place in 3-D space.
  bool isSlice = false;
  Geometry plane;   // from its coordinates to those of space
  int unitAxes = 0; // a bit for each axis of length 1 in its file, the lowest for the fastest
};

/// How the numbers along the last axis stand for a square matrix.
struct MatrixPacking {
  int side = 0; // 0 if they do not
  bool isSymmetric = false, isMasked = false;
  bool isLower = false; // which triangle a symmetric one lists, row by row

  int storedCount() const { return isMasked + (isSymmetric ? side * (side + 1) / 2 : side * side); }
  int positionOf(int row, int column) const;
  bool operator==(const MatrixPacking &) const = default;
};

/// What the last axes of a sample are.
enum class Components : uint8_t { Unstated, List, Colour, Complex, Vector, Matrix, Symmetric };

/// The positions along the first axis of a sample, which are mostly times.
struct Series {
  double step = 0; // 0 if unknown
  double start = 0;
  Word unit; // such as "s", "ms", "us" or "Hz"

  bool isKnown() const;
  /// The positions along the fourth axis of an image, which are in seconds if `unit` is of time.
  Series along(const Geometry::Time &time) const;
};

/// The seconds in a unit of time such as "ms" or "min"; 0 for any other word.
double secondsIn(string_view unit);

struct SampleFacts {
  Components components = Components::Unstated;
  Declared declared = Declared::Nothing;
  MatrixPacking packing; // of matrices that the program holds as they were stored
  Series series;
  bool keepsAxes = false; // whether the file had an axis for each axis of a sample

  Word vectorSpace; // of the components, if not the grid's
  bool hasFrame = false;
  Geometry frame; // from the components to their space

  Word nrrdKind;
  bool isOnFifthAxis = false; // of NIfTI, as is the rest
  int intent = 0;
  double intentParameters[3] = {};
  Word intentName;

  bool areTensors() const { return components >= Components::Vector; }
  /// Whether they say that the first of a sample's `rank` axes is no series.
  bool lackSeries(int rank) const {
    return rank == 0 || isOnFifthAxis || (rank == 1 && components > Components::List);
  }
};

struct Facts {
  GridFacts grid;
  SampleFacts samples;
  string_view keys; // NRRD's key/value pairs, a line each
};

/// Appends a line "name: value" for each fact that is not the default, and then the keys.
void printFacts(Text &text, const Facts &facts);
/// The reverse; a line may also be the bare name of a space. `keys` gets the bytes of `facts.keys`.
/// Gives the first malformed line, or nothing.
[[nodiscard]] string_view parseFacts(string_view text, Facts &facts, Text &keys);

/// NRRD holds the facts for which it has no field in keys that start so.
constexpr string_view factKeyPrefix = "dsl_";
void printFactKeys(Text &text, const Facts &facts);
/// False if the value is malformed. A name that is unknown may come from a later version.
[[nodiscard]] bool parseFact(string_view name, string_view value, Facts &facts);

/// An image that the run has read, as the program holds it; but time is the first axis of a sample.
struct KnownImage {
  Text port, member;
  int dim = 0;
  Shape sample;
  Geometry geometry;
  Facts facts;
  Text keys; // the bytes of `facts.keys`
};

/// The compiler hands those that it embeds to the executable in this text.
Text printKnownImages(const List<KnownImage> &images);
List<KnownImage> parseKnownImages(string_view text);

} // namespace dslc::formats
