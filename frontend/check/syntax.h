// The walk over the syntax tree, which checks each node and writes its IR.
#pragma once

#include "frontend/check/operations.h"
#include "ir/ports.h"

namespace dslc::checker {

// ---- statements/assignments.cpp ----

/// Fills `Context::assignments`, so that a variable which is never assigned needs no cells.
void findAssignments(Context &c, const ast::Program &program);

// ---- statements/type_syntax.cpp ----

Type resolveType(Context &c, const ast::Type &syntax);
/// The extents of a new tensor.
std::optional<ir::Values> resolveExtents(Context &c, llvm::ArrayRef<const ast::Expr *> sizes,
                                         SourceRange range);
void declareStruct(Context &c, const ast::Stmt &stmt);

// ---- statements/expressions.cpp ----

/// `expected` is a hint for loads and for `zeros` and its kin. The result may have another type.
Value expression(Context &c, const ast::Expr &expr, const Type *expected = nullptr);
Value condition(Context &c, const ast::Expr &expr);
Value readSymbol(Context &c, Symbol &symbol, SourceRange range);
Value undeclared(Context &c, ast::Name name, bool isCalled);
std::optional<size_t> findMember(Context &c, const Type &type, ast::Name member);

// ---- statements/conditionals.cpp ----

Value conditional(Context &c, const ast::Expr &expr, const Type *expected);
Value shortCircuit(Context &c, const ast::Expr &expr);

// ---- tensors/indexing.cpp ----

Value indexExpression(Context &c, const ast::Expr &expr);
/// Gives the new value of a place. It gets the place's type, and a way to read the old value.
using Change = llvm::function_ref<Value(const Type &, llvm::function_ref<Value()>)>;
/// Follows the indices and members of `target` into `whole`, and replaces that part.
Value replacePart(Context &c, const Value &whole, const ast::Expr &target, Change change);

// ---- tensors/iteration.cpp ----

/// What a loop or a comprehension runs over. It is false after an error.
struct Iterable {
  ir::Value *count = nullptr;
  Type element;
  int level = staticLevel;
  std::function<Value(ir::Value *index)> at;
  /// If set, only the elements for which it gives true count.
  std::function<ir::Value *(const Value &)> keeps;

