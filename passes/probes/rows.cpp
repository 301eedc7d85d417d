// The fast way to probe. A window's rows are contiguous, so `rows` sums them over y and z in a few
// wide pieces, and only then are the sums weighted along x.
#include "passes/probes/stencil.h"

#include <llvm/Support/MathExtras.h>

#include <cmath>

namespace dslc::passes {

using namespace ir;

namespace {

constexpr int mostRowAxes = 3;
/// A smaller window is read sample by sample at the image's edges.
constexpr int64_t leastFoldedSamples = 16;

/// Scalars of a row that one `rows` operation reads.
struct Piece {
  int64_t first;
  int length;
};

class RowProbe {
public:
  RowProbe(const ProbeGroup &group, int widestRow)
      : group_(group), b_(group.builder), window_(group.window),
        value_(group.samples->type.element(window_.dimension())) {
    std::vector<int64_t> needed;
    for (const Request &request : group.requests)
      for (int tap = 0; tap < window_.taps; ++tap)
        needed.push_back(positionOf(request, tap));
    llvm::sort(needed);
    for (auto next = needed.begin(); next != needed.end();) {
      auto end = std::lower_bound(next, needed.end(), *next + widestRow);
      auto length = static_cast<int>(llvm::PowerOf2Ceil(*(end - 1) - *next + 1));
      pieces_.push_back({*next, std::max(length, 2)});
      next = end;
    }
    Value *stride = b_.i32(value_.count());
    Value *total = b_.real(Scalar::F64, static_cast<double>(value_.count()));
    for (Value *size : window_.sizes) {
      strides_.push_back(stride);
      stride = b_.mul(stride, size);
      total = b_.mul(total, b_.convert(size, Scalar::F64));
    }
    strides_.resize(mostRowAxes, b_.i32(0));
    offsetsFit_ = b_.le(total, b_.real(Scalar::F64, INT32_MAX));
  }

  Values emit() {
    if (!foldsAtEdges() || window_.knownBorder() != Border::Constant)
      return sum();
    // A ray may spend half its length beyond the image.
    return b_.ifElse(window_.missesImage(), [&] { return fills(); }, [&] { return sum(); });
  }

private:
  Values fills() {
    Values results;
    for (const Request &request : group_.requests) {
      bool isDerivative = llvm::any_of(request.orders, [](int order) { return order > 0; });
      results.push_back(isDerivative ? b_.sub(group_.fill, group_.fill) : group_.fill);
    }
    return results;
  }

  Values sum() {
    Value *isInterior = liesInside();
    auto bySamples = [&] { return probeAnywhere(group_); };
    auto plainSums = [&](Value *offset) {
      stencil_ = Stencil::plain(group_);
      return sumRows(offset);
    };
    auto placeInside = [&] { return Values{b_.boolean(true), offsetInside()}; };
    if (window_.knownBorder().value_or(Border::Wrap) == Border::Wrap) {
      Values place = usually(isInterior, placeInside, [&] { return locate(wrappedOnce()); });
      return usually(place[0], [&] { return plainSums(place[1]); }, bySamples);
    }
    if (!foldsAtEdges())
      return usually(isInterior, [&] { return plainSums(offsetInside()); }, bySamples);

    stencil_ = Stencil::plain(group_);
    Values chosen = usually(
        isInterior, [&] { return join({placeInside(), stencil_.values()}); },
        [&] {
          Stencil folded = Stencil::folded(group_);
          return join({locate(folded.starts), folded.values()});
        });
    stencil_.assign(ValueRange(chosen).drop_front(2));
    auto unknown = [&] {
      return Values(group_.requests.size(), b_.real(group_.fill->type.scalar, NAN));
    };
    Values sums = usually(chosen[0], [&] { return sumRows(chosen[1]); }, unknown);
    Value *isDoubtful = b_.boolean(false);
    for (Value *sum : sums)
      isDoubtful = b_.either(isDoubtful, b_.ne(sum, sum));
    return usually(b_.either(isInterior, b_.invert(isDoubtful)), [&] { return sums; }, bySamples);
  }

  Values usually(Value *test, Builder::Arm then, Builder::Arm otherwise) {
    Values results = b_.ifElse(test, then, otherwise);
    b_.block().ops.back()->attributes.likelihood = 1;
    return results;
  }

  /// With no border control, programs mostly stay inside, and the code would be wasted.
  bool foldsAtEdges() const {
    Border border = window_.knownBorder().value_or(Border::None);
    return border != Border::None && border != Border::Wrap &&
           window_.rowCount() * window_.taps >= leastFoldedSamples;
  }

  /// How many samples the last piece reads past its row. It may do so, but not past the image.
  int overreach() const {
    int64_t reach = pieces_.back().first + pieces_.back().length;
    return std::max(static_cast<int>(llvm::divideCeil(reach, value_.count())) - window_.taps, 0);
  }

  /// Whether the rows of the window can be read as they are.
  Value *liesInside() {
    Value *inside = window_.liesInside();
    if (overreach() > 0) {
      Value *hasRoom = window_.endsInside(0, overreach());
      if (int last = window_.dimension() - 1; last > 0)
        hasRoom = b_.either(hasRoom, window_.endsInside(last, 1));
      inside = b_.both(inside, hasRoom);
    }
    return b_.both(inside, offsetsFit_);
  }

  Value *offsetOf(ValueRange indices) {
    Value *offset = b_.i32(0);
    for (auto [index, stride] : llvm::zip(indices, strides_))
      offset = b_.add(offset, b_.mul(index, stride));
    return offset;
  }

