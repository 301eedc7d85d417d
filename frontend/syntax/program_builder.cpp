#include "frontend/syntax/program_builder.h"

namespace dslc::syntax {

using namespace ast;

namespace {

/// The parts of a program, in the order that they must have.
enum class Part { Global, Initialize, Strand, Start, Update, Creation };

Part partOf(const Item &item) {
  if (auto *block = std::get_if<Method>(&item)) {
    std::string_view keyword = block->keyword.text();
    return keyword == "initialize" ? Part::Initialize
           : keyword == "start"    ? Part::Start
                                   : Part::Update;
  }
  if (std::holds_alternative<const Stmt *>(item))
    return Part::Global;
  return std::holds_alternative<const Strand *>(item) ? Part::Strand : Part::Creation;
}

SourceRange focusOf(const Item &item) {
  if (auto *stmt = std::get_if<const Stmt *>(&item))
    return (*stmt)->focus;
  if (auto *strand = std::get_if<const Strand *>(&item))
    return (*strand)->name.range;
  if (auto *creation = std::get_if<const Creation *>(&item))
    return (*creation)->keyword;
  return std::get<Method>(item).keyword;
}

std::string describe(const Item &item) {
  switch (partOf(item)) {
  case Part::Global: return "a global declaration or statement";
  case Part::Strand: return "the strand";
  case Part::Creation: return "the creation of the strands";
  default: return "the global '" + std::string(focusOf(item).text()) + "' block";
  }
}

} // namespace

void ProgramBuilder::addState(Strand &strand, const Stmt &stmt) {
  if (stmt.kind == StmtKind::Broken)
    return;
  bool isState = stmt.kind == StmtKind::Variable &&
                 (stmt.qualifier == Qualifier::None || stmt.qualifier == Qualifier::Output);
  if (!isState)
    diagnostics.error(stmt.range, "a strand holds only state variables and methods");
  else if (strand.initialize || strand.start || strand.update || strand.stabilize)
    diagnostics.error(stmt.focus, "a state variable must come before the strand's methods");
  strand.state.push_back(&stmt);
}

void ProgramBuilder::addMethod(Strand &strand, Method method) {
  std::string keyword(method.keyword.text());
  if (keyword == "global") {
    diagnostics.error(method.keyword, "the 'global' block must come after the strand");
    return;
  }
  Method &slot = keyword == "initialize" ? strand.initialize
                 : keyword == "start"    ? strand.start
                 : keyword == "update"   ? strand.update
                                         : strand.stabilize;
  if (slot)
    diagnostics.error(method.keyword, "the strand has '" + keyword + "' twice")
        .note(slot.keyword, "the first is here");
  else if (&slot == &strand.initialize && (strand.start || strand.update || strand.stabilize))
    diagnostics.error(method.keyword, "'initialize' must come before the strand's methods");
  slot = method;
}

const Strand *ProgramBuilder::strand(Name name, std::vector<Parameter> parameters,
                                     const std::vector<Item> &items) {
  Strand &strand = program.storage.strands.emplace_back(Strand{name, std::move(parameters)});
  for (const Item &item : items) {
    if (auto *stmt = std::get_if<const Stmt *>(&item))
      addState(strand, **stmt);
    else if (auto *method = std::get_if<Method>(&item))
      addMethod(strand, *method);
    else
      diagnostics.error(focusOf(item), "a strand holds only state variables and methods");
  }
  if (!strand.update)
    diagnostics.error(name.range,
                      "strand '" + std::string(name.text) + "' needs an 'update' method");
  return &strand;
}

const Creation *ProgramBuilder::creation(SourceRange keyword, SourceRange bracket, const Expr *call,
                                         std::vector<Clause> iterators) {
  for (const Clause &iterator : iterators) {
    if (!iterator.variable)
      diagnostics.error(iterator.value->range, "expected an iterator, such as 'i in 0..9'");
    else if (iterator.value->op != Operator::Range)
      needsVersion2(iterator.value->range, "creating strands from a sequence");
  }
  bool isGrid = keyword.text() == "create_array" || bracket.text() == "[";
  return &program.storage.creations.emplace_back(
      Creation{keyword, isGrid, call, std::move(iterators)});
}

void ProgramBuilder::addGlobal(const Stmt &stmt) {
  if (stmt.qualifier == Qualifier::Output)
    needsFull(stmt.focus, "an output outside the strand");
  if (stmt.kind != StmtKind::Variable && stmt.kind != StmtKind::Formula &&
      stmt.kind != StmtKind::Function && stmt.kind != StmtKind::Broken)
    needsFull(stmt.range, "a statement at the top level");
  program.globals.push_back(&stmt);
}

void ProgramBuilder::addGlobalBlock(Method block) {
  std::string_view keyword = block.keyword.text();
  if (keyword == "stabilize")
    diagnostics.error(block.keyword, "a 'stabilize' method must be inside the strand");
  if (keyword == "update")
    needsVersion2(block.keyword, "an 'update' block outside the strand");
  Part part = partOf(block);
  if (part == Part::Initialize)
    program.initialize = block;
  else if (part == Part::Start)
    program.start = block;
  else
    program.update = block;
}

void ProgramBuilder::checkComplete() {
  const char *creators =
      dialect == Dialect::Diderot1 ? "'initially'" : "'create_array' or 'create_collection'";
  if (program.strand && !program.creation)
    diagnostics.error(program.strand->name.range,
                      "no strand '" + std::string(program.strand->name.text) +
                          "' is ever created: the program must end with " + creators);
  if (program.strand)
    return;
  for (SourceRange keyword : {program.start.keyword, program.update.keyword,
                              program.creation ? program.creation->keyword : SourceRange()})
    if (keyword)
      diagnostics.error(keyword, "'" + std::string(keyword.text()) + "' needs a strand before it");
  if (!diagnostics.hasErrors())
    needsFull({program.file}, "a program without a strand");
}

void ProgramBuilder::finish(const std::vector<Item> &items) {
  const Item *latest = nullptr;
  for (const Item &item : items) {
    if (auto *stmt = std::get_if<const Stmt *>(&item); stmt && (*stmt)->kind == StmtKind::Broken) {
      addGlobal(**stmt);
      continue;
    }
    Part part = partOf(item);
    if (latest && part < partOf(*latest))
      diagnostics.error(focusOf(item), describe(item) + " must come before " + describe(*latest))
          .note(focusOf(*latest), "which is here");
    else if (latest && part == partOf(*latest) && part != Part::Global)
      diagnostics.error(focusOf(item), "a program can have " + describe(item) + " only once")
          .note(focusOf(*latest), "the first is here");
    else
      latest = &item;

    if (auto *stmt = std::get_if<const Stmt *>(&item))
      addGlobal(**stmt);
    else if (auto *block = std::get_if<Method>(&item))
      addGlobalBlock(*block);
    else if (auto *strand = std::get_if<const Strand *>(&item))
      program.strand = *strand;
    else
      program.creation = std::get<const Creation *>(item);
  }
  checkComplete();
}

} // namespace dslc::syntax
