#include "compiler/editor/answers.h"
#include "frontend/layout/layout.h"
#include "frontend/parse.h"
#include "frontend/print.h"
#include "ir/parser.h"
#include "ir/printer.h"
#include "test/fuzz/targets.h"

#include <llvm/Support/raw_ostream.h>

namespace dslc::fuzz {

namespace {

void checkLayout(const ast::Program &program) {
  SourceFile file("input.dsl", formatted(program));
  Diagnostics diagnostics;
  std::unique_ptr<ast::Program> again = parse(file, diagnostics);
  require(again && formatted(*again) == file.text(), "formatted source is a program, and stays so");
}

/// What an editor may ask about a place, even in a file that has errors.
void askAbout(const editor::Document &document, uint32_t offset) {
  static editor::Symbols symbols;
  editor::completions(symbols, document, offset);
  editor::signatureHelp(symbols, document, offset);
  if (editor::Symbol symbol = symbols.at(document, offset))
    symbol.documentation();
  llvm::consumeError(editor::rename(document, offset, "renamed").takeError());
}

} // namespace

bool source(std::string_view bytes) {
  SourceFile file("input.dsl", std::string(bytes));
  Diagnostics diagnostics;
  std::unique_ptr<ast::Program> program = parse(file, diagnostics);
  require(bool(program) != diagnostics.hasErrors(), "there is a tree or an error, not both");
  diagnostics.flush(llvm::nulls());
  if (program) {
    printTree(*program, llvm::nulls());
    checkLayout(*program);
  }
  return bool(program);
}

/// The text of a message's file is asked about at its position.
bool editorMessages(std::string_view bytes) {
  editor::Channel channel;
  channel.add(bytes);
  bool accepted = false;
  while (std::optional<std::string> body = channel.next()) {
    std::optional<llvm::json::Value> value =
        llvm::expectedToOptional(editor::Channel::parse(*body));
    const llvm::json::Object *message = value ? value->getAsObject() : nullptr;
    if (!message)
      continue;
    editor::pathOf(message->getString("uri").value_or(""));
    std::string text = message->getString("text").value_or("").str();
    std::ranges::replace(text, '"', ' '); // so that it imports no file
    editor::Document document("input.dsl", text);
    uint32_t offset = document.offsetOf(message->getObject("position"));
    require(offset <= document.text().size(), "a position lies in its file");
    askAbout(document, offset);
    accepted = true;
  }
  return accepted;
}

bool irText(std::string_view bytes) {
  SourceFile file("input.ir", std::string(bytes));
  Diagnostics diagnostics;
  std::optional<ir::Module> module = ir::parseModule(file, diagnostics);
  require(bool(module) != diagnostics.hasErrors(), "there is a module or an error, not both");
  diagnostics.flush(llvm::nulls());
  if (!module)
    return false;
  SourceFile printed("printed.ir", ir::toText(*module));
  std::optional<ir::Module> again = ir::parseModule(printed, diagnostics);
  diagnostics.flush(llvm::errs());
  require(again && ir::toText(*again) == printed.text(), "printed IR reads back as the same");
  return true;
}

} // namespace dslc::fuzz
