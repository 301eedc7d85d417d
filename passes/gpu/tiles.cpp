// A work group for each tile of a product. It stages a few terms of both factors in local memory,
// and each item keeps the totals of several elements in registers.
#include "passes/contraction.h"
#include "passes/gpu/kernel_builder.h"
#include "passes/gpu/product.h"

namespace dslc::passes::gpu {
namespace {

using namespace ir;

constexpr double shortestSide = 8, fewestTerms = 8;
/// Fewer elements than this with more terms than that are better off with a group each.
constexpr double fewElements = 4096, manyTerms = 1024;
/// It keeps the terms of one row in different banks of local memory.
constexpr int padding = 4;
/// A long sum leaves the registers after so many rounds, for a total with more precision.
constexpr int roundsOfRun = 64;

class TileBuilder : public KernelBuilder {
public:
  TileBuilder(Rewriter &host, const Op &map, Product product)
      : KernelBuilder(host, map), product_(std::move(product)), sum_(*product_.sum),
        shape_(TileShape::of(map, product_)),
        isLong_(!isStaticMap(sum_) || tripsOf(sum_) > longestBlasSum) {}

  Value *suits() override {
    Builder &h = host_;
    auto countOf = [&](ValueRange extents) { return productOf(h, extents, Scalar::F64); };
    auto number = [&](double value) { return h.real(Scalar::F64, value); };
    Value *terms = countOf(extentsOnHost(sum_.operands));
    Value *holds = h.both(h.le(number(fewestTerms), terms), h.le(terms, number(2e9)));
    for (const Product::Side &side : product_.sides)
      holds = h.both(holds, h.le(number(shortestSide), countOf(extentsOf(side.axes))));
    return h.both(holds, h.either(h.le(number(fewElements), countOf(extentsOnHost(map_.operands))),
                                  h.le(terms, number(manyTerms))));
  }

  std::string manner() const override {
    return ", in tiles of " + std::to_string(shape_.side(0)) + " x " +
           std::to_string(shape_.side(1)) + " through local memory";
  }

private:
  struct Side {
    Values extents;       ///< of the host
    Value *count, *first; ///< of all its rows or columns, and the tile's first
    Values starts;        ///< of each factor in local memory
  };

  /// One place of local memory that this item fills in each round.
  struct Slot {
    size_t side;
    Value *term, *offset, *exists;
    Values index;
  };

  Values extentsOf(llvm::ArrayRef<size_t> axes) {
    Values extents;
    for (size_t axis : axes)
      extents.push_back(extentsOnHost(map_.operands[axis])[0]);
    return extents;
  }

  void place(Values &index, llvm::ArrayRef<size_t> axes, ValueRange parts) {
    for (auto [axis, part] : llvm::zip(axes, parts))
      index[axis] = part;
  }

  int pitchOf(size_t side) const { return shape_.side(side) + padding; }

  void locateTile() {
    Values batch = extentsOf(product_.batchAxes), grid = batch, counts;
    for (auto [number, side] : llvm::enumerate(sides_)) {
      side.extents = extentsOf(product_.sides[number].axes);
      counts.push_back(productOf(host_, side.extents, Scalar::I32));
      grid.push_back(piecesOf(host_, counts.back(), host_.i32(shape_.side(number))));
    }
    setGroups(productOf(host_, grid, Scalar::I32));
    Values tile = unflatten(group_, grid);
    index_.assign(map_.operands.size(), i32(0));
    place(index_, product_.batchAxes, tile);
    for (auto [number, side] : llvm::enumerate(sides_)) {
      side.count = known(counts[number]);
      side.first = mul(tile[batch.size() + number], i32(shape_.side(number)));
      for (const Value *factor : product_.sides[number].factors)
        side.starts.push_back(
            reserveShared(factor->type.scalar, int64_t{shape_.terms} * pitchOf(number)));
    }
  }

