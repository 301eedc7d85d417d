#include "compiler/editor/server.h"

#include "compiler/editor/answers.h"
#include "frontend/layout/layout.h"

#include <poll.h>
#include <unistd.h>

#include <chrono>

namespace dslc::editor {
namespace {

using llvm::StringRef;

/// The protocol's numbers.
enum Code : int32_t {
  ParseError = -32700,
  InvalidRequest = -32600,
  UnknownMethod = -32601,
  InvalidParameters = -32602,
  RequestFailed = -32803
};

/// How long a question about types waits for a check that is still running.
constexpr std::chrono::milliseconds patience(70);

json::Value capabilities() {
  constexpr int wholeText = 1;
  return json::Object{{"textDocumentSync",
                       json::Object{{"openClose", true}, {"change", wholeText}, {"save", true}}},
                      {"hoverProvider", true},
                      {"definitionProvider", true},
                      {"renameProvider", true},
                      {"documentFormattingProvider", true},
                      {"completionProvider", json::Object{{"triggerCharacters", {".", "\\"}}}},
                      {"signatureHelpProvider", json::Object{{"triggerCharacters", {"(", ","}}}}};
}

class Server {
public:
  Server(CheckOptions options, std::string cache)
      : options(std::move(options)), cache(std::move(cache)) {}

  bool run() {
    for (bool isOpen = true; isOpen && !hasExited;) {
      std::vector<pollfd> sources{{STDIN_FILENO, POLLIN, 0}};
      for (auto &[uri, file] : files)
        sources.push_back({file.analysis ? file.analysis->descriptor() : -1, POLLIN, 0});
      // Of many quick changes, only the last is checked.
      bool hasChanges =
          llvm::any_of(files, [](const auto &entry) { return !entry.second.analysis; });
      if (poll(sources.data(), sources.size(), hasChanges ? 0 : -1) < 0)
        continue;
      for (auto [source, entry] : llvm::zip(llvm::drop_begin(sources), files))
        if (source.revents != 0 && entry.second.analysis->receive())
          publish(entry.first);
      if (sources[0].revents != 0) {
        isOpen = channel.receive();
        for (std::optional<std::string> body; !hasExited && (body = channel.next());)
          handle(*body);
      } else {
        for (auto &[uri, file] : files)
          startAnalysis(uri);
      }
    }
    return isShutDown;
  }

private:
  struct File {
    std::unique_ptr<Document> document;
    std::unique_ptr<Analysis> analysis; ///< null until the editor pauses
    std::optional<int64_t> version;
  };

  static void refuse(const json::Value &id, int code, const std::string &message) {
    Channel::send(json::Object{
        {"id", id}, {"error", json::Object{{"code", code}, {"message", asJson(message)}}}});
  }

  void publish(const std::string &uri) {
    json::Object parameters{{"uri", uri}, {"diagnostics", json::Array()}};
    if (auto found = files.find(uri); found != files.end()) {
      parameters["diagnostics"] = json::Array(found->second.analysis->diagnostics);
      if (found->second.version)
        parameters["version"] = *found->second.version;
    }
    Channel::send(json::Object{{"method", "textDocument/publishDiagnostics"},
                               {"params", std::move(parameters)}});
  }

  /// Syntax errors show at once.
  void startAnalysis(const std::string &uri) {
    File &file = files[uri];
    if (file.analysis)
      return;
    file.analysis = std::make_unique<Analysis>(*file.document, options);
    if (file.analysis->descriptor() < 0 || !file.analysis->diagnostics.empty())
      publish(uri);
  }

  const Analysis &analysisSoFar(const std::string &uri) {
    using Clock = std::chrono::steady_clock;
    Clock::time_point end = Clock::now() + patience;
    startAnalysis(uri);
    Analysis &analysis = *files[uri].analysis;
    while (analysis.descriptor() >= 0) {
      pollfd source{analysis.descriptor(), POLLIN, 0};
      auto left = std::chrono::duration_cast<std::chrono::milliseconds>(end - Clock::now()).count();
      if (left <= 0 || poll(&source, 1, static_cast<int>(left)) <= 0)
        break;
      if (analysis.receive())
        publish(uri);
    }
    return analysis;
  }

  void setText(const std::string &uri, StringRef text, std::optional<int64_t> version) {
    File &file = files[uri];
    file.analysis.reset();
    file.document = std::make_unique<Document>(pathOf(uri), text.str());
    file.document->isStandard = Symbols::isCopyOfStandardModule(file.document->file.name());
    file.version = version;
  }

