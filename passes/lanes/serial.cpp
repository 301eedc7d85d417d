#include "passes/lanes/serial.h"

#include "ir/analysis.h"
#include "passes/nests.h"

namespace dslc::passes {

using namespace ir;

namespace {

/// Whether the term is a short sum of a contraction's products, which it then lists.
bool collectProducts(Value *term, Values &products, int depth = 0) {
  constexpr int deepest = 16;
  if (const Op *sum = depth < deepest ? term->definedBy(Opcode::Add) : nullptr)
    return collectProducts(sum->operands[0], products, depth + 1) &&
           collectProducts(sum->operands[1], products, deepest);
  if (const Op *product = term->definedBy(Opcode::Mul); product && isFloat(term->type.scalar)) {
    products.push_back(term);
    return true;
  }
  return term->constant() && term->constant()->bits() == 0;
}

} // namespace

void SerialLowering::visit(const Op &op) {
  if (op.opcode == Opcode::PowInt)
    return bind(op.result(), power(lookup(op.operands[0]), lookup(op.operands[1])));
  if (op.opcode != Opcode::Map) {
    clone(op);
    return;
  }
  // The last axes of a convolution's sum are too short to be worth loops.
  constexpr int64_t mostTurns = 9, mostOps = 600;
  Values extents = lookup(op.operands);
  Shape window;
  bool isSum = op.has(Unsplit) && !contains(op.region(), Opcode::Map);
  for (int64_t turns = 1; isSum && extents.size() > 1; extents.pop_back()) {
    turns *= extents.back()->integer().value_or(0);
    if (turns < 1 || turns > mostTurns || turns * sizeOf(op.region()) > mostOps)
      break;
    window.insert(window.begin(), *extents.back()->integer());
  }
  bind(op.results, nest(extents, {}, identitiesOf(op), [&](ValueRange index, ValueRange totals) {
         return unroll(op, window, index, totals);
       }));
}

Values SerialLowering::unroll(const Op &map, llvm::ArrayRef<int64_t> extents, ValueRange outer,
                              ValueRange initial) {
  if (extents.empty())
    return combine(map, initial, inlineBlock(map.region(), outer));
  Values totals(initial);
  for (int64_t i = 0; i < extents[0]; ++i)
    totals = unroll(map, extents.drop_front(), join({outer, i32(i)}), totals);
  return totals;
}

Values SerialLowering::identitiesOf(const Op &map, int lanes) {
  Values identities;
  for (auto [how, result] : llvm::zip(map.attributes.combine, map.results)) {
    Value *identity = constant(identityOf(how, result->type.scalar));
    if (lanes > 1)
      identity = create(Opcode::Broadcast, identity, identity->type.withLanes(lanes))[0];
    identities.push_back(identity);
  }
  return identities;
}

Values SerialLowering::combine(const Op &map, ValueRange totals, ValueRange elements) {
  // Products that join their total one by one are fused with the additions. The totals take turns,
  // so that what their products share is live only briefly.
  std::vector<Values> parts;
  size_t rounds = 1;
  for (auto [how, element] : llvm::zip(map.attributes.combine, elements)) {
    Values products;
    bool splits = how == Combine::Add && map.has(Unsplit) && collectProducts(element, products);
    parts.push_back(splits ? products : Values{element});
    rounds = std::max(rounds, parts.back().size());
  }
  Values combined(totals);
  // Totals that no machine has registers for go in groups, so that each is loaded and stored once.
  constexpr size_t mostRegisters = 32, inGroup = 8;
  size_t together = totals.size() > mostRegisters ? inGroup : mostRegisters;
  for (size_t first = 0; first < totals.size(); first += together)
    for (size_t round = 0; round < rounds; ++round)
      for (size_t at = first; at < std::min(first + together, totals.size()); ++at) {
        if (round >= parts[at].size())
          continue;
        Combine how = map.attributes.combine[at];
        Value *part = how == Combine::Add ? asTermOfSum(*this, parts[at][round]) : parts[at][round];
        combined[at] = apply(opcodeOf(how), {combined[at], part});
      }
  return combined;
}

Values SerialLowering::nest(ValueRange extents, ValueRange outer, ValueRange totals,
                            NestBody body) {
  if (extents.empty())
    return body(outer, totals);
  if (extents[0]->integer() == 1)
    return nest(extents.drop_front(), join({outer, i32(0)}), totals, body);
  return forLoop(extents[0], totals, [&](ValueRange carried) {
    return nest(extents.drop_front(), join({outer, carried[0]}), carried.drop_front(), body);
  });
}

Value *SerialLowering::power(Value *base, Value *exponent) {
  Scalar whole = exponent->type.scalar;
  Value *zero = integer(whole, 0), *one = real(base->type.scalar, 1);
  Value *isNegative = lt(exponent, zero);
  // Unsigned, so that the least integer has a magnitude too.
  Scalar counter = byteSize(whole) == 8 ? Scalar::U64 : Scalar::U32;
  Value *wide = convert(exponent, counter), *none = integer(counter, 0), *bit = integer(counter, 1);
  Value *magnitude = select(isNegative, neg(wide), wide);
  Value *product = loop(ne(magnitude, none), {one, base, magnitude}, [&](ValueRange carried) {
    Value *isOdd = ne(apply(Opcode::And, {carried[2], bit}), none);
    Value *left = apply(Opcode::Shr, {carried[2], bit});
    return Values{ne(left, none), select(isOdd, mul(carried[0], carried[1]), carried[0]),
                  mul(carried[1], carried[1]), left};
  })[0];
  return select(isNegative, div(one, product), product);
}

namespace {

class LanePreparation : public SerialLowering {
protected:
  void visit(const Op &op) override {
    switch (op.opcode) {
    case Opcode::Load:
    case Opcode::Store:
    case Opcode::StoreAdd: {
      Values operands = lookup(op.operands);
      const Value *moved = op.opcode == Opcode::Load ? op.result() : op.operands[2];
      lookThroughAddresses(operands[0], operands[1], moved->type.scalar);
      return bind(op.results, create(op.opcode, operands, typesOf(op.results), op.attributes));
    }
    case Opcode::Copy: return prepareCopy(op);
    default: SerialLowering::visit(op);
    }
  }

private:
  Value *sum(Value *a, Value *b) {
    Scalar wider = a->type == b->type ? a->type.scalar : Scalar::I64;
    return apply(Opcode::Add, {convert(a, wider), convert(b, wider)}, NoWrap);
  }

