#include "stdlib/runtime/formats/output.h"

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

bool isSpecial(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

} // namespace

void Files::removeUnfinishedOutput() const {
  for (const char *path : unfinishedOutputs)
    if (path[0])
      unlink(path);
}

Text realPathOf(const char *path) {
  Text file = followLinks(path);
  string_view folder = folderOf(file.view());
  char realFolder[PATH_MAX];
  if (!realpath(Text(folder).append('.').str(), realFolder))
    return file;
  return std::move(Text(realFolder).append('/').append(drop(file.view(), folder.size())));
}

Outputs::~Outputs() {
  files.removeUnfinishedOutput();
  for (char *path : files.unfinishedOutputs)
    path[0] = 0;
}

bool Outputs::commit() {
  SignalsHeld held;
  for (size_t index = 0; index < destinations.size(); ++index) {
    const char *destination = destinations[index].str();
    if (rename(files.unfinishedOutputs[index], destination) != 0) {
      const char *cause = std::strerror(errno);
      return Report(files, "output file", destination).fail("cannot be written: %s", cause);
    }
    files.unfinishedOutputs[index][0] = 0;
  }
  return true;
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
  Text destination = followLinks(path);
  string_view folder = folderOf(destination.view());

  SignalsHeld held;
  auto &slot = outputs.files.unfinishedOutputs[outputs.destinations.size()];
  for (int attempt = 0; descriptor < 0; ++attempt) {
    Text temporary(folder);
    temporary.print(".unfinished-%d-%d", int(getpid()), attempt);
    descriptor = ::open(temporary.str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor >= 0)
      std::snprintf(slot, sizeof slot, "%s", temporary.str());
    else if (errno == ENOENT)
      return report.fail("cannot be written: there is no directory \"%s\"", Text(folder).str());
    else if (errno != EEXIST)
      return failToWrite();
  }
  outputs.destinations.add(std::move(destination));
  if (exists)
    fchmod(descriptor, earlier.st_mode & 0777);
  return true;
}

bool Output::open() {
  if (isStandardOutput(path)) {
    std::fflush(stdout);
    descriptor = dup(STDOUT_FILENO);
  } else if (isSpecial(path)) {
    descriptor = ::open(path, O_WRONLY | O_CLOEXEC);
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
