// A work group for each tile of a stencil. It first loads the samples that the windows of all its
// elements cover into local memory, with whatever border the program gives them.
#include "passes/gpu/kernel_builder.h"
#include "passes/nests.h"

namespace dslc::passes::gpu {
namespace {

using namespace ir;

constexpr int64_t elementsOfTile = 1024, shortestRow = 32, mostStagedBytes = 24 << 10;
/// A tile must load each sample for at least so many uses.
constexpr double leastReuse = 2.5;

/// Answers questions about how a load in a sum depends on the counters.
class Counters {
public:
  Counters(const Op &map, const Op &load) : map_(map) { collect(load.operands); }

  bool uses(const Value *counter) const {
    return llvm::any_of(integers_, [&](const Polynomial &p) { return p.mentions(counter); });
  }

  /// Whether it depends on the two only through their sum.
  bool slides(const Value *outer, const Value *inner) const {
    return llvm::all_of(integers_, [&](const Polynomial &p) {
      auto along = p.slope(outer), across = p.slope(inner);
      return along && across && *along == *across;
    });
  }

private:
  void collect(ValueRange values) {
    for (Value *value : values) {
      if (!isDefinedWithin(value, map_.region()) || !seen_.insert(value).second)
        continue;
      bool isIndex = value->type == Scalar::I32 || value->type == Scalar::I64;
      Values parts =
          isIndex ? integers_.emplace_back(polynomialOf(value)).variables() : Values{value};
      for (const Value *part : parts)
        if (part->op && isDefinedWithin(part, map_.region()))
          collect(usedValues(*part->op));
    }
  }

  const Op &map_;
  llvm::DenseSet<const Value *> seen_;
  std::vector<Polynomial> integers_; ///< through which alone it depends on any counter
};

struct Window {
  const Op *sum, *load;
  struct Axis {
    bool isUsed = false;
    std::optional<size_t> slides; ///< with this axis of the sum
  };
  std::vector<Axis> axes;
};

std::optional<Window> windowOf(const Op &map, const Op &sum, const Op &load) {
  Counters counters(map, load);
  Window window{&sum, &load};
  for (const Value *outer : map.region().arguments)
    window.axes.push_back({counters.uses(outer)});
  bool slides = false;
  for (const Value *inner : sum.region().arguments) {
    if (!counters.uses(inner))
      continue;
    auto *outer = llvm::find_if(map.region().arguments, [&](const Value *counter) {
      return !window.axes[counter->position].slides && counters.slides(counter, inner);
    });
    if (outer == map.region().arguments.end())
      return std::nullopt;
    window.axes[(*outer)->position].slides = inner->position;
    slides = true;
  }
  return slides ? std::optional(window) : std::nullopt;
}

class WindowBuilder : public KernelBuilder {
public:
  WindowBuilder(Rewriter &host, const Op &map, Window window)
      : KernelBuilder(host, map), window_(std::move(window)), sum_(*window_.sum),
        scalar_(window_.load->result()->type.scalar), sides_(map.operands.size(), 1) {
    chooseSides();
  }

  Value *suits() override {
    Builder &h = host_;
    Value *staged = productOf(h, stagedExtents(), Scalar::F64), *uses = h.real(Scalar::F64, 1);
    for (auto [extent, side] : llvm::zip(extentsOnHost(map_.operands), sides_))
      uses = h.mul(uses, h.convert(h.min(extent, h.i32(side)), Scalar::F64));
    uses = h.mul(uses, productOf(h, extentsOnHost(sum_.operands), Scalar::F64));
    Value *fits =
        h.both(h.le(h.real(Scalar::F64, 1), staged), h.le(staged, h.integer(Scalar::F64, room())));
    return h.both(fits, h.le(h.mul(staged, h.real(Scalar::F64, leastReuse)), uses));
  }

  std::string manner() const override { return ", with its windows in local memory"; }

private:
  int64_t room() const { return mostStagedBytes / byteSize(scalar_); }

  /// First a row long enough for one access to memory, and then a cube in the axes that slide.
  void chooseSides() {
    int64_t elements = 1;
    auto canGrow = [&](size_t axis) {
      return sides_[axis] < map_.operands[axis]->integer().value_or(INT32_MAX);
    };
    auto growLast = [&](int64_t until) {
      for (size_t axis = sides_.size(); axis-- > 0;)
        for (; elements < until && canGrow(axis); elements *= 2)
          sides_[axis] *= 2;
    };
    growLast(shortestRow);
    for (; elements < elementsOfTile; elements *= 2) {
      int64_t *shortest = nullptr;
      for (auto [axis, side] : llvm::enumerate(sides_))
        if (window_.axes[axis].slides && canGrow(axis) && (!shortest || side <= *shortest))
          shortest = &side;
      // The other axes may be short in a row that slides, which could not fill a long tile.
      if (!shortest || *shortest >= shortestRow * 4)
        break;
      *shortest *= 2;
    }
    growLast(elementsOfTile);
  }

