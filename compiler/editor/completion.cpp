#include "compiler/editor/answers.h"

#include "frontend/stdlib.h"
#include "frontend/syntax/keywords.h"

#include <llvm/ADT/StringExtras.h>

namespace dslc::editor {
namespace {

using llvm::StringRef;
using Kind = Declaration::Kind;

/// After a backslash: the language's own word for each symbol, and LaTeX's.
constexpr StringRef symbolNames =
    "grad ∇ nabla ∇ jacobian ∇⊗ hessian ∇⊗∇ curl ∇× div ∇• convolve ⊛ circledast ⊛ dot • bullet • "
    "cdot • "
    "cross × times × outer ⊗ otimes ⊗ infty ∞ alpha α beta β gamma γ delta δ epsilon ε zeta ζ eta "
    "η "
    "theta θ iota ι kappa κ lambda λ mu μ nu ν xi ξ omicron ο pi π rho ρ sigma σ tau τ upsilon υ "
    "phi φ "
    "chi χ psi ψ omega ω Gamma Γ Delta Δ Theta Θ Lambda Λ Xi Ξ Pi Π Sigma Σ Phi Φ Psi Ψ Omega Ω";

/// The protocol's numbers.
enum class ItemKind : uint8_t {
  Function = 3,
  Field = 5,
  Variable = 6,
  Module = 9,
  Keyword = 14,
  Constant = 21,
  Struct = 22,
  Operator = 24
};

ItemKind itemKindOf(const Symbol &symbol) {
  switch (symbol.declaration ? symbol.declaration->kind : Kind::Function) {
  case Kind::Function: return ItemKind::Function;
  case Kind::Member: return ItemKind::Field;
  case Kind::Module: return ItemKind::Module;
  case Kind::Constant: return ItemKind::Constant;
  case Kind::Struct:
  case Kind::Strand: return ItemKind::Struct;
  default: return ItemKind::Variable;
  }
}

class Completer {
public:
  Completer(Symbols &symbols, const Document &document, uint32_t offset)
      : symbols(symbols), document(document), offset(offset), start(document.startOfName(offset)) {}

  json::Array run() {
    StringRef before = document.text().take_front(start);
    if (before.ends_with("\\"))
      addSymbols();
    else if (before.ends_with(".") && !before.ends_with(".."))
      addMembers(before.slice(document.startOfName(start - 1), start - 1));
    else if (before.rtrim().ends_with("import"))
      addModules();
    else
      addVisible();
    return std::move(items);
  }

private:
  json::Object *add(StringRef label, ItemKind kind) {
    if (!labels.insert(label).second)
      return nullptr;
    items.push_back(json::Object{{"label", asJson(label)}, {"kind", static_cast<int>(kind)}});
    return items.back().getAsObject();
  }

  void add(const Symbol &symbol) {
    if (json::Object *item = add(symbol.name, itemKindOf(symbol))) {
      (*item)["detail"] = asJson(llvm::join(symbol.signatures(), ", "));
      (*item)["documentation"] = markdown(symbol.documentation());
    }
  }

  void add(const Document &owner, const Declaration &declaration) {
    add(Symbol{&owner, &declaration, std::string(declaration.name.text)});
  }

  void addSymbols() {
    llvm::SmallVector<StringRef> words;
    symbolNames.split(words, ' ');
    for (size_t at = 0; at < words.size(); at += 2) {
      json::Object &item = *add("\\" + words[at].str(), ItemKind::Operator);
      item["detail"] = words[at + 1];
      item["textEdit"] = json::Object{{"range", rangeOf({&document.file, start - 1, offset})},
                                      {"newText", words[at + 1]}};
    }
  }

  void addMembers(StringRef name) {
    const Declaration *owner = document.find(name, offset);
    if (owner && owner->kind == Kind::Module) {
      if (const Document *module = symbols.moduleOf(document, *owner))
        for (const Declaration *each : module->offered())
          add(*module, *each);
    } else if (owner && owner->kind == Kind::Strand) {
      for (StringRef set : {"active", "stable", "all"})
        add(set, ItemKind::Field);
    } else if (name.empty() || !llvm::isDigit(name[0])) {
      const ast::Strand *strand = document.program ? document.program->strand : nullptr;
      for (const Declaration &each : document.names.declarations)
        if (each.kind == Kind::Member || (strand && llvm::is_contained(strand->state, each.stmt)))
          add(document, each);
    }
  }

  void addModules() {
    for (const StdlibFile &file : stdlibFiles())
      if (!file.name.starts_with('_') && file.name != "prelude")
        add(file.name, ItemKind::Module);
  }

  void addVisible() {
    for (const Declaration *each : document.visibleAt(start))
      add(document, *each);
    const Document &prelude = *symbols.standardModule("prelude");
    for (const Declaration *each : prelude.offered())
      add(prelude, *each);
    for (const std::string &word :
         syntax::reservedWords(document.program ? document.program->dialect : ast::Dialect::Full))
      add(word, ItemKind::Keyword);
    for (const std::string &name : symbols.predefined())
      add(Symbol{.name = name});
  }

  Symbols &symbols;
  const Document &document;
  uint32_t offset, start;
  json::Array items;
  llvm::StringSet<> labels;
};

} // namespace

json::Value completions(Symbols &symbols, const Document &document, uint32_t offset) {
  return Completer(symbols, document, offset).run();
}

} // namespace dslc::editor
