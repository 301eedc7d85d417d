// What the checker can do with values. Each function reports its own errors, and then gives the
// error value or nothing. Unless it says otherwise, it is not given the error value.
#pragma once

#include "frontend/check/sizes/sizes.h"

namespace dslc::checker {

// ---- values/coercion.cpp ----

Value literalValue(Context &c, Literal literal);
/// Reports the literals, from number `first` on, that have found no type large enough.
void reportOversizedLiterals(Context &c, size_t first);
/// Gives literals the element type of the other values, where they fit.
void adaptLiterals(Context &c, llvm::MutableArrayRef<Value> values);
/// The value as a variable would hold it, with nothing left to adapt.
Value settled(Value value);
std::optional<Scalar> commonScalar(const Context &c, Scalar a, Scalar b);
/// The type that all the values coerce to, once their literals have adapted.
std::optional<Type> commonType(Context &c, llvm::MutableArrayRef<Value> values);
/// Reports nothing, though sizes may be compared at run time.
std::optional<Value> tryCoerce(Context &c, const Value &value, const Type &type,
                               const llvm::Twine &subject = "this value");
/// `subject` is what has the type, such as "the variable 'x'". Accepts the error value.
Value coerce(Context &c, const Value &value, const Type &type, const llvm::Twine &subject);
/// A tensor or an image with its elements converted.
Value withElements(Context &c, const Value &value, Scalar scalar);
/// The call with float32 in place of each tensor or image of 16-bit floats.
Call withoutHalves(Context &c, Call call);
/// Integers become reals, and floating types stay.
Value withFloatElements(Context &c, const Value &value);

// ---- values/static_values.cpp ----

using Constants = std::vector<ir::Constant>;
/// The values, which `subject` needs while compiling. Inputs that they read become fixed.
std::optional<Constants> require(Context &c, ir::ValueRange values, SourceRange range,
                                 const llvm::Twine &subject);
/// The value with constants as its leaves. Accepts the error value.
Value makeStatic(Context &c, const Value &value, const llvm::Twine &subject);
/// What may keep a value from being computed while compiling.
enum class Leeway { None, Derivatives, RunTime };
/// Likewise for what `compute` gives, whose faults count too and whose code is dropped.
Value evaluateNow(Context &c, llvm::function_ref<Value()> compute, const llvm::Twine &subject,
                  Leeway leeway = Leeway::None);
std::optional<int64_t> staticInteger(Context &c, const Value &value, const llvm::Twine &subject);
std::optional<bool> staticBool(Context &c, const Value &value, const llvm::Twine &subject);
std::optional<ir::Shape> staticIntegers(Context &c, const Value &value, const llvm::Twine &subject);
/// The value of a condition, if it is static and cheap to find.
std::optional<bool> decide(Context &c, const Value &condition);
std::string constantText(const ir::Constant &scalar);

// ---- tensors/arrays.cpp ----

/// These test what a sequence and an image may hold. They accept the error type.
bool checkElementType(Context &c, const Type &element, SourceRange range);
bool checkSampleType(Context &c, const Type &sample, SourceRange range);
/// Stacks values of type `element`, as a tensor or as a fixed sequence.
Value stack(Context &c, Kind kind, const Type &element, Arguments parts);
using ElementAt = llvm::function_ref<Value(ir::ValueRange)>;
/// A tensor whose leading axes have these extents.
Value tabulate(Context &c, ir::ValueRange extents, SourceRange range, ElementAt element);
/// Maps over the extents: the type is that of one element, and each leaf has gained the axes.
Value mapElements(Context &c, ir::ValueRange extents, ElementAt element,
                  ir::Attributes attributes = {});
/// Of a sequence, or along a tensor's first axis. Unchecked.
Value elementOf(Context &c, const Value &whole, ir::Value *index);
/// Indices or extents of the IR as the program's `int[n]`.
Value indexSequence(Context &c, ir::ValueRange indices);
/// An integer in i32, or in i64 if that might not hold it.
ir::Value *widenedIndex(Context &c, ir::Value *index);
ir::Value *lengthOf(Context &c, const Value &whole);
/// Joins two arrays on their first axis. Their other extents must agree, unless one is empty.
ir::Value *appendRows(Context &c, ir::Value *first, ir::Value *second);
/// The array stretched to these extents, with which its own have been found to broadcast.
Value stretched(Context &c, ir::Value *array, ir::ValueRange extents, SourceRange range);
/// Axis `k` of the result is axis `order[k]` of the tensor.
Value permuteAxes(Context &c, const Value &tensor, llvm::ArrayRef<int64_t> order);

// ---- values/lifting.cpp ----

using Pointwise = std::function<Value(Context &, Arguments)>;
/// Applies a function of scalars to tensors, sequences, structs, images and fields.
Value lift(Context &c, const Call &call, const Pointwise &function);
/// The indices, among those of a broadcast shape, of an operand with this shape.
ir::Values broadcastIndex(Context &c, llvm::ArrayRef<int64_t> shape, ir::ValueRange index);

// ---- values/operators.cpp ----

Value unary(Context &c, ast::Operator op, const Value &operand, SourceRange range);
Value binary(Context &c, ast::Operator op, const Value &left, const Value &right,
             SourceRange range);
/// `binary`, without its care for literals, totals and grid points.
Value applyOperator(Context &c, ast::Operator op, const Call &call);
enum class Domain { Numbers, Floats, Integers, Bits, Anything };
/// Coerces scalars to one type of the domain. Reports nothing.
std::optional<ir::Values> commonScalars(Context &c, Arguments scalars, Domain domain);
/// "cannot apply 'f' to int and string"
Value cannotApply(Context &c, const Call &call, const llvm::Twine &reason = "");
/// Lifts one operation of the IR.
Value elementwise(Context &c, const Call &call, ir::Opcode opcode, Domain domain);
/// The call of a scalar type's name.
Value convert(Context &c, const Call &call, Scalar to);

// ---- tensors/products.cpp ----

Value product(Context &c, ast::Operator op, const Call &call);
Value matmul(Context &c, const Call &call);
Value concatenate(Context &c, const Call &call);

// ---- images/images.cpp ----

/// `origin` and `directions` are in float64, with an axis of length 1 even in one dimension.
Value makeImage(Context &c, ir::Value *samples, ir::Value *origin, ir::Value *directions);
/// In float64; null after an error.
ir::Value *inverseDirections(Context &c, ir::Value *directions);
/// Other samples on the grid of an image, with no border control.
Value withSamples(Context &c, const Value &image, ir::Value *samples);
ir::Values gridExtents(Context &c, const Value &image); ///< slowest axis first
void checkSameGrid(Context &c, const Value &first, const Value &other, SourceRange range);
Type pointType(const Context &c, int dimension);
/// Accepts the error value.
Value coercePoint(Context &c, const Value &point, int dimension, const llvm::Twine &subject);
ir::Values coordinatesOf(Context &c, ir::Value *point);
ir::Value *pointOf(Context &c, ir::ValueRange coordinates);
ir::Values worldToIndex(Context &c, const Value &image, ir::Value *point);

// ---- images/sampling.cpp ----

/// One component of a convolution at a point of the index space, differentiated so often along each
/// axis. It reads the samples one by one, and so serves where the IR's `probe` does not.
ir::Value *convolveAt(Context &c, const Value &image, ir::Kernel kernel, ir::ValueRange position,
                      llvm::ArrayRef<int> orders, ir::ValueRange component);
/// The sample at these i32 indices, fastest axis first, under the image's border control.
Value sampleAt(Context &c, const Value &image, ir::ValueRange index, bool clampsByDefault);

// ---- images/fields.cpp ----

bool anyField(Arguments values);
Value liftOverFields(Context &c, const Call &call, Pointwise function);
Value convolve(Context &c, const Call &call);
/// One of the four operators that start with ∇.
Value differentiateField(Context &c, ast::Operator op, const Value &field, SourceRange range);
Value probe(Context &c, const Value &field, const Call &call);
Value inside(Context &c, const Call &call);
/// Whether the field has this continuity; with a warning, if only Diderot's compiler thinks so.
bool hasContinuity(Context &c, const Value &field, int continuity);

// ---- calls/calls.cpp ----

/// Calls a function, a type's name or a field. Accepts error values.
Value invoke(Context &c, const Value &callee, const Call &call);
Value invokePrelude(Context &c, std::string_view name, const Call &call);
Value functionValue(Callable callable);
/// Arguments in the order of the parameters; an absent one is null.
using Matches = std::vector<const Value *>;
std::optional<Matches> matchArguments(Context &c, const Call &call,
                                      llvm::ArrayRef<std::string_view> names, size_t required);
std::optional<Matches> matchParameters(Context &c, const Call &call,
                                       llvm::ArrayRef<ast::Parameter> parameters);

// ---- values/printing.cpp ----

void print(Context &c, Arguments values);
Value assertion(Context &c, const Call &call);

// ---- The built-in functions, by the file that defines them ----

using Builtin = std::function<Value(Context &, const Call &)>;
enum class Fields { Lift, Pass };
void defineBuiltin(Context &c, std::string_view name, Builtin run, Fields fields = Fields::Lift);
/// The function gets exactly these arguments, in order, however the call named them.
void defineBuiltin(Context &c, std::string_view name, std::vector<std::string_view> parameters,
                   Builtin run, Fields fields = Fields::Lift);
void defineBasics(Context &c);      // builtins.cpp
void defineQueries(Context &c);     // queries.cpp
void defineShapes(Context &c);      // shapes.cpp
void defineReductions(Context &c);  // reductions.cpp
void defineImages(Context &c);      // image_builtins.cpp
void defineDerivatives(Context &c); // derivatives.cpp
void defineStrands(Context &c);     // strand_queries.cpp

} // namespace dslc::checker
