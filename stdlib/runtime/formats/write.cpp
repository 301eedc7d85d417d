// Picks the format of an output from its name, and hands it to that format's writer.
#include "stdlib/runtime/formats/bzip2_packer.h"
#include "stdlib/runtime/formats/convert.h"
#include "stdlib/runtime/formats/detached.h"
#include "stdlib/runtime/formats/nrrd_axes.h"
#include "stdlib/runtime/formats/sections.h"
#include "stdlib/runtime/formats/structs.h"
#include "stdlib/runtime/formats/writers.h"

#include <algorithm>

namespace dslc::formats {
namespace {

enum class Format {
  Nrrd,
  Nhdr,
  Nifti,
  NiftiGzip,
  NiftiBzip2,
  Mha,
  Mhd,
  Mgh,
  Mgz,
  Png,
  Tiff,
  Npy,
  Npz,
  Csv,
  Tsv,
  Txt,
  Stl,
  Obj,
  Ply,
  Transform,
  Foreign
};

struct Ending {
  string_view text;
  Format format;
};
constexpr Ending endings[] = {{".nrrd", Format::Nrrd},
                              {".nhdr", Format::Nhdr},
                              {".nii", Format::Nifti},
                              {".nii.gz", Format::NiftiGzip},
                              {".png", Format::Png},
                              {".tif", Format::Tiff},
                              {".tiff", Format::Tiff},
                              {".npy", Format::Npy},
                              {".npz", Format::Npz},
                              {".csv", Format::Csv},
                              {".tsv", Format::Tsv},
                              {".txt", Format::Txt},
                              {".nii.bz2", Format::NiftiBzip2},
                              {".mha", Format::Mha},
                              {".mhd", Format::Mhd},
                              {".mgh", Format::Mgh},
                              {".mgz", Format::Mgz},
                              {".stl", Format::Stl},
                              {".obj", Format::Obj},
                              {".ply", Format::Ply},
                              {".tfm", Format::Transform},
                              {".mat", Format::Transform}};

/// Whether what follows a name's last dot may stand for a format. That of "sigma0.5mm", "run.001",
/// "x.tmp" or mktemp's "tmp.Ab3dEf9hIj" does not.
bool namesFormat(string_view ending) {
  auto isLetter = [](char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; };
  if (isOneOf(ending, {"7z", "safetensors"}))
    return true;
  return !ending.empty() && ending.size() <= 8 && isLetter(ending[0]) &&
         std::ranges::all_of(ending, [&](char c) { return isLetter(c) || isDigit(c); }) &&
         !isOneOf(ending, {"out", "dat", "tmp"});
}

Ending endingOf(string_view path) {
  for (const Ending &ending : endings)
    if (hasEnding(path, ending.text))
      return ending;
  string_view name = drop(path, path.rfind('/') + 1);
  size_t dot = name.rfind('.');
  if (dot != string_view::npos && dot > 0 && namesFormat(drop(name, dot + 1)))
    return {drop(name, dot), Format::Foreign};
  return {"", Format::Nrrd};
}

bool isTable(Format format) {
  return format == Format::Csv || format == Format::Tsv || format == Format::Txt;
}

const char *defaultEnding(const Type &type) {
  return type.isStruct ? ".npz" : type.leaves[0].scalar == Scalar::String ? ".csv" : ".nrrd";
}

/// Puts `suffix` before the ending of a prefix, or adds the default ending after it.
Text withSuffix(const Type &type, string_view prefix, string_view suffix) {
  size_t stem = prefix.size() - endingOf(prefix).text.size();
  Text path(take(prefix, stem));
  path.append(suffix).append(stem < prefix.size() ? drop(prefix, stem) : defaultEnding(type));
  return path;
}

bool checkStruct(Report &report, Format format, std::span<const Array> arrays) {
  bool hasRows = std::ranges::none_of(arrays, [&](const Array &array) {
    return array.layout == Array::Image || !(array.grid() == arrays[0].grid());
  });
  return format == Format::Npz || (isTable(format) && hasRows) ||
         report.fail("cannot hold a struct; name it *.npz%s", hasRows ? " or *.csv" : "");
}

bool checkFormat(Report &report, Format format, const Type &type, std::span<const Array> arrays) {
  const Array &array = arrays[0];
  if (format == Format::Foreign)
    return report.fail(
        "names a format that cannot be written; use .nrrd, .nhdr, .nii, .nii.gz, "
        ".nii.bz2, .mha, .mhd, .mgh, .mgz, .png, .tif, .npy, .npz, .csv, .tsv or .txt");
  if (format == Format::Stl || format == Format::Obj || format == Format::Ply)
    return isMesh(arrays) || report.fail("names a format that holds only a measure.Mesh");
  if (format == Format::Transform)
    return (isAffine(type) && array.layout == Array::Tensor) ||
           report.fail("names a format that holds only a register.Affine; for an array, use .npy");
  if (array.port.declared == Declared::Spatial && array.layout != Array::Image &&
      (array.layout != Array::Grid || array.valueShape().count() != array.gridRank))
    return report.fail("cannot be a displacement field: that takes a grid of strands with one "
                       "component for each axis");
  if (!array.name.empty())
    return checkStruct(report, format, arrays);
  if (array.scalar == Scalar::String && !isTable(format) && format != Format::Npy &&
      format != Format::Npz)
    return report.fail("cannot hold strings; name it *.csv or *.npy");
  Picture picture;
  switch (format) {
  case Format::Nrrd:
  case Format::Nhdr:
    return (array.layout == Array::Tensor ? array.shape.rank : array.gridRank + 1) <= maxNrrdRank ||
           report.fail("cannot hold more than %d axes; name it *.npy", maxNrrdRank);
  case Format::NiftiGzip: return canWriteGzip(report);
  case Format::Mha:
  case Format::Mhd:
  case Format::Mgh:
  case Format::Mgz:
    if (array.layout != Array::Image)
      return report.fail("names a format that holds only images; name it *.nrrd or *.npy");
    return format != Format::Mgz || canWriteGzip(report);
  case Format::Png: {
    Array plane = array;
    if (isVolume(array))
      plane.shape.extents[0] = 1;
    return picture.find(report, plane, false) && canWritePng(report);
  }
  case Format::Tiff: return picture.find(report, array, true) && canWriteTiff(report);
  default: return true;
  }
}

bool writeFormat(Output &out, Format format, std::span<const Array> arrays,
                 const WriteOptions &options) {
  switch (format) {
  case Format::Nrrd:
  case Format::Nhdr: return writeNrrd(out, arrays[0]);
  case Format::Nifti:
  case Format::NiftiGzip: return writeNifti(out, arrays[0]);
  case Format::NiftiBzip2: {
    Bzip2Packer packer(out);
    return packer.start() && writeNifti(out, arrays[0]) && packer.finish();
  }
  case Format::Mha:
  case Format::Mhd: return writeMetaImage(out, arrays[0]);
  case Format::Mgh:
  case Format::Mgz: return writeMgh(out, arrays[0]);
  case Format::Png: {
    Block storage;
    Array picture = arrays[0];
    return (!isVolume(picture) || drawSections(out.report, arrays[0], storage, picture)) &&
           writePng(out, picture, options);
  }
  case Format::Tiff: return writeTiff(out, arrays[0]);
  case Format::Npy: return writeNpy(out, arrays[0]);
  case Format::Npz: return writeNpz(out, arrays);
  case Format::Csv: return writeTable(out, arrays, ',');
  case Format::Tsv: return writeTable(out, arrays, '\t');
  case Format::Txt: return writeTable(out, arrays, ' ');
  case Format::Stl: return writeStl(out, arrays);
  case Format::Obj: return writeObj(out, arrays);
  case Format::Ply: return writePly(out, arrays);
  case Format::Transform: return writeTransform(out, arrays);
  case Format::Foreign: break;
  }
  return false;
}

/// A name with no ending gets the format that suits the type.
Format formatOf(const Type &type, string_view path) {
  Ending ending = endingOf(path);
  if (ending.format == Format::Txt && isAffine(type) && type.name.view() == "Affine")
    return Format::Transform;
  return (ending.text.empty() ? endingOf(defaultEnding(type)) : ending).format;
}

bool check(Files &files, const Type &type, std::span<const Array> arrays, const char *path) {
  files.error.clear();
  Outputs outputs(files);
  Output out(outputs, path);
  Format format = formatOf(type, path);
  return checkFormat(out.report, format, type, arrays) &&
         (format != Format::NiftiBzip2 || Bzip2Packer(out).check(out.report)) && out.check() &&
         ((format != Format::Nhdr && format != Format::Mhd) ||
          Output(outputs, dataPathOf(path).str()).check());
}

bool write(Outputs &outputs, const Type &type, std::span<const Array> arrays, const char *path,
           const WriteOptions &options) {
  outputs.files.error.clear();
  Output out(outputs, path);
  Format format = formatOf(type, path);
  List<Array> stored;
  List<Block> singles;
  for (Array array : arrays) {
    // Only NumPy's formats have a 16-bit float.
    bool stays =
        array.scalar == Scalar::Float16 && (format == Format::Npy || format == Format::Npz);
    if (Scalar half = array.scalar; isHalf(half) && !stays) {
      array.scalar = Scalar::Float32;
      Block &room = singles.add();
      if (!room.allocate(array.bytes()))
        return out.report.fail("cannot be written: out of memory");
      convert(half, array.data, array.scalar, room.data(), array.shape.count());
      array.data = room.data();
    }
    stored.add(array);
  }
  return checkFormat(out.report, format, type, stored) && out.open() &&
         writeFormat(out, format, stored, options) && out.close();
}

bool writeSequences(Outputs &outputs, const Type &type, std::span<const Leaf> leaves,
                    const Shape &grid, const char *prefix, string_view number,
                    const WriteOptions &options) {
  Text lengthsPath = withSuffix(type, prefix, Text("-len").append(number).view());
  Text dataPath = withSuffix(type, prefix, Text("-data").append(number).view());
  int64_t strands = leaves[0].shape[0];
  List<int32_t> spans;
  int64_t total = 0;
  for (int32_t length : std::span(static_cast<const int32_t *>(leaves[0].data), strands)) {
    spans.add(int32_t(total));
    spans.add(length);
    total += length;
  }
  Shape strandAxes = grid.rank ? grid : Shape{1, {strands}};
  Array lengths = {Scalar::Int32, strandAxes.then({1, {2}}), spans.data(),
                   grid.rank ? Array::Grid : Array::Collection, strandAxes.rank};
  if (!write(outputs, type, {&lengths, 1}, lengthsPath.str(), {}))
    return false;
  if (total > 0)
    return write(outputs, type, arraysOfStrands(type, leaves.subspan(1), {}, 1), dataPath.str(),
                 options);
  Report(outputs.files, "output file", dataPath.str())
      .warn("is not written: all the sequences are empty");
  return true;
}

} // namespace

Text defaultOutputPath(const Type &type, const char *name) {
  return std::move(Text(name).append(defaultEnding(type)));
}

bool checkOutput(Files &files, const Type &type, const char *path) {
  return check(files, type, arraysOfValue(type, {}), path);
}

bool stageFile(Outputs &outputs, const Type &type, std::span<const Leaf> leaves, const char *path,
               const WriteOptions &options) {
  return write(outputs, type, arraysOfValue(type, leaves), path, options);
}

bool writeFile(Files &files, const Type &type, std::span<const Leaf> leaves, const char *path,
               const WriteOptions &options) {
  Outputs outputs(files);
  return stageFile(outputs, type, leaves, path, options) && outputs.commit();
}

Text defaultStrandOutputPath(const Type &type, const char *name) {
  return type.isDynamicSequence() ? Text(name) : defaultOutputPath(type, name);
}

bool checkStrandOutput(Files &files, const Type &type, const char *path) {
  if (type.isDynamicSequence()) {
    Array lengths = {Scalar::Int32, {2, {dynamicExtent, 2}}, nullptr, Array::Collection, 1};
    return check(files, type, arraysOfStrands(type, {}, {}, 1),
                 withSuffix(type, path, "-data").str()) &&
           check(files, type, {&lengths, 1}, withSuffix(type, path, "-len").str());
  }
  // The grid is not known yet, so assume one that suits a displacement field.
  int64_t components = type.leaves[0].shape.count();
  Shape grid = {type.leaves[0].port.declared == Declared::Spatial ? int(components) : 1,
                {dynamicExtent, dynamicExtent, dynamicExtent}};
  return check(files, type, arraysOfStrands(type, {}, grid, 0), path);
}

Text strandSnapshotPath(const Type &type, const char *prefix, int64_t steps) {
  return withSuffix(type, prefix, Text().print("-%04" PRId64, steps).view());
}

bool stageStrandOutput(Outputs &outputs, const Type &type, std::span<const Leaf> leaves,
                       const StrandLayout &layout, const char *path, const WriteOptions &options) {
  Text number;
  if (layout.snapshot >= 0)
    number.print("-%04" PRId64, layout.snapshot);
  // A grid that has lost or gained strands is a plain list of them.
  Shape grid = layout.grid.count() == leaves[0].shape[0] ? layout.grid : Shape();
  if (type.isDynamicSequence())
    return writeSequences(outputs, type, leaves, grid, path, number.view(), options);
  Text name = number.empty() ? Text(path) : withSuffix(type, path, number.view());
  return write(outputs, type, arraysOfStrands(type, leaves, grid, 0), name.str(), options);
}

bool writeStrandOutput(Files &files, const Type &type, std::span<const Leaf> leaves,
                       const StrandLayout &layout, const char *path, const WriteOptions &options) {
  Outputs outputs(files);
  return stageStrandOutput(outputs, type, leaves, layout, path, options) && outputs.commit();
}

} // namespace dslc::formats