  /// A tile that overhangs repeats its last row or column.
  void assignSlots(size_t number) {
    const Side &side = sides_[number];
    bool isAlongTerms = product_.sides[number].liesAlongTerms;
    int length = shape_.side(number), places = length * shape_.terms;
    for (int first = 0; first < places; first += groupSize_) {
      Value *own = add(item_, i32(first));
      Values at = isAlongTerms ? unflatten(own, {host_.i32(length), host_.i32(shape_.terms)})
                               : unflatten(own, {host_.i32(shape_.terms), host_.i32(length)});
      Value *term = at[isAlongTerms], *line = at[!isAlongTerms];
      Slot &slot = slots_.emplace_back(
          Slot{number, term, add(mul(term, i32(pitchOf(number))), line),
               first + groupSize_ <= places ? boolean(true) : lt(own, i32(places)), index_});
      place(slot.index, product_.sides[number].axes,
            unflatten(min(add(side.first, line), sub(side.count, i32(1))), side.extents));
    }
  }

  Values factorsAt(const Slot &slot, Value *term) {
    ValueRange factors = product_.sides[slot.side].factors;
    llvm::DenseSet<const Value *> needed(factors.begin(), factors.end());
    std::vector<const Op *> inner = sliceOf(sum_.region(), needed);
    bind(map_.region().arguments, slot.index);
    bind(sum_.region().arguments, unflatten(term, termExtents_));
    for (const Op *op : sliceOf(map_.region(), needed))
      visit(*op);
    for (const Op *op : inner)
      visit(*op);
    return lookup(factors);
  }

  /// The factors for all slots, in the round that starts with this term.
  Values fetch(Value *first) {
    Values all;
    for (const Slot &slot : slots_) {
      Value *term = add(first, slot.term);
      auto zeros = [&] {
        Values none;
        for (const Value *factor : product_.sides[slot.side].factors)
          none.push_back(integer(factor->type.scalar, 0));
        return none;
      };
      all.append(ifElse(
          both(slot.exists, lt(term, terms_)), [&] { return factorsAt(slot, term); }, zeros));
    }
    return all;
  }

  void stage(ValueRange factors) {
    for (const Slot &slot : slots_) {
      ValueRange starts = sides_[slot.side].starts;
      ifThen(slot.exists, [&] {
        for (auto [start, factor] : llvm::zip(starts, factors))
          storeShared(add(start, slot.offset), factor);
      });
      factors = factors.drop_front(starts.size());
    }
  }

  /// An item's rows lie together, and its columns among those of its neighbours.
  Value *lineOf(size_t side, Value *number) {
    return side == 0 ? add(mul(position_[0], i32(shape_.each[0])), number)
                     : add(position_[1], mul(number, i32(shape_.items[1])));
  }

  Values addTerm(Value *term, ValueRange totals) {
    std::array<std::vector<Values>, 2> factors;
    for (auto [number, side] : llvm::enumerate(sides_))
      for (int line = 0; line < shape_.each[number]; ++line) {
        Value *offset = add(mul(term, i32(pitchOf(number))), lineOf(number, i32(line)));
        Values &own = factors[number].emplace_back();
        for (auto [start, factor] : llvm::zip(side.starts, product_.sides[number].factors))
          own.push_back(loadShared(factor->type.scalar, add(start, offset)));
      }
    Values next;
    for (const Values &row : factors[0])
      for (const Values &column : factors[1]) {
        bind(product_.sides[0].factors, row);
        bind(product_.sides[1].factors, column);
        for (const Op *op : product_.core)
          clone(*op);
        for (auto [yielded, how] : llvm::zip(sum_.region().yields, sum_.attributes.combine)) {
          Value *share =
              how == Combine::Add ? asTermOfSum(*this, lookup(yielded)) : lookup(yielded);
          next.push_back(apply(opcodeOf(how), {totals[next.size()], share}));
        }
      }
    return next;
  }

  Scalar keptType(size_t result) const {
    Scalar scalar = sum_.results[result]->type.scalar;
    return isLong_ && scalar == Scalar::F32 && sum_.attributes.combine[result] == Combine::Add
               ? Scalar::F64
               : scalar;
  }

