#include "stdlib/runtime/executable/session.h"

#include "stdlib/runtime/clock.h"
#include "stdlib/runtime/cpu_features.h"
#include "stdlib/runtime/executable/help.h"
#include "stdlib/runtime/executable/outputs.h"
#include "stdlib/runtime/executable/progress.h"
#include "stdlib/runtime/executable/ranks.h"
#include "stdlib/runtime/gpu/listing.h"
#include "stdlib/runtime/thread_pool.h"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <tuple>

namespace dslc::runtime {
namespace {

class Session final : public Host {
public:
  Session(const dsl_program &program, Ranks &ranks, const char *command, Words words)
      : Host(program), ranks(ranks), command(command), words(words) {}

  int execute() {
    if (!prepare())
      addFaultOfFiles();
    if (ranks.meet(run.root) && !options.onlyAsks())
      work();
    if (run.root.fault().empty())
      return 0;
    std::fflush(stdout);
    say("", run.root.fault().data());
    return 1;
  }

  void noteFiles() override {
    for (const Text &path : files.opened)
      note("read %s", path.str());
    files.opened.clear();
    showWarnings();
  }

  bool publish(dsl_context &context, Port &output) override {
    if (!ranks.meet(context)) // so that nothing is written after another rank's fault
      return false;
    if (!ranks.isFirst())
      return true;
    double start = secondsNow();
    std::fflush(run.printTo ? run.printTo : stdout);
    note("writing %s", outputs.pathOf(output, snapshotUnderWay).str());
    bool written = outputs.write(output, snapshotUnderWay);
    showWarnings();
    if (!written)
      addFaultOfFiles();
    writingSeconds += secondsNow() - start;
    return written;
  }

  int32_t nextRequest(dsl_context &context, StrandCounts counts) override {
    progress.report(counts);
    snapshotUnderWay = -1;
    int32_t limit = options.stepLimit > 0 ? options.stepLimit : INT32_MAX;
    int32_t period = options.snapshotPeriod;
    bool isOver = hasStepped && (counts.active == 0 || counts.steps >= limit);

    if (period > 0 && counts.steps != lastSnapshot && (isOver || counts.steps % period == 0)) {
      if (counts.active + counts.stable == 0)
        return abort(context, "error: no strand is alive, so there is no snapshot to write");
      snapshotUnderWay = lastSnapshot = counts.steps;
      return DSL_REQUEST_SNAPSHOT;
    }
    if (isOver) {
      note("%d steps done; %d strands are stable and %d active", counts.steps, counts.stable,
           counts.active);
      if (const char *fault = whyNoOutput(counts))
        return abort(context, fault);
      return DSL_REQUEST_FINISH;
    }
    if (!std::exchange(hasStepped, true))
      note("running %d strands", counts.active);
    int32_t steps = options.stepLimit > 0 ? limit - counts.steps : INT32_MAX;
    return period > 0 ? std::min(steps, period - counts.steps % period) : steps;
  }

  /// Safe to call in a signal handler.
  void tidyUp() {
    outputs.removeUnfinished();
    progress.erase();
  }

private:
  /// False, with the message in `files.error`, if the work cannot start.
  bool prepare() {
    if (!preparePorts())
      return false;
    if (!parseOptions(*this, words, options, files.error)) {
      files.error.print("\nRun '%s --help' for the options.", command);
      return false;
    }
    for (Port &port : ports)
      if (options.ports[numberOf(port)].displacement)
        port.type.leaves[0].port.declared = formats::Declared::Spatial;
    if (options.help != Options::Help::None) {
      auto help = options.help == Options::Help::Long ? longHelp : shortHelp;
      if (ranks.isFirst())
        std::fputs(help(*this, command).str(), stderr);
      return true;
    }
    if (Text lines; options.listsDevices())
      return gpu::listDevices(lines, files.error) && std::fputs(lines.str(), stdout) >= 0;
    run.deviceChoice = options.device;
    if (char message[256]; !checkCpuFeatures(program.features, message)) {
      files.error.append(message);
      return false;
    }
    files.threads = run.threads = options.threads > 0 ? options.threads : ranks.usableCores();
    if (!ranks.isFirst())
      options.printPath = "/dev/null";
    return (!ranks.isFirst() || outputs.check()) && readInputs() && openPrintFile();
  }

  void addFaultOfFiles() { run.root.addToFault(Text("error: ").append(files.error.view()).view()); }

