// The messages of the Language Server Protocol, on standard input and output.
#pragma once

#include <llvm/Support/JSON.h>

namespace dslc::editor {

namespace json = llvm::json;

/// JSON holds only valid UTF-8.
std::string asJson(llvm::StringRef text);

class Channel {
public:
  /// Takes what standard input has now. False at its end.
  bool receive();
  void add(llvm::StringRef piece);
  /// The body of the next whole message. A header with no length is dropped.
  std::optional<std::string> next();
  static llvm::Expected<json::Value> parse(llvm::StringRef body);
  static void send(json::Object message);

private:
  std::string bytes;
  size_t start = 0; ///< of those that are not used yet
};

} // namespace dslc::editor
