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
#include "passes/tile/nest_builder.h"
#include "passes/tile/steps.h"

namespace dslc::passes::scheduling {

using namespace ir;

namespace {

/// Blocks stay short until there are this many, so that threads have enough to share.
constexpr int64_t fewestBlocks = 64, shortestBlock = 8;

class TableBlocker : public NestBuilder {
  void visit(const Op &op) override {
    int longest = scheduleOf(op).searchRows;
    auto search = longest > 0 ? searchOf(op) : std::nullopt;
    if (!search) {
      clone(op);
      return;
    }
    longestBlock_ = longest;
    Value *rows = lookup(op.operands[0]), *share = div(rows, i32(fewestBlocks));
    Blocks blocks = cut(rows, min(max(share, i32(shortestBlock)), i32(longest)));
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
      blanks.push_back(undefined(value->type.stacked({longestBlock_})));
    if (blanks.empty())
      return {};
    return accumulate(blanks, [&](ValueRange arrays) {
      return map(extents, [&](ValueRange at) {
        for (auto [array, part] : llvm::zip(arrays, element(at)))
          storeAt(array, join({at.back(), at.drop_back()}), part);
        return Values();
      });
    });
  }

  int64_t longestBlock_ = 0;
};

} // namespace

void blockTableSearches(Function &function) {
  TableBlocker().rewrite(function);
  removeDeadCode(*function.body);
}

} // namespace dslc::passes::scheduling
