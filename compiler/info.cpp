#include "compiler/info.h"

#include "compiler/rereadable.h"
#include "frontend/parse.h"
#include "frontend/wording.h"
#include "stdlib/runtime/formats/convert.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Format.h>
#include <llvm/Support/Path.h>

#include <cmath>

namespace dslc {
namespace {

using formats::Scalar;
using llvm::StringRef;

std::string numberText(double number) {
  char text[32];
  std::snprintf(text, sizeof text,
                number == std::floor(number) && std::fabs(number) < 1e15 ? "%.0f" : "%.7g",
                number + 0.0);
  return text;
}

template <typename Number> std::string joined(llvm::ArrayRef<Number> numbers, StringRef between) {
  return llvm::join(llvm::map_range(numbers, [](Number n) { return numberText(double(n)); }),
                    between);
}

llvm::ArrayRef<int64_t> extentsOf(const formats::Shape &shape) {
  return {shape.extents, size_t(shape.rank)};
}

std::string rangeOf(const formats::Leaf &leaf) {
  double least = INFINITY, greatest = -INFINITY, piece[1024];
  int64_t count = leaf.shape.count(), missing = 0;
  for (int64_t first = 0; first < count; first += std::ssize(piece)) {
    size_t length = std::min(count - first, std::ssize(piece));
    formats::convert(leaf.scalar,
                     static_cast<const char *>(leaf.data) + first * sizeOf(leaf.scalar),
                     Scalar::Float64, piece, length);
    for (double number : llvm::ArrayRef(piece, length)) {
      least = std::fmin(least, number);
      greatest = std::fmax(greatest, number);
      missing += std::isnan(number);
    }
  }
  return (missing < count ? numberText(least) + " to " + numberText(greatest) : "no numbers") +
         (missing ? ", and " + counted(missing, "NaN") : "");
}

/// Single precision is the quickest, so it is also offered for doubles.
std::string elementsOf(Scalar scalar) {
  return isFloating(scalar) ? "" : "<" + std::string(nameOf(scalar)) + ">";
}

std::string tensorType(Scalar scalar, llvm::ArrayRef<int64_t> shape, bool freesRows) {
  if (shape.empty())
    return isFloating(scalar) ? "real" : nameOf(scalar);
  std::vector<int64_t> extents(shape);
  if (freesRows)
    extents[0] = formats::dynamicExtent;
  return "tensor" + elementsOf(scalar) + shapeText(extents);
}

/// The text as a name of the language, or else `otherwise`.
std::string nameFrom(StringRef text, const char *otherwise) {
  std::string name;
  for (char letter : text)
    name += llvm::isAlnum(letter) ? letter : '_';
  SourceManager sources;
  Diagnostics errors;
  return parse(sources.add("", "int " + name + ";"), errors) && !errors.hasErrors() ? name
                                                                                    : otherwise;
}

class Description {
public:
  Description(const std::string &path, llvm::raw_ostream &out) : path(path), out(out) {}

  bool write() {
    formats::FileSurvey survey;
    if (!surveyFile(files, path.c_str(), survey))
      return false;
    std::vector<std::string> members;
    for (const formats::Text &member : survey.members)
      members.emplace_back(member.view());
    if (*survey.structure)
      return writeStandardStruct(survey.structure);
    if (llvm::is_contained(members, "samples") && llvm::is_contained(members, "origin"))
      return writeArchivedImage();
    if (members.size() > 1)
      return writeMembers(members);
    formats::FileInfo info;
    if (!inspectFile(files, path.c_str(), info))
      return survey.isTable && writeTextTable();
    if (info.isImageFormat && info.imageDim >= 1 && info.imageDim <= 3)
      return writeImage(info);
    if (!writeArray(info.scalar, info.shape, ""))
      return false;
    declare(tensorType(info.scalar, extentsOf(info.shape), /*freesRows=*/true));
    return true;
  }

  formats::Files files;
  DataReader reader;

private:
  void line(StringRef label, const llvm::Twine &text) {
    out << "  " << llvm::left_justify(label, 12) << ' ' << text << '\n';
  }

  void declare(const std::string &type) {
    StringRef stem = llvm::sys::path::filename(StringRef(path).rtrim('/'));
    reader.input = nameFrom(stem.take_front(stem.find_first_of(".#")), "data");
    sourceLine("declaration", "input " + type + " " + reader.input + ";");
  }

  void sourceLine(StringRef label, const llvm::Twine &text) {
    line(label, text);
    reader.source += text.str() + "\n";
  }

  bool read(const std::string &typeText, const std::string &member = "") {
    return type.parse(typeText) &&
           readFile(files, type, path.c_str(), value, {.member = member.c_str()});
  }

  llvm::ArrayRef<double> numbersOf(size_t leaf) const {
    return {static_cast<const double *>(value.leaves[leaf].data),
            size_t(value.leaves[leaf].shape.count())};
  }

  bool writeArray(Scalar scalar, const formats::Shape &shape, const std::string &member) {
    std::string own = nameOf(scalar), size = shape.rank ? joined(extentsOf(shape), " x ") : "one";
    if (!read(shape.rank ? "tensor<" + own + ">" + shapeText(extentsOf(shape)) : own, member))
      return false;
    std::string range = scalar == Scalar::String ? "" : rangeOf(value.leaves[0]);
    if (!member.empty()) {
      line(member, size + " " + own + (range.empty() ? "" : ", " + range));
      return true;
    }
    line("size", size);
    line("type", own);
    if (!range.empty())
      line("range", range);
    return true;
  }

