// Sets of strands, and the outputs that are gathered over them.
#include "passes/strands/lowering.h"

#include "passes/heap.h"

#include <map>

namespace dslc::passes {

using namespace ir;

Value *StrandLowering::strandsWhere(llvm::function_ref<Value *(Value *)> test, bool areActive) {
  Value *rows = allocateBlock(*this, get(count_), sizeof(int32_t));
  auto finish = [&](Value *found) {
    Value *set = load(Type(Scalar::I32, {dynamicExtent}), rows, i32(0), found);
    freeBlocks(rows);
    return set;
  };
  if (onGpu_) {
    Starts places = startsOf(
        get(count_), [&](Value *row) { return convert(test(loadStatus(row)), Scalar::I32); });
    forEachInParallel(get(count_), [&](Value *row) {
      ifThen(test(loadStatus(row)),
             [&] { store(rows, load(Scalar::I32, places.block, row), row); });
    });
    freeBlocks(places.block);
    return finish(places.total);
  }
  auto search = [&](Value *first, Value *length, Value *before) {
    return forLoop(length, before, [&](ValueRange carried) {
      Value *row = add(first, carried[0]);
      store(rows, carried[1], row);
      return Values{add(carried[1], convert(test(loadStatus(row)), Scalar::I32))};
    });
  };
  auto searchRun = [&](ValueRange carried) {
    Value *first = worklist_->firstRowOf(carried[0]);
    return search(first, lengthOfRun(first), carried[1]);
  };
  return finish((areActive && worklist_ ? forLoop(worklist_->length(), i32(0), searchRun)
                                        : search(i32(0), get(count_), i32(0)))[0]);
}

Value *StrandLowering::strandSet(int status) {
  if (status >= 0)
    return strandsWhere([&](Value *own) { return eq(own, i32(status)); },
                        status == static_cast<int>(StrandStatus::Active));
  if (model_.dies)
    return strandsWhere([&](Value *own) { return invert(hasStatus(own, StrandStatus::Dead)); });
  return map(get(count_), [](ValueRange row) { return Values(row); })[0];
}

void StrandLowering::publish(Value *isFinal) {
  auto isShown = [&](Value *status) {
    return either(hasStatus(status, StrandStatus::Stable),
                  both(invert(isFinal), hasStatus(status, StrandStatus::Active)));
  };
  Value *rows = isGrid_ ? strandSet(-1) : strandsWhere(isShown);
  auto gather = [&](int port, size_t leaf) {
    const StateTable::Leaf &stored = table_.leaves()[leaf];
    if (isGrid_ && !stored.ownsBlock())
      return load(stored.type.stacked({dynamicExtent}), table_.column(leaf), i32(0),
                  join({get(count_), stored.extents}), View);
    Values extents = stored.ownsBlock() ? commonExtents(port, leaf, rows, 0) : stored.extents;
    return map(extent(rows, 0), [&](ValueRange number) {
      Value *own = table_.load(leaf, extract(rows, number), View);
      return Values{withExtents(*this, own, stored.type, allExtents(*this, stored.type, extents))};
    })[0];
  };

  std::map<int, Leaves> ports;
  for (size_t leaf : model_.outputs)
    ports[model_.op.attributes.ports[leaf]].push_back(leaf);
  for (const auto &[port, leaves] : ports) {
    if (module_.ports[port].type.ends_with("[]")) {
      publishSequences(port, leaves, rows);
      continue;
    }
    Values columns;
    for (size_t leaf : leaves)
      columns.push_back(gather(port, leaf));
    create(Opcode::Output, columns, {}, {.port = port});
  }
  inlineBlock(model_.region(GlobalPublish));
}

Values StrandLowering::commonExtents(int port, size_t leaf, Value *rows, int firstAxis) {
  const Type &type = model_.state[leaf];
  Values common;
  for (int axis = firstAxis; axis < type.rank(); ++axis) {
    if (type.shape[axis] != dynamicExtent)
      continue;
    auto extentsOfRow = [&](ValueRange number) {
      Value *own = table_.load(leaf, extract(rows, number), View), *length = extent(own, axis);
      // An empty sequence has no element that could differ.
      Value *counts = firstAxis > 0 ? lt(i32(0), extent(own, 0)) : boolean(true);
      return Values{select(counts, length, i32(INT32_MAX)), select(counts, length, i32(-1)),
                    length};
    };
    Values range = map(extent(rows, 0), extentsOfRow, {.combine = {Combine::Min, Combine::Max}});
    check(le(range[1], range[0]),
          "the output '" + module_.ports[port].name +
              "' must have one shape in all strands, but an extent is {} in one and {} in another",
          {range[0], range[1]});
    common.push_back(max(select(lt(range[1], i32(0)), range[2], range[1]), i32(0)));
  }
  return common;
}

/// Publishes the lengths, and then each leaf's elements end to end.
void StrandLowering::publishSequences(int port, const Leaves &leaves, Value *rows) {
  auto sequence = [&](size_t leaf, Value *number) {
    return table_.load(leaf, extract(rows, number));
  };
  Value *count = extent(rows, 0);
  Values sizes = map(count,
                     [&](ValueRange number) {
                       Value *length = extent(sequence(leaves[0], number[0]), 0);
                       return Values{length, convert(length, Scalar::I64)};
                     },
                     {.combine = {Combine::Stack, Combine::Add}});
  check(le(sizes[1], i64(INT32_MAX)),
        "the output has {} elements, where the limit is " + std::to_string(INT32_MAX), sizes[1]);

  Values published{sizes[0]}, blocks;
  for (size_t leaf : leaves) {
    const Type &type = model_.state[leaf];
    Values dynamicExtents =
        join({convert(sizes[1], Scalar::I32), commonExtents(port, leaf, rows, 1)});
    Values all = allExtents(*this, type, dynamicExtents);
    Value *block = allocateArray(*this, type.scalar, all);
    all[0] = i32(1);
    Value *scalars = byteCount(*this, Scalar::U8, all);
    forLoop(count, i64(0), [&](ValueRange carried) {
      Value *elements = sequence(leaf, carried[0]);
      store(block, carried[1], elements);
      return Values{add(carried[1], mul(convert(extent(elements, 0), Scalar::I64), scalars))};
    });
    published.push_back(load(type, block, i32(0), dynamicExtents, View));
    blocks.push_back(block);
  }
  create(Opcode::Output, published, {}, {.port = port});
  freeBlocks(blocks);
}

} // namespace dslc::passes
