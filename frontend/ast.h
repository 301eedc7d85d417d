// The syntax tree, one for all three dialects.
//
// Nodes are plain structs. A comment on each kind names the fields that it uses, and the others
// stay empty. The Program owns all nodes, and names point into the source file.
#pragma once

#include "ir/source.h"

#include <llvm/ADT/STLFunctionalExtras.h>

#include <cstdint>
#include <deque>
#include <llvm/ADT/ArrayRef.h>
#include <string>
#include <string_view>
#include <vector>

namespace dslc::ast {

enum class Dialect { Diderot1, Diderot2, Full };

struct Expr;
struct Stmt;

/// An identifier and its place. An absent name is false.
struct Name {
  std::string_view text;
  SourceRange range;

  explicit operator bool() const { return !text.empty(); }
};

enum class TypeKind {
  Named,    ///< `name` or `module.name`. Also `bool int real string vecN matN`, and `void`
  Auto,     ///< `auto`
  Tensor,   ///< `tensor<element>[shape]`; no `element` means `real`
  Image,    ///< `name image<element>(dimension)[shape]`; likewise, and `name` is optional
  Field,    ///< `field#continuity(dimension)[shape]`; no `continuity` means infinite
  Kernel,   ///< `kernel#continuity`
  Sequence, ///< `element[length]` or `element{length}`; no `length` means dynamic
  Tuple,    ///< `(members)`
};

struct Type {
  TypeKind kind;
  SourceRange range;
  Name module, name;
  const Type *element = nullptr;
  const Expr *continuity = nullptr;
  const Expr *dimension = nullptr;
  const Expr *length = nullptr;
  std::vector<const Expr *> shape;
  std::vector<const Type *> members;
  unsigned depth = 1; ///< The height of the tree under it, which the parser limits.

