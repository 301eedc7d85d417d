// The IR: typed SSA with nested regions. ops.def gives each operation's meaning.
#pragma once

#include "ir/constant.h"
#include "ir/rare.h"
#include "ir/type.h"

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace dslc::ir {

enum class Opcode : uint8_t {
#define OP(name, text, operands, regions, traits) name,
#include "ir/ops/ops.def"
};

/// An operation with regions also has the traits of what they hold; see `effectsOf`.
enum Trait : unsigned {
  Pure = 0,
  Elementwise = 1 << 0, ///< total, on scalars, and the same in each lane
  Commutative = 1 << 1,
  Compares = 1 << 2, ///< gives a bool
  Costly = 1 << 3,   ///< tens of instructions or more
  Partial = 1 << 4,  ///< pure, but valid only where it stands: it may not run speculatively
  Faults = 1 << 5,
  Prints = 1 << 6,
  Accumulates = 1 << 7,
  Reads = 1 << 8,
  Writes = 1 << 9,
  Allocates = 1 << 10
};

struct OpInfo {
  const char *name;
  int operands; ///< -1 if it varies
  int regions;
  unsigned traits;
};
const OpInfo &infoOf(Opcode opcode);

enum class Combine : uint8_t { Stack, Add, Mul, Min, Max, And, Or };
/// The scalar operation of a reduction, and the value that it starts from.
Opcode opcodeOf(Combine combine);
Constant identityOf(Combine combine, Scalar scalar);

enum class Kernel : uint8_t { Tent, CatmullRom, BSpline3, BSpline5, C4Hexic };
/// An image with no border control is probed as with `Clamp`.
enum class Border : int32_t { None, Clamp, Wrap, Mirror, Constant };

enum class StrandStatus : int32_t { Active, Stable, Dead };
/// The regions of `strands`. A method that the program lacks holds no operation but constants.
enum StrandRegion {
  StrandArguments,  ///< (index of each iterator, from 0) yields the strand's arguments
  StrandInitialize, ///< (argument...) yields state...
  StrandStart,      ///< (state...) yields a StrandStatus as an i32, state...
  StrandUpdate,     ///< likewise
  StrandStabilize,  ///< (state...) yields state...; the pass runs it when a strand turns stable
  GlobalStart,
  GlobalUpdate,
  GlobalPublish ///< holds an `output` for each top-level output
};

/// Options of single operations. ops.def says where each applies.
enum Flag : unsigned {
  NoWrap = 1 << 0,      ///< the exact result fits its type
  Fusable = 1 << 1,     ///< an addition may take this product before it is rounded
  Bilinear = 1 << 2,    ///< a product within a contraction, whose derivatives hide no NaN
  Unsplit = 1 << 3,     ///< a float sum may be one running total
  Ieee = 1 << 4,        ///< a zero tangent hides no NaN
  Quiet = 1 << 5,       ///< the region's prints are dropped
  TapeLength = 1 << 6,  ///< a count that is checked only if its tape is kept
  Threads = 1 << 7,     ///< the elements may run on several threads
  Gang = 1 << 8,        ///< the lanes work on one element together
  Extern = 1 << 9,      ///< the user's C function
  View = 1 << 10,       ///< the memory stays as it is while the array is in use
  Exclusive = 1 << 11,  ///< nothing else uses the memory, so the array may be built there
  Cast = 1 << 12,       ///< the result has the operand's extents
  Repeatable = 1 << 13, ///< running an element twice changes nothing
  Layout = 1 << 14,     ///< a transposition that says how an array lies in memory
  Streams = 1 << 15     ///< the maps within take turns to walk through large arrays, row by row
};

using Numbers = llvm::SmallVector<int, 0>;

/// What an operation knows at compile time. Fields that it does not use keep their defaults. They
/// are small, because a long program compiles as fast as its operations pass through the caches.
struct Attributes {
  unsigned flags = 0;
  int axis = 0;
  int port = 0;
  int leaf = 0;
  int status = 0;     ///< a StrandStatus, or -1 for all that live
  int likelihood = 0; ///< 1 if a test mostly holds, -1 if it seldom does
  int directions = 0;
  int length = 0;
  int callee = 0;
  int lanes = 0;
  Kernel kernel = Kernel::Tent;
  llvm::SmallVector<Combine, 8> combine;
  Numbers orders;
  Numbers ports;
  Numbers rows;
  std::string text;
  const std::string *schedule = nullptr; ///< interned
  Rare<Type> type;
  Rare<Constant> constant;

  bool operator==(const Attributes &) const = default;
};

/// A place in the user's source, for run-time errors and debug information.
struct Location {
  const std::string *file = nullptr; ///< interned; null if unknown
  int line = 0;
  int column = 0;
  const Location *caller = nullptr; ///< interned: the call that was expanded to give this place

  bool operator==(const Location &) const = default;
  /// The place in the program itself from which the calls led here.
  const Location &outermost() const { return caller ? caller->outermost() : *this; }
  std::string text() const; ///< "file:line:column", or empty
};
/// A copy that lives as long as the process.
const Location *intern(const Location &location);

struct Op;
struct Block;

/// The result of an operation, or the argument of a block.
struct Value {
  Type type;
  Op *op = nullptr;                  ///< null for an argument
  Block *argumentOf = nullptr;       ///< null for a result
  int position = 0;                  ///< among the results or the arguments
  mutable uint32_t liveIn = 0;       ///< the last round of `removeDeadCode` that needed it
  const std::string *name = nullptr; ///< interned: the user's name for it, if there is one

  /// The block in which it is defined.
  Block *block() const;
  /// The operation that defines it, if that has this opcode.
  Op *definedBy(Opcode opcode) const;
  const Constant *constant() const;
  /// Its value, if it is a constant integer or bool.
  std::optional<int64_t> integer() const;
};

using Values = llvm::SmallVector<Value *, 4>;
using ValueRange = llvm::ArrayRef<Value *>;
using Types = llvm::SmallVector<Type, 2>;
Types typesOf(ValueRange values);

/// Values that an operation or a block defines, and so owns.
class Definitions {
public:
  Definitions() = default;
  Definitions(const Definitions &) = delete;
  Definitions &operator=(const Definitions &) = delete;
  ~Definitions();

  Value *add(Value value);
  void erase(size_t position);
  operator ValueRange() const { return values_; }
  ValueRange all() const { return values_; }
  Value *operator[](size_t position) const { return values_[position]; }
  size_t size() const { return values_.size(); }
  bool empty() const { return values_.empty(); }
  auto begin() const { return values_.begin(); }
  auto end() const { return values_.end(); }

private:
  llvm::SmallVector<Value *, 2> values_;
};

struct Block {
  Definitions arguments;
  std::vector<std::unique_ptr<Op>> ops;
  Values yields;
  Op *parent = nullptr; ///< null for a function's body, and while the block is being built

  Value *addArgument(Type type);
  Op *append(std::unique_ptr<Op> op);
};

using Regions = llvm::SmallVector<std::unique_ptr<Block>, 2>;

struct Op {
  Opcode opcode = Opcode::Const;
  mutable uint32_t liveIn = 0; ///< as a value's
  Block *parent = nullptr;
  Regions regions;
  Values operands;
  Definitions results;
  Location location;
  Attributes attributes;

  Value *addResult(Type type);
  void addRegion(std::unique_ptr<Block> region);
  Value *result() const { return results[0]; }
  Block &region(int number = 0) const { return *regions[number]; }
  ValueRange operandsFrom(size_t first) const { return ValueRange(operands).drop_front(first); }
  bool is(Trait trait) const { return (infoOf(opcode).traits & trait) != 0; }
  bool has(Flag flag) const { return (attributes.flags & flag) != 0; }
};

/// An input, a load or an output. stdlib/runtime/abi.h describes the fields and the type's text.
struct Port {
  enum class Role : uint8_t { Input, Load, Output, StrandOutput };
  Role role = Role::Input;
  std::string name;
  std::string type;
  std::string help;
  std::string defaultText;
  std::string file;
  std::string member;
  /// For an output image, the port on whose grid it lies, and the one that it copies; if known.
  std::string gridOf, copyOf;
  Location location;
  /// Set if the port is read while compiling: the text given with -D, or an embedded file's path.
  /// The executable does not offer a fixed port.
  std::optional<std::string> fixed;
  /// An input with a default that stays an option although it gives an extent.
  bool sizesTensors = false;
  /// A fixed port's leaves, once the evaluator has read them.
  mutable std::optional<std::vector<Constant>> leaves;
};

/// A parameter or a result of an exported function, with its type in the text of a port.
struct Parameter {
  std::string name;
  std::string type;
  std::string gridOf, copyOf; ///< for a resulting image, as a port's; they name parameters
};

/// An entry point or a kernel. The checker expands the calls of the source in place.
struct Function {
  std::string name;
  bool exported = false; ///< otherwise it is the program, `main`, with no arguments or results
  /// Their leaves, in order, are the body's arguments and yields until `buffers`.
  std::vector<Parameter> parameters;
  std::vector<Parameter> results;
  std::unique_ptr<Block> body;
  Location location;
};

struct Module {
  enum class Strands : uint8_t { None, Grid, Collection };
  std::string name;
  Strands strands = Strands::None;
  bool fullDialect = true;
  mutable std::string space;  ///< the world space, once the evaluator has read an image naming one
  mutable std::string images; ///< what the files of those images said, as dsl_program has it
  std::vector<Port> ports;
  std::vector<Function> functions; ///< the entry points
  std::vector<Function> kernels;   ///< what `invoke` calls, from `outline` on
};

} // namespace dslc::ir
