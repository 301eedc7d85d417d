// What an expression stands for while the checker writes its IR.
#pragma once

#include "frontend/ast.h"
#include "frontend/check/types.h"

#include <llvm/ADT/STLExtras.h>

#include <functional>
#include <map>

namespace dslc::checker {

class Context;
struct Callable;
struct Definition;
struct Field;
struct Scope;
struct Snapshot;

/// Calls and comprehensions nest in levels, the globals being level 0. A value's level is the
/// outermost one whose parameters, iterators or assigned variables it reads. The evaluator could
/// see through an expanded call to its arguments, so levels say what the language counts as static.
inline constexpr int staticLevel = INT_MAX;

/// A number as it was written, which may still adapt to the type around it.
struct Literal {
  const ast::Expr *source = nullptr;
  bool negated = false;
};

/// A tensor as it is known in 64 bits: see wider.h.
struct Wider {
  const ir::Value *narrow = nullptr; ///< the leaf that it stands for
  ir::Value *leaf = nullptr;
  bool isTotal = false; ///< of integers; otherwise it is made of literals
};

struct Value {
  Type type;
  /// Unless it is a tensor, an extent that is dynamic in the type may be static here.
  ir::Values leaves;
  SourceRange range;
  int level = staticLevel;

  std::optional<Literal> literal;
  /// The operands of `[…]`, `{…}` or `(…)`, which coerce one by one.
  std::shared_ptr<const std::vector<Value>> operands;
  Wider wide;

  std::shared_ptr<const Field> field;
  std::shared_ptr<const Callable> callable;
  ir::Kernel kernel = ir::Kernel::Tent;
  /// The continuity that Diderot's own compiler gives a field, where that is an overestimate.
  int claimedContinuity = 0;
  Scope *module = nullptr;

  /// A tensor or a scalar.
  static Value of(ir::Value *leaf) {
    return {Type::tensor(leaf->type.scalar, leaf->type.shape), {leaf}};
  }
  static Value none() { return {{Kind::Void}}; }
  static Value naming(Type type) { return {{.kind = Kind::TypeName, .parts = {std::move(type)}}}; }

  /// False after an error.
  explicit operator bool() const { return !type.is(Kind::Error); }
  bool is(Kind kind) const { return type.is(kind); }
  bool isStatic() const { return level == staticLevel; }
  ir::Value *leaf() const { return leaves[0]; }
  ir::Value *wider() const { return llvm::is_contained(leaves, wide.narrow) ? wide.leaf : nullptr; }
  bool isTotal() const { return wider() && wide.isTotal; }
  /// Of a struct or a tuple.
  Value member(size_t number) const {
    Type part = type.members()[number].withoutSizes();
    ir::Values own(ir::ValueRange(leaves).slice(type.firstLeafOf(number), part.leafCount()));
    if (part.is(Kind::Tensor))
      part.shape = own[0]->type.shape;
    return {part, own, range, level};
  }
};

using Arguments = llvm::ArrayRef<Value>;

/// The arguments of one call, evaluated.
struct Call {
  std::string name;
  SourceRange range; ///< where a caret belongs
  std::vector<Value> arguments;
  std::vector<ast::Name> names; ///< of the last arguments

  size_t positionalCount() const { return arguments.size() - names.size(); }
  /// This call with other values, all of them positional.
  Call with(Arguments others) const { return {name, range, others.vec(), {}}; }
};

/// A function of the program, a closure, a built-in or a derivative.
struct Callable {
  std::string name;
  /// If there is one, arguments are matched to its parameters, coerced and lifted.
  std::shared_ptr<const Definition> definition;
  /// Takes the place of the definition's body.
  std::function<Value(Context &, const Call &)> run;
  bool isBuiltin = false;
  /// Without a definition: whether a field as an argument makes the result a field.
  bool liftsOverFields = false;
  /// If set, the moment at which it reads the globals.
  Snapshot *snapshot = nullptr;
};

/// One probe that a program wrote.
struct Probe {
  SourceRange range;
  /// The values of fields at points, so that a field used twice is written once.
  std::map<std::pair<const Field *, const ir::Value *>, Value> values;
};

/// A field is a way to write the IR of its value at a point.
struct Field {
  /// An image that `inside` must test, and the support of the kernel applied to it.
  struct Domain {
    Value image;
    int support = 0;
  };
  std::vector<Domain> domains;
  std::function<Value(Context &, Probe &, ir::Value *point)> at;
  /// If set, writes the derivative of any order directly.
  std::function<Value(Context &, Probe &, ir::Value *point, int order)> derivativeAt;
};

} // namespace dslc::checker