  void lookThroughAddresses(Value *&pointer, Value *&offset, Scalar moved) {
    for (const Op *address = pointer->definedBy(Opcode::Address);
         address && address->attributes.type->scalar == moved && !address->operands[1]->constant();
         address = pointer->definedBy(Opcode::Address)) {
      offset = sum(convert(address->operands[1], Scalar::I64), offset);
      pointer = address->operands[0];
    }
  }

  /// A copy between a local and other memory cannot overlap, so it may be a loop.
  void prepareCopy(const Op &op) {
    Values operands = lookup(op.operands);
    CopyView<> copy(operands);
    auto isApart = [](const Value *local, const Value *other) {
      return local->definedBy(Opcode::Local) && other != local &&
             !other->definedBy(Opcode::Address);
    };
    if (!isApart(copy.to, copy.from) && !isApart(copy.from, copy.to)) {
      clone(op);
      return;
    }
    forLoop(convert(copy.count, Scalar::I32), {}, [&](ValueRange i) {
      store(copy.to, sum(copy.toOffset, i[0]),
            load(op.attributes.type->scalar, copy.from, sum(copy.fromOffset, i[0])));
      return Values();
    });
  }
};

} // namespace

std::unique_ptr<Block> prepareForLanes(const Block &body, const Rewriter &outside) {
  LanePreparation preparation;
  Values free = freeValues(body);
  preparation.bind(free, outside.lookup(free));
  return preparation.cloneBlock(body);
}

Value *queryIndex(Builder &b, Value *index, ValueRange point) {
  const Type &type = point[0]->type;
  int64_t lanes = type.lanes;
  Type room(type.scalar, {std::ssize(point) * lanes});
  Value *queries = b.create(Opcode::Local, {}, {Scalar::Ptr}, {.type = room})[0];
  for (auto [row, value] : llvm::enumerate(point)) {
    Value *offset = b.i32(static_cast<int64_t>(row) * lanes);
    if (lanes == 1) {
      b.store(queries, offset, value);
      continue;
    }
    Value *all = b.create(Opcode::Broadcast, b.boolean(true), type.withScalar(Scalar::Bool))[0];
    b.create(Opcode::StoreLanes, {queries, offset, value, all}, {});
  }
  Value *found = b.call("dsl_index_query", {index, b.i32(lanes), queries}, {Scalar::Ptr})[0];
  b.check(b.ne(found, b.integer(Scalar::Ptr, 0)), "out of memory: cannot list the neighbours");
  return found;
}

} // namespace dslc::passes
