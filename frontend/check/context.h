// The state of the checker: what is in scope, where it stands, and what it has written.
#pragma once

#include "frontend/check.h"
#include "frontend/check/emitter.h"
#include "frontend/check/value.h"
#include "ir/evaluator.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/SaveAndRestore.h>

#include <map>

namespace dslc::checker {

enum class Role { Local, Global, Input, State, Parameter, Constant, Definition };

struct Symbol {
  ast::Name name;
  Role role = Role::Local;
  /// For a variable that is assigned somewhere, the leaves are its cells.
  Value value;
  bool hasCells = false;
  bool isUsed = false;
  int port = -1;     ///< of an input
  size_t serial = 0; ///< its place among all declarations
};

/// The symbols of a scope and its parents that were declared before some point.
struct Environment {
  Scope *scope = nullptr;
  size_t limit = SIZE_MAX;
};

struct Scope {
  Environment parent;
  llvm::SmallDenseMap<llvm::StringRef, Symbol *, 4> symbols;
  bool isStandard = false; ///< its names that start with `_` are for the standard library alone
  /// Where long searches from here ended, so that deep nesting does not take quadratic time.
  llvm::DenseMap<llvm::StringRef, Environment> shortcuts;
};

/// The moment at which a closure or a field was formed. A variable is read there on demand.
struct Snapshot {
  const ir::Op *anchor = nullptr;
  size_t limit = 0;
  Snapshot *parent = nullptr;
  std::vector<const Symbol *> unassigned;
  llvm::DenseMap<const Symbol *, ir::Values> values;
};

enum class Place { TopLevel, Function, StrandInitialize, Method, StabilizeMethod, GlobalBlock };

/// A function of the program or a closure.
struct Definition {
  std::string name;
  SourceRange range;
  llvm::ArrayRef<ast::Name> generics;
  llvm::ArrayRef<ast::Parameter> parameters;
  const ast::Type *result = nullptr; ///< a closure has none
  const ast::Expr *value = nullptr;
  const ast::Stmt *body = nullptr;
  Environment environment;
  const ast::Program *program = nullptr;
  Place place = Place::Function; ///< a closure may do what the code around it may
  Snapshot *snapshot = nullptr;
  bool isGeneric = false;
  /// These are known from the declaration on, unless it is generic or in the standard library.
  std::vector<Type> parameterTypes;
  std::optional<Type> resultType;
  bool hasSizes = false; ///< those types have run-time sizes, which each call must find anew
  bool hasErrors = false;
  int64_t visits = 0; ///< what a call takes to expand, if it was checked on its own
};

/// What is known about every path to a statement.
struct Flow {
  bool isReachable = true;
  std::vector<const Symbol *> unassigned;

  void merge(const Flow &other);
};

/// A function that is being checked on its own, and whose code will be discarded.
struct Trial {
  int level;                 ///< of its parameters
  int64_t skippedVisits = 0; ///< of the calls that were not expanded
};

/// What a call passes to the function that it expands.
struct Setting {
  bool isDead = false;     ///< in an arm that a static condition rules out
  bool isMuted = false;    ///< in an attempt whose messages do not count
  int derivativeOrder = 0; ///< how many derivatives are being taken
  Trial *trial = nullptr;
};

/// The function, method or top level whose statements are being checked.
struct Frame {
  struct Loop {
    Label *end = nullptr;
    Label *next = nullptr;
    Flow atBreaks{false, {}};
  };
  struct Return {
    const ir::Op *jump = nullptr;
    Value value;
  };

  const ast::Program *program = nullptr;
  const Scope *globals = nullptr; ///< at the top level of a file
  Place place = Place::TopLevel;
  bool isGeneric = false;
  Setting setting;
  int unwritten = 0; ///< not 0 in statements that are checked but can never run
  int branches = 0;  ///< the run-time branches and loops around the statement
  bool hasCells = false;
  Loop *loop = nullptr;
  Label *end = nullptr;
  ir::Value *status = nullptr; ///< the cell of a method's StrandStatus

