// The transpose of a probe. The amounts are spread along x first, into one row, and `add_rows`
// then adds a multiple of that row at each y and z.
#include "passes/probes/splat.h"

#include "passes/probes/stencil.h"

namespace dslc::passes {

using namespace ir;

namespace {

/// A row that is longer than this has many components, of which few may be wanted.
constexpr int64_t longestRow = 64;

class RowSplat {
public:
  RowSplat(const ProbeGroup &group, ValueRange amounts)
      : group_(group), b_(group.builder), window_(group.window), amounts_(amounts),
        value_(group.samples->type.element(window_.dimension())), stencil_(Stencil::plain(group)) {}

  void emit() {
    Value *stride = b_.i32(value_.count());
    Value *total = b_.real(Scalar::F64, static_cast<double>(value_.count()));
    for (Value *size : window_.sizes) {
      strides_.push_back(stride);
      stride = b_.mul(stride, size);
      total = b_.mul(total, b_.convert(size, Scalar::F64));
    }
    strides_.resize(3, b_.i32(0));
    Value *offsetsFit = b_.le(total, b_.real(Scalar::F64, INT32_MAX));

    Value *isInterior = liesInside(stencil_);
    Values chosen = b_.ifElse(
        isInterior, [&] { return join({isInterior, stencil_.values()}); },
        [&] {
          Stencil folded = Stencil::folded(group_);
          return join({b_.both(liesInside(folded), mayFold()), folded.values()});
        });
    stencil_.assign(ValueRange(chosen).drop_front());
    Value *byRows = b_.both(chosen[0], offsetsFit);
    b_.ifThen(byRows, [&] { addRows(); });
    b_.ifThen(b_.invert(byRows), [&] { splatAnywhere(group_, amounts_); });
  }

private:
  Value *liesInside(const Stencil &stencil) {
    Value *inside = b_.boolean(true);
    for (auto [start, size] : llvm::zip(stencil.starts, window_.sizes)) {
      Value *places = b_.max(b_.sub(size, b_.i32(window_.taps - 1)), b_.i32(0));
      inside = b_.both(inside, b_.inRange(start, places));
    }
    return inside;
  }

  /// A folded box holds samples of weight 0, which an infinite or NaN amount must not reach.
  Value *mayFold() {
    Value *may = b_.invert(window_.hasBorder(Border::Wrap));
    for (Value *amount : amounts_)
      may = b_.both(may, b_.eq(b_.sub(amount, amount), b_.real(amount->type.scalar, 0)));
    return may;
  }

  Values weights(const Request &request, int axis) {
    if (axis >= window_.dimension())
      return {b_.real(amounts_[0]->type.scalar, 1)};
    return stencil_.weights.at({axis, request.orders[axis]});
  }

  void addRows() {
    Scalar stored = group_.samples->type.scalar;
    Value *offset = b_.i32(0), *nothing = b_.real(amounts_[0]->type.scalar, -0.0);
    for (auto [start, stride] : llvm::zip(stencil_.starts, strides_))
      offset = b_.add(offset, b_.mul(start, stride));

    // Requests with the same orders along y and z share a row.
    std::map<std::vector<int>, std::pair<const Request *, Values>> rows;
    for (auto [request, amount] : llvm::zip(group_.requests, amounts_)) {
      auto &[first, row] = rows[{request.orders.begin() + 1, request.orders.end()}];
      first = &request;
      row.resize(window_.taps * value_.count(), nothing);
      for (auto [tap, weight] : llvm::enumerate(weights(request, 0))) {
        auto position = static_cast<int64_t>(tap);
        for (auto [index, extent] : llvm::zip(request.component, value_.shape))
          position = position * extent + *index->integer();
        row[position] = b_.mulAdd(amount, weight, row[position]);
      }
    }
    for (const auto &[request, row] : llvm::make_second_range(rows)) {
      Values operands{group_.samples, offset, strides_[1], strides_[2]};
      for (Value *scalar : row)
        operands.push_back(b_.convert(scalar, stored));
      Values alongY = weights(*request, 1), alongZ = weights(*request, 2);
      for (Value *z : alongZ)
        for (Value *y : alongY)
          operands.push_back(b_.convert(b_.mul(z, y), stored));
      b_.create(Opcode::AddRows, operands, {},
                {.length = static_cast<int>(row.size()),
                 .rows = {static_cast<int>(alongY.size()), static_cast<int>(alongZ.size())}});
    }
  }

  const ProbeGroup &group_;
  Builder &b_;
  Window &window_;
  ValueRange amounts_;
  Type value_;
  Stencil stencil_;
  Values strides_;
};

} // namespace

void splatAnywhere(const ProbeGroup &group, ValueRange amounts) {
  Builder &b = group.builder;
  Window &window = group.window;
  b.ifThen(window.hasSamples(), [&] {
    Values starts = window.foldedStarts();
    forEachRow(b, window.rowCount(), {}, [&](ValueRange number) {
      Window::Row row = window.row(starts, number[0]);
      Values shares;
      for (auto [request, amount] : llvm::zip(group.requests, amounts))
        shares.push_back(b.mul(amount, window.weightOf(row, request.orders)));
      return forEachRow(b, window.taps, {}, [&](ValueRange tap) {
        auto place = window.redirect(0, starts[0], tap[0]);
        b.ifThen(b.both(row.isInside, place.second), [&] {
          for (auto [request, share] : llvm::zip(group.requests, shares)) {
            Values all = window.weights(0, request.orders[0]);
            Value *weight = all[0];
            for (int other = 1; other < window.taps; ++other)
              weight = b.select(b.eq(tap[0], b.i32(other)), all[other], weight);
            b.addAt(group.samples, join({row.indices, place.first, request.component}),
                    b.convert(b.mul(share, weight), group.samples->type.scalar));
          }
        });
        return Values();
      });
    });
  });
}

void splatByRows(const ProbeGroup &group, ValueRange amounts) {
  if (group.window.taps * group.samples->type.element(group.window.dimension()).count() >
      longestRow)
    return splatAnywhere(group, amounts);
  RowSplat(group, amounts).emit();
}

} // namespace dslc::passes
