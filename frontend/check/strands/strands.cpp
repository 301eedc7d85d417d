// The strand, its creation and the global blocks, which together become one `strands` operation.
#include "frontend/check/syntax.h"

#include "frontend/check/sizes/sizes.h"
#include "ir/analysis.h"
#include "ir/index/sizes.h"

namespace dslc::checker {
namespace {

/// Checks a call of the strand's name, and gives the leaves of its arguments.
ir::Values strandArguments(Context &c, const ast::Expr &expr) {
  const Structure &state = c.strand.state;
  const std::vector<ast::Parameter> &parameters = c.strand.syntax->parameters;
  llvm::ArrayRef<Type> types = llvm::ArrayRef(state.members).take_front(parameters.size());
  Call call = evaluateArguments(c, expr, types, state.names);
  if (call.name != state.name) {
    c.error(call.range, "unknown strand " + quoted(call.name) + "; the program's strand is " +
                            quoted(state.name));
    return {};
  }
  auto matched = matchParameters(c, call, parameters);
  if (!matched)
    return {};
  ir::Values leaves;
  for (auto [argument, type, parameter] : llvm::zip(*matched, types, parameters)) {
    llvm::SaveAndRestore environment(c.environment, c.strand.environment);
    Value value = argument ? *argument : expression(c, *parameter.defaultValue, &type);
    leaves.append(c.canonical(
        coerce(c, value, type,
               "the parameter " + quoted(parameter.name.text) + " of " + quoted(state.name))));
  }
  return leaves;
}

class StrandChecker {
public:
  StrandChecker(Context &c, const ast::Program &program)
      : c_(c), program_(program), strand_(*program.strand), state_(c.strand.state) {}

  void run() {
    c_.strand.syntax = &strand_;
    c_.strand.isGrid = program_.creation->isGrid;
    c_.strand.environment = c_.visibleNow();
    state_.name = strand_.name.text;
    ir::Regions regions(ir::GlobalPublish + 1);
    regions[ir::StrandInitialize] = initialize();
    shareSizes(*regions[ir::StrandInitialize]);
    if (!hasOutput_ && c_.outputs.empty())
      c_.error(strand_.name.range, "the strand " + quoted(state_.name) + " has no output")
          .note("mark a state variable with 'output'");
    c_.strand.isVisible = true;
    regions[ir::StrandStart] = method(strand_.start, Place::Method);
    regions[ir::StrandUpdate] = method(strand_.update, Place::Method);
    regions[ir::StrandStabilize] = method(strand_.stabilize, Place::StabilizeMethod);
    for (const auto &region : regions)
      if (region)
        refuseReadsOfFiles(c_, *region, strand_.name.range, "a strand");
    regions[ir::GlobalStart] = globalBlock(program_.start);
    regions[ir::GlobalUpdate] = globalBlock(program_.update);
    regions[ir::GlobalPublish] = c_.b.detached([&] { publishOutputs(c_); });
    c_.locate(program_.creation->keyword);
    ir::Values extents;
    regions[ir::StrandArguments] = creation(extents);
    auto position = positionMember(c_);
    int leaf = position ? static_cast<int>(c_.strand.handle().firstLeafOf(*position)) : -1;
    c_.b.create(ir::Opcode::Strands, extents, {}, {.leaf = leaf, .ports = ports_},
                std::move(regions));
    c_.module.strands =
        c_.strand.isGrid ? ir::Module::Strands::Grid : ir::Module::Strands::Collection;
  }

private:
  ir::Types leafTypes() const {
    ir::Types leaves;
    for (const Type &member : state_.members)
      leaves.append(c_.aliases.leavesOf(member));
    return leaves;
  }

  void addMember(ast::Name name, Type type, SourceRange typeRange, int port = -1) {
    if (!type.is(Kind::Error) && !type.isValueType())
      type = c_.fail(typeRange, "a strand cannot hold " + c_.text(type)).type;
    names_.push_back(name);
    state_.names.emplace_back(name.text);
    bool isParameter = names_.size() <= strand_.parameters.size();
    state_.members.push_back(isParameter ? type : type.withoutSizes());
    declared_.push_back(type);
    ports_.insert(ports_.end(), type.leafCount(), port);
  }

  /// Declares the members that are known so far, and gives their symbols.
  std::vector<Symbol *> declareMembers(ir::ValueRange leaves) {
    std::vector<Symbol *> symbols;
    for (auto [number, name] : llvm::enumerate(names_)) {
      Type type = declared_[number];
      Value value{type.withoutSizes(), ir::Values(leaves.take_front(type.leafCount())), {}, 0};
      leaves = leaves.drop_front(type.leafCount());
      // A size that each strand computes for itself is the one that its state has now.
      std::vector<ir::Value *> &sizes = type.innermost().sizes.ofAxis;
      for (auto [fromLast, size] : llvm::enumerate(llvm::reverse(sizes)))
        if (isOwn(size))
          size =
              c_.b.extent(value.leaf(), value.leaf()->type.rank() - 1 - static_cast<int>(fromLast));
      knowSizes(c_, value.leaves, type);
      bool isParameter = number < strand_.parameters.size();
      symbols.push_back(
          &declareVariable(c_, name, isParameter ? Role::Parameter : Role::State, value, type));
    }
    return symbols;
  }

