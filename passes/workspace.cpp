#include "passes/workspace.h"

#include "ir/analysis.h"
#include "ir/ports.h"
#include "ir/rewriter.h"
#include "passes/heap.h"

#include <llvm/ADT/SetVector.h>

namespace dslc::passes {
namespace {

using namespace ir;

constexpr int64_t alignment = 64;
/// More than any memory, and so small that no sum of rooms overflows.
constexpr int64_t largestRoom = int64_t{1} << 48;

bool areAlike(const Op &a, const Op &b) {
  return a.operands == b.operands && a.attributes.type == b.attributes.type;
}

/// Gives each local that can move a room, which is as large as the largest of its locals.
class RoomPlan {
public:
  RoomPlan(const Block &body, size_t sizeCount) {
    for (const Value *size : body.arguments.all().take_front(sizeCount))
      followsFromSizes_[size] = true;
    collect(body);
  }

  std::vector<std::vector<const Op *>> rooms; ///< their locals, but none that is like another
  llvm::DenseMap<const Value *, size_t> roomOf;

private:
  /// A local under a branch stays, since its size may be absurd when the branch is not taken.
  void collect(const Block &block) {
    llvm::SetVector<const Value *> living;
    for (const auto &op : block.ops) {
      if (isLoop(*op)) {
        collect(op->region());
      } else if (op->opcode == Opcode::Release && living.remove(op->operands[0])) {
        vacant_.push_back(roomOf[op->operands[0]]);
      } else if (op->opcode == Opcode::Local && !op->operands.empty() && followFromSizes(*op)) {
        roomOf[op->result()] = takeRoom(*op);
        living.insert(op->result());
      }
    }
    for (const Value *local : living)
      vacant_.push_back(roomOf[local]);
  }

  size_t takeRoom(const Op &local) {
    if (vacant_.empty()) {
      vacant_.push_back(rooms.size());
      rooms.emplace_back();
    }
    auto chosen = llvm::find_if(vacant_, [&](size_t room) {
      return llvm::any_of(rooms[room], [&](const Op *other) { return areAlike(local, *other); });
    });
    if (chosen == vacant_.end())
      rooms[*--chosen].push_back(&local);
    size_t room = *chosen;
    vacant_.erase(chosen);
    return room;
  }

  bool followFromSizes(const Op &user) {
    return llvm::all_of(user.operands, [&](const Value *value) {
      if (auto known = followsFromSizes_.find(value); known != followsFromSizes_.end())
        return known->second;
      const Op *op = value->op;
      bool follows =
          op && (op->opcode == Opcode::Const || op->is(Elementwise)) && followFromSizes(*op);
      return followsFromSizes_[value] = follows;
    });
  }

  llvm::DenseMap<const Value *, bool> followsFromSizes_;
  std::vector<size_t> vacant_;
};

/// Computes where each room starts, and where the last ends.
class Offsets : Rewriter {
public:
  Offsets(Block &block, const Block &body, ValueRange sizes) : Rewriter(block) {
    bind(body.arguments.all().take_front(sizes.size()), sizes);
  }

  Values of(const RoomPlan &plan) {
    Values offsets{i64(0)};
    for (const auto &room : plan.rooms) {
      Value *bytes = i64(0);
      for (const Op *local : room) {
        const Type &type = *local->attributes.type;
        Values extents = allExtents(*this, type, operandsOf(*local));
        bytes = max(bytes, byteCount(*this, type.scalar, extents));
      }
      // As on the heap, a vector load may start at any element.
      Value *padded = add(min(bytes, i64(largestRoom)), i64(2 * alignment - 1));
      offsets.push_back(add(offsets.back(), both(padded, i64(-alignment))));
    }
    return offsets;
  }

private:
  /// They are computed before the checks that guarded them, so nothing is promised of them.
  Values operandsOf(const Op &user) {
    for (Value *operand : user.operands) {
      if (lookup(operand) != operand)
        continue;
      const Op &op = *operand->op;
      Attributes attributes = op.attributes;
      attributes.flags &= ~NoWrap;
      bind(op.results, create(op.opcode, operandsOf(op), {operand->type}, attributes));
    }
    return lookup(user.operands);
  }
};

class Mover : public Rewriter {
public:
  explicit Mover(const RoomPlan &plan) : plan_(plan) {}

  std::unique_ptr<Block> run(const Block &body, size_t sizeCount) {
    Types parameters = typesOf(body.arguments);
    parameters.push_back(Scalar::Ptr);
    return makeBlock(parameters, [&](ValueRange arguments) {
      memory_ = arguments.back();
      memory_->name = intern("rooms");
      offsets_ = Offsets(block(), body, arguments.take_front(sizeCount)).of(plan_);
      return inlineBlock(body, arguments.drop_back());
    });
  }

private:
  void visit(const Op &op) override {
    if (op.opcode == Opcode::Local && plan_.roomOf.contains(op.result()))
      bind(op.results, create(Opcode::Address, {memory_, offsets_[plan_.roomOf.at(op.result())]},
                              {Scalar::Ptr}, {.type = Scalar::U8}));
    else if (op.opcode != Opcode::Release || !plan_.roomOf.contains(op.operands[0]))
      clone(op);
  }

  const RoomPlan &plan_;
  Value *memory_ = nullptr;
  Values offsets_;
};

Function measureOf(const Function &function, const RoomPlan &plan, size_t sizeCount) {
  Types parameters(sizeCount, Scalar::I32);
  parameters.push_back(Scalar::Ptr);
  Builder b;
  auto storeBytes = [&](ValueRange arguments) {
    Value *bytes = Offsets(b.block(), *function.body, arguments.drop_back()).of(plan).back();
    b.store(arguments.back(), b.i32(0), bytes);
    return Values();
  };
  return {.name = function.name + ".workspace",
          .exported = true,
          .body = b.makeBlock(parameters, storeBytes),
          .location = function.location};
}

} // namespace

void placeLocalsInWorkspaces(Module &module) {
  for (size_t at = 0, count = module.functions.size(); at < count; ++at) {
    Function &function = module.functions[at];
    size_t sizeCount = sizeParameterCount(function);
    RoomPlan plan(*function.body, sizeCount);
    if (sizeCount == 0 || plan.rooms.empty())
      continue;
    Function measure = measureOf(function, plan, sizeCount);
    function.body = Mover(plan).run(*function.body, sizeCount);
    module.functions.push_back(std::move(measure));
  }
}

} // namespace dslc::passes
