// The server of `dslc view`. compiler/view.cpp writes its command line.
#include "compiler/viewer/routes.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/RandomNumberGenerator.h>
#include <llvm/Support/raw_ostream.h>

#include <httplib.h>

#include <csignal>

namespace {

using namespace dslc::viewer;

enum Place : uint8_t { Self, Compiler, Port, Browser, File, Reader, OptionCount, Options };

int fail(const llvm::Twine &message) {
  llvm::errs() << "dslc: error: " << message << "\n";
  return 1;
}

/// The port, or a negative number.
int listenOnLoopback(httplib::Server &server, int port) {
  // By default a second server could share the port.
  server.set_socket_options([](int socket) {
    int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });
  server.set_tcp_nodelay(true);
  server.set_keep_alive_max_count(1000);
  constexpr size_t threads = 32; // each connection holds one
  server.new_task_queue = [] { return new httplib::ThreadPool(threads); };
  if (port == 0)
    return server.bind_to_any_port("127.0.0.1");
  return server.bind_to_port("127.0.0.1", port) ? port : -1;
}

} // namespace

int main(int count, char **given) {
  Words words(given, given + count);
  size_t options = 0;
  int port = 0;
  if (count < Options || !llvm::to_integer(words[OptionCount], options) ||
      options > words.size() - Options || !llvm::to_integer(words[Port], port))
    return fail("run 'dslc view FILE' to start this");
  sigset_t endings;
  sigemptyset(&endings);
  for (int number : {SIGINT, SIGTERM, SIGHUP})
    sigaddset(&endings, number);
  pthread_sigmask(SIG_BLOCK, &endings, nullptr);

  httplib::Server server;
  if (port = listenOnLoopback(server, port); port < 0)
    return fail("cannot listen on port " + words[Port] + ": " + std::strerror(errno));
  std::array<uint8_t, 16> secret{};
  llvm::SmallString<128> scratch;
  if (llvm::getRandomBytes(secret.data(), secret.size()))
    return fail("cannot draw a token");
  if (std::error_code error = llvm::sys::fs::createUniqueDirectory("dslc-view", scratch))
    return fail("cannot make a temporary folder: " + error.message());
  llvm::sys::fs::setPermissions(scratch, llvm::sys::fs::owner_all);

  auto arguments = words.begin() + Options + ptrdiff_t(options);
  Session session({.compiler = words[Compiler],
                   .file = words[File],
                   .reader = words[Reader],
                   .options = {words.begin() + Options, arguments},
                   .arguments = {arguments, words.end()},
                   .scratch = scratch.str().str()});
  std::string token = llvm::toHex(secret, /*LowerCase=*/true);
  addRoutes(server, session, token, port,
            std::filesystem::path(words[Self]).parent_path() / "page");
  std::thread([&] { server.listen_after_bind(); }).detach();
  std::thread(&Session::followSources, &session).detach();

  std::string address = "http://127.0.0.1:" + std::to_string(port) + "/" + token + "/";
  llvm::outs() << address << "\n";
  llvm::outs().flush();
  if (!words[Browser].empty())
    spawn({"xdg-open", address}, {-1, STDERR_FILENO, -1});
  int number = 0;
  sigwait(&endings, &number);
  llvm::sys::fs::remove_directories(scratch);
  _exit(0); // the program ends when its socket closes
}