  Value *offsetInside() {
    Values back(window_.dimension(), b_.i32(1 - window_.taps / 2));
    return b_.add(offsetOf(back), offsetOf(window_.cellInside()));
  }

  /// Whether the rows of a box with these starts can be read, and then the offset of the first.
  Values locate(ValueRange starts) {
    Value *fits = b_.boolean(true), *offset = offsetOf(starts);
    Values lastStarts;
    for (auto [start, size] : llvm::zip(starts, window_.sizes)) {
      Value *places = b_.max(b_.sub(size, b_.i32(window_.taps - 1)), b_.i32(0));
      fits = b_.both(fits, b_.inRange(start, b_.select(offsetsFit_, places, b_.i32(0))));
      lastStarts.push_back(
          b_.sub(size, b_.i32(window_.taps + (lastStarts.empty() ? overreach() : 0))));
    }
    return {overreach() > 0 ? b_.both(fits, b_.le(offset, offsetOf(lastStarts))) : fits, offset};
  }

  /// Keeps the periods on either side of a wrapped image on the fast path.
  Values wrappedOnce() {
    Values starts = window_.starts();
    for (auto [start, size] : llvm::zip(starts, window_.sizes)) {
      Value *wrapped = b_.select(b_.lt(start, b_.i32(0)), b_.add(start, size),
                                 b_.select(b_.lt(start, size), start, b_.sub(start, size)));
      start = b_.select(window_.hasBorder(Border::Wrap), wrapped, start);
    }
    return starts;
  }

  int64_t positionOf(const Request &request, int tap) const {
    int64_t position = tap;
    for (auto [index, extent] : llvm::zip(request.component, value_.shape))
      position = position * extent + *index->integer();
    return position;
  }

  using Orders = std::pair<int, int>;
  static Orders rowOrdersOf(const Request &request) {
    const auto &orders = request.orders;
    return {orders.size() > 1 ? orders[1] : 0, orders.size() > 2 ? orders[2] : 0};
  }

  /// Appends the weights of each order that is used on an axis, and renumbers the orders as sets.
  int addWeights(int axis, std::vector<int> &orders, Values &operands) {
    if (axis >= window_.dimension()) {
      operands.push_back(b_.real(group_.fill->type.scalar, 1));
      return 1;
    }
    std::vector<int> sets;
    for (int &order : orders) {
      if (!llvm::is_contained(sets, order)) {
        sets.push_back(order);
        operands.append(stencil_.weights.at({axis, order}));
      }
      order = static_cast<int>(llvm::find(sets, order) - sets.begin());
    }
    return window_.taps;
  }

  void sumPiece(const Piece &piece, Value *offset) {
    std::vector<Orders> wanted;
    for (const Request &request : group_.requests)
      for (int tap = 0; tap < window_.taps; ++tap)
        if (int64_t at = positionOf(request, tap) - piece.first;
            at >= 0 && at < piece.length && !llvm::is_contained(wanted, rowOrdersOf(request)))
          wanted.push_back(rowOrdersOf(request));

    std::vector<int> ySets, zSets;
    for (auto [y, z] : wanted) {
      ySets.push_back(y);
      zSets.push_back(z);
    }
    Values operands{group_.samples, b_.add(offset, b_.i32(piece.first)), strides_[1], strides_[2]};
    Attributes attributes{.length = piece.length};
    attributes.rows.push_back(addWeights(1, ySets, operands));
    attributes.rows.push_back(addWeights(2, zSets, operands));
    for (auto [y, z] : llvm::zip(ySets, zSets))
      attributes.rows.insert(attributes.rows.end(), {y, z});
    Values results = b_.create(Opcode::Rows, operands,
                               Types(wanted.size() * piece.length, group_.fill->type), attributes);
    for (auto [number, result] : llvm::enumerate(results))
      sums_[{wanted[number / piece.length], piece.first + number % piece.length}] = result;
  }

  Values sumRows(Value *offset) {
    for (const Piece &piece : pieces_)
      sumPiece(piece, offset);
    Values results;
    for (auto [request, fromFill] : llvm::zip(group_.requests, stencil_.fromFill)) {
      Value *sum = fromFill;
      for (auto [tap, weight] : llvm::enumerate(stencil_.weights.at({0, request.orders[0]}))) {
        int64_t position = positionOf(request, static_cast<int>(tap));
        sum = b_.mulAdd(weight, sums_.at({rowOrdersOf(request), position}), sum);
      }
      results.push_back(sum);
    }
    return results;
  }

  const ProbeGroup &group_;
  Builder &b_;
  Window &window_;
  Type value_;
  Stencil stencil_;
  std::vector<Piece> pieces_;
  Values strides_;
  Value *offsetsFit_;
  std::map<std::pair<Orders, int64_t>, Value *> sums_;
};

} // namespace

bool hasRows(const ProbeGroup &group) {
  int dimension = group.window.dimension();
  auto isKnown = [](const Value *index) { return index->constant() != nullptr; };
  return dimension <= mostRowAxes && group.samples->type.scalar != Scalar::Bool &&
         group.samples->type.element(dimension).isStatic() &&
         llvm::all_of(group.requests, [&](const Request &request) {
           return llvm::all_of(request.component, isKnown);
         });
}

Values probeByRows(const ProbeGroup &group, int widestRow) {
  return RowProbe(group, widestRow).emit();
}

} // namespace dslc::passes
