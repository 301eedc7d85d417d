#include "passes/memory.h"

#include "ir/analysis.h"
#include "ir/rewriter.h"
#include "ir/stack.h"
#include "passes/heap.h"
#include "passes/workspace.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/Support/MathExtras.h>

#include <map>

namespace dslc::passes {
namespace {

using namespace ir;

constexpr int64_t alignment = 64;
/// A buffer of the program from this size on is allocated only when it is reached.
constexpr int64_t heapThreshold = int64_t{256} << 20;

/// The room that a buffer takes. Small ones are not worth a cache line each.
int64_t stackBytesOf(const Type &type) {
  int64_t bytes = std::max<int64_t>(type.bytes(), 1);
  return static_cast<int64_t>(llvm::alignTo(bytes, bytes < alignment ? 8 : alignment));
}

/// Room in a workspace for a `local`, for the calling thread's share of a `parallel`, or for
/// the workspace of a kernel that is invoked.
struct Buffer {
  const Op *op;
  int64_t bytes;
  int born; ///< in steps of a walk through the frame
  int dead;
};

struct Frame {
  int64_t workspaceBytes = 0;
  const Op *largest = nullptr; ///< the buffer to blame if the workspace does not fit
};

struct Plan {
  llvm::DenseMap<const Block *, Frame> frames;
  llvm::DenseMap<const Op *, int64_t> offsets;
  llvm::DenseSet<const Op *> onHeap;
  std::vector<int64_t> kernelWorkspaces;
};

/// Plans one frame, and those within it.
class FramePlanner {
public:
  FramePlanner(Plan &plan, bool inProgram) : plan_(plan), inProgram_(inProgram) {}

  Frame run(const Block &body, int64_t maxStack) {
    collect(body);
    int64_t stackLeft = maxStack - takeStackBuffers(maxStack);
    for (Buffer &buffer : buffers_)
      if (buffer.op->opcode == Opcode::Parallel)
        buffer.bytes =
            FramePlanner(plan_, inProgram_).run(buffer.op->region(), stackLeft).workspaceBytes;
    std::erase_if(buffers_, [&](const Buffer &buffer) {
      if (buffer.op->opcode != Opcode::Local)
        return buffer.bytes == 0;
      return inProgram_ && buffer.bytes >= heapThreshold && plan_.onHeap.insert(buffer.op).second;
    });
    Frame frame = pack();
    plan_.frames[&body] = frame;
    return frame;
  }

private:
  void collect(const Block &block) {
    llvm::SmallDenseMap<const Op *, size_t> living;
    for (const auto &op : block.ops) {
      ++clock_;
      if (op->opcode == Opcode::Local) {
        living[op.get()] = buffers_.size();
        buffers_.push_back({op.get(), op->attributes.type->bytes(), clock_, clock_});
      } else if (op->opcode == Opcode::Release) {
        if (auto found = living.find(op->operands[0]->op); found != living.end()) {
          buffers_[found->second].dead = clock_;
          living.erase(found);
        }
      } else if (op->opcode == Opcode::Parallel) {
        buffers_.push_back({op.get(), 0, clock_, clock_});
      } else if (op->opcode == Opcode::Invoke) {
        buffers_.push_back(
            {op.get(), plan_.kernelWorkspaces[op->attributes.callee], clock_, clock_});
      } else {
        for (const auto &region : op->regions)
          collect(*region);
      }
    }
    for (auto [local, position] : living)
      buffers_[position].dead = clock_;
  }

  /// Drops the buffers that stay on the stack, and returns their size. C compilers do not promise
  /// to share stack slots, so each counts in full.
  int64_t takeStackBuffers(int64_t maxStack) {
    llvm::sort(buffers_, [](const Buffer &a, const Buffer &b) {
      return std::pair(a.bytes, a.born) < std::pair(b.bytes, b.born);
    });
    int64_t used = 0;
    std::vector<Buffer> others;
    for (const Buffer &buffer : buffers_) {
      const Op &op = *buffer.op;
      if (op.opcode == Opcode::Local && used + stackBytesOf(*op.attributes.type) <= maxStack)
        used += stackBytesOf(*op.attributes.type);
      else
        others.push_back(buffer);
    }
    buffers_ = std::move(others);
    return used;
  }