  bool isAuto() const { return kind == TypeKind::Auto; }
};

enum class Operator {
  None,
  // Unary.
  Negate,     ///< -
  Not,        ///< !
  Norm,       ///< |x|
  Gradient,   ///< ∇
  Jacobian,   ///< ∇⊗
  Curl,       ///< ∇×
  Divergence, ///< ∇•
  // Binary.
  Range,         ///< ..
  HalfOpenRange, ///< ..<
  Or,
  And,
  Less,
  LessEqual,
  Equal,
  NotEqual,
  GreaterEqual,
  Greater,
  Add,
  Subtract,
  Concatenate, ///< @
  Multiply,
  Divide,
  Remainder,
  Convolve,  ///< ⊛
  Dot,       ///< •
  Cross,     ///< ×
  Outer,     ///< ⊗
  DoubleDot, ///< :
  Power,
};

/// The operator as it is written, such as "∇⊗".
std::string_view spelling(Operator op);

/// `const type name = defaultValue`, of a function, closure or strand; also a struct's member.
struct Parameter {
  const Type *type = nullptr;
  Name name;
  bool isConst = false;
  const Expr *defaultValue = nullptr;
};

/// `name=value`, or `value` alone. Named arguments come last.
struct Argument {
  Name name;
  const Expr *value = nullptr;
};

/// `variable in value`, or with no variable the condition `value`. A list starts with an iterator.
struct Clause {
  Name variable;
  const Expr *value = nullptr;
};

enum class ExprKind {
  Name,    ///< `name`. Also a type's keyword: `real(i)` is a call and `bitcast(x, int)` has a name
  Integer, ///< `integer`, never negative
  Real,    ///< `real`; also π, ∞ and `inf`
  String,  ///< `string`, with its escapes decoded
  Bool,    ///< `integer`, 0 or 1
  Unary,   ///< `op operands[0]`
  Binary,  ///< `operands[0] op operands[1]`
  Conditional,           ///< `operands[0] if operands[1] else operands[2]`
  Tensor,                ///< `[operands]`
  Sequence,              ///< `{operands}`
  Tuple,                 ///< `(operands)`, two or more
  TensorComprehension,   ///< `[operands[0] | clauses]`
  SequenceComprehension, ///< `{operands[0] | clauses}`
  Call,                  ///< `operands[0](arguments)`. The reduction `f{e | …}` is `f({e | …})`
  Index,                 ///< `operands[0][operands[1], …]`, with at least one index
  WholeAxis,             ///< `:` as an index
  Step,                  ///< `operands[1]::operands[0]` as an index; the first part is optional
  AnyExtent,             ///< `?` in a shape
  Member,                ///< `operands[0].name`, also of a module or a strand set
  Identity,              ///< `identity[operands[0]]`
  Zeros,                 ///< `zeros[operands]`
  Nan,                   ///< `nan[operands]`, or `nan` with none
  LoadImage,             ///< `load_image(arguments)`; 1.0: `image("file")`
  LoadSequence,          ///< `load_sequence(arguments)`; 1.0: `load("file")`
  KernelCast,            ///< `operands[0]#integer`
  Closure,               ///< `function(parameters) = operands[0]`, or with a `body`
};

struct Expr {
  ExprKind kind;
  SourceRange range; ///< All of it, with any parentheses around it.
  SourceRange focus; ///< Where a caret belongs: its operator, name, keyword or opening bracket.
  Operator op = Operator::None;
  std::vector<const Expr *> operands;
  Name name;
  uint64_t integer = 0;
  double real = 0;
  std::string string;
  std::vector<Argument> arguments;
  std::vector<Clause> clauses;
  std::vector<Parameter> parameters;
  const Stmt *body = nullptr;
  unsigned depth = 1; ///< The height of the tree under it, which the parser limits.
};

/// Whether an expression, or one within it, satisfies the predicate.
bool anyWithin(const Expr &expr, llvm::function_ref<bool(const Expr &)> predicate);

/// What stands before all the indices and members: the `p` of `p.w[0]`.
const Expr &rootOf(const Expr &place);

/// The places that an assignment changes.
llvm::ArrayRef<const Expr *> targetsOf(const Stmt &assignment);

enum class Linkage { Internal, Export, Extern };

/// `function result name<generics>(parameters)`, with `= value;`, a `body`, or (extern) neither.
struct Function {
  Linkage linkage = Linkage::Internal;
  const Type *result = nullptr;
  Name name;
  std::vector<Name> generics;
  std::vector<Parameter> parameters;
  const Expr *value = nullptr;
  const Stmt *body = nullptr;
};

/// The keyword before a variable's type.
enum class Qualifier { None, Const, Input, Output };

enum class StmtKind {
  Block,       ///< `{ statements }`
  Variable,    ///< `qualifier type name ("text") = value;`, where text and value are optional
  Destructure, ///< `qualifier auto (names) = value;`, where the qualifier is none or `const`
  Formula,     ///< `type name(names[0]) = value;`
  Assign,      ///< `target op= value;`, or with no `op` a plain `=`. The target is a name with
               ///< any indices and members after it, or a tuple of such
  Call,        ///< `value;`, which is a call
  If,          ///< `if (value) body else otherwise`, where `otherwise` is optional
  Foreach,     ///< `foreach (type name in value) body`
  While,       ///< `while (value) body`
  Print,       ///< `print(values);`
  New,         ///< `new value;`, which is a call of a name
  Return,      ///< `return value;`, where the value is optional
  Break,
  Continue,
  Stabilize,
  Die,
  // These stand at the top level only, as inputs do. So do outputs, or else in a strand's state.
  Function, ///< `function`
  Struct,   ///< `struct name { members }`
  Import,   ///< `import name;`, or `import "text";` with no name
  Broken,   ///< what was skipped after a syntax error
};

struct Stmt {
  StmtKind kind;
  SourceRange range;
  SourceRange focus; ///< Where a caret belongs: its keyword, declared name, `=` or closing brace.
  Qualifier qualifier = Qualifier::None;
  const Type *type = nullptr;
  Name name;
  std::vector<Name> names;
  std::string text;
  Operator op = Operator::None;
  const Expr *target = nullptr;
  const Expr *value = nullptr;
  std::vector<const Expr *> values;
  const Stmt *body = nullptr;
  const Stmt *otherwise = nullptr;
  std::vector<const Stmt *> statements;
  const Function *function = nullptr;
  std::vector<Parameter> members;
  unsigned depth = 1; ///< The height of the statements under it, which the parser limits.
};

/// A method, or a block of the whole program. An absent one is false.
struct Method {
  SourceRange keyword;
  const Stmt *body = nullptr;

  explicit operator bool() const { return body != nullptr; }
};

/// The parser has seen to it that there is an `update` method, and that none is repeated.
struct Strand {
  Name name;
  std::vector<Parameter> parameters;
  std::vector<const Stmt *> state; ///< Variables, with no qualifier or `output`.
  Method initialize, start, update, stabilize;
};

/// `create_array { call | iterators }` and its kin. The call is of a name.
struct Creation {
  SourceRange keyword;
  bool isGrid = false;
  const Expr *call = nullptr;
  std::vector<Clause> iterators;
};

/// One source file. It has a strand and a creation, or neither and then no `start` or `update`.
struct Program {
  const SourceFile *file = nullptr;
  Dialect dialect = Dialect::Full;
  std::vector<const Stmt *> globals;
  Method initialize;
  const Strand *strand = nullptr;
  Method start, update; ///< In 1.0, `update` is the `global` block.
  const Creation *creation = nullptr;
  /// The ranges of the `Broken` statements. Only `parseDespiteErrors` gives a program with any.
  std::vector<SourceRange> skipped;
  bool canBeChecked = true;

  struct Storage {
    std::deque<Type> types;
    std::deque<Expr> exprs;
    std::deque<Stmt> stmts;
    std::deque<Function> functions;
    std::deque<Strand> strands;
    std::deque<Creation> creations;
  } storage;
};

} // namespace dslc::ast