  bool writeMembers(const std::vector<std::string> &members) {
    std::string declarations;
    for (const std::string &member : members) {
      formats::FileInfo info;
      if (!inspectFile(files, path.c_str(), info, {.member = member.c_str()}) ||
          !writeArray(info.scalar, info.shape, member))
        return false;
      if (nameFrom(member, "") == member)
        declarations += tensorType(info.scalar, extentsOf(info.shape), false) + " " + member + "; ";
    }
    if (!declarations.empty()) {
      sourceLine("struct", "struct Arrays { " + declarations + "}");
      declare("Arrays");
    }
    return true;
  }

  /// The first error stands if it is no table of text either.
  bool writeTextTable() {
    formats::Text firstError = std::move(files.error);
    if (!read("tensor<string>[?,?]")) {
      files.error = std::move(firstError);
      return false;
    }
    line("size", joined(extentsOf(value.leaves[0].shape), " x ") + ", with any header");
    line("type", "text; a sequence of structs reads each column as its member's type");
    declare("tensor<string>[?," + std::to_string(value.leaves[0].shape[1]) + "]");
    return true;
  }

  bool writeStandardStruct(StringRef name) {
    bool isTransform = name == "register.Affine";
    if (!read(isTransform ? "Affine{matrix:tensor<float64>[?,?],offset:tensor<float64>[?]}"
                          : "Gradients{b:tensor<float64>[?],directions:tensor<float64>[?,3]}"))
      return false;
    if (isTransform) {
      size_t dim = numbersOf(1).size();
      for (size_t row = 0; row < dim; ++row)
        line(row ? "" : "matrix", joined(numbersOf(0).slice(row * dim, dim), ", "));
      line("offset", joined(numbersOf(1), ", "));
      line("space", files.space);
    } else {
      line("size", counted(numbersOf(0).size(), "gradient"));
      line("b-values", rangeOf(value.leaves[0]));
    }
    sourceLine("import", "import " + name.split('.').first + ";");
    declare(name.str());
    return true;
  }

  bool writeArchivedImage() {
    formats::FileInfo info, origin;
    if (!inspectFile(files, path.c_str(), info, {.member = "samples"}) ||
        !inspectFile(files, path.c_str(), origin, {.member = "origin"}))
      return false;
    info.imageDim = int(std::clamp<int64_t>(origin.shape.count(), 1, formats::spaceTime));
    return writeImage(info);
  }

  bool writeImage(const formats::FileInfo &info) {
    size_t dim = info.imageDim;
    formats::Shape stored = info.shape.from(info.imageDim);
    std::string grid = "(" + std::to_string(dim) + ")";
    if (!read("multichannel image<" + std::string(nameOf(info.scalar)) + ">" + grid +
              shapeText(extentsOf(stored))))
      return false;
    const formats::Facts &facts = files.images[0].facts;
    std::vector<int64_t> sizes(extentsOf(value.leaves[0].shape).take_front(dim)),
        sample(extentsOf(stored));
    std::ranges::reverse(sizes);
    line(
        "size",
        joined<int64_t>(sizes, " x ") +
            (sample.empty() ? "" : ", with " + joined<int64_t>(sample, " x ") + " in each sample"));
    line("type", nameOf(info.scalar));
    line("range", rangeOf(value.leaves[0]));
    writeGeometry(dim, facts);
    bool isSeries =
        !facts.samples.lackSeries(stored.rank) && (facts.samples.series.isKnown() || sample[0] > 4);
    if (isSeries)
      sample[0] = formats::dynamicExtent;
    if (const formats::Series &series = facts.samples.series; isSeries && series.step != 0)
      line("time step", StringRef(numberText(series.step) + " " + series.unit.str()).rtrim());
    declare((info.isSpatial ? "spatial image" : "image") + elementsOf(info.scalar) + grid +
            shapeText(sample));
    return true;
  }

  void writeGeometry(size_t dim, const formats::Facts &facts) {
    std::vector<std::vector<double>> axes(dim);
    std::vector<double> spacing(dim);
    for (auto [place, entry] : llvm::enumerate(numbersOf(2))) {
      axes[place % dim].push_back(entry);
      spacing[place % dim] = std::hypot(spacing[place % dim], entry);
    }
    line("spacing", joined<double>(spacing, " x ") + (facts.grid.millimetres > 0 ? " mm" : ""));
    line("space", facts.grid.space.empty() ? "none named" : facts.grid.space.str());
    line("origin", joined(numbersOf(1), ", "));
    for (size_t axis = 0; axis < dim; ++axis) {
      for (double &component : axes[axis])
        component = std::round(component / spacing[axis] * 1e6) / 1e6;
      line("axis " + std::to_string(axis), joined<double>(axes[axis], ", "));
    }
  }

  const std::string &path;
  llvm::raw_ostream &out;
  formats::Type type;
  formats::Value value;
};

} // namespace

std::optional<DataReader> readerOf(Compilation &compilation, const std::string &path) {
  Description description(path, llvm::nulls());
  if (description.write())
    return description.reader;
  compilation.fail(description.files.error.view());
  return std::nullopt;
}

void describeFiles(Compilation &compilation) {
  const Invocation &invocation = compilation.invocation;
  for (const std::string &path :
       llvm::concat<const std::string>(llvm::ArrayRef(invocation.file), invocation.arguments)) {
    std::string text;
    llvm::raw_string_ostream out(text);
    std::optional<std::string> readable = rereadable(compilation, path);
    if (!readable)
      continue;
    Description description(*readable, out);
    if (description.write())
      llvm::outs() << path << '\n' << text;
    else
      compilation.fail(description.files.error.view());
    for (const formats::Text &warning : description.files.warnings)
      compilation.diagnostics.warning({}, warning.view());
  }
}

} // namespace dslc
