#include "passes/layouts/transposition.h"

#include "ir/analysis.h"

#include <cstring>

namespace dslc::passes {

using namespace ir;

namespace {

template <typename Element>
Element *gather(Element *to, const Element *from, llvm::ArrayRef<int64_t> extents,
                llvm::ArrayRef<int64_t> strides) {
  for (int64_t i = 0; i < extents[0]; ++i, from += strides[0])
    if (extents.size() == 1)
      std::memcpy(to++, from, sizeof *to);
    else
      to = gather(to, from, extents.drop_front(), strides.drop_front());
  return to;
}

} // namespace

std::optional<Transposition> Transposition::of(const Op *map) {
  if (!map || map->opcode != Opcode::Map || !map->has(Layout) || map->results.size() != 1)
    return std::nullopt;
  const Block &body = map->region();
  const Op *load = body.yields[0]->definedBy(Opcode::Extract);
  if (!load || load->result()->type.isArray() || isDefinedWithin(load->operands[0], body) ||
      indicesOf(*load).size() != map->operands.size())
    return std::nullopt;
  Transposition found{load->operands[0], llvm::SmallVector<int>(map->operands.size(), -1)};
  // `simplify` has replaced the counter of each axis of length 1 by zero.
  for (auto [axis, index] : llvm::enumerate(indicesOf(*load))) {
    const auto *own = llvm::find_if(body.arguments, [&, index = index](Value *counter) {
      bool isSingle = map->operands[counter->position]->integer() == 1;
      return found.axes[counter->position] < 0 &&
             (counter == index || (isSingle && index->integer() == 0));
    });
    if (own == body.arguments.end() ||
        map->result()->type.shape[(*own)->position] != found.source->type.shape[axis])
      return std::nullopt;
    found.axes[(*own)->position] = static_cast<int>(axis);
  }
  return found;
}

Constant Transposition::applyTo(const Constant &array) const {
  Shape extents, strides;
  for (int axis : axes) {
    extents.push_back(array.type().shape[axis]);
    strides.push_back(array.type().element(axis + 1).count());
  }
  Constant moved = Constant::zeros({array.type().scalar, extents});
  auto move = [&]<typename Element>(Element) {
    gather(reinterpret_cast<Element *>(moved.mutableData()),
           reinterpret_cast<const Element *>(array.data()), extents, strides);
  };
  switch (byteSize(array.type().scalar)) {
  case 1: move(uint8_t()); break;
  case 2: move(uint16_t()); break;
  case 4: move(uint32_t()); break;
  default: move(uint64_t());
  }
  return moved;
}

} // namespace dslc::passes
