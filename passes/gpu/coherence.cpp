#include "passes/gpu/coherence.h"

#include "ir/analysis.h"
#include "ir/rewriter.h"
#include "passes/gpu/pointers.h"
#include "passes/heap.h"
#include "stdlib/runtime/abi.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Support/SaveAndRestore.h>

namespace dslc::passes::gpu {

using namespace ir;

namespace {

constexpr size_t orderOfIndex = 4; ///< among the arguments of dsl_index_build

/// Which pointers may lead to an array that has a copy on the device.
class Mirrored {
public:
  explicit Mirrored(const Block &body) {
    Values stored;
    walk(body, [&](const Op &op) {
      if (isCallOf(op, "dsl_gpu_argument"))
        add(originsOf(op.operands[0]));
      if (isCallOf(op, "dsl_index_build"))
        for (Value *array : {op.operands[orderOfIndex], op.result()})
          add(originsOf(array));
      if (op.opcode == Opcode::Store && isPointer(op.operands[2]))
        stored.append(originsOf(op.operands[2]));
    });
    if (llvm::any_of(origins_, isLoaded))
      add(stored);
    inMemory_ = llvm::any_of(stored, [&](Value *origin) { return origins_.contains(origin); });
  }

  ValueRange origins() const { return origins_.getArrayRef(); }
  bool isOrigin(Value *pointer) const { return origins_.contains(pointer); }

  /// Whether the host's copy and the device's may differ.
  bool mayDiffer(Value *pointer) const {
    return llvm::any_of(originsOf(pointer), [&](Value *origin) {
      bool isConstant = origin->op && (origin->op->opcode == Opcode::Data ||
                                       isCallOf(*origin->op, "dsl_input_data"));
      return (isOrigin(origin) && !isConstant) || (inMemory_ && isLoaded(origin));
    });
  }

  static bool isLoaded(const Value *origin) { return origin->definedBy(Opcode::Load); }

private:
  void add(ValueRange origins) { origins_.insert(origins.begin(), origins.end()); }

  llvm::SetVector<Value *> origins_;
  bool inMemory_ = false; ///< whether the address of such an array is stored somewhere
};

class CoherenceKeeper : public Rewriter {
public:
  CoherenceKeeper(const Function &function, const Options &options)
      : function_(function), options_(options), mirrored_(*function.body) {
    walk(*function.body, [&](const Op &op) {
      if (isCallOf(op, "dsl_gpu_launch") || isCallOf(op, "dsl_index_build"))
        for (const Op *around = op.parent->parent; around; around = around->parent->parent)
          launching_.insert(around);
    });
  }

  Values inlineBlock(const Block &block, ValueRange arguments) override {
    if (&block == function_.body.get())
      begin();
    size_t outer = blocks_.size();
    Values yields = Rewriter::inlineBlock(block, arguments);
    while (blocks_.size() > outer)
      call("dsl_free", blocks_.pop_back_val());
    if (&block == function_.body.get() && function_.exported)
      fetch(nullptr, false);
    return yields;
  }

private:
  void require(const char *function, ValueRange arguments) {
    check(call(function, arguments, {Scalar::Bool})[0], "");
  }

  void track(Value *pointer, Value *bytes, dsl_gpu_content content) {
    call("dsl_gpu_track", {pointer, bytes, i32(content)});
  }

  void begin() {
    require("dsl_gpu_begin", {});
    for (Value *origin : mirrored_.origins())
      if (const Op *data = origin->definedBy(Opcode::Data))
        track(create(Opcode::Data, {}, {Scalar::Ptr}, data->attributes)[0],
              i64(data->attributes.constant->type().bytes()), DSL_GPU_CONSTANT);
  }

  /// Null stands for all arrays.
  void fetch(Value *base, bool writes) {
    require("dsl_gpu_fetch", {base ? lookup(base) : integer(Scalar::Ptr, 0), boolean(writes)});
  }

  /// The base of its array, and then the address of the scalar.
  Values place(Value *pointer, Value *offset, Scalar scalar) {
    return {lookup(baseOf(pointer)),
            create(Opcode::Address, lookup({pointer, offset}), {Scalar::Ptr}, {.type = scalar})[0]};
  }

