#include "compiler/cache.h"

#include "backend/llvm/compile.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Endian.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/xxhash.h>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <ctime>
#include <fstream>

namespace dslc {
namespace {

namespace fs = llvm::sys::fs;
using llvm::StringRef;

constexpr time_t unusedSecondsToExpire = 14 * 24 * 3600;
constexpr StringRef executableEnding = ".run", libraryEnding = ".so";

std::string hashOf(StringRef bytes) {
  llvm::XXH128_hash_t hash = llvm::xxh3_128bits(llvm::arrayRefFromStringRef(bytes));
  return llvm::utohexstr(hash.high64, true, 16) + llvm::utohexstr(hash.low64, true, 16);
}

/// Empty for a pipe and the like, whose next contents nothing predicts, and for a thin archive,
/// which only names its members.
std::string hashOfFile(const std::string &path) {
  if (!fs::exists(path))
    return "absent";
  if (!fs::is_regular_file(path))
    return "";
  auto bytes = llvm::MemoryBuffer::getFile(path, false, /*RequiresNullTerminator=*/false);
  StringRef contents = bytes ? (*bytes)->getBuffer() : "";
  return bytes && !contents.starts_with("!<thin>") ? hashOf(contents) : "";
}

int64_t nanoseconds(timespec time) { return time.tv_sec * 1'000'000'000LL + time.tv_nsec; }

/// When the file last changed, by the clock that `fileClock` reads; 0 if it is absent.
int64_t changeTime(const std::string &path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 ? nanoseconds(status.st_ctim) : 0;
}

int64_t fileClock() {
  timespec time{};
  clock_gettime(CLOCK_REALTIME_COARSE, &time);
  return nanoseconds(time);
}

std::string variable(const char *name) {
  const char *value = std::getenv(name);
  return value ? value : "";
}

std::string keyOf(const Invocation &invocation, llvm::ArrayRef<std::string> variant) {
  llvm::SmallString<128> workingFolder;
  fs::current_path(workingFolder);
  std::vector<std::string> parts = {workingFolder.str().str(), invocation.file, variable("DSLC_CC"),
                                    backend::describeTarget(invocation.target)};
  for (const std::string &own : {compilerPath(), runtimePath("libdsl_runtime.a")})
    parts.push_back(own + " " + std::to_string(changeTime(own)));
  for (llvm::ArrayRef<std::string> words :
       {llvm::ArrayRef(invocation.optionWords), llvm::ArrayRef(invocation.linkInputs), variant}) {
    parts.push_back(std::to_string(words.size()));
    llvm::append_range(parts, words);
  }
  return hashOf(llvm::join(parts, StringRef("\0", 1)));
}

std::string warningsOf(Compilation &compilation) {
  Diagnostics copy;
  copy.all() = compilation.diagnostics.all();
  std::string text;
  llvm::raw_string_ostream out(text);
  copy.flush(out);
  std::erase(text, '\0');
  return text;
}

/// The warnings, then paths and hashes, each ended by a NUL, then the length of those in 8 bytes.
/// Gives nothing if the build may not be kept: a file cannot be hashed, or it changed while the
/// compiler ran.
std::optional<std::string> recordOf(Compilation &compilation, int64_t started) {
  std::string record = warningsOf(compilation) + '\0';
  for (const std::string &path : compilation.dependencies()) {
    std::string hash = hashOfFile(path);
    if (hash.empty() || changeTime(path) >= started)
      return std::nullopt;
    record += path + '\0' + hash + '\0';
  }
  char length[8];
  llvm::support::endian::write64le(length, record.size());
  return record.append(length, sizeof length);
}

/// If it is, its files count as read.
bool isCurrent(int entry, SourceManager &sources, std::string &warnings) {
  auto buffer = llvm::MemoryBuffer::getOpenFile(entry, "", -1, /*RequiresNullTerminator=*/false);
  if (!buffer || (*buffer)->getBufferSize() < 8)
    return false;
  StringRef bytes = (*buffer)->getBuffer().drop_back(8);
  uint64_t length = llvm::support::endian::read64le(bytes.end());
  if (length == 0 || length > bytes.size())
    return false;
  std::vector<std::string> paths;
  auto [text, rest] = bytes.take_back(length).split('\0');
  warnings = text;
  while (!rest.empty()) {
    StringRef path, hash;
    std::tie(path, rest) = rest.split('\0');
    std::tie(hash, rest) = rest.split('\0');
    if (hash.empty() || hashOfFile(path.str()) != hash)
      return false;
    paths.push_back(path.str());
  }
  for (const std::string &path : paths)
    sources.addDependency(path);
  return true;
}

void removeExpired(const std::string &folder) {
  std::error_code error;
  for (fs::directory_iterator file(folder, error), end; !error && file != end;
       file.increment(error)) {
    struct stat status{};
    bool isEntry = (llvm::is_contained({executableEnding, libraryEnding},
                                       llvm::sys::path::extension(file->path())) &&
                    llvm::sys::path::stem(file->path()).size() == hashOf("").size()) ||
                   StringRef(file->path()).ends_with(".dslc-kernel");
    if (isEntry && stat(file->path().c_str(), &status) == 0 &&
        std::time(nullptr) - status.st_mtime > unusedSecondsToExpire)
      fs::remove(file->path());
  }
}

class Entry {
public:
  Entry(Compilation &compilation, llvm::ArrayRef<std::string> variant, StringRef ending)
      : compilation(compilation) {
    // We do not know which headers a C file reads, nor which file the linker will find for a name.
    bool knowsInputs = llvm::none_of(compilation.invocation.linkInputs, [](StringRef input) {
      return input.ends_with(".c") || input.starts_with("-L") ||
             (input.starts_with("-l") && input != "-lm");
    });
    folder = knowsInputs ? cacheFolder() : "";
    path = folder + "/" + keyOf(compilation.invocation, variant) + ending.str();
  }

  /// A descriptor of its file, or -1 if there is none that is current.
  int find() {
    int file = folder.empty() ? -1 : open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (file >= 0 && !isCurrent(file, compilation.sources, warnings))
      close(std::exchange(file, -1));
    if (file >= 0)
      futimens(file, nullptr);
    return file;
  }

  /// A full disk costs the next run a compilation, and this one nothing.
  bool store(const std::string &built) {
    if (folder.empty())
      return false;
    removeExpired(folder);
    std::optional<std::string> record = recordOf(compilation, started);
    if (!record || !(std::ofstream(built, std::ios::binary | std::ios::app) << *record).flush())
      return false;
    Compilation unreported({});
    return unreported.copy(built, path, /*executable=*/true) && unreported.commit();
  }

  std::string path, warnings;

private:
  Compilation &compilation;
  std::string folder;
  int64_t started = fileClock();
};

void execute(Compilation &compilation, int executable, llvm::ArrayRef<std::string> arguments) {
  std::string name = llvm::sys::path::stem(compilation.invocation.file).str();
  std::vector<char *> words = {name.data()};
  for (const std::string &argument : arguments)
    words.push_back(const_cast<char *>(argument.c_str()));
  words.push_back(nullptr);
  std::vector<std::string> read = compilation.dependencies();
  llvm::append_range(read, compilation.inspected);
  setenv(formats::sourcesVariable, llvm::join(read, "\n").c_str(), /*overwrite=*/1);
  compilation.finish();
  llvm::outs().flush();
  fexecve(executable, words.data(), environ);
}

} // namespace

std::string cacheFolder() {
  llvm::SmallString<128> folder(variable("DSLC_CACHE_DIR"));
  if (folder.empty() && llvm::sys::path::cache_directory(folder))
    llvm::sys::path::append(folder, "dslc");
  if (folder.empty() || fs::create_directories(folder, true, fs::owner_all) ||
      fs::access(folder, fs::AccessMode::Write))
    return "";
  return folder.str().str();
}

void runCached(Compilation &compilation, llvm::ArrayRef<std::string> variant, Build build,
               llvm::ArrayRef<std::string> arguments) {
  Entry entry(compilation, variant, executableEnding);
  if (int cached = entry.find(); cached >= 0) {
    execute(compilation, cached, arguments);
    close(cached);
  }
  std::optional<std::string> executable = build();
  if (!executable)
    return;
  entry.store(*executable);
  execute(compilation, open(executable->c_str(), O_RDONLY | O_CLOEXEC), arguments);
  compilation.fail("cannot run '" + *executable + "': " + std::strerror(errno));
}

std::optional<std::string> cachedLibrary(Compilation &compilation,
                                         llvm::ArrayRef<std::string> variant, Build build) {
  Entry entry(compilation, variant, libraryEnding);
  if (int cached = entry.find(); cached >= 0) {
    close(cached);
    llvm::errs() << entry.warnings;
    return entry.path;
  }
  std::optional<std::string> library = build();
  return library && entry.store(*library) ? entry.path : library;
}

} // namespace dslc
