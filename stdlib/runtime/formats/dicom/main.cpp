#include "stdlib/runtime/formats/dicom/reader.h"

#include <gdcmTrace.h>

#include <algorithm>
#include <cstdio>
#include <sys/resource.h>
#include <sys/stat.h>

namespace dslc::formats::dicom {
namespace {

std::string_view root;

void read(const std::string &path, const std::string &choice, bool wantsSamples) {
  root = path;
  std::vector<File> files;
  if (struct stat status; stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode))
    files = findSeries(path, choice);
  else if (std::optional<File> file = describe(path))
    files.push_back(*file);
  else
    stop(Record::Problem, "is a DICOM file that holds no image");

  Layout layout;
  std::vector<Slice> slices = stack(files, layout);
  layout.scalar = scalarFor(slices);
  if (std::ranges::any_of(files, &File::isInverted))
    send(Record::Warning, "stores white as its least value (MONOCHROME1), so it is inverted");
  send(Record::Layout, {reinterpret_cast<const char *>(&layout), sizeof layout});
  if (wantsSamples)
    sendSamples(slices, layout.scalar);
  send(Record::End, "");
}

} // namespace

void send(Record::Kind kind, std::string_view bytes) {
  Record record = {kind, bytes.size()};
  std::fwrite(&record, sizeof record, 1, stdout);
  std::fwrite(bytes.data(), 1, bytes.size(), stdout);
  if (std::fflush(stdout))
    std::_Exit(1);
}

void stop(Record::Kind kind, const std::string &problem) {
  send(kind, problem);
  std::_Exit(1);
}

std::string nameOf(const std::string &path) {
  size_t start = path.find_first_not_of('/', root.size());
  return '"' + (start == std::string::npos ? path : path.substr(start)) + '"';
}

} // namespace dslc::formats::dicom

int main(int count, char **words) {
  if (count != 4)
    return 2;
  rlimit noCoreFile = {0, 0}; // it would hold the patient's details
  setrlimit(RLIMIT_CORE, &noCoreFile);
  gdcm::Trace::WarningOff();
  gdcm::Trace::ErrorOff();
  dslc::formats::dicom::read(words[1], words[2], std::string_view(words[3]) == "samples");
}
