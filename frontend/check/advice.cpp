#include "frontend/check/advice.h"

#include "frontend/stdlib.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>

namespace dslc::checker {
namespace {

/// Reads only the lines that start a function, since checking every module would take too long.
bool declaresFunction(llvm::StringRef module, const std::string &name) {
  return llvm::any_of(llvm::split(module, '\n'), [&](llvm::StringRef line) {
    llvm::StringRef head = line.substr(0, line.find_first_of("={"));
    return head.starts_with("function ") &&
           (head.contains(" " + name + "(") || head.contains(" " + name + "<"));
  });
}

/// For the words of C and Python.
const char *translationOf(llvm::StringRef name) {
  return llvm::StringSwitch<const char *>(name)
      .Case("len", "length")
      .Case("double", "float64")
      .Case("long", "int64")
      .Case("str", "string")
      .Case("printf", "print")
      .Case("fabs", "abs")
      .Default(nullptr);
}

} // namespace

void adviseOnUnknown(Diagnostic &error, std::string_view name,
                     std::span<const std::string> visible) {
  for (const StdlibFile &file : stdlibFiles()) {
    bool isPublic = !name.starts_with('_') && !file.name.starts_with('_') &&
                    file.name != "prelude" && file.name != "onnx";
    if (isPublic && declaresFunction(file.text, std::string(name))) {
      error.note(llvm::Twine("after 'import ") + file.name + ";' it is " + file.name + "." + name);
      return;
    }
  }
  if (const char *word = translationOf(name))
    error.note(llvm::Twine("this language calls it '") + word + "'");
  else
    error.suggest(name, visible);
}

} // namespace dslc::checker
