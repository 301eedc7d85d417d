// The strand, its creation and the global blocks, which together become one `strands` operation.
#include "frontend/check/syntax.h"

namespace dslc::checker {
namespace {

bool isMethod(Place place) { return place == Place::Method || place == Place::StabilizeMethod; }

/// Checks a call of the strand's name, and gives the leaves of its arguments.
ir::Values strandArguments(Context &c, const ast::Expr &expr) {
  const Structure &state = c.strand.state;
  size_t count = c.strand.syntax->parameters.size();
  llvm::ArrayRef<Type> types = llvm::ArrayRef(state.members).take_front(count);
  std::vector<std::string_view> names(state.names.begin(),
                                      state.names.begin() + static_cast<ptrdiff_t>(count));
  Call call = evaluateArguments(c, expr, types, state.names);
  if (call.name != state.name) {
    c.error(call.range, "unknown strand " + quoted(call.name) + "; the program's strand is " +
                            quoted(state.name));
    return {};
  }
  auto hasDefault = [](const ast::Parameter &parameter) { return parameter.defaultValue; };
  const auto &parameters = c.strand.syntax->parameters;
  auto required = static_cast<size_t>(llvm::find_if(parameters, hasDefault) - parameters.begin());
  auto matched = matchArguments(c, call, names, required);
  if (!matched)
    return {};
  ir::Values leaves;
  for (auto [argument, type, parameter] : llvm::zip(*matched, types, c.strand.syntax->parameters)) {
    if (!argument && !parameter.defaultValue) {
      matchArguments(c, call, names, count);
      return {};
    }
    llvm::SaveAndRestore environment(c.environment, c.strand.environment);
    Value value = argument ? *argument : expression(c, *parameter.defaultValue, &type);
    leaves.append(c.canonical(
        coerce(c, value, type,
               "the parameter " + quoted(parameter.name.text) + " of " + quoted(state.name))));
  }
  return leaves;
}

std::optional<size_t> positionMember(const Context &c) {
  auto member = c.strand.state.find("pos");
  if (!member || *member < c.strand.syntax->parameters.size())
    return std::nullopt;
  const Type &type = c.strand.state.members[*member];
  bool isPoint = type == c.realType() || type == c.realType({2}) || type == c.realType({3});
  return isPoint ? member : std::nullopt;
}

Iterable handlesIn(Context &c, ir::Value *handles) {
  c.reads = 0;
  return {c.b.extent(handles, 0), c.strand.handle(), 0, [&c, handles](ir::Value *index) {
            return Value{c.strand.handle(), {c.b.extract(handles, {index})}};
          }};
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
    if (llvm::all_of(ports_, [](int port) { return port < 0; }) && !hasOutput_ &&
        c_.outputs.empty())
      c_.error(strand_.name.range, "the strand " + quoted(state_.name) + " has no output")
          .note("mark a state variable with 'output'");
    c_.strand.isVisible = true;
    regions[ir::StrandStart] = method(strand_.start, Place::Method);
    regions[ir::StrandUpdate] = method(strand_.update, Place::Method);
    regions[ir::StrandStabilize] = method(strand_.stabilize, Place::StabilizeMethod);
    regions[ir::GlobalStart] = globalBlock(program_.start);
    regions[ir::GlobalUpdate] = globalBlock(program_.update);
    regions[ir::GlobalPublish] = c_.b.detached([&] { publishOutputs(c_); });
    c_.locate(program_.creation->keyword);
    ir::Values extents;
    regions[ir::StrandArguments] = creation(extents);
    auto position = positionMember(c_);
    int leaf = position ? static_cast<int>(c_.strand.handle().firstLeafOf(*position)) : -1;
    c_.b.create(ir::Opcode::Strands, extents, {}, {.index = leaf, .ports = ports_},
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
    state_.members.push_back(type);
    ports_.insert(ports_.end(), type.leafCount(), port);
  }

  /// Declares the members that are known so far, and gives their symbols.
  std::vector<Symbol *> declareMembers(ir::ValueRange leaves) {
    std::vector<Symbol *> symbols;
    for (auto [number, name] : llvm::enumerate(names_)) {
      const Type &type = state_.members[number];
      Value value{type, ir::Values(leaves.take_front(type.leafCount())), {}, 0};
      leaves = leaves.drop_front(type.leafCount());
      bool isParameter = number < strand_.parameters.size();
      symbols.push_back(
          &declareVariable(c_, name, isParameter ? Role::Parameter : Role::State, value));
    }
    return symbols;
  }

  ir::Values currentState(llvm::ArrayRef<Symbol *> symbols) {
    ir::Values leaves;
    for (Symbol *symbol : symbols)
      leaves.append(c_.canonical(readSymbol(c_, *symbol, symbol->name.range)));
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
        addMember(stmt->name, symbol.value.type, stmt->type->range, outputPort(*stmt, symbol));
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
      return ir::join({status, currentState(symbols)});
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
  std::vector<int> ports_;
  std::vector<std::string_view> unassigned_; ///< the state that initialisation may leave unset
  bool hasOutput_ = false;
};

Value countStrands(Context &c, const Call &call, std::initializer_list<ir::StrandStatus> statuses) {
  if (!isMethod(c.frame->place) && c.frame->place != Place::GlobalBlock)
    return c.fail(call.range, quoted(call.name) + " is allowed only in a method or a global block");
  c.reads = 0;
  ir::Value *count = c.b.i32(0);
  for (ir::StrandStatus status : statuses)
    count = c.b.add(count, c.b.create(ir::Opcode::StrandCount, {}, {Scalar::I32},
                                      {.index = static_cast<int>(status)})[0]);
  return c.asInt(count);
}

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

bool isStrandSet(const Context &c, const ast::Expr &expr) {
  if (expr.kind != ast::ExprKind::Member || expr.operands[0]->kind != ast::ExprKind::Name ||
      !c.program->strand || c.frame->program != c.program)
    return false;
  ast::Name name = expr.operands[0]->name;
  const Symbol *symbol = c.find(name);
  return name.text == c.program->strand->name.text &&
         (!symbol || (!symbol->value.type.structure && !symbol->value.module));
}

Iterable strandSet(Context &c, const ast::Expr &expr, Iteration use) {
  const std::vector<std::string> names{"all", "active", "stable"};
  auto found = llvm::find(names, expr.name.text);
  if (found == names.end())
    c.error(expr.name.range,
            "the sets of strands are 'all', 'active' and 'stable', not " + quoted(expr.name.text))
        .suggest(expr.name.text, names);
  else if (c.frame->place != Place::GlobalBlock)
    c.error(expr.range, "a strand set is allowed only in a global 'start' or 'update' block");
  else if (use != Iteration::Reduction)
    c.error(expr.range, "a strand set can only be the source of a reduction, such as sum{…}");
  else if (c.frame->loop)
    c.error(expr.range, "a strand set cannot be reduced inside a loop");
  else
    return handlesIn(c, c.b.create(ir::Opcode::StrandSet, {},
                                   {ir::Type(Scalar::I32, {ir::dynamicExtent})},
                                   {.index = static_cast<int>(found - names.begin()) - 1})[0]);
  return {};
}

Value strandMember(Context &c, const Value &handle, size_t member) {
  Value value{handle.type.members()[member]};
  auto leaf = static_cast<int>(handle.type.firstLeafOf(member));
  for (const ir::Type &type : c.aliases.leavesOf(value.type))
    value.leaves.append(
        c.b.create(ir::Opcode::StrandState, handle.leaves, {type}, {.index = leaf++}));
  return value;
}

Iterable sphere(Context &c, const Call &call) {
  if (!isMethod(c.frame->place)) {
    c.error(call.range, "'sphere' is allowed only in a strand's methods");
    return {};
  }
  auto member = positionMember(c);
  if (!member) {
    c.error(call.range, "'sphere' needs a state variable named 'pos', of type real, vec2 or vec3");
    return {};
  }
  bool hasCentre = call.arguments.size() > 1;
  auto matched = hasCentre ? matchArguments(c, call, {"centre", "radius"}, 2)
                           : matchArguments(c, call, {"radius"}, 1);
  if (!matched)
    return {};
  Value centre = hasCentre
                     ? coerce(c, *matched->front(), c.strand.state.members[*member], "the centre")
                     : readSymbol(c, *c.strand.position, call.range);
  Value radius = coerce(c, *matched->back(), c.realType(), "the radius");
  if (!centre || !radius)
    return {};
  Emitter &b = c.b;
  ir::Value *self = b.create(ir::Opcode::StrandSelf, {}, {Scalar::I32})[0];
  ir::Value *zero = b.real(c.aliases.real, 0);
  ir::Value *limit = b.select(b.lt(zero, radius.leaf()), b.mul(radius.leaf(), radius.leaf()), zero);
  Iterable iterable = handlesIn(c, b.create(ir::Opcode::Nearby, {centre.leaf(), radius.leaf()},
                                            {ir::Type(Scalar::I32, {ir::dynamicExtent})})[0]);
  iterable.keeps = [&c, &b, self, limit, member,
                    own = coordinatesOf(c, centre.leaf())](const Value &other) {
    ir::Value *squares = nullptr;
    for (auto [mine, theirs] :
         llvm::zip(own, coordinatesOf(c, strandMember(c, other, *member).leaf()))) {
      ir::Value *gap = b.sub(mine, theirs), *square = b.mul(gap, gap);
      squares = squares ? b.add(squares, square) : square;
    }
    return b.both(b.lt(squares, limit), b.ne(other.leaf(), self));
  };
  return iterable;
}

void defineStrands(Context &c) {
  using ir::StrandStatus;
  defineBuiltin(c, "sphere",
                [](Context &c, const Call &call) { return collect(c, sphere(c, call)); });
  defineBuiltin(c, "numActive", {}, [](Context &c, const Call &call) {
    return countStrands(c, call, {StrandStatus::Active});
  });
  defineBuiltin(c, "numStable", {}, [](Context &c, const Call &call) {
    return countStrands(c, call, {StrandStatus::Stable});
  });
  defineBuiltin(c, "numStrands", {}, [](Context &c, const Call &call) {
    return countStrands(c, call, {StrandStatus::Active, StrandStatus::Stable});
  });
}

} // namespace dslc::checker