  void visit(const Op &op) override {
    if (isFetched_ || launching_.contains(&op)) {
      clone(op);
    } else if (!placeOnHeap(op) && !moveScalars(op) && !orderAnywhere(op)) {
      fetchFor(op);
      llvm::SaveAndRestore fetched(isFetched_, true);
      clone(op);
    }
  }

  /// The runtime hears of it when a heap block is freed, so no copy outlives its array.
  bool placeOnHeap(const Op &op) {
    if (op.opcode == Opcode::Release && mirrored_.isOrigin(op.operands[0])) {
      llvm::erase(blocks_, lookup(op.operands[0]));
      call("dsl_free", lookup(op.operands[0]));
    } else if (op.opcode == Opcode::Local && mirrored_.isOrigin(op.result())) {
      const Type &type = *op.attributes.type;
      Values extents = allExtents(*this, type, lookup(op.operands));
      bind(op.result(), blocks_.emplace_back(allocateArray(*this, type.scalar, extents)));
      track(blocks_.back(), byteCount(*this, type.scalar, extents), DSL_GPU_BLANK);
    } else if (isCallOf(op, "dsl_alloc") && mirrored_.isOrigin(op.result())) {
      track(clone(op)[0], lookup(op.operands[0]), DSL_GPU_BLANK);
    } else {
      return false;
    }
    return true;
  }

  /// A load, a store or a copy between two launches moves only its own scalars.
  bool moveScalars(const Op &op) {
    if (op.opcode == Opcode::Copy &&
        (mirrored_.mayDiffer(op.operands[0]) || mirrored_.mayDiffer(op.operands[2]))) {
      CopyView<Value *> copy(op.operands);
      Scalar scalar = op.attributes.type->scalar;
      require(
          "dsl_gpu_copy",
          join({place(copy.to, copy.toOffset, scalar), place(copy.from, copy.fromOffset, scalar),
                mul(convert(lookup(copy.count), Scalar::I64), i64(byteSize(scalar)))}));
      return true;
    }
    bool loads = op.opcode == Opcode::Load;
    if ((!loads && op.opcode != Opcode::Store) || !mirrored_.mayDiffer(op.operands[0]))
      return false;
    Scalar scalar = (loads ? op.result() : op.operands[2])->type.scalar;
    Values arguments = join({place(op.operands[0], op.operands[1], scalar), i64(byteSize(scalar))});
    if (loads)
      require("dsl_gpu_will_load", arguments);
    clone(op);
    if (!loads)
      require("dsl_gpu_has_stored", arguments);
    return true;
  }

  /// The runtime sorts and indexes wherever the data is.
  bool orderAnywhere(const Op &op) {
    if (isCallOf(op, "dsl_index_build"))
      bind(op.results, call("dsl_gpu_index_build", lookup(op.operands), {Scalar::Ptr}));
    else if (isCallOf(op, "dsl_sort") && mirrored_.mayDiffer(op.operands[0]))
      require("dsl_gpu_sort", lookup(join({baseOf(op.operands[0]), op.operands})));
    else
      return false;
    return true;
  }

  void fetchFor(const Op &op) {
    llvm::MapVector<Value *, bool> isWritten;
    forEachAccess(op, [&](Value *pointer, bool writes) {
      for (Value *origin : originsOf(pointer, &op)) {
        bool isOwn = isInside(origin, op);
        if ((!isOwn || Mirrored::isLoaded(origin)) && mirrored_.mayDiffer(origin))
          isWritten[isOwn ? nullptr : baseOf(origin)] |= writes;
      }
    });
    for (auto [base, writes] : isWritten) {
      fetch(base, writes);
      if (options_.explain && (!base || base->name))
        options_.explain(location,
                         "the host " + std::string(writes ? "changes " : "reads ") +
                             (base ? "'" + *base->name + "'" : "arrays through stored addresses") +
                             ", which takes a copy if the GPU has changed it");
    }
  }

  const Function &function_;
  const Options &options_;
  Mirrored mirrored_;
  llvm::DenseSet<const Op *> launching_; ///< the operations that hold a launch
  bool isFetched_ = false;
  Values blocks_; ///< those that the open blocks must still free
};

} // namespace

void keepCoherent(Function &function, const Options &options) {
  CoherenceKeeper(function, options).rewrite(function);
}

} // namespace dslc::passes::gpu