  const Definition *function = nullptr;
  std::optional<Type> resultType; ///< nothing for `auto`
  std::vector<Return> returns;    ///< one that every path reaches has no jump
};

struct Input {
  const ast::Stmt *declaration = nullptr;
  Symbol *symbol = nullptr;
  bool isDefined = false; ///< by -D
  /// The leaves of the default as the port would give them, unless it is a file.
  ir::Values defaults;
  SourceRange lastRead;
};

/// Inputs that are fixed at their defaults, each with what needs it while compiling.
using FixedInputs = std::map<std::string, std::string, std::less<>>;

struct StrandInfo {
  const ast::Strand *syntax = nullptr;
  Structure state; ///< its parameters, then its variables
  Environment environment;
  Symbol *position = nullptr; ///< `pos`, in the method being checked
  bool isGrid = false;
  bool isVisible = false;

  Type handle() const { return {.kind = Kind::Handle, .structure = &state}; }
};

/// The square of a length or of a root, which has no corner at zero: see norms.h.
struct Square {
  ir::Value *value = nullptr;
  bool isSteep = false;    ///< of a root, whose slope is infinite there
  bool isRadicand = false; ///< the length is its rounded root, wherever it is in range
};

/// The world point `base + directions • index + offset`: see grid_points.h.
struct GridPoint {
  ir::Value *source = nullptr;     ///< the index that it was first made from
  ir::Value *base = nullptr;       ///< in float64
  ir::Value *offset = nullptr;     ///< in reals, or null
  ir::Value *directions = nullptr; ///< in float64; null with `index`
  ir::Value *index = nullptr;
};

class Context {
public:
  Context(const CheckOptions &options, SourceManager &sources, Diagnostics &diagnostics);

  const CheckOptions &options;
  SourceManager &sources;
  Diagnostics &diagnostics;
  Aliases aliases;
  ir::Module module;
  std::unique_ptr<ir::Block> main;
  Emitter b;
  /// For values that the program needs, and for those that the checker would merely like.
  ir::Evaluator evaluator, quickEvaluator;

  // ---- Where the checker stands ----
  Environment environment;
  Frame *frame = nullptr;
  Flow flow;
  Snapshot *snapshot = nullptr;
  int level = 0;
  int reads = staticLevel; ///< the level of what the current expression has read so far
  struct ActiveCall {
    const Call *call;
    bool isBuiltin;
    bool isProbe = false;
  };
  std::vector<ActiveCall> calls;
  bool isDead() const { return frame->setting.isDead; }
  int derivativeOrder() const { return frame->setting.derivativeOrder; }

  // ---- What is known of values, by their leaves ----
  llvm::DenseMap<const ir::Value *, Square> squares;
  llvm::DenseMap<const ir::Value *, GridPoint> gridPoints;
  llvm::DenseSet<const ir::Value *> simplestSizes; ///< that `simplest` can do no more for
  llvm::DenseSet<const ir::Op *> sizingOperations; ///< that run-time sizes depend on

  // ---- What the program has declared ----
  const ast::Program *program = nullptr;
  Scope *prelude = nullptr;
  StrandInfo strand;
  std::map<int, Input> inputs; ///< by port
  /// Those to fix where they are declared, and those that were fixed after they had given a size.
  FixedInputs fixedEarly, fixedTooLate;
  std::vector<std::pair<int, Symbol *>> outputs;
  std::vector<std::string> definableNames;
  /// The first assignment to each declared name, by the address of its text.
  llvm::DenseMap<const char *, SourceRange> assignments;
  std::vector<const ast::Expr *> oversizedLiterals; ///< too large for `int`, and not adapted yet
  std::map<std::string, Value> loads;
  /// The type that a load has if its file is absent and nothing expects a type of it.
  llvm::DenseMap<const ast::Expr *, Type> absentFiles;
  std::map<std::string, Value> modules; ///< one that is still being read is void
  std::vector<std::unique_ptr<ast::Program>> programs;
  std::vector<const SourceFile *> standardFiles;
  std::deque<Structure> structures;

