// Rows that each search all parts of a large table, as in a forest, go through it in blocks:
//
//   map (block of rows) {
//     map (row) { what comes before }
//     map (part, row) { the search }
//     map (row) { what comes after }
//   }
//
// A part then enters the first cache once for each block. That matters most to threads, since some
// CPUs fetch a line more slowly when another core reads it too.
#include "ir/analysis.h"
#include "passes/nests.h"
#include "passes/schedule/nest_builder.h"
#include "passes/schedule/steps.h"

#include <llvm/ADT/SetVector.h>

namespace dslc::passes::scheduling {

using namespace ir;

namespace {

constexpr int64_t shortestBlock = 8, longestBlock = 64;
/// Blocks stay short until there are this many, so that threads have enough to share.
constexpr int64_t fewestBlocks = 64;
constexpr int64_t mostBytesPerRow = 16 << 10;

bool stacksOneAxisWithoutLanes(const Op &op) {
  return op.opcode == Opcode::Map && op.operands.size() == 1 && op.attributes.lanes == 0 &&
         stacksAll(op);
}

/// The size of the constants that `parts` reads at places which depend on both row and part.
int64_t tableBytesOf(const Op &rows, const Op &parts) {
  llvm::SetVector<const Value *> tables;
  Dependents byRow(rows.region(), rows.region().arguments[0]);
  Dependents byPart(parts.region(), parts.region().arguments[0]);
  walk(parts, [&](const Op &op) {
    if (op.opcode == Opcode::Extract && op.operands[0]->constant() &&
        byRow.containsAny(indicesOf(op)) && byPart.containsAny(indicesOf(op)))
      tables.insert(op.operands[0]);
  });
  int64_t bytes = 0;
  for (const Value *table : tables)
    bytes += table->type.bytes();
  return bytes;
}

struct Search {
  const Op *parts;
  size_t position; ///< of `parts` among the row's operations
  Values inputs;   ///< what comes from before `parts` and is used by it or later
};

Values inputsAt(const Block &row, size_t position) {
  llvm::DenseSet<const Value *> used(row.yields.begin(), row.yields.end());
  for (const auto &op : llvm::drop_begin(row.ops, position))
    for (const Value *value : usedValues(*op))
      used.insert(value);
  Values inputs;
  for (size_t at = 0; at < position; ++at)
    for (Value *result : row.ops[at]->results)
      if (used.contains(result) && !result->constant())
        inputs.push_back(result);
  return inputs;
}

bool fitsInBlock(ValueRange values) {
  int64_t bytes = 0;
  for (const Value *value : values) {
    if (!value->type.isStatic() || value->type.scalar == Scalar::Str ||
        value->type.scalar == Scalar::Ptr)
      return false;
    bytes += value->type.bytes();
  }
  return bytes <= mostBytesPerRow;
}

std::optional<Search> searchOf(const Op &rows) {
  if (!stacksOneAxisWithoutLanes(rows) || tripsOf(rows) <= shortestBlock || !mayOverlap(rows))
    return std::nullopt;
  for (auto [position, op] : llvm::enumerate(rows.region().ops)) {
    // The search runs ahead of the earlier rows' ends, which would reorder these.
    if (effectsOf(*op) & orderedEffects)
      break;
    if (!stacksOneAxisWithoutLanes(*op) || !isStaticMap(*op) || tripsOf(*op) < 2 ||
        tableBytesOf(rows, *op) <= firstCacheBytes)
      continue;
    Values inputs = inputsAt(rows.region(), position);
    if (!fitsInBlock(join({inputs, op->results})))
      break;
    return Search{op.get(), position, inputs};
  }
  return std::nullopt;
}

class TableBlocker : public NestBuilder {
  void visit(const Op &op) override {
    if (op.attributes.lanes > 0)
      return keep(op);
    auto search = searchOf(op);
    if (!search) {
      clone(op);
      return;
    }
    Value *rows = lookup(op.operands[0]), *share = div(rows, i32(fewestBlocks));
    Blocks blocks = cut(rows, min(max(share, i32(shortestBlock)), i32(longestBlock)));
    withStacks(op, [&](ValueRange stacks) {
      auto runOne = [&](ValueRange block) {
        runBlock(op, *search, blocks, block[0], stacks);
        return Values();
      };
      return map(blocks.count, runOne, reductionsOf(op));
    });
  }

  void runBlock(const Op &rows, const Search &search, const Blocks &blocks, Value *block,
                ValueRange stacks) {
    const Block &row = rows.region();
    const Op &parts = *search.parts;
    Value *length = lengthOf(blocks, block);
    auto bindRow = [&](Value *offset, ValueRange values, ValueRange stored) {
      bind(row.arguments[0], indexIn(blocks, block, offset));
      for (auto [value, all] : llvm::zip(values, stored))
        bind(value, extract(all, offset));
    };
    for (const auto &op : row.ops)
      if (op->opcode == Opcode::Const)
        keep(*op);
    auto keepRange = [&](size_t begin, size_t end) {
      for (size_t at = begin; at < end; ++at)
        if (row.ops[at]->opcode != Opcode::Const)
          keep(*row.ops[at]);
    };

    Values inputs = forBlock(search.inputs, length, [&](ValueRange offset) {
      bindRow(offset[0], {}, {});
      keepRange(0, search.position);
      return lookup(search.inputs);
    });
    Values found = forBlock(parts.results, {lookup(parts.operands[0]), length}, [&](ValueRange at) {
      bindRow(at[1], search.inputs, inputs);
      return inlineBlock(parts.region(), at[0]);
    });
    map(length, [&](ValueRange offset) {
      bindRow(offset[0], join({search.inputs, parts.results}), join({inputs, found}));
      keepRange(search.position + 1, row.ops.size());
      return placeElement(rows, stacks, lookup(row.arguments[0]), lookup(row.yields));
    });
  }

  /// Arrays that hold the values for each row of a block. The row is the last of the extents.
  Values forBlock(ValueRange values, ValueRange extents, Body element) {
    Values blanks;
    for (const Value *value : values)
      blanks.push_back(undefined(value->type.stacked({longestBlock})));
    if (blanks.empty())
      return {};
    return accumulate(blanks, [&](ValueRange arrays) {
      return map(extents, [&](ValueRange at) {
        for (auto [array, part] : llvm::zip(arrays, element(at)))
          create(Opcode::AddAt, join({array, at.back(), at.drop_back(), part}), {},
                 {.flags = Plain});
        return Values();
      });
    });
  }
};

} // namespace

void blockTableSearches(Function &function) {
  bool any = false;
  walk(*function.body, [&](const Op &op) { any |= searchOf(op).has_value(); });
  if (!any)
    return;
  TableBlocker().rewrite(function);
  removeDeadCode(*function.body);
}

} // namespace dslc::passes::scheduling
