// Sets up the process: a deep stack, and a clear way out after a crash or a lack of memory.
#include "compiler/commands.h"
#include "compiler/compilation.h"

#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/raw_ostream.h>

#include <malloc.h>
#include <mimalloc.h>
#include <pthread.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <new>

namespace {

/// The checker and the passes recurse as deep as the program nests. Untouched pages cost nothing.
constexpr size_t stackBytes = size_t(512) << 20;

[[noreturn]] void stop(const char *what, const char *advice, int status) {
  const char *phase = dslc::Phase::current();
  for (const char *text : {"dslc: ", what, phase ? " in step " : "", phase ? phase : "", advice})
    if (write(STDERR_FILENO, text, std::strlen(text)) < 0)
      break;
  _exit(status);
}

void crashed(int) {
  stop("internal error: the compiler crashed",
       "\nThis is a fault of the compiler, not of your program. Please report it.\n",
       dslc::internalErrorStatus);
}

void outOfMemory() { stop("error: out of memory", "\n", dslc::Failed); }

void handleFailures() {
  // The handler needs a stack of its own when the fault is that the stack is full.
  static char handlerStack[1 << 16];
  stack_t stack{.ss_sp = handlerStack, .ss_flags = 0, .ss_size = sizeof handlerStack};
  sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_handler = crashed;
  action.sa_flags = SA_ONSTACK;
  for (int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP})
    sigaction(signal, &action, nullptr);

  std::signal(SIGXFSZ, SIG_IGN); // the write fails instead, and is reported

  std::set_new_handler(outOfMemory);
  llvm::install_bad_alloc_error_handler([](void *, const char *, bool) { outOfMemory(); });
  llvm::install_fatal_error_handler(
      [](void *, const char *reason, bool) { dslc::internalError(reason); });
}

struct Job {
  std::vector<std::string> words;
  int status = 0;
};

void *work(void *argument) {
  Job &job = *static_cast<Job *>(argument);
  handleFailures();
  job.status = dslc::runCommandLine(job.words);
  return nullptr;
}

} // namespace

int main(int argc, char **argv) {
  llvm::errs().enable_colors(llvm::sys::Process::StandardErrHasColors() && !getenv("NO_COLOR"));
  mallopt(M_ARENA_MAX, 1); // A thread's own arena grows more slowly than the main one.
  mi_option_set(mi_option_decommit_delay, 5000); // in ms; what one pass frees, the next one needs

  Job job{{argv + 1, argv + argc}};
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stackBytes);
  pthread_t thread;
  if (pthread_create(&thread, &attributes, work, &job) == 0)
    pthread_join(thread, nullptr);
  else
    work(&job);
  return job.status;
}
