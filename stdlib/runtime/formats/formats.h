// Turns files and the words of options into a value's leaves, and leaves into files. The compiler
// and the executables share this code. A function that returns false leaves its message, which
// names the file and the cause, in Files::error.
#pragma once

#include "stdlib/runtime/formats/facts.h"

#include <span>

namespace dslc::formats {

/// What the reads and writes of one run, or of one compilation, have in common.
struct Files {
  /// The world space ("RAS", "LPS", ...). If empty, the first image to name one sets it.
  char space[32] = "";
  /// Whether geometry and components are taken as stored, as 1.0 and 2.0 take them.
  bool readsAsDiderot = false;
  /// Those read so far, for outputs to say what their files said.
  List<KnownImage> images;
  /// How many threads may share the reading of a large array.
  int threads = 1;

  Text error;          // one line, with no "error: " and no line end
  List<Text> warnings; // likewise; the caller prints and clears them
  List<Text> opened;   // every file read, the data files of detached headers included
  List<Text> checked;  // every file that a check of an output found it would write, by realPathOf
};

/// A dense row-major array. A bool is one byte, and a string is a `const dsl_string *`.
struct Leaf {
  Scalar scalar = Scalar::Float32;
  Shape shape;
  const void *data = nullptr;
};

/// A value that was read: one leaf for each of its type's, and the memory that they point into.
struct Value {
  List<Leaf> leaves;
  List<Block> storage;
};

// ---- Reading. Elements convert by value, and one that does not fit is an error. ----

struct ReadOptions {
  const char *member = ""; // of an .npz
};

/// The path "-" is standard input.
[[nodiscard]] bool readFile(Files &files, const Type &type, const char *path, Value &value,
                            const ReadOptions &options = {});

/// How many of the words that follow an option are its value: at least 1 unless there are none.
size_t countWords(const Type &type, std::span<const char *const> following);

/// The shape that the brackets of a literal such as "[[1,2],[3,4]]", "1,2" or "1" show. False if
/// they do not match, or if its rows differ in shape.
[[nodiscard]] bool shapeOfLiteral(string_view text, Shape &shape);

/// Reads a value as an option spells it: a word per component, components with commas or spaces
/// between them, or a file name. The message does not name the option.
[[nodiscard]] bool readWords(Files &files, const Type &type, std::span<const char *const> words,
                             Value &value, const ReadOptions &options = {});

/// What a file holds, for types that the file decides.
struct FileInfo {
  /// As stored. Scaled NIfTI samples and tables of numbers count as Float64, and Float16 as
  /// Float32.
  Scalar scalar = Scalar::Float64;
  Shape shape;                // as a tensor: slowest axis first, then the shape of a sample
  int imageDim = 0;           // how many of those axes are an image's grid
  bool isImageFormat = false; // not NumPy or a table
  bool isSpatial = false;     // marked as vectors or matrices that fit its grid
};

[[nodiscard]] bool inspectFile(Files &files, const char *path, FileInfo &info,
                               const ReadOptions &options = {});

/// What a file is, whether or not it holds one array.
struct FileSurvey {
  const char *structure = ""; // the struct of a standard module that it holds, as "register.Affine"
  bool isTable = false;
  List<Text> members; // of an .npz
};

[[nodiscard]] bool surveyFile(Files &files, const char *path, FileSurvey &survey);

// ---- Writing. The name's ending picks the format, or is refused; "-" is standard output. ----
// A file appears whole or not at all.

struct WriteOptions {
  bool hasRange = false; // --range LO HI
  double low = 0, high = 1;
};

/// The file of a top-level output `name` when no option gives one: name.nrrd or name.npz.
Text defaultOutputPath(const Type &type, const char *name);

/// One name for all the ways to spell the path of a file, which need not exist yet.
Text realPathOf(const char *path);

/// Checks, before the work starts, that `path` can be created and its format can hold the type.
[[nodiscard]] bool checkOutput(Files &files, const Type &type, const char *path);

[[nodiscard]] bool writeFile(Files &files, const Type &type, std::span<const Leaf> leaves,
                             const char *path, const WriteOptions &options = {});

struct StrandLayout {
  /// The iterators' extents, the first being slowest. Rank 0 stands for a collection.
  Shape grid;
  /// For a snapshot, the number of steps done; the path is then a prefix.
  int64_t snapshot = -1;
};

/// The file of a strand's output `name` when no option gives one; a prefix for a dynamic sequence.
Text defaultStrandOutputPath(const Type &type, const char *name);

[[nodiscard]] bool checkStrandOutput(Files &files, const Type &type, const char *path);

/// `type` is that of one strand's value, and the leaves are as DSL_PORT_STRAND_OUTPUT describes.
/// Adds the suffixes of dynamic sequences (-len.nrrd, -data.nrrd) and of snapshots (-0007.nrrd).
[[nodiscard]] bool writeStrandOutput(Files &files, const Type &type, std::span<const Leaf> leaves,
                                     const StrandLayout &layout, const char *path,
                                     const WriteOptions &options = {});

} // namespace dslc::formats
