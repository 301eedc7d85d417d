#include "compiler/editor/channel.h"

#include <llvm/Support/FormatVariadic.h>

#include <unistd.h>

namespace dslc::editor {
namespace {

using llvm::StringRef;

constexpr size_t mostBodyBytes = 256 << 20;
/// LLVM's parser recurses once for each level.
constexpr int mostDepth = 200;

bool isTooDeep(StringRef body) {
  int depth = 0;
  bool isInString = false;
  for (size_t at = 0; at < body.size() && depth <= mostDepth; ++at) {
    char byte = body[at];
    at += isInString && byte == '\\';
    isInString ^= byte == '"';
    if (!isInString)
      depth += (byte == '[' || byte == '{') - (byte == ']' || byte == '}');
  }
  return depth > mostDepth;
}

} // namespace

std::string asJson(StringRef text) { return json::isUTF8(text) ? text.str() : json::fixUTF8(text); }

bool Channel::receive() {
  std::array<char, 1 << 16> piece;
  ssize_t count = read(STDIN_FILENO, piece.data(), piece.size());
  add({piece.data(), size_t(std::max<ssize_t>(count, 0))});
  return count > 0 || (count < 0 && errno == EINTR);
}

void Channel::add(StringRef piece) {
  bytes.erase(0, std::exchange(start, 0));
  bytes += piece;
}

std::optional<std::string> Channel::next() {
  constexpr StringRef blankLine = "\r\n\r\n", field = "content-length:";
  for (size_t end; (end = bytes.find(blankLine, start)) != std::string::npos;) {
    StringRef header = StringRef(bytes).slice(start, end);
    size_t body = end + blankLine.size(), place = header.rfind_insensitive(field), length = 0;
    bool hasLength =
        place != StringRef::npos &&
        !header.drop_front(place + field.size()).split('\r').first.trim().getAsInteger(10, length);
    if (!hasLength || length > mostBodyBytes) {
      start = body;
      continue;
    }
    if (bytes.size() - body < length)
      break;
    start = body + length;
    return bytes.substr(body, length);
  }
  return std::nullopt;
}

llvm::Expected<json::Value> Channel::parse(StringRef body) {
  if (isTooDeep(body))
    return llvm::createStringError("the message is nested too deeply");
  return json::parse(body);
}

void Channel::send(json::Object message) {
  message["jsonrpc"] = "2.0";
  std::string body = llvm::formatv("{0}", json::Value(std::move(message)));
  llvm::outs() << "Content-Length: " << body.size() << "\r\n\r\n" << body;
  llvm::outs().flush();
}

} // namespace dslc::editor
