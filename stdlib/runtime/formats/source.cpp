#include "stdlib/runtime/formats/source.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace dslc::formats {

Source::~Source() {
  if (descriptor >= 0)
    close(descriptor);
}

bool Source::open(const char *path) {
  bool isStandardInput = std::strcmp(path, "-") == 0;
  descriptor = isStandardInput ? dup(STDIN_FILENO) : ::open(path, O_RDONLY | O_CLOEXEC);
  struct stat status;
  if (descriptor < 0 || fstat(descriptor, &status))
    return report.fail("cannot be opened: %s", std::strerror(errno));
  if (isStandardInput)
    return readPipe();
  if (S_ISDIR(status.st_mode))
    return report.fail("is a directory, not a file");
  if (S_ISCHR(status.st_mode) && !isatty(descriptor))
    return report.fail("is a device, not a file");
  report.files.opened.add(Text(path));
  length = status.st_size;
  return S_ISREG(status.st_mode) || readPipe();
}

bool Source::openDataFile(const char *path) {
  descriptor = ::open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  struct stat status;
  if (descriptor < 0 || fstat(descriptor, &status))
    return report.fail("needs its data file \"%s\", which cannot be opened: %s", path,
                       std::strerror(errno));
  if (!S_ISREG(status.st_mode))
    return report.fail("has its data in \"%s\", which is not a regular file", path);
  List<Text> &opened = report.files.opened;
  if (std::ranges::none_of(opened, [&](const Text &known) { return known.view() == path; }))
    opened.add(Text(path));
  length = status.st_size;
  return true;
}

bool Source::readPipe() {
  constexpr size_t piece = 1 << 16;
  List<char> contents;
  for (size_t used = 0;;) {
    contents.resize(used + piece);
    ssize_t got = ::read(descriptor, &contents[used], piece);
    if (got < 0 && errno != EINTR)
      return report.fail("cannot be read: %s", std::strerror(errno));
    if (got > 0)
      used += got;
    if (got == 0) {
      contents.resize(used);
      replaceContents(std::move(contents));
      return true;
    }
  }
}

void Source::replaceContents(List<char> contents) {
  if (descriptor >= 0)
    close(std::exchange(descriptor, -1));
  memory = std::move(contents);
  length = memory.size();
}

bool Source::tryRead(uint64_t offset, void *out, size_t bytes) const {
  errno = 0;
  if (offset > length || bytes > length - offset)
    return false;
  if (descriptor < 0) {
    std::copy_n(memory.data() + offset, bytes, static_cast<char *>(out));
    return true;
  }
  for (size_t done = 0; done < bytes;) {
    ssize_t got =
        pread(descriptor, static_cast<char *>(out) + done, bytes - done, off_t(offset + done));
    if (got > 0)
      done += got;
    else if (got == 0 || errno != EINTR)
      return false;
  }
  return true;
}

bool Source::read(uint64_t offset, void *out, size_t bytes) {
  if (tryRead(offset, out, bytes))
    return true;
  if (errno)
    return report.fail("cannot be read: %s", std::strerror(errno));
  return report.fail("is truncated: it ends after %" PRIu64 " bytes", length);
}

std::string_view Source::peek(uint64_t offset, char *buffer, size_t bytes) const {
  bytes = offset < length ? std::min<uint64_t>(bytes, length - offset) : 0;
  return {buffer, tryRead(offset, buffer, bytes) ? bytes : 0};
}

bool Source::readRest(uint64_t offset, Block &storage, std::string_view &text) {
  offset = std::min(offset, length);
  if (!storage.allocate(length - offset))
    return report.outOfMemory(length - offset);
  text = {reinterpret_cast<const char *>(storage.data()), length - offset};
  return read(offset, storage.data(), text.size());
}

MappedBytes::MappedBytes(const Source &source, uint64_t offset, size_t bytes) {
  if (source.descriptor < 0 || offset + bytes > source.size())
    return;
  size_t lead = offset % sysconf(_SC_PAGESIZE);
  void *mapped =
      mmap(nullptr, lead + bytes, PROT_READ, MAP_SHARED, source.descriptor, off_t(offset - lead));
  if (mapped == MAP_FAILED)
    return;
  start = mapped;
  length = lead + bytes;
  // A page that cannot be read fails here, where touching it would raise a signal.
  if (madvise(start, length, MADV_POPULATE_READ) == 0)
    data = static_cast<uint8_t *>(start) + lead;
}

MappedBytes::~MappedBytes() {
  if (start)
    munmap(start, length);
}

} // namespace dslc::formats
