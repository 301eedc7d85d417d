#include "stdlib/runtime/executable/session.h"

#include "stdlib/runtime/clock.h"
#include "stdlib/runtime/cpu_features.h"
#include "stdlib/runtime/executable/help.h"
#include "stdlib/runtime/executable/outputs.h"
#include "stdlib/runtime/executable/progress.h"
#include "stdlib/runtime/thread_pool.h"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>

namespace dslc::runtime {
namespace {

class Session final : public Host {
public:
  Session(const dsl_program &program, const char *command, Words words)
      : Host(program), command(command), words(words) {}

  int execute() {
    char message[256];
    if (!preparePorts())
      return fail(files.error);
    if (!parseOptions(*this, words, options, files.error)) {
      fail(files.error);
      std::fprintf(stderr, "Run '%s --help' for the options.\n", command);
      return 1;
    }
    if (options.help != Options::Help::None) {
      auto help = options.help == Options::Help::Long ? longHelp : shortHelp;
      std::fputs(help(*this, command).str(), stderr);
      return 0;
    }
    if (!checkCpuFeatures(program.features, message))
      return fail(Text(message));
    if (!outputs.check() || !readInputs() || !openPrintFile())
      return fail(files.error);
    int status = work();
    return closePrintFile() ? status : fail(files.error);
  }

  bool publish(dsl_context &context, Port &output) override {
    double start = secondsNow();
    std::fflush(run.printTo ? run.printTo : stdout);
    note("writing %s", outputs.pathOf(output, snapshotUnderWay).str());
    bool written = outputs.write(output, snapshotUnderWay);
    showWarnings();
    if (!written)
      context.addToFault(Text("error: ").append(files.error.view()).view());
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
    files.removeUnfinishedOutput();
    progress.erase();
  }

private:
  int fail(const Text &message) {
    progress.say("error: ", message.str());
    return 1;
  }

  static int32_t abort(dsl_context &context, const char *message) {
    context.addToFault(message);
    return DSL_REQUEST_ABORT;
  }

  template <typename... Arguments> void note(const char *format, Arguments... arguments) {
    if (options.verbose)
      progress.say("", Text().print(format, arguments...).str());
  }

  void showWarnings() {
    for (const Text &warning : files.warnings)
      progress.say("warning: ", warning.str());
    files.warnings.clear();
  }

  bool readInputs() {
    for (size_t number = 0; number < ports.size(); ++number) {
      Port &port = ports[number];
      const PortOptions &given = options.ports[number];
      formats::ReadOptions reading{.displacement = given.displacement};
      bool isRead = given.words.empty()
                        ? readDefaultFile(port, reading)
                        : port.given = formats::readWords(files, port.type,
                                                          {given.words.data(), given.words.size()},
                                                          port.value, reading);
      for (const Text &path : files.opened)
        note("read %s", path.str());
      files.opened.clear();
      showWarnings();
      if (!isRead) {
        Text message;
        message.print(port.isInput() ? "-%s: %s" : "%s: %s",
                      port.isInput() ? port.declared->name : port.declared->where,
                      files.error.str());
        files.error = std::move(message);
        return false;
      }
    }
    return true;
  }

  bool printsToFile() const { return std::strcmp(options.printPath, "-") != 0; }

  bool openPrintFile() {
    return !printsToFile() || (run.printTo = std::fopen(options.printPath, "we")) ||
           failToPrint(options.printPath);
  }

  bool closePrintFile() {
    if (printsToFile() && (std::ferror(run.printTo) | std::fclose(run.printTo)))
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

  int work() {
    ThreadPool pool;
    run.host = this;
    run.pool = &pool;
    run.threads = options.threads > 0 ? options.threads : usableCores();
    note("using %d thread%s", run.threads, run.threads == 1 ? "" : "s");

    progress.start(options.stepLimit);
    double start = secondsNow();
    int32_t status = program.run(&run.root);
    double seconds = secondsNow() - start - writingSeconds;
    progress.stop();

    if (run.conclude(status != 0 || !run.root.fault().empty()) != 0) {
      std::fflush(stdout);
      progress.say("", run.root.fault().data());
      return 1;
    }
    note("done in %.6f s", seconds);
    if (options.timing && !options.verbose)
      std::printf("usr=%.6f\n", seconds);
    return 0;
  }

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
    for (int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT})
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

int runExecutable(const dsl_program &program, Words commandLine) {
  const char *command = commandLine.empty() ? program.name : commandLine[0];
  Session session(program, command, commandLine.subspan(commandLine.empty() ? 0 : 1));
  SignalGuard guard(session);
  return session.execute();
}

} // namespace dslc::runtime
