#include "frontend/check/context.h"

#include "frontend/check/sizes/sizes.h"

namespace dslc::checker {
namespace {

constexpr int64_t quickSteps = 2'000'000;
constexpr int maxNesting = 30'000;
constexpr int64_t maxOperations = 1'000'000;
constexpr int64_t maxVisits = 2'000'000;
constexpr size_t maxCallNotes = 8;

bool encloses(SourceRange outer, SourceRange inner) {
  return outer.file == inner.file && outer.begin <= inner.begin && inner.end <= outer.end;
}

/// The innermost environment, from `at` outward, that has the name. Its scope is null if none has.
Environment holderOf(llvm::StringRef name, Environment at) {
  constexpr size_t longSearch = 8;
  llvm::SmallVector<Scope *> waypoints;
  size_t steps = 0;
  while (at.scope) {
    const Symbol *symbol = at.scope->symbols.lookup(name);
    if (symbol && symbol->serial < at.limit)
      break;
    if (llvm::isPowerOf2_64(++steps))
      waypoints.push_back(at.scope);
    auto shortcut = at.scope->shortcuts.find(name);
    at = shortcut == at.scope->shortcuts.end() ? at.scope->parent : shortcut->second;
  }
  if (steps >= longSearch)
    for (Scope *scope : waypoints)
      scope->shortcuts[name] = at;
  return at;
}

} // namespace

void Flow::merge(const Flow &other) {
  if (!isReachable) {
    *this = other;
    return;
  }
  if (other.isReachable)
    for (const Symbol *symbol : other.unassigned)
      if (!llvm::is_contained(unassigned, symbol))
        unassigned.push_back(symbol);
}

Context::Context(const CheckOptions &options, SourceManager &sources, Diagnostics &diagnostics)
    : options(options), sources(sources), diagnostics(diagnostics),
      aliases{options.longInts ? Scalar::I64 : Scalar::I32,
              options.doubleReals ? Scalar::F64 : Scalar::F32},
      main(std::make_unique<ir::Block>()), b(*main), evaluator(module, options.staticSteps),
      quickEvaluator(module, quickSteps) {}

bool Context::isStandard(SourceRange range) const {
  return llvm::is_contained(standardFiles, range.file);
}

void Context::noteType(SourceRange range, const Value &value) const {
  if (options.noteType && value && range.file == program->file && !frame->setting.isMuted)
    options.noteType(range, text(value));
}

Diagnostic &Context::place(Diagnostic &diagnostic) {
  size_t shown = 0;
  for (auto [call, isBuiltin, isProbe] : llvm::reverse(calls)) {
    if (isStandard(call->range))
      continue;
    std::string types;
    for (const Value &argument : call->arguments)
      types += (types.empty() ? " with " : ", ") + text(argument);
    if (isStandard(diagnostic.range)) {
      diagnostic.range = call->range;
      for (const Value &argument : call->arguments)
        diagnostic.mark(argument.range);
      if (calls.back().call->name != "assert")
        diagnostic.note("this arises within " + quoted(call->name) + ", called" + types);
    }
    auto isName = [&](ast::Name name) { return name.range == diagnostic.range; };
    auto isArgument = [&](const Value &value) { return encloses(value.range, diagnostic.range); };
    if (isBuiltin || call->range == diagnostic.range || llvm::any_of(call->arguments, isArgument) ||
        llvm::any_of(call->names, isName))
      continue;
    if (++shown <= maxCallNotes)
      diagnostic.note(call->range, "in the call of " + quoted(call->name) + types);
  }
  if (shown > maxCallNotes)
    diagnostic.note("and in " + counted(shown - maxCallNotes, "more call"));
  return diagnostic;
}

Diagnostic &Context::error(SourceRange range, const llvm::Twine &message) {
  return hasGivenUp_ || frame->setting.isMuted ? ignored_ = {}
                                               : place(diagnostics.error(range, message));
}

Diagnostic &Context::warning(SourceRange range, const llvm::Twine &message) {
  return hasGivenUp_ || frame->setting.isMuted ? ignored_ = {}
                                               : place(diagnostics.warning(range, message));
}

Value Context::fail(SourceRange range, const llvm::Twine &message, Arguments marked) {
  Diagnostic &diagnostic = error(range, message);
  for (const Value &value : marked)
    if (!isStandard(value.range))
      diagnostic.mark(value.range);
  return {};
}

void Context::giveUp(SourceRange range, const llvm::Twine &message) {
  llvm::SaveAndRestore heard(frame->setting.isMuted, false);
  error(range, message);
  hasGivenUp_ = true;
}

void Context::locate(SourceRange range) {
  if (!range || isStandard(range))
    return;
  LineColumn position = range.position();
  b.location.file = ir::intern(range.file->name());
  b.location.line = static_cast<int>(position.line);
  b.location.column = static_cast<int>(position.column);
}

Scope *Context::makeScope(Environment parent) {
  Scope &scope = scopes_.emplace_back();
  // Nothing is declared in a scope while one within it is open, so a search can skip an empty one.
  bool isEmpty = parent.scope && parent.scope->symbols.empty() && parent.scope->parent.scope;
  scope.parent = isEmpty ? parent.scope->parent : parent;
  return &scope;
}

Symbol &Context::declare(ast::Name name, Role role, Value value) {
  Symbol &symbol = symbols_.emplace_back(Symbol{name, role, std::move(value)});
  symbol.serial = symbols_.size() - 1;
  noteType(name.range, symbol.value);
  auto [entry, isNew] = environment.scope->symbols.try_emplace(name.text, &symbol);
  if (!isNew) {
    error(name.range, quoted(name.text) + " is already declared in this scope")
        .note(entry->second->name.range, "the earlier declaration is here");
    entry->second->isUsed = symbol.isUsed = true;
  }
  return symbol;
}

Symbol *Context::find(ast::Name name, llvm::function_ref<bool(const Symbol &)> accepts) const {
  bool isPrivate = name.text.starts_with("_") && !isStandard(name.range);
  for (Environment at = holderOf(name.text, environment); at.scope;
       at = holderOf(name.text, at.scope->parent)) {
    Symbol *symbol = at.scope->symbols.lookup(name.text);
    if (!(isPrivate && at.scope->isStandard) && (!accepts || accepts(*symbol)))
      return symbol;
  }
  return nullptr;
}

std::vector<std::string>
Context::visibleNames(llvm::function_ref<bool(const Symbol &)> accepts) const {
  std::vector<std::string> names;
  for (Environment at = environment; at.scope; at = at.scope->parent) {
    auto first = static_cast<ptrdiff_t>(names.size());
    for (auto [name, symbol] : at.scope->symbols)
      if (symbol->serial < at.limit && !(at.scope->isStandard && name.starts_with("_")) &&
          accepts(*symbol))
        names.push_back(name.str());
    std::sort(names.begin() + first, names.end());
  }
  return names;
}

Snapshot *Context::takeSnapshot() {
  Snapshot &taken = snapshots_.emplace_back();
  taken.anchor = b.boolean(false)->op;
  taken.limit = symbols_.size();
  taken.parent = snapshot;
  taken.unassigned = flow.unassigned;
  return &taken;
}

Value Context::undefined(const Type &type) {
  if (type.is(Kind::Field))
    return unknown(type);
  Value value{type.withoutSizes()};
  value.level = level;
  for (const ir::Type &leaf : aliases.leavesOf(type))
    value.leaves.push_back(b.undefined(leaf));
  return value;
}

Value Context::unknown(const Type &type) {
  Value value{type.withoutSizes()};
  value.level = level;
  for (const ir::Type &leaf : aliases.leavesOf(type))
    value.leaves.push_back(b.unknown(leaf));
  knowSizes(*this, value.leaves, type);
  if (type.is(Kind::Field)) {
    auto field = std::make_shared<Field>();
    field->at = [type](Context &c, Probe &, ir::Value *) { return c.unknown(type.element()); };
    value.field = field;
  }
  return value;
}

ir::Values Context::canonical(const Value &value) {
  ir::Values leaves;
  for (auto [leaf, type] : llvm::zip(value.leaves, aliases.leavesOf(value.type)))
    leaves.push_back(b.cast(leaf, type));
  return leaves;
}

Context::Nesting::Nesting(Context &context, SourceRange range) : context_(context) {
  if (++context.nesting_ > maxNesting)
    context.giveUp(range, "expressions, calls and fields are nested deeper than the limit of " +
                              std::to_string(maxNesting));
  ++context.visits_;
  context.hasRoomFor(0, range);
}

bool Context::hasRoomFor(int64_t more, SourceRange range) {
  if (visits_ + more > maxVisits || b.operationCount() > maxOperations)
    giveUp(range, llvm::Twine("the program is too large once each call is expanded in place; ") +
                      (llvm::any_of(calls, std::mem_fn(&ActiveCall::isProbe))
                           ? "a field is expanded at each probe, and grows with each derivative"
                           : "use a loop instead of repeating calls"));
  return !hasGivenUp_;
}

} // namespace dslc::checker
