#include "passes/gpu/pointers.h"

#include "ir/analysis.h"

#include <llvm/ADT/SetVector.h>

namespace dslc::passes::gpu {

using namespace ir;

namespace {

/// The values that the pointer is handed on from; none if it is made where it is defined.
Values sourcesOf(const Value *pointer) {
  const Op *op = pointer->op ? pointer->op : pointer->argumentOf->parent;
  if (!op)
    return {};
  if (isLoop(*op)) {
    size_t count = pointer->op ? op->results.size() : op->region().arguments.size();
    size_t fromEnd = count - pointer->position;
    return {op->operands.end()[-fromEnd], op->region().yields.end()[-fromEnd]};
  }
  switch (op->opcode) {
  case Opcode::Address: return {op->operands[0]};
  case Opcode::Select: return Values(op->operandsFrom(1));
  case Opcode::If:
    return {op->region(0).yields[pointer->position], op->region(1).yields[pointer->position]};
  default: return {};
  }
}

void visitArguments(const Op &call, llvm::function_ref<void(Value *, bool)> visit) {
  if (isCallOf(call, "dsl_free") || call.attributes.text.starts_with("dsl_gpu_"))
    return;
  for (Value *argument : call.operands)
    if (isPointer(argument))
      visit(argument, !isCallOf(call, "dsl_output_data"));
}

} // namespace

bool isCallOf(const Op &op, llvm::StringRef function) {
  return op.opcode == Opcode::Call && !op.has(Extern) && op.attributes.text == function;
}

bool isInside(const Value *value, const Op &op) {
  return value->op == &op || llvm::any_of(op.regions, [&](const auto &region) {
           return isDefinedWithin(value, *region);
         });
}

int mostBlocksOf(const Op &map) {
  auto holdsBlock = [&](Value *value) {
    return isPointer(value) && llvm::any_of(originsOf(value, &map), [&](const Value *origin) {
             return origin->op && isCallOf(*origin->op, "dsl_alloc") && isInside(origin, map);
           });
  };
  // A loop's results take the place of what it carried.
  int count = 0;
  walk(map.region(), [&](const Op &op) {
    if (op.opcode != Opcode::Address && op.opcode != Opcode::Select)
      count += static_cast<int>(llvm::count_if(op.results, holdsBlock));
  });
  return count;
}

Value *baseOf(Value *pointer) {
  while (const Op *address = pointer->definedBy(Opcode::Address))
    pointer = address->operands[0];
  return pointer;
}

Values originsOf(Value *pointer, const Op *within) {
  llvm::SmallSetVector<Value *, 8> reached;
  reached.insert(pointer);
  Values origins;
  for (size_t next = 0; next < reached.size(); ++next) {
    Value *value = reached[next];
    Values sources = !within || isInside(value, *within) ? sourcesOf(value) : Values();
    if (sources.empty() && !value->constant() && !value->definedBy(Opcode::Undefined))
      origins.push_back(value);
    reached.insert(sources.begin(), sources.end());
  }
  return origins;
}

void forEachAccess(const Op &op, llvm::function_ref<void(Value *, bool)> visit) {
  walk(op, [&](const Op &inner) {
    switch (inner.opcode) {
    case Opcode::Load:
    case Opcode::Rows:
    case Opcode::Candidates: return visit(inner.operands[0], false);
    case Opcode::Copy: visit(inner.operands[2], false); [[fallthrough]];
    case Opcode::Store:
    case Opcode::StoreAdd:
    case Opcode::StoreAddRows: return visit(inner.operands[0], true);
    case Opcode::Call: return visitArguments(inner, visit);
    default: return;
    }
  });
}

bool isOnlyAccessed(const Value *pointer, Scalar scalar) {
  auto isAccess = [&](const Op &user) {
    switch (user.opcode) {
    case Opcode::Release: return true;
    case Opcode::Load: return user.result()->type.scalar == scalar;
    case Opcode::Store:
    case Opcode::StoreAdd: return user.operands[2]->type.scalar == scalar;
    case Opcode::Copy: return user.attributes.type->scalar == scalar;
    case Opcode::Address:
      return user.attributes.type->scalar == scalar && isOnlyAccessed(user.result(), scalar);
    default: return false;
    }
  };
  bool holds = !llvm::is_contained(pointer->block()->yields, pointer);
  walk(*pointer->block(), [&](const Op &op) {
    holds &= !llvm::is_contained(op.operands, pointer) || isAccess(op);
    for (const auto &region : op.regions)
      holds &= !llvm::is_contained(region->yields, pointer);
  });
  return holds;
}

} // namespace dslc::passes::gpu
