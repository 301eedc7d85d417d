// The walk through a function: control flow, memory, calls and threads.
#include "backend/llvm/module.h"

#include "ir/analysis.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/MDBuilder.h>

namespace dslc::backend::codegen {
namespace {

using ir::Opcode;

constexpr llvm::Align cacheLine = llvm::Align::Constant<64>();

void describeWorkspace(llvm::Argument &workspace) {
  workspace.setName("workspace");
  workspace.addAttr(llvm::Attribute::NoAlias);
}

class FunctionEmitter {
public:
  FunctionEmitter(ModuleEmitter &module, llvm::Function &function, const ir::Location &location,
                  Value *workspace)
      : module_(module), b(function, module.target), workspace_(workspace) {
    b.SetCurrentDebugLocation(module_.position(function, location));
  }

  void emitBody(const ir::Block &body, ValueRange arguments) {
    emitBlock(body, arguments);
    b.CreateRet(b.getInt32(0));
  }

private:
  Value *context() const { return b.function.getArg(0); }
  Value *lookup(const ir::Value *value) const { return values_.at(value); }

  Values lookup(ir::ValueRange values) const {
    Values found;
    for (const ir::Value *value : values)
      found.push_back(lookup(value));
    return found;
  }

  void bind(ir::ValueRange values, ValueRange translations) {
    for (auto [value, translation] : llvm::zip_equal(values, translations)) {
      values_[value] = translation;
      if (value->name && !llvm::isa<llvm::Constant>(translation) && !translation->hasName())
        translation->setName(*value->name);
    }
  }

  Values emitBlock(const ir::Block &block, ValueRange arguments = {}) {
    bind(block.arguments, arguments);
    llvm::DebugLoc outer = b.getCurrentDebugLocation();
    for (const auto &op : block.ops) {
      if (op->location.file)
        b.SetCurrentDebugLocation(module_.position(b.function, op->location));
      bind(op->results, emit(*op, lookup(op->operands)));
    }
    b.SetCurrentDebugLocation(outer);
    return lookup(block.yields);
  }

  /// The choice rests on the operation and its operands alone, so that every copy of a computation
  /// rounds alike. A product that is added to zero is rounded once either way.
  Value *emitMultiplyAdd(const ir::Op &op, ValueRange operands) {
    const ir::Op *dot = op.opcode == Opcode::Add ? op.operands[1]->op : nullptr;
    if (dot && (dot->opcode == Opcode::DotBytes || dot->opcode == Opcode::DotPairs))
      return emitDot(b, *dot, lookup(dot->operands), operands[0]);
    bool subtracts = op.opcode == Opcode::Sub;
    if ((!subtracts && op.opcode != Opcode::Add) || !ir::isFloat(op.result()->type.scalar))
      return nullptr;
    for (int side : {1, 0}) {
      const ir::Op *product = op.operands[side]->definedBy(Opcode::Mul);
      Value *other = operands[1 - side];
      auto *known = llvm::dyn_cast<llvm::Constant>(other);
      if (!product || !(product->has(ir::Fusable) || (known && known->isZeroValue())))
        continue;
      Values factors = lookup(product->operands);
      if (subtracts) {
        Value *&negated = side == 1 ? factors[0] : other;
        negated = b.CreateFNeg(negated);
      }
      return b.mulAdd(factors[0], factors[1], other);
    }
    return nullptr;
  }

  Values emit(const ir::Op &op, ValueRange operands) {
    if (op.is(ir::Elementwise)) {
      Value *fused = emitMultiplyAdd(op, operands);
      return {fused ? fused : emitElementwise(b, op, operands)};
    }
    switch (op.opcode) {
    case Opcode::Const:
    case Opcode::Undefined: {
      const ir::Type &type = op.result()->type;
      ir::Constant constant =
          op.attributes.constant ? *op.attributes.constant : ir::Constant::zeros(type.scalar);
      return {b.spread(module_.scalar(constant), type.lanes)};
    }
    case Opcode::If:
      return b.ifElse(
          operands[0], [&] { return emitBlock(op.region(0)); },
          [&] { return emitBlock(op.region(1)); }, op.attributes.likelihood);
    case Opcode::For: return emitFor(op, operands[0], operands.drop_front());
    case Opcode::Loop:
      return b.loop(operands[0], operands.drop_front(),
                    [&](ValueRange carried) { return emitBlock(op.region(), carried); });
    case Opcode::Check:
      failUnless(operands[0], [&] { module_.writeText(b, op, operands.drop_front()); });
      return {};
    case Opcode::Print: module_.writeText(b, op, operands); return {};
    case Opcode::Call: return emitCall(op, operands);
    case Opcode::Parallel: emitParallel(op, operands); return {};
    case Opcode::Invoke: emitInvoke(op, operands); return {};
    case Opcode::Rows:
      return emitRows(b, op, [&](const ir::Value *value) { return lookup(value); });
    default: Value *result = emitMemory(op, operands); return result ? Values{result} : Values{};
    }
  }

