#include "compiler/viewer/routes.h"

#include <llvm/ADT/StringExtras.h>

#include <httplib.h>

#include <fstream>

namespace dslc::viewer {
namespace {

using httplib::Request;
using httplib::Response;
namespace fs = std::filesystem;

constexpr const char *binary = "application/octet-stream";

void refuse(Response &response, int status, const std::string &cause) {
  response.status = status;
  response.set_content(cause, "text/plain; charset=utf-8");
}

/// 0 if it is missing or no number.
uint64_t numberIn(const Request &request, const char *name) {
  uint64_t number = 0;
  return llvm::to_integer(request.get_param_value(name), number, 10) ? number : 0;
}

/// Another site can reach the loopback address, and can give it a name of its own.
bool isFromOurPage(const Request &request, const std::string &token, int port) {
  std::string host = request.get_header_value("Host"), ending = ":" + std::to_string(port);
  return (host == "127.0.0.1" + ending || host == "localhost" + ending) &&
         (!request.has_header("Origin") ||
          request.get_header_value("Origin") == "http://" + host) &&
         request.path.starts_with("/" + token + "/");
}

/// `rows` by `columns` runs of `length` bytes.
void sendPlane(Session &session, const Request &request, Response &response) {
  std::shared_ptr<Memory> memory = session.memory(int64_t(numberIn(request, "memory")));
  if (!memory)
    return refuse(response, 410, "a newer result has replaced this one");
  auto get = [&](const char *name) { return numberIn(request, name); };
  uint64_t start = get("start"), length = get("length"), rows = get("rows"),
           columns = get("columns"), rowStep = get("rowStep"), columnStep = get("columnStep");
  using llvm::SaturatingMultiply, llvm::SaturatingMultiplyAdd;
  uint64_t size = SaturatingMultiply(SaturatingMultiply(rows, columns), length);
  uint64_t end = SaturatingMultiplyAdd(
      rows - 1, rowStep,
      SaturatingMultiplyAdd(columns - 1, columnStep, llvm::SaturatingAdd(start, length)));
  if (size == 0 || std::max(size, end) > memory->bytes.size())
    return refuse(response, 416, "that lies outside the data");
  if (columnStep == length)
    length *= std::exchange(columns, 1);
  response.body.reserve(size);
  for (uint64_t row = 0; row < rows; ++row)
    for (uint64_t column = 0; column < columns; ++column)
      response.body.append(
          memory->bytes.substr(start + row * rowStep + column * columnStep, length));
  response.set_header("Content-Type", binary);
}

void sendCommand(Session &session, const Request &request, Response &response) {
  llvm::Expected<Words> words =
      std::ranges::count(request.body, '[') > 1000 || std::ranges::count(request.body, '{') > 1000
          ? Words()
          : json::parse<Words>(request.body);
  if (!words)
    return refuse(response, 400, llvm::toString(words.takeError()));
  if (words->empty() || !llvm::is_contained({"run", "step", "stop"}, words->front()))
    return refuse(response, 400, "there is no such command");
  if (!session.send(*words))
    refuse(response, 503, "the program takes no command now");
}

fs::path newFolder(const Session &session) {
  static std::atomic<int> count;
  fs::path folder = session.settings.scratch / std::to_string(++count);
  fs::create_directory(folder);
  return folder;
}

/// The executable's own writer makes the file. Of two files, the ending also says which.
void sendOutput(Session &session, const Request &request, Response &response) {
  static std::mutex oneAtATime;
  std::scoped_lock lock(oneAtATime);
  std::string ending = request.matches[1];
  fs::path folder = newFolder(session), stem = folder / "output";
  std::string cause =
      session.write(request.get_param_value("serial"), request.get_param_value("output"),
                    stem.string() + (ending[0] == '-' ? "" : ending));
  std::ifstream file(stem.string() + ending);
  if (cause.empty() && file)
    response.set_content(std::string(std::istreambuf_iterator(file), {}), binary);
  else
    refuse(response, 409, cause);
  fs::remove_all(folder);
}

/// A browser gives a chosen file's contents, but not its path. The files of one choice share a
/// folder, as the slices of a series or a header and its data must.
void keepUpload(Session &session, const Request &request, Response &response,
                const httplib::ContentReader &read) {
  fs::path folder =
      session.settings.scratch / ("chosen" + std::to_string(numberIn(request, "choice")));
  fs::create_directory(folder);
  fs::path path = folder / fs::path(request.get_param_value("name")).filename();
  std::ofstream file(path);
  if (!read([&](const char *bytes, size_t count) {
        return file.write(bytes, std::streamsize(count)).good();
      }) ||
      !file.flush())
    return refuse(response, 507, "cannot keep a copy of the file");
  response.set_content(path.string(), binary);
}

} // namespace

void addRoutes(httplib::Server &server, Session &session, const std::string &token, int port,
               const fs::path &pageFolder) {
  server.set_default_headers(
      {{"Content-Security-Policy", "default-src 'self'; img-src data:; frame-ancestors 'none'"},
       {"Referrer-Policy", "same-origin"},
       {"X-Content-Type-Options", "nosniff"},
       {"Cache-Control", "no-store"}});
  server.set_pre_routing_handler([=](const Request &request, Response &response) {
    // Packing costs more than the loopback address does.
    const_cast<Request &>(request).headers.erase("Accept-Encoding");
    if (isFromOurPage(request, token, port))
      return httplib::Server::HandlerResponse::Unhandled;
    refuse(response, 403, "Open the address that 'dslc view' printed.");
    return httplib::Server::HandlerResponse::Handled;
  });
  std::string root = "/" + token + "/";
  server.set_mount_point(root, pageFolder);
  server.Get(root + "state", [&](const Request &request, Response &response) {
    int64_t seen = request.has_param("after") ? int64_t(numberIn(request, "after")) : -1;
    response.set_content(session.stateAfter(seen), "application/json");
  });
  server.Get(root + "plane", std::bind_front(sendPlane, std::ref(session)));
  server.Get(root + R"(output((?:-len|-data)?\.[a-z.]{1,8}))",
             std::bind_front(sendOutput, std::ref(session)));
  server.Post(root + "command",
              httplib::Server::Handler(std::bind_front(sendCommand, std::ref(session))));
  server.Post(root + "upload", httplib::Server::HandlerWithContentReader(
                                   std::bind_front(keepUpload, std::ref(session))));
}

} // namespace dslc::viewer