  ir::Values currentState(llvm::ArrayRef<Symbol *> symbols) {
    ir::Values leaves;
    for (Symbol *symbol : symbols)
      leaves.append(c_.canonical(readSymbol(c_, *symbol, symbol->name.range)));
    return leaves;
  }

  bool isOwn(const ir::Value *size) const {
    return size && initialize_ && ir::isDefinedWithin(size, *initialize_);
  }

  /// Computes before the strands those sizes of their state that are the same for all.
  void shareSizes(ir::Block &initialize) {
    initialize_ = &initialize;
    size_t first = 0;
    for (Type &type : declared_) {
      size_t leaf = std::exchange(first, first + type.leafCount());
      std::vector<ir::Value *> &sizes = type.innermost().sizes.ofAxis;
      if (sizes.empty() || first > initialize.yields.size())
        continue;
      ir::Values found;
      auto code =
          c_.b.detached([&] { found = c_.b.extentsOutside(initialize.yields[leaf], initialize); });
      // A variable may have another value by the time that a strand is born.
      bool isSteady = !ir::contains(*code, ir::Opcode::Get);
      c_.b.splice(std::move(code));
      for (auto [size, shared] : llvm::zip(llvm::reverse(sizes), llvm::reverse(found)))
        if (isOwn(size) && shared && isSteady)
          size = shared;
    }
    // Other strands can count on those.
    for (auto [member, type] : llvm::zip(state_.members, declared_)) {
      member = type;
      for (ir::Value *&size : member.innermost().sizes.ofAxis)
        size = isOwn(size) ? nullptr : size;
    }
    c_.b.within(initialize, [&] { initialize.yields = withSharedSizes(initialize.yields); });
  }

  /// Names those sizes in the state, so that the passes can keep it in plain columns.
  ir::Values withSharedSizes(ir::Values leaves) {
    size_t first = 0;
    for (const Type &type : declared_) {
      ir::Values::iterator own = leaves.begin() + std::exchange(first, first + type.leafCount());
      if (!type.hasSizes() || first > leaves.size())
        continue;
      for (ir::Value *&leaf : llvm::make_range(own, leaves.begin() + first)) {
        ir::Values extents = c_.b.extents(leaf);
        for (auto [extent, size] :
             llvm::zip(llvm::reverse(extents), llvm::reverse(type.innermost().sizes.ofAxis)))
          extent = size && !isOwn(size) ? size : extent;
        leaf = ir::withExtents(c_.b, leaf, leaf->type, extents);
      }
    }
    return leaves;
  }

  int outputPort(const ast::Stmt &stmt, const Symbol &symbol) {
    if (stmt.qualifier != ast::Qualifier::Output)
      return -1;
    hasOutput_ = true;
    for (const Symbol *global : llvm::make_second_range(c_.outputs))
      if (global->name.text == stmt.name.text)
        c_.error(stmt.name.range, "there is already an output named " + quoted(stmt.name.text))
            .note(global->name.range, "the earlier declaration is here");
    bool isValid =
        checkOutputType(c_, symbol, /*allowsStrings=*/false) && symbol.value.type.isValueType();
    return isValid ? addPort(c_, ir::Port::Role::StrandOutput, stmt.name, symbol.value.type) : -1;
  }

  std::unique_ptr<ir::Block> initialize() {
    for (const ast::Parameter &parameter : strand_.parameters)
      addMember(parameter.name, resolveType(c_, *parameter.type), parameter.type->range);
    Frame frame{.program = &program_, .place = Place::StrandInitialize};
    llvm::SaveAndRestore inner(c_.frame, &frame);
    llvm::SaveAndRestore flow(c_.flow, {});
    LocalScope scope(c_);
    return c_.b.makeBlock(leafTypes(), [&](ir::ValueRange arguments) {
      std::vector<Symbol *> symbols = declareMembers(arguments);
      for (const ast::Stmt *stmt : strand_.state) {
        c_.locate(stmt->focus);
        Symbol &symbol = *symbols.emplace_back(&variableStatement(c_, *stmt, Role::State));
        reportOversizedLiterals(c_, 0);
        addMember(stmt->name, symbol.hasCells ? symbol.value.type : sizedType(c_, symbol.value),
                  stmt->type->range, outputPort(*stmt, symbol));
      }
      if (strand_.initialize)
        statement(c_, *strand_.initialize.body);
      for (auto [stmt, symbol] : llvm::zip(llvm::reverse(strand_.state), llvm::reverse(symbols))) {
        if (!llvm::is_contained(c_.flow.unassigned, symbol))
          continue;
        if (stmt->qualifier == ast::Qualifier::Output)
          c_.error(stmt->name.range,
                   "the output " + quoted(stmt->name.text) +
                       " must be assigned by the end of the strand's initialisation");
        else
          unassigned_.push_back(stmt->name.text);
      }
      c_.flow = {};
      return currentState(symbols);
    });
  }