  Value *emitMemory(const ir::Op &op, ValueRange operands) {
    switch (op.opcode) {
    case Opcode::Local: {
      const ir::Type &type = *op.attributes.type;
      bool isSmall = type.bytes() < 64;
      return b.stackSlot(
          llvm::ArrayType::get(memoryType(b.getContext(), type.scalar), type.count()),
          isSmall ? llvm::Align(8) : cacheLine);
    }
    case Opcode::Workspace: return workspace_;
    case Opcode::Data: return module_.data(*op.attributes.constant);
    case Opcode::Address: return b.address(operands[0], operands[1], op.attributes.type->scalar);
    case Opcode::Load: {
      const ir::Type &type = op.result()->type;
      Value *stored = b.CreateAlignedLoad(memoryType(b.getContext(), type),
                                          b.address(operands[0], operands[1], type.scalar),
                                          llvm::Align(ir::byteSize(type.scalar)));
      return b.fromMemory(stored, type.scalar);
    }
    case Opcode::Store: {
      ir::Scalar scalar = op.operands[2]->type.scalar;
      b.CreateAlignedStore(b.toMemory(operands[2]), b.address(operands[0], operands[1], scalar),
                           llvm::Align(ir::byteSize(scalar)));
      return nullptr;
    }
    case Opcode::Copy: {
      ir::Scalar scalar = op.attributes.type->scalar;
      llvm::Align size(ir::byteSize(scalar));
      ir::CopyView copy(operands);
      Value *count = b.CreateSExt(copy.count, b.getInt64Ty());
      b.CreateMemMove(b.address(copy.to, copy.toOffset, scalar), size,
                      b.address(copy.from, copy.fromOffset, scalar), size,
                      b.CreateMul(count, b.getInt64(size.value())));
      return nullptr;
    }
    default: return emitLaneOperation(b, op, operands);
    }
  }

  Values emitFor(const ir::Op &op, Value *count, ValueRange initial) {
    Values start{llvm::Constant::getNullValue(count->getType())};
    start.append(initial.begin(), initial.end());
    Values results = b.loop(b.CreateICmpSGT(count, start[0]), start, [&](ValueRange carried) {
      Values yields = emitBlock(op.region(), carried);
      Value *next =
          b.CreateAdd(carried[0], llvm::ConstantInt::get(count->getType(), 1), "", true, true);
      yields.insert(yields.begin(), {b.CreateICmpSLT(next, count), next});
      return yields;
    });
    results.erase(results.begin());
    return results;
  }

  void failUnless(Value *ok, llvm::function_ref<void()> report) {
    llvm::BasicBlock *fault = b.newBlock("fault");
    llvm::BasicBlock *next = b.newBlock("ok");
    b.CreateCondBr(ok, next, fault, llvm::MDBuilder(b.getContext()).createLikelyBranchWeights());
    b.enter(fault);
    report();
    b.CreateRet(b.getInt32(1));
    b.enter(next);
  }

  Values emitCall(const ir::Op &op, ValueRange operands) {
    Values arguments(operands);
    if (!op.has(ir::Extern))
      arguments.insert(arguments.begin(), context());
    llvm::Type *result = op.results.empty() ? b.getVoidTy() : b.typeOf(op.result()->type);
    llvm::CallInst *call = b.callC(op.attributes.text, result, arguments);
    if (op.has(ir::Extern)) {
      call->addFnAttr(llvm::Attribute::NoBuiltin);
      for (auto [position, operand] : llvm::enumerate(op.operands))
        if (ir::Scalar scalar = operand->type.scalar; ir::byteSize(scalar) < 4)
          call->addParamAttr(position,
                             ir::isSigned(scalar) ? llvm::Attribute::SExt : llvm::Attribute::ZExt);
    } else if (op.attributes.text == "dsl_alloc") {
      call->addRetAttr(llvm::Attribute::NoAlias);
    }
    return op.results.empty() ? Values{} : Values{call};
  }

