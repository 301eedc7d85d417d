#include "compiler/editor/analysis.h"

#include <llvm/Support/FormatVariadic.h>

#include <fcntl.h>
#include <mimalloc.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <set>

namespace dslc::editor {
namespace {

constexpr unsigned mostSeconds = 10;
constexpr size_t mostDiagnostics = 200;

/// Where in this file to show a message, which may be about a module that it imports.
SourceRange placeOf(const Diagnostic &message, const Document &document) {
  if (message.range.file == &document.file)
    return message.range;
  for (const Diagnostic &note : llvm::reverse(message.notes))
    if (note.range.file == &document.file)
      return note.range;
  for (const Declaration &each : document.names.declarations)
    if (each.kind == Declaration::Kind::Module && message.range &&
        llvm::StringRef(message.range.file->name()).contains(each.name.text))
      return each.whole;
  return {&document.file};
}

[[noreturn]] void checkAndExit(Document &document, CheckOptions options, int pipe) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  alarm(mostSeconds);
  mi_option_enable(mi_option_large_os_pages); // a new process spends a third of its time on faults
  int nowhere = open("/dev/null", O_RDWR);
  dup2(nowhere, STDIN_FILENO);
  dup2(nowhere, STDOUT_FILENO);
  std::set<std::tuple<uint32_t, uint32_t, std::string>> seen;
  options.noteType = [&](SourceRange range, const std::string &type) {
    seen.emplace(range.begin, range.end, type);
  };
  SourceManager sources;
  // It is never freed, which would take a tenth of the time.
  std::optional<ir::Module> module =
      check(*document.program, options, sources, document.syntaxErrors);
  llvm::raw_fd_ostream out(pipe, /*shouldClose=*/true);
  out << json::Value(diagnosticsOf(document, document.syntaxErrors)) << '\n';
  out.flush(); // the errors do not wait for the types
  json::Array types;
  for (const auto &[begin, end, type] : seen)
    types.push_back(json::Array{begin, end, asJson(type)});
  out << json::Value(std::move(types));
  out.close();
  _exit(0);
}

} // namespace

json::Array diagnosticsOf(const Document &document, Diagnostics &messages) {
  json::Array all;
  std::set<std::pair<uint32_t, std::string>> seen;
  for (const Diagnostic &message : messages.all()) {
    SourceRange place = placeOf(message, document);
    std::string text = message.message;
    if (message.range && message.range != place)
      text = message.range.describe() + ": " + text;
    if (all.size() >= mostDiagnostics || !seen.emplace(place.begin, text).second)
      continue;
    json::Array related;
    for (const Diagnostic &note : message.notes)
      if (note.range.file == &document.file)
        related.push_back(
            json::Object{{"location", json::Object{{"uri", uriOf(document.file.name())},
                                                   {"range", rangeOf(note.range)}}},
                         {"message", asJson(note.message)}});
      else
        text += "\n" + note.message;
    all.push_back(json::Object{{"range", rangeOf(place)},
                               {"severity", 3 - static_cast<int>(message.severity)},
                               {"source", "dslc"},
                               {"message", asJson(text)},
                               {"relatedInformation", std::move(related)}});
  }
  return all;
}

Analysis::Analysis(Document &document, const CheckOptions &options)
    : diagnostics(diagnosticsOf(document, document.syntaxErrors)), document(document) {
  std::array<int, 2> ends{};
  if (!document.program || !document.program->canBeChecked || document.isStandard ||
      pipe2(ends.data(), O_CLOEXEC) != 0)
    return;
  if ((process = fork()) == 0)
    checkAndExit(document, options, ends[1]);
  close(ends[1]);
  pipe = ends[0];
}

/// Gives the status of the process.
int Analysis::stop() {
  int status = 0;
  if (process > 0) {
    kill(process, SIGKILL);
    waitpid(std::exchange(process, -1), &status, 0);
  }
  if (pipe >= 0)
    close(std::exchange(pipe, -1));
  return status;
}

bool Analysis::receive() {
  std::array<char, 1 << 16> piece;
  ssize_t count = read(pipe, piece.data(), piece.size());
  if (count > 0)
    bytes.append(piece.data(), count);
  if (size_t end = bytes.find('\n'); end != std::string::npos) {
    diagnostics = std::move(*llvm::cantFail(json::parse(bytes.substr(0, end))).getAsArray());
    bytes.erase(0, end + 1);
    return true;
  }
  if (count > 0 || (count < 0 && errno == EINTR))
    return false;
  close(
      std::exchange(pipe, -1)); // the answer does not wait for the process to give back its memory
  llvm::Expected<json::Value> result = json::parse(std::exchange(bytes, {}));
  if (!result) {
    llvm::consumeError(result.takeError());
    int status = stop();
    Diagnostics failure;
    failure.warning(
        {}, WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM
                ? llvm::formatv("the check was stopped after {0} s; 'dslc check' has no such limit",
                                mostSeconds)
                      .str()
                : "the check ended abnormally; 'dslc check' may say why");
    diagnostics.push_back(std::move(diagnosticsOf(document, failure)[0]));
    return true;
  }
  for (const json::Value &each : *result->getAsArray()) {
    const json::Array &fields = *each.getAsArray();
    types.push_back({static_cast<uint32_t>(*fields[0].getAsInteger()),
                     static_cast<uint32_t>(*fields[1].getAsInteger()),
                     fields[2].getAsString()->str()});
  }
  return false;
}

} // namespace dslc::editor
