#include "compiler/viewer/session.h"

#include "stdlib/runtime/viewed/viewed.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <thread>

namespace dslc::viewer {
namespace {

using llvm::StringRef;
using namespace std::chrono_literals;
namespace fs = std::filesystem;

std::string asText(StringRef bytes) {
  return json::isUTF8(bytes) ? bytes.str() : json::fixUTF8(bytes);
}

std::string contentsOf(const fs::path &path) {
  std::ifstream file(path);
  return {std::istreambuf_iterator(file), {}};
}

/// Those of a Make rule as dslc writes it, one on each line after the first.
void addPrerequisites(StringRef rule, Words &files) {
  for (StringRef line : llvm::drop_begin(llvm::split(rule.trim(), " \\\n  "))) {
    std::string &file = files.emplace_back();
    for (size_t at = 0; at < line.size(); ++at) {
      at += at + 1 < line.size() && (line[at] == '$' || line[at] == '\\');
      file += line[at];
    }
  }
}

fs::file_time_type timeOf(const std::string &file) {
  std::error_code ignored;
  return fs::last_write_time(file, ignored);
}

} // namespace

pid_t spawn(const Words &words, std::array<int, 3> descriptors) {
  std::vector<char *> pointers;
  for (const std::string &word : words)
    pointers.push_back(const_cast<char *>(word.c_str()));
  pointers.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (auto [own, given] : llvm::enumerate(descriptors))
    if (given >= 0)
      posix_spawn_file_actions_adddup2(&actions, given, int(own));
  posix_spawn_file_actions_addclosefrom_np(&actions, 3);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK); // to none
  pid_t process = -1;
  int error = posix_spawnp(&process, pointers[0], &actions, &attributes, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  return error == 0 ? process : -1;
}

Memory::Memory(int descriptor) {
  size_t size = lseek(descriptor, 0, SEEK_END);
  if (void *start = mmap(nullptr, size, PROT_READ, MAP_SHARED, descriptor, 0); start != MAP_FAILED)
    bytes = {static_cast<const char *>(start), size};
  close(descriptor);
}

Memory::~Memory() { munmap(const_cast<char *>(bytes.data()), bytes.size()); }

Session::Session(Settings given) : settings(std::move(given)) {
  state["file"] = asText(settings.file);
  state["isData"] = !settings.reader.empty();
  state["options"] = json::Array(llvm::map_range(settings.options, asText));
  state["isCompiling"] = true;
}

void Session::set(StringRef key, json::Value value) {
  state[key.str()] = std::move(value);
  ++version;
  changed.notify_all();
}

std::string Session::stateAfter(int64_t seen) {
  std::unique_lock lock(mutex);
  changed.wait_for(lock, 10s, [&] { return version != seen; });
  state["version"] = version;
  return llvm::formatv("{0}", json::Value(json::Object(state)));
}

std::shared_ptr<Memory> Session::memory(int64_t number) {
  std::scoped_lock lock(mutex);
  for (auto &[event, kept] : memories)
    if (kept.contains(number))
      return kept[number];
  return nullptr;
}

bool Session::send(const Words &command) {
  std::string packet = llvm::join(command, StringRef("\0", 1)) + '\0';
  std::scoped_lock lock(mutex);
  return packet.size() <= runtime::mostPacketBytes &&
         ::send(socket, packet.data(), packet.size(), MSG_NOSIGNAL | MSG_DONTWAIT) > 0;
}

std::string Session::write(const std::string &serial, const std::string &output,
                           const std::string &path) {
  std::unique_lock lock(mutex);
  auto isShown = [&] {
    const json::Object *run = state.getObject("run");
    return run && run->getString("serial") == serial && run->getString("event") == "outputs";
  };
  state.erase("written");
  if (isShown()) {
    lock.unlock();
    bool isSent = send({"write", serial, output, path});
    lock.lock();
    changed.wait_for(lock, 10min, [&] { return !isSent || state.get("written") || !isShown(); });
  }
  const json::Object *answer = state.getObject("written");
  return answer ? answer->getString("message").value_or("").str()
                : "the run that made this output has gone; run the program again";
}

void Session::take(json::Object event, int descriptor) {
  std::string name = event.getString("event").value_or("").str();
  event["number"] = version;
  if (descriptor >= 0) {
    auto &kept = memories[name];
    kept[version] = std::make_shared<Memory>(descriptor);
    if (kept.size() > 2)
      kept.erase(kept.begin());
  }
  if (name == "outputs" || name == "progress" || name == "failed")
    state["run"] = json::Object(event);
  set(name, std::move(event));
}

void Session::receiveEvents(int from, int64_t ofBuild) {
  std::string packet(runtime::mostPacketBytes, '\0');
  for (bool isOpen = true; isOpen;) {
    iovec piece{packet.data(), packet.size()};
    alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    msghdr message{.msg_iov = &piece,
                   .msg_iovlen = 1,
                   .msg_control = control,
                   .msg_controllen = sizeof control};
    ssize_t count = recvmsg(from, &message, MSG_CMSG_CLOEXEC);
    isOpen = count > 0;
    int descriptor = -1;
    if (const cmsghdr *header = isOpen ? CMSG_FIRSTHDR(&message) : nullptr)
      std::memcpy(&descriptor, CMSG_DATA(header), sizeof descriptor);
    json::Object event{{"event", "failed"}, {"message", "error: the program has ended"}};
    if (auto parsed = llvm::expectedToOptional(
            json::parse(asText({packet.data(), size_t(std::max<ssize_t>(count, 0))}))))
      event = std::move(*parsed->getAsObject());
    std::scoped_lock lock(mutex);
    if (ofBuild == build)
      take(std::move(event), descriptor);
    else if (descriptor >= 0)
      close(descriptor);
    if (!isOpen && ofBuild == build)
      socket = -1;
  }
  close(from);
}

void Session::startProgram(const std::string &executable) {
  std::unique_lock lock(mutex);
  pid_t old = process;
  if (old > 0)
    kill(old, SIGKILL);
  int sockets[2] = {-1, -1};
  socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets);
  Words words = {"env", std::string(runtime::viewedVariable) + "=1", executable};
  llvm::append_range(words, settings.arguments);
  process = spawn(words, {sockets[1], -1, -1});
  close(sockets[1]);
  socket = sockets[0];
  state.erase("run");
  std::thread(&Session::receiveEvents, this, socket, ++build).detach();
  lock.unlock();
  if (old > 0)
    waitpid(old, nullptr, 0);
}