  void say(const char *label, const char *text) {
    if (ranks.isFirst())
      progress.say(label, text);
  }

  static int32_t abort(dsl_context &context, const char *message) {
    context.addToFault(message);
    return DSL_REQUEST_ABORT;
  }

  template <typename... Arguments> void note(const char *format, Arguments... arguments) {
    if (options.verbose)
      say("", Text().print(format, arguments...).str());
  }

  void showWarnings() {
    for (const Text &warning : files.warnings)
      say("warning: ", warning.str());
    files.warnings.clear();
  }

  bool readInput(Port &port) {
    const PortOptions &given = options.ports[numberOf(port)];
    if (given.words.empty())
      return readDefaultFile(port);
    port.given = formats::readWords(files, port.type, given.words, port.value);
    return port.given;
  }

  bool readInputs() {
    for (Port &port : ports) {
      bool isRead = readInput(port);
      noteFiles();
      if (isRead)
        continue;
      Text cause = std::move(files.error);
      if (port.isInput())
        files.error.print("-%s: %s", port.declared->name, cause.str());
      else
        files.error.print("%s: %s", port.declared->where, cause.str());
      return false;
    }
    return true;
  }

  bool openPrintFile() {
    return !options.printsToFile() || (run.printTo = outputs.openPrintFile());
  }

  bool closePrintFile() {
    if (options.printsToFile() && (std::ferror(run.printTo) | std::fclose(run.printTo)))
      return failToPrint(options.printPath);
    return !(std::fflush(stdout) | std::ferror(stdout)) || failToPrint(nullptr);
  }

  bool failToPrint(const char *path) {
    const char *cause = std::strerror(errno);
    files.error.clear();
    if (path)
      files.error.print("cannot write \"%s\": %s", path, cause);
    else
      files.error.print("cannot write to standard output: %s", cause);
    return false;
  }

  /// Leaves its fault, if it has one, in the root context.
  void work() {
    ThreadPool pool;
    run.host = this;
    run.ranks = &ranks;
    run.pool = &pool;
    note("using %d thread%s", run.threads, run.threads == 1 ? "" : "s");

    if (ranks.isFirst())
      progress.start(options.stepLimit);
    double start = secondsNow();
    int32_t status = program.run(&run.root);
    double seconds =
        secondsNow() - start - writingSeconds - (run.device ? run.device->startingSeconds : 0);
    progress.stop();
    if (char line[512]; run.device && options.verbose) {
      run.device->describe(line, sizeof line);
      say("", line);
    }

    if (run.conclude(status) == 0 && run.root.fault().empty()) {
      note("done in %.6f s", seconds);
      if (options.timing && !options.verbose && ranks.isFirst())
        std::printf("usr=%.6f\n", seconds);
      if (!closePrintFile())
        addFaultOfFiles();
    }
    if (!ranks.meet(run.root) || !run.root.fault().empty())
      return;
    if (!outputs.commit())
      addFaultOfFiles();
    std::ignore = ranks.meet(run.root);
  }

  Ranks &ranks;
  const char *const command;
  const Words words;
  Options options;
  OutputFiles outputs{*this, options};
  Run run;
  Progress progress{run};

  bool hasStepped = false;
  int32_t lastSnapshot = -1, snapshotUnderWay = -1;
  double writingSeconds = 0;
};

/// While it lives, a signal that ends the process first removes any half-written output.
class SignalGuard {
public:
  explicit SignalGuard(Session &guarded) {
    session = &guarded;
    for (int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE})
      if (std::signal(number, handle) == SIG_IGN)
        std::signal(number, SIG_IGN); // as under nohup
    std::signal(SIGXFSZ, SIG_IGN);    // the write fails instead, and is reported
  }
  ~SignalGuard() { session = nullptr; }

private:
  static void handle(int number) {
    if (Session *current = session)
      current->tidyUp();
    std::signal(number, SIG_DFL);
    std::raise(number);
  }

  static inline std::atomic<Session *> session = nullptr;
};

} // namespace

int runExecutable(const dsl_program &program, const dsl_network *network, Words commandLine) {
  const char *command = commandLine.empty() ? program.name : commandLine[0];
  Ranks ranks(network);
  Session session(program, ranks, command, commandLine.subspan(commandLine.empty() ? 0 : 1));
  SignalGuard guard(session);
  return session.execute();
}

} // namespace dslc::runtime
