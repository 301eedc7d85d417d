#pragma once

#include "ir/ir.h"

#include <llvm/ADT/STLFunctionalExtras.h>

namespace dslc::ir {

/// Appends operations to the innermost open block. It folds nothing; `simplify` does.
class Builder {
public:
  /// Fills a block, given its arguments, and returns what it yields.
  using Body = llvm::function_ref<Values(ValueRange)>;
  using Arm = llvm::function_ref<Values()>;

  Builder() = default;
  explicit Builder(Block &block) : open_{&block} {}
  virtual ~Builder() = default;

  Location location; ///< given to each new operation

  Block &block() const { return *open_.back(); }
  /// The blocks being built, outermost first.
  llvm::ArrayRef<Block *> openBlocks() const { return open_; }
  virtual void open(Block &block) { open_.push_back(&block); }
  virtual void close() { open_.pop_back(); }
  /// A block for a region, which may read the values of the open blocks.
  std::unique_ptr<Block> makeBlock(llvm::ArrayRef<Type> arguments, Body body);

  /// Any operation. All the others go through this one and then `insert`.
  Values create(Opcode opcode, ValueRange operands, llvm::ArrayRef<Type> results,
                Attributes attributes = {}, Regions regions = {});

  // Constants
  Value *constant(Constant value);
  Value *integer(Scalar scalar, int64_t value); ///< also of a float type
  Value *real(Scalar scalar, double value);
  Value *i32(int64_t value) { return integer(Scalar::I32, value); }
  Value *i64(int64_t value) { return integer(Scalar::I64, value); }
  Value *boolean(bool value) { return integer(Scalar::Bool, value); }
  Value *undefined(const Type &type);
  /// An array of these extents, or a scalar, that holds `scalar` everywhere.
  Value *filled(ValueRange extents, Value *scalar);
  Value *zerosLike(Value *value);

  // Scalars
  /// An elementwise operation other than `convert` and `bitcast`.
  Value *apply(Opcode opcode, ValueRange operands, unsigned flags = 0);
  Value *add(Value *a, Value *b) { return apply(Opcode::Add, {a, b}); }
  Value *sub(Value *a, Value *b) { return apply(Opcode::Sub, {a, b}); }
  Value *mul(Value *a, Value *b) { return apply(Opcode::Mul, {a, b}); }
  /// `a * b + c`, with one rounding or two.
  Value *mulAdd(Value *a, Value *b, Value *c) {
    return add(c, apply(Opcode::Mul, {a, b}, Fusable));
  }
  Value *div(Value *a, Value *b) { return apply(Opcode::Div, {a, b}); }
  Value *rem(Value *a, Value *b) { return apply(Opcode::Rem, {a, b}); }
  Value *min(Value *a, Value *b) { return apply(Opcode::Min, {a, b}); }
  Value *max(Value *a, Value *b) { return apply(Opcode::Max, {a, b}); }
  Value *neg(Value *a) { return apply(Opcode::Neg, {a}); }
  Value *eq(Value *a, Value *b) { return apply(Opcode::Eq, {a, b}); }
  Value *ne(Value *a, Value *b) { return apply(Opcode::Ne, {a, b}); }
  Value *lt(Value *a, Value *b) { return apply(Opcode::Lt, {a, b}); }
  Value *le(Value *a, Value *b) { return apply(Opcode::Le, {a, b}); }
  Value *inRange(Value *index, Value *extent) { return apply(Opcode::InRange, {index, extent}); }
  Value *both(Value *a, Value *b) { return apply(Opcode::And, {a, b}); }
  Value *either(Value *a, Value *b) { return apply(Opcode::Or, {a, b}); }
  Value *invert(Value *a) { return apply(Opcode::Not, {a}); }
  Value *select(Value *test, Value *a, Value *b) { return apply(Opcode::Select, {test, a, b}); }
  Value *convert(Value *value, Scalar to, unsigned flags = 0); ///< `value` if it has that type

  // Arrays. With no indices, `extract` gives the array and `update` the part.
  Value *array(ValueRange parts);
  /// An array of this shape from its parts in row-major order. With no axes it is the one part.
  Value *assemble(ValueRange parts, llvm::ArrayRef<int64_t> shape);
  Value *extract(Value *array, ValueRange indices);
  Value *update(Value *array, ValueRange indices, Value *part);
  Value *extent(Value *array, int axis); ///< a constant for a static axis
  Values extents(Value *array);
  Values dynamicExtents(Value *array); ///< as `reshape` and `load` take them
  Value *reshape(Value *array, llvm::ArrayRef<int64_t> shape, ValueRange dynamicExtents = {});
  /// `array` as `type`, which differs only in which extents are dynamic.
  Value *cast(Value *array, const Type &type);
  Value *append(Value *first, Value *second);

  // Control
  Values ifElse(Value *test, Arm then, Arm otherwise);
  void ifThen(Value *test, llvm::function_ref<void()> then);
  /// `body` gets the counter, then the carried values.
  Values forLoop(Value *count, ValueRange initial, Body body);
  /// `body` gets the carried values, and yields whether to go on and then their next values.
  Values loop(Value *go, ValueRange initial, Body body);
  /// Results past the end of `attributes.combine` repeat its last entry, or are stacked if it is
  /// empty. An axis is static if its extent is a constant. With no extents, `body` runs in place.
  Values map(ValueRange extents, Body body, Attributes attributes = {});
  Values reduce(Combine combine, ValueRange extents, Body body);
  /// `body` gets the accumulators. Gives the arrays, then whatever `body` yields.
  Values accumulate(ValueRange initial, Body body);
  void addAt(Value *accumulator, ValueRange indices, Value *part);
  void storeAt(Value *accumulator, ValueRange indices, Value *part);
  Value *readAt(Value *accumulator, ValueRange indices);
  Value *untouched(Value *accumulator);
  Values scope(Body body); ///< `body` gets the label
  void leave(Value *label);

  // Variables, memory and effects
  Value *variable(Value *initial);
  Value *get(Value *variable);
  void set(Value *variable, Value *value);
  Value *load(const Type &type, Value *pointer, Value *offset, ValueRange dynamicExtents = {},
              unsigned flags = 0);
  void store(Value *pointer, Value *offset, Value *value);
  void check(Value *ok, std::string text, ValueRange scalars = {});
  void print(std::string text, ValueRange scalars = {});
  /// Calls a function of the runtime.
  Values call(std::string symbol, ValueRange arguments, llvm::ArrayRef<Type> results = {});

protected:
  /// Places a finished operation, and returns the values that stand for its results.
  virtual Values insert(std::unique_ptr<Op> op);

private:
  std::vector<Block *> open_;
};

/// The values of each range, in order.
Values join(std::initializer_list<ValueRange> ranges);
/// Of the extents of the first axes of `type`, those that the type leaves dynamic.
Values onDynamicAxes(const Type &type, ValueRange extents);
Regions regionsOf(std::unique_ptr<Block> first, std::unique_ptr<Block> second = nullptr);

} // namespace dslc::ir
