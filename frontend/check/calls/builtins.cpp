// The built-in types, kernels and functions of scalars.
#include "frontend/check/operations.h"
#include "frontend/check/tensors/norms.h"
#include "ir/analysis.h"

#include <numbers>

namespace dslc::checker {

using ast::Operator;
using ir::Opcode;

namespace {

void define(Context &c, std::string_view name, Value value) {
  c.declare({name, {}}, Role::Definition, std::move(value));
}

void defineTypes(Context &c) {
  for (auto scalar = Scalar::Bool; scalar != Scalar::Ptr;
       scalar = Scalar(static_cast<int>(scalar) + 1))
    define(c, sizedName(scalar), Value::naming(Type::tensor(scalar)));
  const std::pair<const char *, Type> aliases[] = {
      {"int", c.intType()},         {"real", c.realType()},       {"void", {Kind::Void}},
      {"vec2", c.realType({2})},    {"vec3", c.realType({3})},    {"vec4", c.realType({4})},
      {"mat2", c.realType({2, 2})}, {"mat3", c.realType({3, 3})}, {"mat4", c.realType({4, 4})}};
  for (const auto &[name, type] : aliases)
    define(c, name, Value::naming(type));
}

void defineKernels(Context &c) {
  using ir::Kernel;
  const std::tuple<const char *, Kernel, int> kernels[] = {
      {"tent", Kernel::Tent, 0},         {"c1tent", Kernel::Tent, 1},
      {"c2tent", Kernel::Tent, 2},       {"ctmr", Kernel::CatmullRom, 1},
      {"c2ctmr", Kernel::CatmullRom, 2}, {"bspln3", Kernel::BSpline3, 2},
      {"bspln5", Kernel::BSpline5, 4},   {"c4hexic", Kernel::C4Hexic, 4}};
  for (auto [name, kernel, continuity] : kernels)
    define(c, name, {.type = {.kind = Kind::Kernel, .continuity = continuity}, .kernel = kernel});
}

void defineElementwise(Context &c, std::string_view name, std::vector<std::string_view> parameters,
                       Opcode opcode, Domain domain) {
  defineBuiltin(c, name, std::move(parameters), [opcode, domain](Context &c, const Call &call) {
    return elementwise(c, call, opcode, domain);
  });
}

Value shift(Context &c, const Call &call, Opcode opcode) {
  return lift(c, call, [call, opcode](Context &c, Arguments scalars) {
    auto operands = commonScalars(c, scalars, Domain::Integers);
    if (operands && (scalars[0].literal || (*operands)[0]->type == scalars[0].leaf()->type))
      return Value::of(c.b.apply(opcode, *operands));
    if (!scalars[0].type.isInteger() || !scalars[1].type.isInteger())
      return cannotApply(c, call, "it takes integers");
    // The result has the type of what is shifted, however wide the count is.
    ir::Value *count =
        c.b.min(c.b.convert(scalars[1].leaf(), Scalar::U64), c.b.integer(Scalar::U64, 64));
    return Value::of(
        c.b.apply(opcode, {scalars[0].leaf(), c.b.convert(count, scalars[0].type.scalar)}));
  });
}

Value where(Context &c, Call call) {
  adaptLiterals(c, llvm::MutableArrayRef(call.arguments).drop_front());
  return lift(c, call, [call](Context &c, Arguments scalars) {
    auto choices = commonScalars(c, scalars.drop_front(), Domain::Anything);
    if (!choices || !scalars[0].type.isScalar(Scalar::Bool))
      return cannotApply(c, call, "it takes bools, and then two values of one element type");
    return Value::of(c.b.select(scalars[0].leaf(), (*choices)[0], (*choices)[1]));
  });
}

Value bitcast(Context &c, const Call &call) {
  const Value &name = call.arguments[1];
  if (!name.is(Kind::TypeName) || !name.type.element().isScalar() ||
      !isNumeric(computedAs(name.type.element().scalar)))
    return c.fail(name.range, "expected the name of a numeric type, found " + c.text(name));
  Scalar to = name.type.element().scalar;
  return lift(c, call.with({call.arguments[0]}), [call, to](Context &c, Arguments scalars) {
    const Type &from = scalars[0].type;
    if (!from.isScalar() || !isNumeric(computedAs(from.scalar)) ||
        ir::byteSize(from.scalar) != ir::byteSize(to))
      return cannotApply(c, call, "it takes numbers of equal widths");
    return from.scalar == to ? settled(scalars[0])
                             : Value::of(c.b.create(Opcode::Bitcast, scalars[0].leaves, {to})[0]);
  });
}

void defineMathematics(Context &c) {
  for (Opcode opcode : {Opcode::Sqrt,  Opcode::Exp,   Opcode::Expm1, Opcode::Log,   Opcode::Log2,
                        Opcode::Log10, Opcode::Log1p, Opcode::Sin,   Opcode::Cos,   Opcode::Tan,
                        Opcode::Asin,  Opcode::Acos,  Opcode::Atan,  Opcode::Tanh,  Opcode::Erf,
                        Opcode::Erfc,  Opcode::Floor, Opcode::Ceil,  Opcode::Trunc, Opcode::Round})
    defineElementwise(c, ir::infoOf(opcode).name, {"x"}, opcode, Domain::Floats);
  defineElementwise(c, "_rint", {"x"}, Opcode::Rint, Domain::Floats);
  defineElementwise(c, "_dot_bytes", {"a", "b"}, Opcode::DotBytes, Domain::Integers);
  defineElementwise(c, "_dot_pairs", {"a", "b"}, Opcode::DotPairs, Domain::Integers);
  defineElementwise(c, "atan2", {"y", "x"}, Opcode::Atan2, Domain::Floats);
  defineElementwise(c, "pow", {"x", "y"}, Opcode::Pow, Domain::Floats);
  defineElementwise(c, "fmod", {"x", "y"}, Opcode::Rem, Domain::Floats);
  defineElementwise(c, "abs", {"x"}, Opcode::Abs, Domain::Numbers);
  defineElementwise(c, "bit_and", {"a", "b"}, Opcode::And, Domain::Bits);
  defineElementwise(c, "bit_or", {"a", "b"}, Opcode::Or, Domain::Bits);
  defineElementwise(c, "bit_xor", {"a", "b"}, Opcode::Xor, Domain::Bits);
  for (auto [name, opcode] :
       {std::pair("shift_left", Opcode::Shl), std::pair("shift_right", Opcode::Shr)})
    defineBuiltin(c, name, {"x", "count"},
                  [opcode](Context &c, const Call &call) { return shift(c, call, opcode); });
  defineBuiltin(c, "where", {"condition", "a", "b"}, where);
  defineBuiltin(c, "bitcast", {"x", "type"}, bitcast);
  static const ast::Expr pi{.kind = ast::ExprKind::Real, .real = std::numbers::pi};
  define(c, "pi", literalValue(c, {&pi}));
}

void defineSpellings(Context &c) {
  for (auto [name, op] : {std::pair("dot", Operator::Dot), std::pair("cross", Operator::Cross),
                          std::pair("outer", Operator::Outer)})
    defineBuiltin(c, name, {"a", "b"},
                  [op](Context &c, const Call &call) { return product(c, op, call); });
  defineBuiltin(c, "norm", {"x"}, norm);
  defineBuiltin(c, "_normalized", {"x"},
                [](Context &c, const Call &call) { return normalized(c, call.arguments[0]); });
  for (auto [name, op] :
       {std::pair("curl", Operator::Curl), std::pair("divergence", Operator::Divergence)})
    defineBuiltin(
        c, name, {"field"},
        [op](Context &c, const Call &call) {
          return differentiateField(c, op, call.arguments[0], call.range);
        },
        Fields::Pass);
}

/// For the standard library's kernels, whose indices and sizes are right by construction. Without
/// checks their loops may be reordered, and vanish if their results are not used.
Value unchecked(Context &c, const Call &outer) {
  Value function = outer.arguments[0];
  if (!function.is(Kind::Function))
    return cannotApply(c, outer, "it takes a function");
  auto run = [function](Context &c, const Call &call) {
    ir::Value *holds = c.b.boolean(true);
    Value result;
    auto body = c.b.detached([&] { result = invoke(c, function, call); });
    ir::walk(*body, [&](const ir::Op &visited) {
      auto &op = const_cast<ir::Op &>(visited);
      if (op.opcode == Opcode::Check)
        op.operands[0] = holds;
      else if (llvm::is_contained({Opcode::Add, Opcode::Sub, Opcode::Mul}, op.opcode) &&
               llvm::is_contained({Scalar::I32, Scalar::I64}, op.result()->type.scalar))
        op.attributes.flags |= ir::NoWrap;
    });
    c.b.splice(std::move(body));
    return result;
  };
  return functionValue({.name = function.callable->name, .run = run});
}

bool holdsFloat64(const Value &value) { return elementTypeOf(value.type).isScalar(Scalar::F64); }

/// These have a form with three arguments and one with five, both in the prelude.
void defineBlends(Context &c) {
  for (const char *name : {"lerp", "clerp"})
    defineBuiltin(c, name, [name](Context &c, Call call) {
      size_t count = call.arguments.size();
      if (count != 3 && count != 5)
        return c.fail(call.range,
                      quoted(name) + " takes 3 or 5 arguments, not " + std::to_string(count));
      // The prelude would round a literal to `real` before it met a float64.
      if (llvm::any_of(call.arguments, holdsFloat64))
        adaptLiterals(c, call.arguments);
      return invokePrelude(c, "_" + std::string(name) + (count == 5 ? "5" : ""), call);
    });
}

void defineMachine(Context &c) {
  const ir::MachineModel &machine = c.options.machine;
  auto fact = [&](std::string_view name, std::function<Value(Context &)> value) {
    defineBuiltin(c, name, {}, [value](Context &c, const Call &) { return value(c); });
  };
  fact("_lanes", [&](Context &c) { return c.integer(std::max(machine.vectorBits / 32, 1)); });
  fact("_on_gpu", [&](Context &c) { return Value::of(c.b.boolean(machine.isGpu)); });
  fact("_registers", [&](Context &c) { return c.integer(machine.registers); });
  fact("_byte_dot", [&](Context &c) { return c.integer(static_cast<int>(machine.byteDot)); });
}

void defineStrings(Context &c) {
  defineBuiltin(c, "bytes", {"s"}, [](Context &c, const Call &call) {
    Value text = coerce(c, call.arguments[0], Type::tensor(Scalar::Str), "the argument of 'bytes'");
    Type type = Type::sequence(Type::tensor(Scalar::U8));
    return text ? Value{type, c.b.create(Opcode::ToBytes, text.leaves, c.aliases.leavesOf(type))}
                : text;
  });
  defineBuiltin(c, "from_bytes", {"bytes"}, [](Context &c, const Call &call) {
    Value bytes = call.arguments[0];
    if (bytes.type.rank() == 1 && bytes.is(Kind::Tensor) && bytes.type.scalar == Scalar::U8)
      bytes = {Type::sequence(Type::tensor(Scalar::U8)), bytes.leaves};
    bytes =
        coerce(c, bytes, Type::sequence(Type::tensor(Scalar::U8)), "the argument of 'from_bytes'");
    return bytes ? Value::of(c.b.create(Opcode::FromBytes, c.canonical(bytes), {Scalar::Str})[0])
                 : bytes;
  });
}

} // namespace

void defineBuiltin(Context &c, std::string_view name, Builtin run, Fields fields) {
  define(c, name,
         functionValue({.name = std::string(name),
                        .run = std::move(run),
                        .isBuiltin = true,
                        .liftsOverFields = fields == Fields::Lift}));
}

void defineBuiltin(Context &c, std::string_view name, std::vector<std::string_view> parameters,
                   Builtin run, Fields fields) {
  auto ordered = [parameters = std::move(parameters), run = std::move(run)](Context &c,
                                                                            const Call &call) {
    auto matched = matchArguments(c, call, parameters, parameters.size());
    if (!matched)
      return Value();
    Call positional = call.with({});
    for (const Value *argument : *matched)
      positional.arguments.push_back(*argument);
    return run(c, positional);
  };
  defineBuiltin(c, name, ordered, fields);
}

void defineBasics(Context &c) {
  defineTypes(c);
  defineKernels(c);
  defineMathematics(c);
  defineSpellings(c);
  defineBlends(c);
  defineStrings(c);
  defineMachine(c);
  defineBuiltin(c, "_unchecked", {"f"}, unchecked, Fields::Pass);
  defineBuiltin(c, "assert", assertion, Fields::Pass);
  defineBuiltin(c, "load_tensor", [](Context &c, const Call &call) {
    return c.fail(call.range, "'load_tensor' must be called by its own name");
  });
}

} // namespace dslc::checker
