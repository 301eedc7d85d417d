// Starts the program in dicom/, and takes in what it sends.
#include "stdlib/runtime/formats/dicom/records.h"
#include "stdlib/runtime/formats/readers.h"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

namespace dslc::formats {

/// The bytes of its executable file; none in a runtime for another machine.
string_view dicomReaderProgram();

namespace {

using dicom::Record;

bool isFolder(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/// A file that has no name, and lasts while it is open.
class MemoryFile {
public:
  explicit MemoryFile(string_view bytes) {
    while (descriptor >= 0 && !bytes.empty())
      if (ssize_t done = write(descriptor, bytes.data(), bytes.size()); done > 0)
        bytes.remove_prefix(done);
      else if (errno != EINTR)
        close(std::exchange(descriptor, -1));
  }
  MemoryFile(const MemoryFile &) = delete;
  ~MemoryFile() { close(descriptor); }

  int descriptor = memfd_create("dslc-dicom", MFD_CLOEXEC);
};

class DicomReader {
public:
  DicomReader(Reading &reading, const char *path)
      : reading(reading), report(reading.report), path(path) {}
  ~DicomReader() {
    if (records)
      std::fclose(records);
    if (child > 0 && kill(child, SIGKILL) == 0)
      awaitStatus();
  }

  bool read(const char *series, string_view standardInput) {
    if (!start(series, standardInput))
      return false;
    for (Record record; receive(&record, sizeof record);) {
      if (record.bytes + 1 > capacity && !buffer.allocate(capacity = record.bytes + 1))
        return report.outOfMemory(capacity);
      if (!receive(buffer.data(), record.bytes))
        break;
      buffer.data()[record.bytes] = 0;
      if (record.kind == Record::End)
        return true;
      if (!take(record, reinterpret_cast<char *>(buffer.data())))
        return false;
    }
    constexpr int loaderFailed = 127;
    if (int status = awaitStatus(); WIFEXITED(status) && WEXITSTATUS(status) == loaderFailed)
      return report.fail("needs the library GDCM 3 (libgdcm3.0) for DICOM, which is not installed");
    return failForFile("is damaged: GDCM gives up on it");
  }

private:
  bool start(const char *series, string_view standardInput) {
    if (dicomReaderProgram().empty())
      return report.fail("cannot be read as DICOM by a program that was built on another kind of "
                         "machine; convert it to NIfTI or NRRD");
    MemoryFile input(standardInput), program(dicomReaderProgram());
    int ends[2];
    if (input.descriptor < 0 || program.descriptor < 0 || pipe2(ends, O_CLOEXEC))
      return failToStart(errno);
    fcntl(ends[0], F_SETPIPE_SZ, 1 << 20); // so that it decodes one slice while we take another
    records = fdopen(ends[0], "r");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input.descriptor, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    const char *words[] = {"dslc-dicom", path, series,
                           reading.wantsSamples() ? "samples" : "header", nullptr};
    int error = posix_spawn(&child, Text().print("/proc/self/fd/%d", program.descriptor).str(),
                            &actions, nullptr, const_cast<char **>(words), environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    return (!error && records) || failToStart(error ? error : ENOMEM);
  }

  bool failToStart(int error) {
    return report.fail("cannot be read, as the DICOM reader does not start: %s",
                       std::strerror(error));
  }

  bool receive(void *out, size_t bytes) {
    for (size_t done = 0; done < bytes; std::clearerr(records)) {
      done += std::fread(static_cast<char *>(out) + done, 1, bytes - done, records);
      if (done < bytes && (std::feof(records) || errno != EINTR))
        return false;
    }
    return true;
  }

  int awaitStatus() {
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
      continue;
    child = 0;
    return status;
  }

  bool failForFile(const char *problem) {
    if (file.empty() || file.view() == path)
      return report.fail("%s", problem);
    return report.fail("has the file \"%s\", which %s", file.str(), problem);
  }

  bool take(const Record &record, char *bytes) {
    switch (record.kind) {
    case Record::File:
      file = Text(bytes);
      if (!hasLayout && file.view() != path) // each is named again when it is decoded
        report.files.opened.add(Text(bytes));
      break;
    case Record::FileProblem: return failForFile(bytes);
    case Record::Problem: return report.fail("%s", bytes);
    case Record::Warning: report.warn("%s", bytes); break;
    case Record::Layout: return begin(*reinterpret_cast<dicom::Layout *>(bytes));
    case Record::Samples: return reading.put(bytes, record.bytes / sizeOf(reading.header.scalar));
    case Record::End: break;
    }
    return true;
  }

  bool begin(const dicom::Layout &layout) {
    hasLayout = true;
    Header &header = reading.header;
    header.scalar = layout.scalar;
    header.gridRank = 3;
    header.shape = {3, {layout.slices, layout.rows, layout.columns}};
    if (layout.channels > 1) {
      header.shape.add(layout.channels);
      header.facts.samples.components = Components::Colour;
    }
    if (layout.volumes > 1) {
      if (reading.wantedComponents() == 1 && reading.type->outerRank < spaceTime)
        return report.fail("has %" PRId64 " images at each position, such as times or echoes; read "
                           "it as an image(3)[?] or an image(4)[]",
                           layout.volumes);
      header.shape = Shape{1, {layout.volumes}}.then(header.shape);
      header.moveAxis(0, 3);
      header.facts.samples.keepsAxes = layout.channels > 1;
      if (layout.channels == 1)
        header.facts.samples.components = Components::List;
    }
    std::ranges::copy(layout.origin, header.geometry.origin);
    std::memcpy(header.geometry.steps, layout.steps, sizeof layout.steps);
    GridFacts &grid = header.facts.grid;
    grid.space = layout.isPlaced ? "LPS" : "";
    grid.millimetres = layout.isPlaced || layout.hasLengths;
    return !reading.wantsSamples() || reading.begin();
  }

  Reading &reading;
  Report &report;
  const char *const path;
  pid_t child = 0;
  std::FILE *records = nullptr;
  Block buffer;
  uint64_t capacity = 0;
  Text file; // that the reader is at
  bool hasLayout = false;
};

} // namespace

string_view dicomFolderOf(const char *path) {
  if (access(path, F_OK) == 0)
    return isFolder(path) && string_view(path) != "-" ? path : "";
  string_view folder = take(path, string_view(path).rfind('#'));
  return isFolder(Text(folder).str()) ? folder : "";
}

bool readDicomFolder(Reading &reading, const char *path) {
  Text folder(dicomFolderOf(path));
  reading.report.files.opened.add(Text(folder.view()));
  return DicomReader(reading, folder.str()).read(Text(drop(path, folder.size() + 1)).str(), "");
}

bool readDicom(Reading &reading, Source &source, const char *path) {
  if (source.isRegularFile() && !string_view(path).starts_with("/dev/"))
    return DicomReader(reading, path).read("", "");
  Block storage;
  string_view contents;
  return source.readRest(0, storage, contents) &&
         DicomReader(reading, "/dev/stdin").read("", contents);
}

} // namespace dslc::formats