  // ---- Messages ----
  /// A place in the standard library is replaced by the program's call, and calls get notes.
  Diagnostic &error(SourceRange range, const llvm::Twine &message);
  Diagnostic &warning(SourceRange range, const llvm::Twine &message);
  /// Reports an error, and gives the value that stands for one.
  Value fail(SourceRange range, const llvm::Twine &message, Arguments marked = {});
  std::string text(const Type &type) const { return aliases.text(type); }
  std::string text(const Value &value) const { return aliases.text(value.type); }
  bool isStandard(SourceRange range) const;
  void noteType(SourceRange range, const Value &value) const;
  /// Gives this place to the operations that follow, unless it is in the standard library.
  void locate(SourceRange range);

  // ---- Names ----
  Scope *makeScope(Environment parent);
  /// What is visible now, without later declarations.
  Environment visibleNow() const { return {environment.scope, symbols_.size()}; }
  Symbol &declare(ast::Name name, Role role, Value value);
  /// The innermost symbol of this name that `accepts`.
  Symbol *find(ast::Name name, llvm::function_ref<bool(const Symbol &)> accepts = nullptr) const;
  std::vector<std::string> visibleNames(llvm::function_ref<bool(const Symbol &)> accepts) const;
  Snapshot *takeSnapshot();

  // ---- Values ----
  Type intType() const { return Type::tensor(aliases.integer); }
  Type realType(llvm::ArrayRef<int64_t> shape = {}) const {
    return Type::tensor(aliases.real, shape);
  }
  Value integer(int64_t value) { return Value::of(b.integer(aliases.integer, value)); }
  /// An i32 of the IR as an `int`.
  Value asInt(ir::Value *index) { return Value::of(b.convert(index, aliases.integer)); }
  Value undefined(const Type &type);
  /// Stands for any value of the type, in code that will be discarded. It is never static.
  Value unknown(const Type &type);
  /// The leaves with exactly the types of `Aliases::leavesOf`, as cells and regions need them.
  ir::Values canonical(const Value &value);

  /// Counts one more level of the checker's own recursion, for as long as it lives.
  class Nesting {
  public:
    Nesting(Context &context, SourceRange range);
    Nesting(const Nesting &) = delete;
    ~Nesting() { --context_.nesting_; }
    /// False once the program has proved too deep or too large.
    explicit operator bool() const { return !context_.hasGivenUp_; }

  private:
    Context &context_;
  };
  /// How many expressions, statements and calls have been checked.
  int64_t visits() const { return visits_; }
  /// Gives up, unless the program stays within its limits after `more` visits.
  bool hasRoomFor(int64_t more, SourceRange range);
  void giveUp(SourceRange range, const llvm::Twine &message);
  bool hasGivenUp() const { return hasGivenUp_; }

private:
  Diagnostic &place(Diagnostic &diagnostic);

  std::deque<Symbol> symbols_;
  std::deque<Scope> scopes_;
  std::deque<Snapshot> snapshots_;
  Diagnostic ignored_;
  int nesting_ = 0;
  int64_t visits_ = 0;
  bool hasGivenUp_ = false;
};

/// Opens a scope for as long as it lives.
class LocalScope {
public:
  explicit LocalScope(Context &c) : LocalScope(c, c.environment) {}
  LocalScope(Context &c, Environment parent) : saved_(c.environment, {c.makeScope(parent)}) {}

private:
  llvm::SaveAndRestore<Environment> saved_;
};

/// Enters the level of a call or a comprehension, whose own variables do not show outside it.
class InnerLevel {
public:
  explicit InnerLevel(Context &c) : c_(c) { ++c.level; }
  InnerLevel(const InnerLevel &) = delete;
  ~InnerLevel() {
    if (c_.reads >= c_.level--)
      c_.reads = staticLevel;
  }

private:
  Context &c_;
};

inline bool allValid(Arguments values) {
  return llvm::all_of(values, [](const Value &value) { return bool(value); });
}

} // namespace dslc::checker