Words Session::compile(const std::string &source) {
  fs::path executable = settings.scratch / "program", rule = settings.scratch / "rule",
           log = settings.scratch / "messages";
  Words words = {settings.compiler, source, "-o", executable, "--depfile", rule};
  llvm::append_range(words, settings.options);
  int descriptor = open(log.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600), status = 1;
  if (pid_t compiler = spawn(words, {-1, descriptor, descriptor}); compiler > 0)
    waitpid(compiler, &status, 0);
  close(descriptor);
  if (status == 0)
    startProgram(executable);

  std::string messages = contentsOf(log);
  Words files = {source};
  addPrerequisites(contentsOf(rule), files);
  // No rule is written for a module whose first version has errors.
  for (StringRef line : llvm::split(messages, '\n'))
    if (line.contains(": error: "))
      files.emplace_back(line.split(':').first);
  std::scoped_lock lock(mutex);
  state["messages"] = asText(messages);
  state["hasErrors"] = status != 0;
  set("isCompiling", false);
  return files;
}

void Session::followSources() {
  std::string source = settings.file;
  if (!settings.reader.empty())
    std::ofstream(source = settings.scratch / "data.dsl") << settings.reader;
  for (std::map<std::string, fs::file_time_type> times = {{source, {}}};;) {
    for (auto &[file, time] : times)
      time = timeOf(file);
    for (const std::string &file : compile(source))
      times.emplace(file, timeOf(file));
    while (llvm::all_of(times, [](auto &each) { return timeOf(each.first) == each.second; }))
      std::this_thread::sleep_for(15ms);
    std::scoped_lock lock(mutex);
    set("isCompiling", true);
  }
}

} // namespace dslc::viewer
