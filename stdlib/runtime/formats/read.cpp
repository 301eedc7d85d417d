// Tells a file's format from its content, and hands it to that format's reader.
#include "stdlib/runtime/formats/dicom/records.h"
#include "stdlib/runtime/formats/matching.h"
#include "stdlib/runtime/formats/readers.h"
#include "stdlib/runtime/formats/structs.h"

#include <algorithm>

namespace dslc::formats {
namespace {

using namespace std::string_view_literals;

enum class Format {
  Nrrd,
  Nifti,
  MetaImage,
  Mgh,
  Transform,
  Dicom,
  DicomFolder,
  Png,
  Jpeg,
  Tiff,
  Npy,
  Npz,
  Table,
  Unknown
};

struct Signature {
  string_view start;
  Format format;
};
constexpr Signature signatures[] = {{"NRRD0", Format::Nrrd},    {"\xef\xbb\xbfNRRD0", Format::Nrrd},
                                    {"\x89PNG", Format::Png},   {"\xff\xd8\xff", Format::Jpeg},
                                    {"II*\0"sv, Format::Tiff},  {"MM\0*"sv, Format::Tiff},
                                    {"II+\0"sv, Format::Tiff},  {"MM\0+"sv, Format::Tiff},
                                    {"\x93NUMPY", Format::Npy}, {"PK\3\4", Format::Npz},
                                    {"PK\5\6", Format::Npz},    {"\xff\xfe", Format::Table},
                                    {"\xfe\xff", Format::Table}};

/// Files that turn up in place of data.
struct Stranger {
  size_t offset;
  string_view mark;
  const char *description;
};
constexpr Stranger strangers[] = {
    {0, "version https://git-lfs", "a Git LFS pointer, not the data; `git lfs pull` fetches them"},
    {0, "/annex/objects/", "a git-annex pointer, not the data; `git annex get` fetches them"},
    {0, "<!doctype html", "a web page (HTML), not the data; download it again"},
    {0, "<html", "a web page (HTML), not the data; download it again"},
    {0, "<?xml", "an XML document, not the data"},
    {0, "\x89HDF", "an HDF5 file; save the array as .npy"},
    {0, "MATLAB ", "a MATLAB file; save the array as .npy or CSV"},
    {0, "\xd0\xcf\x11\xe0", "an Excel workbook or another Office file; save the sheet as CSV"},
    {0, "GIF8", "a GIF image; save it as PNG"},
    {8, "WEBP", "a WebP image; save it as PNG"},
    {0, "%PDF", "a PDF document, not the data"},
    {0,
     "\xfd"
     "7zXZ",
     "compressed with xz; unpack it first"},
    {0, "\x28\xb5\x2f\xfd", "compressed with zstd; unpack it first"},
    {257, "ustar", "a tar archive; unpack it first"}};

const char *describeStranger(string_view start) {
  string_view text = trim(drop(start, start.starts_with("\xef\xbb\xbf") ? 3 : 0));
  for (const Stranger &stranger : strangers) {
    string_view place = stranger.offset ? drop(start, stranger.offset) : text;
    if (sameWord(take(place, stranger.mark.size()), stranger.mark))
      return stranger.description;
  }
  return nullptr;
}

bool isText(string_view start) {
  return std::ranges::none_of(
      start, [](char c) { return uint8_t(c) < ' ' && !contains(blanks, c) && c != '\x1a'; });
}

Format formatOf(string_view start) {
  if (drop(start, 128).starts_with("DICM") && !isText(start)) // its preamble may look like a TIFF
    return Format::Dicom;
  for (const Signature &signature : signatures)
    if (start.starts_with(signature.start))
      return signature.format;
  if (isNifti(start))
    return Format::Nifti;
  if (isMgh(start))
    return Format::Mgh;
  if (isMetaImage(start))
    return Format::MetaImage;
  if (isTransformFile(start))
    return Format::Transform;
  if (dicom::isDicom(start) && !isText(start))
    return Format::Dicom;
  return isText(start) && !describeStranger(start) ? Format::Table : Format::Unknown;
}

/// A tensor of no rows is written so, by NumPy too.
bool mayBeEmptyTable(const Type &type, string_view path) {
  return !type.isStruct && type.leaves[0].outerRank == 0 && type.leaves[0].shape.startsDynamic() &&
         (hasEnding(path, ".csv") || hasEnding(path, ".tsv") || hasEnding(path, ".txt"));
}

class InputFile {
public:
  InputFile(Files &files, const char *noun, const char *path)
      : report(files, dicomFolderOf(path).empty() ? noun : "input", path), source(report),
        path(path) {
    files.error.clear();
  }

  bool open(bool mayBeEmpty = false) {
    if (!dicomFolderOf(path).empty()) {
      format = Format::DicomFolder;
      return true;
    }
    if (!source.open(path))
      return false;
    char buffer[512];
    string_view start = source.peek(0, buffer, sizeof buffer);
    if (start.starts_with("\x1f\x8b"))
      compression = Compression::Gzip;
    else if (start.starts_with("BZh") && drop(start, 4).starts_with("1AY&SY"))
      compression = Compression::Bzip2;
    if (compression != Compression::None) {
      Stream stream(source, compression, 0);
      size_t got = 0;
      if (!stream.readSome(buffer, sizeof buffer, got) || (got < sizeof buffer && !stream.finish()))
        return false;
      start = {buffer, got};
    }
    if (start.empty() && !mayBeEmpty)
      return report.fail("is empty (0 bytes)");
    isEmpty = start.empty();
    format = formatOf(start);
    if (format == Format::Unknown) {
      const char *stranger = describeStranger(start);
      return report.fail(
          "is %s", stranger
                       ? stranger
                       : "in no known format: it is not a NRRD, NIfTI, DICOM, MetaImage, MGH, PNG, "
                         "TIFF, JPEG or NumPy file, nor a table");
    }
    return compression == Compression::None || format == Format::Nifti || format == Format::Mgh ||
           format == Format::Npy || unpack();
  }