  /// Largest first, each at the lowest offset that is free throughout its life.
  Frame pack() {
    llvm::sort(buffers_, [](const Buffer &a, const Buffer &b) {
      return std::pair(-a.bytes, a.born) < std::pair(-b.bytes, b.born);
    });
    Frame frame;
    std::multimap<int64_t, const Buffer *> placed;
    for (Buffer &buffer : buffers_) {
      buffer.bytes = roomFor(buffer.bytes);
      int64_t offset = 0;
      for (auto [start, other] : placed) {
        if (start >= offset + buffer.bytes)
          break;
        if (other->born <= buffer.dead && buffer.born <= other->dead)
          offset = std::max(offset, start + other->bytes);
      }
      placed.emplace(offset, &buffer);
      plan_.offsets[buffer.op] = offset;
      frame.workspaceBytes = std::max(frame.workspaceBytes, offset + buffer.bytes);
    }
    if (!buffers_.empty())
      frame.largest = buffers_.front().op;
    return frame;
  }

  static int64_t roomFor(int64_t bytes) {
    return static_cast<int64_t>(llvm::alignTo(std::max<int64_t>(bytes, 1), alignment));
  }

  Plan &plan_;
  bool inProgram_;
  std::vector<Buffer> buffers_;
  int clock_ = 0;
};

class Placer : public Rewriter {
public:
  Placer(const Plan &plan, const Block *program) : plan_(plan), program_(program) {}

  Values inlineBlock(const Block &block, ValueRange arguments) override {
    Value *outerWorkspace = workspace_;
    size_t outerBlocks = heapBlocks_.size();
    if (Frame frame = plan_.frames.lookup(&block); frame.workspaceBytes > 0)
      workspace_ = &block == program_ ? allocate(frame.workspaceBytes, *frame.largest)
                                      : declareWorkspace(frame.workspaceBytes);
    Values yields = Rewriter::inlineBlock(block, arguments);
    while (heapBlocks_.size() > outerBlocks)
      call("dsl_free", {heapBlocks_.pop_back_val()});
    workspace_ = outerWorkspace;
    return yields;
  }

private:
  void visit(const Op &op) override {
    if (op.opcode == Opcode::Release) {
      release(lookup(op.operands[0]));
    } else if (plan_.onHeap.contains(&op)) {
      bind(op.result(), allocate(op.attributes.type->bytes(), op));
    } else if (!plan_.offsets.contains(&op)) {
      clone(op);
    } else if (op.opcode == Opcode::Local) {
      bind(op.result(), roomOf(op));
    } else {
      Value *room = roomOf(op);
      clone(op);
      block().ops.back()->operands.push_back(room);
    }
  }

  Value *declareWorkspace(int64_t bytes) {
    return create(Opcode::Workspace, {}, {Scalar::Ptr}, {.type = Type(Scalar::U8, {bytes})})[0];
  }

  Value *roomOf(const Op &op) {
    return create(Opcode::Address, {workspace_, i64(plan_.offsets.lookup(&op))}, {Scalar::Ptr},
                  {.type = Scalar::U8})[0];
  }

  Value *allocate(int64_t bytes, const Op &culprit) {
    Location outer = std::exchange(location, culprit.location);
    Value *size = i64(bytes);
    Value *block = call("dsl_alloc", {size}, {Scalar::Ptr})[0];
    Value *ok = ne(block, integer(Scalar::Ptr, 0));
    std::string what = culprit.opcode == Opcode::Local
                           ? "a tensor of " + culprit.attributes.type->text()
                           : "this computation";
    std::string amount = bytes >= impossibleSize ? "over {}" : "{}";
    check(ok, "out of memory: cannot allocate " + amount + " bytes for " + what, {size});
    location = outer;
    heapBlocks_.push_back(block);
    return block;
  }

  void release(Value *pointer) {
    if (auto *found = llvm::find(heapBlocks_, pointer); found != heapBlocks_.end()) {
      heapBlocks_.erase(found);
      call("dsl_free", {pointer});
    }
  }

  const Plan &plan_;
  const Block *program_;
  Value *workspace_ = nullptr;
  Values heapBlocks_; ///< those that the open blocks must still free
};

} // namespace

void placeMemory(Module &module, const Options &options) {
  placeLocalsInWorkspaces(module);
  for (Function &function : llvm::concat<Function>(module.kernels, module.functions))
    placeLocalsOnHeap(function);
  // Kernels get half of it.
  int64_t stack = stackForArrays(options.maxStack) / (module.kernels.empty() ? 1 : 2);
  std::vector<int64_t> kernelWorkspaces;
  for (Function &kernel : module.kernels) {
    Plan plan;
    kernelWorkspaces.push_back(FramePlanner(plan, false).run(*kernel.body, stack).workspaceBytes);
    Placer(plan, nullptr).rewrite(kernel);
  }
  for (Function &function : module.functions) {
    Plan plan;
    plan.kernelWorkspaces = kernelWorkspaces;
    FramePlanner(plan, !function.exported).run(*function.body, stack);
    Placer(plan, function.exported ? nullptr : function.body.get()).rewrite(function);
  }
}

} // namespace dslc::passes