  std::unique_ptr<ir::Block> method(ast::Method syntax, Place place) {
    Frame frame{.program = &program_, .place = place};
    llvm::SaveAndRestore inner(c_.frame, &frame);
    llvm::SaveAndRestore flow(c_.flow, {});
    LocalScope scope(c_);
    c_.locate(syntax.keyword);
    return c_.b.makeBlock(leafTypes(), [&](ir::ValueRange arguments) {
      ir::Values status;
      if (place == Place::Method)
        status = {c_.b.i32(static_cast<int>(ir::StrandStatus::Active))};
      if (!syntax)
        return ir::join({status, arguments});
      std::vector<Symbol *> symbols = declareMembers(arguments);
      auto position = positionMember(c_);
      c_.strand.position = position ? symbols[*position] : nullptr;
      // With a `start` method, `update` may rely on what that assigns on every path to its end.
      for (Symbol *symbol : symbols)
        if (llvm::is_contained(unassigned_, symbol->name.text) &&
            (place == Place::Method || !symbol->hasCells))
          c_.flow.unassigned.push_back(symbol);
      frame.status = status.empty() ? nullptr : c_.b.variable(status[0]);
      c_.b.labelled([&](Label &end) {
        frame.end = &end;
        statement(c_, *syntax.body);
      });
      if (syntax.body == strand_.start.body)
        std::erase_if(unassigned_, [&](std::string_view name) {
          return llvm::none_of(c_.flow.unassigned,
                               [&](auto *symbol) { return symbol->name.text == name; });
        });
      c_.flow = {};
      if (frame.status)
        status = {c_.b.get(frame.status)};
      return ir::join({status, withSharedSizes(currentState(symbols))});
    });
  }

  std::unique_ptr<ir::Block> globalBlock(ast::Method syntax) {
    Frame frame{.program = &program_, .place = Place::GlobalBlock};
    llvm::SaveAndRestore inner(c_.frame, &frame);
    llvm::SaveAndRestore flow(c_.flow, {});
    return c_.b.detached([&] {
      c_.b.labelled([&](Label &end) {
        frame.end = &end;
        if (syntax)
          statement(c_, *syntax.body);
      });
    });
  }

  std::unique_ptr<ir::Block> creation(ir::Values &extents) {
    const ast::Creation &syntax = *program_.creation;
    std::vector<Iterable> sources;
    for (const ast::Clause &iterator : syntax.iterators) {
      if (!iterator.variable)
        c_.error(iterator.value->range, "the creation of strands takes no condition");
      sources.push_back(iterator.variable ? iterableOf(c_, *iterator.value, Iteration::Loop)
                                          : Iterable());
      extents.push_back(sources.back() ? sources.back().count : c_.b.i32(0));
    }
    LocalScope scope(c_);
    return c_.b.makeBlock(ir::typesOf(extents), [&](ir::ValueRange index) {
      for (auto [iterator, source, position] : llvm::zip(syntax.iterators, sources, index)) {
        Value element = source ? source.at(position) : Value();
        element.level = 0;
        declareParameter(c_, iterator.variable, element);
      }
      ir::Values arguments = strandArguments(c_, *syntax.call);
      reportOversizedLiterals(c_, 0);
      return arguments;
    });
  }

  Context &c_;
  const ast::Program &program_;
  const ast::Strand &strand_;
  Structure &state_;
  std::vector<ast::Name> names_;
  std::vector<Type> declared_; ///< the members' types, with the sizes that they keep
  const ir::Block *initialize_ = nullptr;
  ir::Numbers ports_;
  std::vector<std::string_view> unassigned_; ///< the state that initialisation may leave unset
  bool hasOutput_ = false;
};

} // namespace

void checkStrands(Context &c, const ast::Program &program) { StrandChecker(c, program).run(); }

void newStrand(Context &c, const ast::Stmt &stmt) {
  if (c.frame->place != Place::Method)
    c.error(stmt.focus, "'new' is allowed only in a 'start' or 'update' method");
  else if (c.strand.isGrid)
    c.error(stmt.focus, "'new' is not allowed in a grid, whose strands are fixed")
        .note(c.program->creation->keyword, "the strands are created as a grid here");
  else
    c.b.create(ir::Opcode::Spawn, strandArguments(c, *stmt.value), {});
}

} // namespace dslc::checker
