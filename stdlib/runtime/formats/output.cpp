#include "stdlib/runtime/formats/output.h"

#include "stdlib/runtime/formats/bzip2_packer.h"
#include "stdlib/runtime/formats/spelling.h"

#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace dslc::formats {
namespace {

/// Keeps signal handlers from seeing the list of temporary files while it changes.
class SignalsHeld {
public:
  SignalsHeld() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
  }
  ~SignalsHeld() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }

private:
  sigset_t before;
};

string_view folderOf(string_view path) { return take(path, path.rfind('/') + 1); }

/// Renaming onto a link would replace the link, and not the file that it stands for.
Text followLinks(const char *path) {
  Text result(path);
  char target[PATH_MAX];
  for (int depth = 0; depth < 40; ++depth) {
    ssize_t length = readlink(result.str(), target, sizeof target);
    if (length <= 0)
      break;
    Text next(target[0] == '/' ? "" : folderOf(result.view()));
    next.append({target, size_t(length)});
    result = std::move(next);
  }
  return result;
}

bool isStandardOutput(string_view path) { return path == "-" || path == "/dev/stdout"; }

/// A pipe, a device, or a file that the process has open and that must stay the same file.
bool isSpecial(const char *path) {
  struct stat status;
  string_view name = path;
  return name == "/dev/stderr" || name.starts_with("/dev/fd/") ||
         (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

} // namespace

Text realPathOf(const char *path) {
  Text file = followLinks(path);
  string_view folder = folderOf(file.view());
  char realFolder[PATH_MAX];
  if (!realpath(Text(folder).append('.').str(), realFolder))
    return file;
  return std::move(Text(realFolder).append('/').append(drop(file.view(), folder.size())));
}

void Outputs::removeUnfinished() const {
  for (const Pending &file : pending)
    unlink(file.temporary.str());
}

void Outputs::discard() {
  SignalsHeld held;
  removeUnfinished();
  pending.clear();
}

bool Outputs::checkNotSource(const char *path) const {
  struct stat output, source;
  if (stat(path, &output) != 0 || !S_ISREG(output.st_mode))
    return true;
  for (const Text &name : sources)
    if (stat(name.str(), &source) == 0 && source.st_dev == output.st_dev &&
        source.st_ino == output.st_ino)
      return Report(files, "output file", path)
          .fail("is also an input of the compiler; name another");
  return true;
}

bool Outputs::commit() {
  SignalsHeld held;
  size_t done = 0;
  for (Pending &file : pending) {
    const char *from = file.temporary.str(), *to = file.destination.str();
    struct stat earlier;
    file.isNew = stat(to, &earlier) != 0;
    // An exchange keeps the earlier file, under the temporary name. Not every file system has it.
    file.isExchanged = &file != &pending.back() && !file.isNew && S_ISREG(earlier.st_mode) &&
                       renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_EXCHANGE) == 0;
    if (!file.isExchanged && rename(from, to) != 0) {
      const char *cause = std::strerror(errno);
      Report(files, "output file", to).fail("cannot be written: %s", cause);
      break;
    }
    ++done;
  }
  bool isWhole = done == pending.size();
  for (const Pending &file : std::span(pending.data(), isWhole ? 0 : done)) {
    if (file.isExchanged)
      rename(file.temporary.str(), file.destination.str());
    else if (file.isNew)
      unlink(file.destination.str());
  }
  discard();
  return isWhole;
}

Output::Output(Outputs &outputs, const char *path)
    : outputs(outputs), path(path), report(outputs.files, "output file", path) {}

Output::~Output() {
  if (descriptor >= 0)
    ::close(descriptor);
}

bool Output::failToWrite() { return report.fail("cannot be written: %s", std::strerror(errno)); }

bool Output::createTemporary() {
  struct stat earlier;
  bool exists = stat(path, &earlier) == 0;
  if (exists && S_ISDIR(earlier.st_mode))
    return report.fail("cannot be written: it is a directory");
  if (exists ? access(path, W_OK) != 0 : errno != ENOENT || !path[0])
    return failToWrite();
  if (!outputs.checkNotSource(path))
    return false;
  Text destination = followLinks(path), real = realPathOf(path);
  for (const Outputs::Pending &other : outputs.pending)
    if (realPathOf(other.destination.str()).view() == real.view())
      return report.fail("would be written twice; name another");
  string_view folder = folderOf(destination.view());

  SignalsHeld held;
  for (int attempt = 0; descriptor < 0; ++attempt) {
    Text temporary(folder);
    temporary.print(".unfinished-%d-%d", int(getpid()), attempt);
    descriptor =
        ::open(temporary.str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, isExecutable ? 0777 : 0666);
    if (descriptor >= 0)
      outputs.pending.add({std::move(temporary), Text(destination.view())});
    else if (errno == ENOENT)
      return report.fail("cannot be written: there is no directory \"%s\"", Text(folder).str());
    else if (errno != EEXIST)
      return failToWrite();
  }
  if (exists && !isExecutable)
    fchmod(descriptor, earlier.st_mode & 0777);
  return true;
}

bool Output::open() {
  if (isStandardOutput(path)) {
    std::fflush(stdout);
    descriptor = dup(STDOUT_FILENO);
  } else if (isSpecial(path)) {
    descriptor = ::open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);
  } else {
    return createTemporary();
  }
  return descriptor >= 0 || failToWrite();
}

bool Output::check() {
  if (isStandardOutput(path))
    return true;
  if (isSpecial(path))
    return access(path, W_OK) == 0 || failToWrite();
  outputs.files.checked.add(realPathOf(path));
  return createTemporary();
}

bool Output::write(const void *data, size_t bytes) {
  return packer ? packer->write(data, bytes) : store(data, bytes);
}

bool Output::store(const void *data, size_t bytes) {
  for (size_t done = 0; done < bytes;) {
    ssize_t written = ::write(descriptor, static_cast<const char *>(data) + done, bytes - done);
    if (written >= 0)
      done += written;
    else if (errno != EINTR)
      return failToWrite();
  }
  return true;
}

bool Output::close() { return ::close(std::exchange(descriptor, -1)) == 0 || failToWrite(); }

} // namespace dslc::formats