  void keep(ValueRange totals, bool adds) {
    for (auto [number, own] : llvm::enumerate(totals)) {
      size_t result = number % kept_.size();
      Value *element = i32(static_cast<int64_t>(number / kept_.size()));
      Value *total = convert(own, keptType(result));
      if (adds)
        total = apply(opcodeOf(sum_.attributes.combine[result]),
                      {load(total->type, kept_[result], element), total});
      store(kept_[result], element, total);
    }
  }

  /// The loads of the next round are under way while this one is added up.
  void addAllTerms() {
    Values identities;
    for (int element = 0; element < shape_.each[0] * shape_.each[1]; ++element)
      for (auto [result, how] : llvm::zip(sum_.results, sum_.attributes.combine))
        identities.push_back(constant(identityOf(how, result->type.scalar)));
    if (isLong_)
      keep(identities, false);
    bool areWhole = terms_->integer() && *terms_->integer() % shape_.terms == 0;
    auto round = [&](ValueRange carried) {
      Value *first = mul(carried[0], i32(shape_.terms));
      stage(carried.drop_front(1 + identities.size()));
      barrier();
      Values ahead = fetch(add(first, i32(shape_.terms)));
      Value *count = areWhole ? i32(shape_.terms) : min(sub(terms_, first), i32(shape_.terms));
      Values totals = forLoop(count, carried.slice(1, identities.size()),
                              [&](ValueRange now) { return addTerm(now[0], now.drop_front()); });
      barrier();
      auto endRun = [&] {
        keep(totals, true);
        return identities;
      };
      if (isLong_)
        totals = ifElse(eq(rem(carried[0], i32(roundsOfRun)), i32(roundsOfRun - 1)), endRun,
                        [&] { return totals; });
      return join({totals, ahead});
    };
    Values last = forLoop(piecesOf(*this, terms_, i32(shape_.terms)),
                          join({identities, fetch(i32(0))}), round);
    keep(ValueRange(last).take_front(identities.size()), isLong_);
  }

  void finishElement(Value *element) {
    Values own = unflatten(element, {host_.i32(shape_.each[0]), host_.i32(shape_.each[1])}), lines;
    for (auto [number, side] : llvm::enumerate(sides_))
      lines.push_back(add(side.first, lineOf(number, own[number])));
    ifThen(both(lt(lines[0], sides_[0].count), lt(lines[1], sides_[1].count)), [&] {
      Values index = index_;
      for (auto [number, side] : llvm::enumerate(sides_))
        place(index, product_.sides[number].axes, unflatten(lines[number], side.extents));
      for (auto [number, result] : llvm::enumerate(sum_.results))
        bind(result, convert(load(keptType(number), kept_[number], element), result->type.scalar));
      inlineBlock(map_.region(), index);
    });
  }

  void run() override {
    termExtents_ = extentsOnHost(sum_.operands);
    terms_ = known(productOf(host_, termExtents_, Scalar::I32));
    position_ = unflatten(item_, {host_.i32(shape_.items[0]), host_.i32(shape_.items[1])});
    int elements = shape_.each[0] * shape_.each[1];
    for (size_t result = 0; result < sum_.results.size(); ++result)
      kept_.push_back(privateArray(keptType(result), elements));
    locateTile();
    assignSlots(0);
    assignSlots(1);
    addAllTerms();
    forLoop(i32(elements), {}, [&](ValueRange element) {
      finishElement(element[0]);
      return Values();
    });
  }

  void visit(const Op &op) override {
    if (&op != &sum_)
      KernelBuilder::visit(op);
  }

  Product product_;
  const Op &sum_;
  TileShape shape_;
  bool isLong_;
  std::array<Side, 2> sides_{};
  std::vector<Slot> slots_;
  Values termExtents_; ///< of the host
  Value *terms_ = nullptr;
  Values index_;    ///< of the map, with only the axes of the batch set
  Values position_; ///< of the item in its group
  Values kept_;     ///< for each result, a private array over the item's elements
};

} // namespace

std::unique_ptr<KernelBuilder> asProduct(Rewriter &host, const Op &map) {
  std::optional<Product> product = Product::of(map);
  return product ? std::make_unique<TileBuilder>(host, map, std::move(*product)) : nullptr;
}

} // namespace dslc::passes::gpu