  Values stagedExtents() {
    Values extents, taps = extentsOnHost(sum_.operands);
    for (auto [axis, side] : llvm::zip(window_.axes, sides_))
      extents.push_back(axis.slides ? host_.add(taps[*axis.slides], host_.i32(side - 1))
                                    : host_.i32(axis.isUsed ? side : 1));
    return extents;
  }

  /// Each sample is loaded as some element and term of the map would load it.
  void stageSample(Value *number, ValueRange last) {
    Values index = unflatten(number, staged_), taps = extentsOnHost(sum_.operands);
    Values terms(taps.size(), i32(0));
    for (auto [axis, own, corner, most] : llvm::zip(window_.axes, index, corner_, last)) {
      Value *wanted = add(corner, own);
      own = min(wanted, most);
      if (axis.slides)
        terms[*axis.slides] = min(sub(wanted, own), sub(known(taps[*axis.slides]), i32(1)));
    }
    llvm::DenseSet<const Value *> needed{window_.load->result()};
    std::vector<const Op *> inner = sliceOf(sum_.region(), needed);
    bind(map_.region().arguments, index);
    bind(sum_.region().arguments, terms);
    for (const Op *op : sliceOf(map_.region(), needed))
      KernelBuilder::visit(*op);
    for (const Op *op : inner)
      KernelBuilder::visit(*op);
    storeShared(add(start_, number), lookup(window_.load->result()));
  }

  void run() override {
    Values extents = extentsOnHost(map_.operands), grid, sides, last;
    for (auto [extent, side] : llvm::zip(extents, sides_)) {
      sides.push_back(host_.i32(side));
      grid.push_back(piecesOf(host_, extent, sides.back()));
      last.push_back(sub(known(extent), i32(1)));
    }
    setGroups(productOf(host_, grid, Scalar::I32));
    corner_ = unflatten(group_, grid);
    for (auto [first, side] : llvm::zip(corner_, sides_))
      first = mul(first, i32(side));
    staged_ = stagedExtents();
    Value *count = productOf(host_, staged_, Scalar::I32);
    start_ = reserveShared(scalar_, count->integer().value_or(room()));
    spread(known(count), [&](Value *number) {
      stageSample(number, last);
      return Values();
    });
    barrier();
    spread(known(productOf(host_, sides, Scalar::I32)), [&](Value *number) {
      Values index = inTile_ = unflatten(number, sides);
      Value *exists = boolean(true);
      for (auto [own, corner, most] : llvm::zip(index, corner_, last)) {
        own = add(corner, own);
        exists = both(exists, le(own, most));
      }
      ifThen(exists, [&] { inlineBlock(map_.region(), index); });
      return Values();
    });
  }

  void visit(const Op &op) override {
    if (&op != window_.load)
      return KernelBuilder::visit(op);
    Value *offset = i32(0);
    for (auto [axis, own, extent] : llvm::zip(window_.axes, inTile_, staged_)) {
      offset = add(mul(offset, known(extent)), axis.isUsed ? own : i32(0));
      if (axis.slides)
        offset = add(offset, lookup(sum_.region().arguments[*axis.slides]));
    }
    bind(op.result(), loadShared(scalar_, add(start_, offset)));
  }

  Window window_;
  const Op &sum_;
  Scalar scalar_;
  Shape sides_;   ///< of a tile
  Values staged_; ///< the extents of what a tile loads, as values of the host
  Values corner_, inTile_;
  Value *start_ = nullptr;
};

} // namespace

std::unique_ptr<KernelBuilder> asWindows(Rewriter &host, const Op &map) {
  const Op *sum = sumToStage(map);
  if (!sum)
    return nullptr;
  // A table of borders slides too, but it is read before the samples.
  for (const auto &op : llvm::reverse(sum->region().ops))
    if (op->opcode == Opcode::Load)
      if (std::optional<Window> window = windowOf(map, *sum, *op))
        return std::make_unique<WindowBuilder>(host, map, std::move(*window));
  return nullptr;
}

} // namespace dslc::passes::gpu
