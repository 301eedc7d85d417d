#include "passes/probes/stencil.h"

namespace dslc::passes {

using namespace ir;

Stencil Stencil::plain(const ProbeGroup &group) {
  Stencil stencil{.starts = group.window.starts()};
  for (const Request &request : group.requests) {
    for (auto [axis, order] : llvm::enumerate(request.orders))
      stencil.weights[{axis, order}] = group.window.weights(static_cast<int>(axis), order);
    stencil.fromFill.push_back(group.builder.real(group.fill->type.scalar, -0.0));
  }
  return stencil;
}

Stencil Stencil::folded(const ProbeGroup &group) {
  Builder &b = group.builder;
  Window &window = group.window;
  Scalar real = group.fill->type.scalar;
  Value *zero = b.real(real, 0), *nothing = b.real(real, -0.0);
  Stencil stencil = plain(group);

  Values starts = window.foldedStarts();
  std::vector<Values> places(starts.size()), isInside(starts.size());
  for (int axis = 0; axis < window.dimension(); ++axis) {
    Value *first = b.sub(window.sizes[axis], b.i32(window.taps));
    for (int tap = 0; tap < window.taps; ++tap) {
      auto [sample, inside] = window.redirect(axis, starts[axis], b.i32(tap));
      places[axis].push_back(sample);
      isInside[axis].push_back(inside);
      first = b.min(first, sample);
    }
    for (Value *&place : places[axis])
      place = b.sub(place, first);
    stencil.starts[axis] = first;
  }

  std::map<std::pair<int, int>, std::pair<Value *, Value *>> insideAndOutside;
  for (auto &[key, weights] : stencil.weights) {
    int axis = key.first;
    auto &[inside, outside] = insideAndOutside[key] = {nothing, nothing};
    Values moved(window.taps, nothing);
    for (auto [tap, weight] : llvm::enumerate(weights)) {
      Value *kept = b.select(isInside[axis][tap], weight, zero);
      inside = b.add(inside, kept);
      outside = b.add(outside, b.select(isInside[axis][tap], zero, weight));
      for (int place = 0; place < window.taps; ++place)
        moved[place] =
            b.add(moved[place], b.select(b.eq(places[axis][tap], b.i32(place)), kept, zero));
    }
    weights = moved;
  }

  // The weight outside the image is summed, and not found as a difference, so that it can be 0.
  for (auto [request, share] : llvm::zip(group.requests, stencil.fromFill)) {
    Value *allInside = b.real(real, 1), *someOutside = zero;
    for (auto [axis, order] : llvm::enumerate(request.orders)) {
      auto [inside, outside] = insideAndOutside.at({axis, order});
      someOutside = b.add(b.mul(someOutside, b.add(inside, outside)), b.mul(allInside, outside));
      allInside = b.mul(allInside, inside);
    }
    share = b.select(window.hasBorder(Border::Constant), b.mul(someOutside, group.fill), share);
  }
  return stencil;
}

Values Stencil::values() const {
  Values all = join({starts, fromFill});
  for (const auto &entry : weights)
    all.append(entry.second);
  return all;
}

void Stencil::assign(ValueRange values) {
  auto take = [&](Values &part) {
    part = Values(values.take_front(part.size()));
    values = values.drop_front(part.size());
  };
  take(starts);
  take(fromFill);
  for (auto &entry : weights)
    take(entry.second);
}

} // namespace dslc::passes
