#include "stdlib/runtime/viewed/viewed.h"

#include "stdlib/runtime/thread_pool.h"
#include "stdlib/runtime/viewed/viewed_run.h"

#include <algorithm>
#include <csignal>
#include <cstring>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <tuple>
#include <unistd.h>

namespace dslc::runtime {
namespace {

bool takesFile(const Port &port) {
  return port.type.isStruct || port.type.leaves[0].shape.isDynamic();
}

/// Reads the inputs, and keeps them from one run to the next.
class Keeper {
public:
  explicit Keeper(const dsl_program &program) : program(program) {}

  int serve(Words words) {
    if (!renewHost()) {
      fail("", host->files.error.view());
      return 1;
    }
    describe(words);
    for (Command command;;) {
      pollfd sources[] = {{STDIN_FILENO, POLLIN, 0}, {toRun, 0, 0}};
      poll(sources, 2, -1);
      if (sources[1].revents != 0) {
        int status = endRun();
        Text cause("error: the program ended");
        if (WIFSIGNALED(status))
          cause.print(": %s", strsignal(WTERMSIG(status)));
        fail(serial.str(), cause.view());
      }
      if (sources[0].revents == 0)
        continue;
      if (!command.receive(STDIN_FILENO))
        return 0;
      if (command.is("run", 3))
        startRun(command);
      else if (command.is("stop", 1))
        endRun();
      else if (toRun >= 0 && command.words.size() > 1 && serial.view() == command.words[1])
        send(toRun, command.bytes.data(), command.bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    }
  }

private:
  bool renewHost() { return host.emplace(program).preparePorts(); }

  static void fail(const char *serial, std::string_view message) {
    Event event("failed", serial);
    event.string("message", message);
    event.send();
  }

  void describe(Words words) {
    Options options;
    Text error; // the first run reports it
    std::ignore = parseOptions(*host, words, options, error);
    List<bool> isOfInput;
    isOfInput.resize(words.size());
    Event event("program", "");
    event.number("hasStrands", program.strands != DSL_NO_STRANDS).open("inputs", '[');
    for (const Port &port : host->ports) {
      if (!port.isInput())
        continue;
      const dsl_port &declared = *port.declared;
      event.open(nullptr, '{').string("name", declared.name).string("type", declared.type);
      event.string("help", declared.help).number("takesFile", takesFile(port));
      event.number("isRequired", port.isRequired());
      event.string("default", *declared.file ? declared.file : declared.default_text);
      event.string("scalar", nameOf(port.type.leaves[0].scalar));
      event.shape("shape", port.type.leaves[0].shape).open("words", '[');
      const List<const char *> &given = options.ports[host->numberOf(port)].words;
      for (const char *value : given) {
        event.string(nullptr, value);
        for (size_t at = 0; at < words.size(); ++at) {
          isOfInput[at] |= words[at] <= value && value <= words[at] + std::strlen(words[at]);
          isOfInput[at] |= at + 1 < words.size() && words[at + 1] == value && value == given[0];
        }
      }
      event.close(']').close('}');
    }
    event.close(']').open("otherWords", '[');
    for (size_t at = 0; at < words.size(); ++at)
      if (!isOfInput[at])
        event.string(nullptr, words[at]);
    event.close(']');
    event.send();
  }

  bool read(Port &port, const PortOptions &given) {
    port.value = {};
    port.given = false;
    if (given.displacement)
      port.type.leaves[0].port.declared = formats::Declared::Spatial;
    if (given.words.empty()
            ? host->readDefaultFile(port)
            : (port.given = formats::readWords(host->files, port.type, given.words, port.value)))
      return true;
    Text cause = std::move(host->files.error);
    host->files.error = std::move(Text().print("-%s: %s", port.declared->name, cause.str()));
    return false;
  }

  /// Files are read together, as the first image sets the space of the others.
  bool readInputs(const Options &options) {
    Text names("files");
    for (const Port &port : host->ports)
      if (port.isInput() && takesFile(port))
        for (const char *word : options.ports[host->numberOf(port)].words)
          names.print("\n%s=%s", port.declared->name, word);
    bool readsFiles = names.view() != filesRead.view();
    if (readsFiles) {
      filesRead.clear();
      renewHost();
    }
    host->files.threads = options.threads > 0 ? options.threads : usableCores();
    for (Port &port : host->ports)
      if ((readsFiles || (port.isInput() && !takesFile(port))) &&
          !read(port, options.ports[host->numberOf(port)]))
        return false;
    if (readsFiles)
      showInputs();
    filesRead = std::move(names);
    return true;
  }

  void showInputs() {
    Event event("inputs", "");
    event.string("space", host->files.space).open("warnings", '[');
    for (const Text &warning : host->files.warnings)
      event.string(nullptr, warning.view());
    event.close(']').shape("grid", {}).open("ports", '[');
    for (Port &port : host->ports)
      if (port.isInput() && port.given && takesFile(port) && !port.type.isImageList() &&
          !event.addPort(port, /*keeps=*/false))
        return;
    event.close(']');
    event.send();
  }

  void startRun(const Command &command) {
    endRun();
    serial = Text(command.words[1]);
    Options options;
    host->files.error.clear();
    int sockets[2];
    if (!parseOptions(*host, Words(command.words).subspan(3), options, host->files.error) ||
        !readInputs(options))
      return fail(serial.str(), Text("error: ").append(host->files.error.view()).view());
    if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, sockets) != 0 || (process = fork()) < 0)
      return fail(serial.str(), "error: cannot start a process for the run");
    if (process == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      close(sockets[0]);
      host->serve(serial.str(), int32_t(std::strtol(command.words[2], nullptr, 10)), options,
                  sockets[1]);
    }
    close(sockets[1]);
    toRun = sockets[0];
  }

  int endRun() {
    int status = 0;
    if (toRun >= 0) {
      kill(process, SIGKILL);
      waitpid(process, &status, 0);
      close(std::exchange(toRun, -1));
    }
    return status;
  }

  const dsl_program &program;
  std::optional<ViewedRun> host;
  Text filesRead, serial;
  pid_t process = -1;
  int toRun = -1;
};

} // namespace

int serveViewer(const dsl_program &program, Words words) { return Keeper(program).serve(words); }

} // namespace dslc::runtime