  void notice(StringRef method, const json::Object &parameters) {
    const json::Object *document = parameters.getObject("textDocument");
    hasExited = method == "exit";
    if (!document || !document->getString("uri"))
      return;
    std::string uri = document->getString("uri")->str();
    const json::Array *changes = parameters.getArray("contentChanges");
    const json::Object *holder = method == "textDocument/didOpen" ? document : nullptr;
    if (method == "textDocument/didChange" && changes && !changes->empty())
      holder = changes->back().getAsObject();
    if (holder && holder->getString("text") && !holder->get("range"))
      setText(uri, *holder->getString("text"), document->getInteger("version"));
    if (method == "textDocument/didClose" && files.erase(uri) > 0)
      publish(uri);
    // Any other file may import the one that was saved.
    if (method == "textDocument/didSave")
      for (auto &[other, file] : files)
        if (other != uri)
          file.analysis.reset();
  }

  static json::Value formatting(const Document &document) {
    json::Array edits;
    if (!document.program || document.syntaxErrors.hasErrors())
      return edits;
    std::string text = formatted(*document.program);
    if (text != document.text())
      edits.push_back(json::Object{
          {"range", rangeOf({&document.file, 0, static_cast<uint32_t>(document.text().size())})},
          {"newText", asJson(text)}});
    return edits;
  }

  void answer(const json::Value &id, StringRef method, const json::Object &parameters) {
    auto reply = [&](json::Value result) {
      Channel::send(json::Object{{"id", id}, {"result", std::move(result)}});
    };
    if (method == "initialize")
      return reply(
          json::Object{{"capabilities", capabilities()},
                       {"serverInfo", json::Object{{"name", "dslc"}, {"version", DSLC_VERSION}}}});
    if (method == "shutdown") {
      isShutDown = true;
      return reply(nullptr);
    }
    StringRef question = method;
    if (!question.consume_front("textDocument/") ||
        !llvm::is_contained(
            {"hover", "definition", "completion", "signatureHelp", "rename", "formatting"},
            question))
      return refuse(id, UnknownMethod, "dslc has no method '" + method.str() + "'");
    const json::Object *named = parameters.getObject("textDocument");
    std::string uri = named ? named->getString("uri").value_or("").str() : "";
    if (!files.contains(uri))
      return refuse(id, InvalidParameters, "the file '" + uri + "' is not open");
    const Document &document = *files[uri].document;
    uint32_t offset = document.offsetOf(parameters.getObject("position"));
    if (question == "hover")
      return reply(hover(symbols, document, analysisSoFar(uri), offset));
    if (question == "definition")
      return reply(symbols.locationOf(symbols.at(document, offset), cache));
    if (question == "completion")
      return reply(completions(symbols, document, offset));
    if (question == "signatureHelp")
      return reply(signatureHelp(symbols, document, offset));
    if (question == "formatting")
      return reply(formatting(document));
    llvm::Expected<json::Value> edits =
        rename(document, offset, parameters.getString("newName").value_or(""));
    if (!edits)
      return refuse(id, RequestFailed, llvm::toString(edits.takeError()));
    reply(json::Object{{"changes", json::Object{{uri, std::move(*edits)}}}});
  }

  void handle(const std::string &body) {
    llvm::Expected<json::Value> parsed = Channel::parse(body);
    if (!parsed)
      return refuse(nullptr, ParseError, llvm::toString(parsed.takeError()));
    const json::Object *message = parsed->getAsObject();
    const json::Value *id = message ? message->get("id") : nullptr;
    std::optional<StringRef> method = message ? message->getString("method") : std::nullopt;
    if (!method)
      return refuse(id ? *id : nullptr, InvalidRequest, "the message names no method");
    json::Object none;
    const json::Object *given = message->getObject("params"), &parameters = given ? *given : none;
    id ? answer(*id, *method, parameters) : notice(*method, parameters);
  }

  CheckOptions options;
  std::string cache;
  Channel channel;
  Symbols symbols;
  std::map<std::string, File> files; ///< by URI
  bool isShutDown = false, hasExited = false;
};

} // namespace

bool serve(const CheckOptions &options, const std::string &cacheFolder) {
  return Server(options, cacheFolder).run();
}

} // namespace dslc::editor
