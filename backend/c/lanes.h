// SIMD lanes in C. A value is an array of registers where the rendering has vector types, and
// otherwise an array of scalars. What has no operator on registers is a loop over the lanes.
#pragma once

#include "backend/c/scope.h"
#include "backend/c/vectors.h"

namespace dslc::backend::c {

inline bool isVector(const ir::Value *value) { return value->type.lanes > 1; }

class LaneWriter {
public:
  LaneWriter(Unit &unit, Scope &scope) : unit_(unit), scope_(scope) {}

  /// Whether it is an operation with no region that takes or gives a vector.
  static bool takes(const ir::Op &);
  void emit(const ir::Op &);

  /// A variable, for a branch's result or for what a loop carries.
  void declare(const ir::Value *);
  void alias(const ir::Value *value, const ir::Value *same) { names_[value] = names_.at(same); }
  /// Every source is read before any variable changes.
  void assign(ir::ValueRange variables, ir::ValueRange sources);

private:
  using Lanes = std::vector<Expression>;

  bool inRegisters(const ir::Value *) const;
  int widthOf(const ir::Value *) const;
  int partsOf(const ir::Value *value) const { return value->type.lanes / widthOf(value); }
  Registers registersOf(const ir::Value *value) const { return {unit_, widthOf(value)}; }
  std::string partOf(const ir::Value *, int part) const;
  std::string newVariable(const ir::Value *);
  void define(const ir::Value *, llvm::function_ref<std::string(int part)>);
  void copy(const ir::Value *like, const std::string &to, const ir::Value *from);

  /// The lane `dsl_l` of a value, as a scalar. Registers are first copied to memory.
  Expression laneOf(const ir::Value *);
  /// Runs `body` for each lane, with those of the operands and the places of the results.
  void forEachLane(const ir::Op &, llvm::function_ref<void(const Lanes &, const Lanes &)> body);
  void store(const ir::Value *result, const Expression &place, const Expression &lane);

  void emitElementwise(const ir::Op &);
  std::optional<std::string> inOneRegister(const ir::Op &, int part);
  void emitBroadcast(const ir::Op &);
  void emitAccess(const ir::Op &);
  void emitConsecutive(const ir::Op &, const std::string &start);
  void emitQuery(const ir::Op &);
  void emitReduction(const ir::Op &);

  Unit &unit_;
  Scope &scope_;
  std::map<const ir::Value *, std::string> names_;
};

} // namespace dslc::backend::c