  bool read(Reading &reading, const ReadOptions &options) {
    if (options.member[0] && format != Format::Npz)
      return report.fail("is not an .npz archive, so it has no member \"%s\"", options.member);
    Stream stream(source, compression, 0);
    switch (format) {
    case Format::Nrrd: return readNrrd(reading, source, path);
    case Format::Nifti: return readNifti(reading, stream, path);
    case Format::MetaImage: return readMetaImage(reading, source, path);
    case Format::Mgh: return readMgh(reading, stream);
    case Format::Transform: return report.fail("is an ITK transform; read it as a register.Affine");
    case Format::Dicom: return readDicom(reading, source, path);
    case Format::DicomFolder: return readDicomFolder(reading, path);
    case Format::Png: return readPng(reading, source);
    case Format::Jpeg: return readJpeg(reading, source);
    case Format::Tiff: return readTiff(reading, source);
    case Format::Npy: return readNpy(reading, stream);
    case Format::Npz: return readNpzMember(reading, source, options.member);
    case Format::Table: return readTable(reading, source);
    case Format::Unknown: break;
    }
    return false;
  }

  bool readStruct(const Type &type, Value &value, const ReadOptions &options) {
    if (format == Format::Npz)
      return readNpzStruct(source, type, options.member, value);
    if (format == Format::Transform && isAffine(type))
      return readTransform(source, type, value);
    if (areGradients(type) &&
        (format == Format::Nifti || format == Format::Mgh || namesFslTable(path)))
      return readFslGradients(report, path, type, value);
    if (areGradients(type) && format == Format::Nrrd) {
      Reading reading(report, nullptr, value);
      return read(reading, options) && readNrrdGradients(report, reading.header, type, value);
    }
    if (format == Format::Table)
      return readTableOfStructs(source, type, value);
    return report.fail(isAffine(type) ? "is not an ITK transform, an .npz archive or a table"
                                      : "is not an .npz archive or a table, which structs need");
  }

  bool readHeader(Header &header, const ReadOptions &options) {
    Value unused;
    Reading reading(report, nullptr, unused);
    List<Text> &warnings = report.files.warnings;
    size_t earlier = warnings.size();
    bool succeeded = read(reading, options) && reading.checkSize();
    warnings.resize(earlier); // the read that follows gives them
    header = std::move(reading.header);
    return succeeded;
  }

  Report report;
  Source source;
  Format format = Format::Unknown;
  bool isEmpty = false;

private:
  /// For the formats that are not read from front to back.
  bool unpack() {
    constexpr uint64_t limit = uint64_t(1) << 30;
    List<char> contents;
    {
      Stream stream(source, compression, 0);
      uint64_t size = 0;
      if (!stream.measure(limit, size))
        return false;
      if (size == limit)
        return report.fail("unpacks to more than 1 GB; unpack it first");
      contents.resize(size);
      if (!stream.read(contents.data(), size) || !stream.finish())
        return false;
    }
    source.replaceContents(std::move(contents));
    compression = Compression::None;
    return true;
  }

  const char *path;
  Compression compression = Compression::None;
};

} // namespace

bool readFile(Files &files, const Type &type, const char *path, Value &value,
              const ReadOptions &options) {
  if (type.isImageList())
    return readImageList(files, type, {&path, 1}, value);
  value = Value();
  InputFile file(files, type.isImage() ? "image file" : "file", path);
  if (!file.open(mayBeEmptyTable(type, path)))
    return false;
  if (const LeafType &leaf = type.leaves[0]; file.isEmpty) {
    file.report.warn("is empty (0 bytes), so it is taken for a table of no rows");
    Block &none = value.storage.add();
    if (!none.allocate(0))
      return file.report.outOfMemory(0);
    value.leaves.add({leaf.scalar, withDynamicAs(0, leaf.shape), none.data()});
    return true;
  }
  if (!type.isStruct) {
    Reading reading(file.report, &type.leaves[0], value);
    return file.read(reading, options) && reading.finish();
  }
  return file.readStruct(type, value, options);
}

bool readHeader(Files &files, const char *path, Header &header, const ReadOptions &options) {
  InputFile file(files, "file", path);
  return file.open() && file.readHeader(header, options);
}

bool surveyFile(Files &files, const char *path, FileSurvey &survey) {
  InputFile file(files, "file", path);
  if (!file.open())
    return false;
  survey.structure = file.format == Format::Transform ? "register.Affine"
                     : namesFslTable(path)            ? "diffusion.Gradients"
                                                      : "";
  survey.isTable = file.format == Format::Table;
  return file.format != Format::Npz || listNpzMembers(file.source, survey.members);
}

bool inspectFile(Files &files, const char *path, FileInfo &info, const ReadOptions &options) {
  Header header;
  if (!readHeader(files, path, header, options))
    return false;
  info.scalar = header.isScaled()                  ? Scalar::Float64
                : header.scalar == Scalar::Float16 ? Scalar::Float32
                                                   : header.scalar;
  info.shape = header.unpackedShape();
  info.imageDim = header.gridRank;
  info.isSpatial =
      header.facts.samples.areTensors() && isFloating(info.scalar) && header.gridRank > 1 &&
      info.shape.rank > header.gridRank &&
      (info.shape[info.shape.rank - 1] == 3 || info.shape[info.shape.rank - 1] == header.gridRank);
  info.isImageFormat = header.axes != Header::Exact && header.axes != Header::Table;
  return true;
}

} // namespace dslc::formats
