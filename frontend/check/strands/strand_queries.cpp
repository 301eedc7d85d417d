// What a program asks about its strands: their sets, numbers, neighbours and state.
#include "frontend/check/syntax.h"

namespace dslc::checker {
namespace {

bool isMethod(Place place) { return place == Place::Method || place == Place::StabilizeMethod; }

Iterable handlesIn(Context &c, ir::Value *handles) {
  c.reads = 0;
  return {c.b.extent(handles, 0), c.strand.handle(), 0, [&c, handles](ir::Value *index) {
            return Value{c.strand.handle(), {c.b.extract(handles, {index})}};
          }};
}

Value countStrands(Context &c, const Call &call, std::initializer_list<ir::StrandStatus> statuses) {
  if (!isMethod(c.frame->place) && c.frame->place != Place::GlobalBlock)
    return c.fail(call.range, quoted(call.name) + " is allowed only in a method or a global block");
  c.reads = 0;
  ir::Value *count = c.b.i32(0);
  for (ir::StrandStatus status : statuses)
    count = c.b.add(count, c.b.create(ir::Opcode::StrandCount, {}, {Scalar::I32},
                                      {.status = static_cast<int>(status)})[0]);
  return c.asInt(count);
}

} // namespace

std::optional<size_t> positionMember(const Context &c) {
  auto member = c.strand.state.find("pos");
  if (!member || *member < c.strand.syntax->parameters.size())
    return std::nullopt;
  const Type &type = c.strand.state.members[*member];
  bool isPoint = type == c.realType() || type == c.realType({2}) || type == c.realType({3});
  return isPoint ? member : std::nullopt;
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
                                   {.status = static_cast<int>(found - names.begin()) - 1})[0]);
  return {};
}

Value strandMember(Context &c, const Value &handle, size_t member) {
  Value value{handle.type.members()[member].withoutSizes()};
  auto leaf = static_cast<int>(handle.type.firstLeafOf(member));
  for (const ir::Type &type : c.aliases.leavesOf(value.type))
    value.leaves.append(
        c.b.create(ir::Opcode::StrandState, handle.leaves, {type}, {.leaf = leaf++}));
  knowSizes(c, value.leaves, handle.type.members()[member]);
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