  explicit operator bool() const { return count != nullptr; }
};
enum class Iteration { Loop, Tensor, Reduction };
Iterable iterableOf(Context &c, const ast::Expr &source, Iteration use);
bool isRange(const ast::Expr &expr);
/// The first integer of a range, and the last or the one after it, in one type.
std::optional<std::pair<Value, Value>> rangeEnds(Context &c, const ast::Expr &range);

// ---- tensors/comprehensions.cpp ----

/// The elements as a dynamic sequence.
Value collect(Context &c, const Iterable &iterable);
Value comprehension(Context &c, const ast::Expr &expr);
/// Reduces what `prepare` makes of each element. With `count`, also gives their number as an i64.
/// Leaves past the end of `combine` use its last entry.
/// If only an element that passes the conditions tells their size, it gives the elements instead,
/// as a dynamic sequence.
Value reduceComprehension(Context &c, const ast::Expr &expr, llvm::ArrayRef<ir::Combine> combine,
                          llvm::function_ref<Value(const Value &)> prepare, ir::Value **count);

// ---- tensors/reductions.cpp ----

bool isReduction(std::string_view builtin);
Value reduction(Context &c, const Call &call, const ast::Expr &comprehension);

// ---- calls/calls.cpp, parameters.cpp, functions.cpp ----

Value callExpression(Context &c, const ast::Expr &expr, const Type *expected);
/// The arguments of a call. The types, if there are any, are hints for those of these names.
Call evaluateArguments(Context &c, const ast::Expr &expr, llvm::ArrayRef<Type> types = {},
                       llvm::ArrayRef<std::string> names = {});
using BoundCall = llvm::function_ref<Value(Arguments)>;
/// Matches and coerces the arguments, and runs `body` in a scope that declares them. With `again`,
/// a call that needs lifting calls that for each element instead.
Value bindParameters(Context &c, const Definition &function, const Call &call, BoundCall body,
                     const Value *again = nullptr);
/// Whether some argument holds many values where its parameter takes one.
bool needsLifting(Context &c, const Definition &function, const Call &call);
/// Declares a parameter in the current scope.
void declareParameter(Context &c, ast::Name name, Value value);
/// Writes a function's body in place. Its parameters are in scope.
Value expandBody(Context &c, const Definition &function, Arguments arguments);
void declareFunction(Context &c, const ast::Function &function);
Value closure(Context &c, const ast::Expr &expr);
void declareFormula(Context &c, const ast::Stmt &stmt);
void returnStatement(Context &c, const ast::Stmt &stmt);

// ---- ports/exports.cpp ----

/// Checks the body as it makes it an entry point.
void exportFunction(Context &c, const Definition &function);
void checkExternSignature(Context &c, const Definition &function);
Value callExtern(Context &c, const Definition &function, Arguments arguments);

// ---- statements/statements.cpp, variables.cpp ----

void statement(Context &c, const ast::Stmt &stmt);
/// In the current scope.
void statements(Context &c, llvm::ArrayRef<const ast::Stmt *> list);
void warnOfUnusedVariables(Context &c);
/// Gives it cells if the program assigns it. It then keeps its sizes, but for a declared `?`.
Symbol &declareVariable(Context &c, ast::Name name, Role role, Value value,
                        const std::optional<Type> &declared = {});
Symbol &variableStatement(Context &c, const ast::Stmt &stmt, Role role);
void destructure(Context &c, const ast::Stmt &stmt, Role role);
void assign(Context &c, const ast::Stmt &stmt);

// ---- ports/inputs.cpp ----

void declareInput(Context &c, const ast::Stmt &stmt);
/// Makes an input take its default, since `subject` needs it while compiling.
bool fixInput(Context &c, int port, SourceRange range, const llvm::Twine &subject);
/// Notes that a run-time size depends on this port.
void noteSizingInput(Context &c, int port);
/// The text that -D gives this name, or null.
const std::string *findDefinition(const Context &c, std::string_view name);
Value definedConstant(Context &c, const ast::Stmt &stmt, const Type &type);
void reportUnusedDefinitions(Context &c);

// ---- ports/ports.cpp ----

bool isPortType(const Type &type);
void declareOutput(Context &c, Symbol &symbol);
void publishOutputs(Context &c);
int addPort(Context &c, ir::Port::Role role, ast::Name name, const Type &type);
bool checkOutputType(Context &c, const Symbol &symbol, bool allowsStrings);
/// Passes on the messages and the files of a reading, and says whether it worked.
bool reportReading(Context &c, const ir::PortReading &reading, SourceRange range,
                   const llvm::Twine &prefix = "");
Value portValue(Context &c, int port, const Type &type);
/// Converts between the leaves of a value and those of a port, which differ for images.
ir::Values toPortLeaves(Context &c, const Value &value);
/// `subject` names the port if its sizes are not those of the type.
Value fromPortLeaves(Context &c, const Type &type, ir::ValueRange leaves,
                     const llvm::Twine &subject = "this value");
ir::Types portLeafTypes(const Context &c, const Type &type);

// ---- ports/loads.cpp ----

/// Gives the loads in an expression the type to have if their files are absent.
void expectLoads(Context &c, const ast::Expr &expr, const Type &type);
/// An initialiser or a result, coerced to its declared type, which also guides the loads in it.
Value declaredValue(Context &c, const ast::Expr &expr, const Type &type,
                    const llvm::Twine &subject);
bool isLoad(const Context &c, const ast::Expr &expr);
Value load(Context &c, const ast::Expr &expr, const Type *expected);
/// Makes a load the default file of an input.
/// Only the top level and the global blocks may load a file by a computed name.
void refuseReadsOfFiles(Context &c, const ir::Block &block, SourceRange range, const char *who);
void setDefaultFile(Context &c, int port, const Type &type, const ast::Expr &expr);

// ---- calls/modules.cpp ----

/// Declares the built-ins and the prelude, in scopes that stay open.
void openPrelude(Context &c);
void importModule(Context &c, const ast::Stmt &stmt);
/// A path as it is seen from the folder of a source file.
std::string besideSource(const SourceFile &source, const std::string &path);

// ---- strands/strands.cpp ----

void checkStrands(Context &c, const ast::Program &program);
void newStrand(Context &c, const ast::Stmt &stmt);

// ---- strands/strand_queries.cpp ----

/// The number of the state variable `pos`, if it is a point.
std::optional<size_t> positionMember(const Context &c);
bool isStrandSet(const Context &c, const ast::Expr &expr);
Iterable strandSet(Context &c, const ast::Expr &expr, Iteration use);
Iterable sphere(Context &c, const Call &call);
Value strandMember(Context &c, const Value &handle, size_t member);

} // namespace dslc::checker
