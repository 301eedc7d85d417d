// Finds the series in a folder.
#include "stdlib/runtime/formats/dicom/reader.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <strings.h>

namespace dslc::formats::dicom {
namespace {

namespace fs = std::filesystem;

/// Deep enough for a disc's DICOM/patient/study/series.
constexpr int deepestFolder = 4;

struct Contents {
  std::vector<File> images;
  std::vector<std::string> strangers;

  void addFile(const fs::path &path) {
    std::ifstream stream(path, std::ios::binary);
    if (!stream) {
      std::string cause = std::strerror(errno);
      send(Record::File, path.native());
      stop(Record::FileProblem, "cannot be opened: " + cause);
    }
    char start[132];
    if (isDicom({start, size_t(stream.read(start, sizeof start).gcount())})) {
      if (std::optional<File> file = describe(path))
        images.push_back(std::move(*file));
    } else if (strcasecmp(path.extension().c_str(), ".dcm") == 0) {
      send(Record::File, path.native());
      stop(Record::FileProblem, "is damaged: it does not start as a DICOM file does");
    } else {
      strangers.push_back(path);
    }
  }

  /// Looks into the folders within only if this one has no images of its own.
  void addFolder(const fs::path &folder, int depth) {
    std::error_code error;
    std::vector<fs::path> paths;
    for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error))
      if (!entry->path().filename().native().starts_with('.'))
        paths.push_back(entry->path());
    if (error)
      stop(Record::Problem, "cannot be listed at " + nameOf(folder) + ": " + error.message());
    std::ranges::sort(paths);
    size_t earlierImages = images.size(), earlierStrangers = strangers.size();
    for (const fs::path &path : paths)
      if (fs::is_regular_file(path, error) || !fs::exists(path, error)) // a link may be broken
        addFile(path);
    if (images.size() > earlierImages)
      return;
    strangers.resize(earlierStrangers);
    for (const fs::path &path : paths)
      if (depth < deepestFolder && fs::is_directory(path, error))
        addFolder(path, depth + 1);
  }
};

struct Series {
  std::string label; // its number, such as 3; or 3.1 and 3.2, if two share that
  std::vector<File> files;
};

std::vector<Series> groupBySeries(std::vector<File> files) {
  std::map<int64_t, std::map<std::string, std::vector<File>>> byNumber;
  std::map<std::string, int64_t> numberOfId; // its files need not agree on one
  for (File &file : files) {
    int64_t number = numberOfId.emplace(file.seriesId, file.seriesNumber).first->second;
    byNumber[number][file.seriesId].push_back(std::move(file));
  }
  std::vector<Series> all;
  for (auto &[number, byId] : byNumber)
    for (int place = 0; auto &[id, members] : byId)
      all.push_back(
          {std::to_string(number) + (byId.size() > 1 ? "." + std::to_string(++place) : ""),
           std::move(members)});
  return all;
}

std::string listOf(const std::vector<Series> &all) {
  std::string list;
  for (const auto &[label, files] : all) {
    const File &first = files[0];
    size_t frames = 0;
    for (const File &file : files)
      frames += file.frames.size();
    list += (list.empty() ? "#" : "; #") + label + " " + first.modality +
            (first.description.empty() ? "" : " \"" + first.description + '"') + ", " +
            std::to_string(first.pixels.columns) + " x " + std::to_string(first.pixels.rows) +
            " x " + std::to_string(frames) + ", from " + nameOf(first.path);
  }
  return list;
}

} // namespace

std::vector<File> findSeries(const std::string &folder, const std::string &choice) {
  Contents contents;
  contents.addFolder(folder, 0);
  if (contents.images.empty())
    stop(Record::Problem, "is a directory, not a file, and holds no DICOM images");
  if (size_t count = contents.strangers.size())
    send(Record::Warning, "has " + nameOf(contents.strangers[0]) +
                              (count > 1 ? " and " + std::to_string(count - 1) + " more" : "") +
                              ", skipped as not DICOM");
  std::vector<Series> all = groupBySeries(std::move(contents.images));
  for (Series &series : all)
    if (choice.empty() ? all.size() == 1
                       : choice == series.label || choice == series.files[0].seriesId)
      return std::move(series.files);
  if (!choice.empty())
    stop(Record::Problem, "names no series; the folder holds " + listOf(all));
  stop(Record::Problem, "holds " + std::to_string(all.size()) + " series; pick one, as in \"" +
                            folder + "#" + all[0].label + "\": " + listOf(all));
}

} // namespace dslc::formats::dicom
