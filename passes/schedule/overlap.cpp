#include "passes/schedule/overlap.h"

#include <set>

namespace dslc::passes::scheduling {

using namespace ir;

namespace {

/// A window is unrolled, so this bounds its code.
constexpr int64_t longestWindow = 16;

/// Whether the reduction is accurate enough as running totals, in any order.
bool mayRunOn(const Op &reduction) {
  int64_t terms = 1;
  for (const Value *extent : reduction.operands)
    terms = std::min(terms, longestBlasSum + 1) * boundOf(extent);
  return terms <= (sumsProducts(reduction) ? longestBlasSum : longestRunningSum);
}

} // namespace

Overlap::Overlap(const Op &map, int axis)
    : counter_(map.region().arguments[axis]), moving_(map.region(), counter_) {
  for (const auto &op : map.region().ops)
    add(*op, nullptr);
  for (const Op *reduction : cheapSums(map.region()))
    if (mayRunOn(*reduction) && !moving_.containsAny(reduction->operands))
      for (const auto &op : reduction->region().ops)
        add(*op, reduction);
}

void Overlap::add(const Op &load, const Op *reduction) {
  if (load.opcode != Opcode::Extract || isView(load) || moving_.contains(load.operands[0]))
    return;
  ValueRange indices = indicesOf(load);
  auto moves = [&](const Value *index) { return moving_.contains(index); };
  size_t axis = llvm::find_if(indices, moves) - indices.begin();
  if (llvm::count_if(indices, moves) != 1 || !moving_.slopeOf(indices[axis]))
    return;
  Column column{load.operands[0], load.parent, {}, *moving_.slopeOf(indices[axis]), {}};
  for (Value *index : indices)
    column.indices.push_back(polynomialOf(index));
  Polynomial &place = column.indices[axis];
  int64_t row = std::exchange(place.constant, 0), turns = 1, step = 0;

  for (const Value *counter : reduction ? reduction->region().arguments.all() : ValueRange()) {
    int64_t length = extentOf(counter)->integer().value_or(0);
    std::optional<Polynomial> slope = place.slope(counter);
    bool isWindow =
        length > 1 && length <= longestWindow && slope && slope->integer().value_or(0) != 0 &&
        llvm::count_if(column.indices,
                       [&](const Polynomial &index) { return index.mentions(counter); }) == 1;
    if (isWindow && windows_.try_emplace(reduction, counter).first->second == counter) {
      turns = length;
      step = *slope->integer();
      place = place.with(counter, 0);
    }
  }
  auto same = llvm::find_if(columns_, [&](const Column &other) {
    return other.array == column.array && other.block == column.block &&
           other.indices == column.indices;
  });
  if (same == columns_.end())
    same = columns_.insert(same, std::move(column));
  for (int64_t turn = 0; turn < turns; ++turn)
    same->rows.push_back(row + step * turn);
  places_[&load] = {static_cast<size_t>(same - columns_.begin()), row};
}

size_t Overlap::rowsOfTile(const Column &column, int height) {
  std::set<int64_t> rows;
  for (int element = 0; element < height; ++element)
    for (int64_t row : column.rows)
      rows.insert(row + column.step * element);
  return rows.size();
}

std::optional<int64_t> Overlap::rowOf(const Op &load, int element) const {
  auto place = places_.find(&load);
  if (place == places_.end())
    return std::nullopt;
  int64_t step = columns_[place->second.column].step, row = place->second.row + step * element;
  return step < 0 ? -row : row;
}

std::optional<double> Overlap::copiesOf(const Op &load, int height) const {
  auto place = places_.find(&load);
  if (place == places_.end())
    return std::nullopt;
  const Column &column = columns_[place->second.column];
  return static_cast<double>(rowsOfTile(column, height)) / static_cast<double>(column.rows.size());
}

double Overlap::shareLeft(int height) const {
  size_t together = 0, apart = 0;
  for (const Column &column : columns_) {
    together += rowsOfTile(column, height);
    apart += column.rows.size() * height;
  }
  return apart == 0 ? 1 : static_cast<double>(together) / static_cast<double>(apart);
}

} // namespace dslc::passes::scheduling
