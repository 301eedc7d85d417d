// The program that is being viewed: it is compiled whenever its files change, and its latest events
// are kept for the page. stdlib/runtime/viewed/viewed.h describes those.
#pragma once

#include <llvm/Support/JSON.h>

#include <condition_variable>
#include <filesystem>
#include <map>
#include <mutex>

namespace dslc::viewer {

namespace json = llvm::json;
using Words = std::vector<std::string>;

struct Settings {
  std::string compiler;
  std::string file;   ///< as the user named it
  std::string reader; ///< if the file is data, the source that reads it
  Words options, arguments;
  std::filesystem::path scratch;
};

/// The leaves that came with an event.
class Memory {
public:
  explicit Memory(int descriptor);
  Memory(const Memory &) = delete;
  Memory &operator=(const Memory &) = delete;
  ~Memory();

  std::string_view bytes;
};

/// Any thread may call it.
class Session {
public:
  explicit Session(Settings settings);

  [[noreturn]] void followSources();
  /// As JSON. It first waits a while for a state other than `seen`.
  std::string stateAfter(int64_t seen);
  /// Null once newer ones have replaced it.
  std::shared_ptr<Memory> memory(int64_t number);
  bool send(const Words &command);
  /// Gives the cause if the output was not written.
  std::string write(const std::string &serial, const std::string &output, const std::string &path);

  const Settings settings;

private:
  /// Gives the files that it named.
  Words compile(const std::string &source);
  void startProgram(const std::string &executable);
  void receiveEvents(int from, int64_t ofBuild);
  void take(json::Object event, int descriptor);
  void set(llvm::StringRef key, json::Value value);

  std::mutex mutex;
  std::condition_variable changed;
  json::Object state;
  int64_t version = 0, build = 0;
  int socket = -1;
  pid_t process = -1;
  /// The page may still be reading those before the latest.
  std::map<std::string, std::map<int64_t, std::shared_ptr<Memory>>> memories;
};

/// With the descriptors 0, 1 and 2 that are given; -1 keeps ours. Negative if it cannot start.
pid_t spawn(const Words &words, std::array<int, 3> descriptors);

} // namespace dslc::viewer