  void emitInvoke(const ir::Op &op, ValueRange operands) {
    llvm::Function *kernel = module_.kernels[op.attributes.callee];
    size_t count = kernel->arg_size() - 2;
    Values arguments{context(), operands.size() > count
                                    ? operands.back()
                                    : llvm::Constant::getNullValue(b.getPtrTy())};
    llvm::append_range(arguments, operands.take_front(count));
    Value *status = b.CreateCall(kernel, arguments);
    if (module_.mayFault[op.attributes.callee])
      failUnless(b.CreateIsNull(status), [] {});
  }

  /// The region becomes a dsl_task, which gets what it reads from outside in a struct.
  void emitParallel(const ir::Op &op, ValueRange operands) {
    llvm::Type *pointer = b.getPtrTy();
    llvm::Function *task = module_.newFunction(
        b.function.getName() + ".task", {pointer, pointer, pointer, b.getInt32Ty(), b.getInt32Ty()},
        op.location);
    describeWorkspace(*task->getArg(2));
    FunctionEmitter inner(module_, *task, op.location, task->getArg(2));

    ir::Values captured;
    llvm::SmallVector<llvm::Type *> fields;
    // An addition in the task may be fused with a product from outside it.
    llvm::SetVector<ir::Value *> needed;
    for (ir::Value *value : ir::freeValues(op.region())) {
      needed.insert(value);
      if ((value->definedBy(Opcode::Mul) && ir::isFloat(value->type.scalar)) ||
          value->definedBy(Opcode::DotBytes) || value->definedBy(Opcode::DotPairs))
        needed.insert(value->op->operands.begin(), value->op->operands.end());
    }
    for (ir::Value *value : needed) {
      if (llvm::isa<llvm::Constant>(lookup(value))) {
        inner.bind(value, lookup(value));
      } else {
        captured.push_back(value);
        fields.push_back(memoryType(b.getContext(), value->type));
      }
    }
    auto *layout = llvm::StructType::get(b.getContext(), fields);
    Value *captures = b.stackSlot(layout, b.module().getDataLayout().getPrefTypeAlign(layout));
    for (auto [field, value] : llvm::enumerate(captured)) {
      b.CreateStore(b.toMemory(lookup(value)), b.CreateStructGEP(layout, captures, field));
      Value *stored = inner.b.CreateLoad(fields[field],
                                         inner.b.CreateStructGEP(layout, task->getArg(1), field));
      inner.bind(value, inner.b.fromMemory(stored, value->type.scalar));
    }
    inner.emitBody(op.region(), {task->getArg(3), task->getArg(4)});

    Value *workspace = operands.size() > 1 ? operands[1] : llvm::Constant::getNullValue(pointer);
    Value *status = b.callC("dsl_parallel", b.getInt32Ty(),
                            {context(), task, captures, operands[0], workspace,
                             b.getInt64(workspaceBytes(op.region()))});
    failUnless(b.CreateIsNull(status), [] {});
  }

  ModuleEmitter &module_;
  Builder b;
  Value *workspace_;
  llvm::DenseMap<const ir::Value *, Value *> values_;
};

} // namespace

llvm::Function *emitEntry(ModuleEmitter &module, llvm::LLVMContext &context,
                          const ir::Function &source, const std::string &symbol,
                          bool takesWorkspace) {
  size_t leading = takesWorkspace ? 2 : 1;
  llvm::SmallVector<llvm::Type *> parameters(leading, llvm::PointerType::getUnqual(context));
  for (const ir::Value *argument : source.body->arguments)
    parameters.push_back(registerType(context, argument->type));
  llvm::Function *function = module.newFunction(symbol, parameters, source.location);
  llvm::Argument *workspace = takesWorkspace ? function->getArg(1) : nullptr;
  if (workspace)
    describeWorkspace(*workspace);
  Values arguments(llvm::make_pointer_range(llvm::drop_begin(function->args(), leading)));
  FunctionEmitter(module, *function, source.location, workspace).emitBody(*source.body, arguments);
  return function;
}

} // namespace dslc::backend::codegen
