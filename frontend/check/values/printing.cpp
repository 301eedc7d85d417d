// Values as text, for `print` and `assert`.
#include "frontend/check/operations.h"
#include "frontend/check/values/wider.h"

namespace dslc::checker {
namespace {

/// Gathers text and scalars into one format. A long or dynamic part needs a loop, and so a break.
class Formatter {
public:
  Formatter(Context &c, bool mayLoop) : c_(c), mayLoop_(mayLoop) {}

  std::string format;
  ir::Values scalars;

  void addText(std::string_view text) {
    for (char letter : text)
      format.append(letter == '{' || letter == '}' ? 2 : 1, letter);
  }

  void add(const Value &value) {
    if (value.type.isScalar()) {
      addScalar(value.leaf());
    } else if (value.is(Kind::Struct)) {
      addStruct(value);
    } else if (value.is(Kind::Tensor) || value.is(Kind::Sequence)) {
      addText(value.is(Kind::Tensor) ? "[" : "{");
      addElements(value);
      addText(value.is(Kind::Tensor) ? "]" : "}");
    } else {
      Message type;
      type.add(c_, value.is(Kind::TypeName) ? value.type.element() : value.type);
      format += type.text;
      scalars.append(type.scalars);
    }
  }

  void flush() {
    if (!format.empty())
      c_.b.print(std::exchange(format, ""), std::exchange(scalars, {}));
  }

private:
  void addScalar(ir::Value *scalar) {
    if (scalar->constant() && scalar->type.scalar == Scalar::Str) {
      addText(scalar->constant()->asString());
      return;
    }
    format += "{}";
    scalars.push_back(c_.b.convert(scalar, computedAs(scalar->type.scalar)));
  }

  void addStruct(const Value &value) {
    addText(value.type.structure->name + "(");
    for (auto [number, name] : llvm::enumerate(value.type.structure->names)) {
      addText((number == 0 ? "" : ",") + name + "=");
      add(value.member(number));
    }
    addText(")");
  }

  bool isShort(const Value &value) const {
    int64_t remaining = mayLoop_ ? 9 : 32;
    for (const ir::Value *leaf : value.leaves) {
      ir::Shape shape = leaf->type.shape;
      std::replace(shape.begin(), shape.end(), int64_t(0), int64_t(1));
      if (!leaf->type.isStatic() || (remaining -= countOf(shape)) < 0)
        return false;
    }
    return true;
  }

  void addElements(Value whole) {
    if (whole.is(Kind::Sequence) && whole.leaves.size() == 1 && isSizeLike(whole.leaf()) &&
        !mayLoop_)
      whole.leaves = {simplest(c_, whole.leaf())};
    ir::Value *length = lengthOf(c_, whole);
    if (isShort(whole)) {
      for (int64_t i = 0; i < *length->integer(); ++i) {
        addText(i == 0 ? "" : ",");
        add(elementOf(c_, whole, c_.b.i32(i)));
      }
    } else if (!mayLoop_) {
      addText("…");
    } else {
      flush();
      c_.b.forLoop(length, {}, [&](ir::ValueRange index) {
        c_.b.ifThen(c_.b.lt(c_.b.i32(0), index[0]), [&] { c_.b.print(","); });
        add(elementOf(c_, whole, index[0]));
        flush();
        return ir::Values();
      });
    }
  }

  Context &c_;
  bool mayLoop_;
};

bool isLiteralText(const Value &value) {
  return value.type.isScalar(Scalar::Str) && value.leaf()->constant();
}

/// The parts of a message have a space between them, unless their own text sees to that.
void addMessage(Formatter &formatter, Arguments parts) {
  for (const Value &part : parts) {
    std::string_view text =
        isLiteralText(part) ? std::string_view(part.leaf()->constant()->asString()) : "";
    bool isJoined = formatter.format.empty() || formatter.format.ends_with(' ') ||
                    text.find_first_of(" ,;:)") == 0;
    formatter.addText(isJoined ? "" : " ");
    formatter.add(part);
  }
}

std::string filledIn(Context &c, const Formatter &formatter) {
  std::string text;
  const std::string &format = formatter.format;
  for (size_t i = 0, next = 0; i < format.size(); ++i) {
    if (format.compare(i, 2, "{}") == 0) {
      ir::Value *value = formatter.scalars[next++];
      ir::Evaluation scalar =
          c.quickEvaluator.evaluate({isSizeLike(value) ? simplest(c, value) : value});
      text += scalar ? constantText(scalar.value()) : "?";
    } else {
      text += format[i];
    }
    i += format[i] == '{' || format[i] == '}';
  }
  return text;
}

} // namespace

void print(Context &c, Arguments values) {
  Formatter formatter(c, true);
  for (const Value &value : values) {
    if (value.type.isValueType() || value.is(Kind::TypeName))
      formatter.add(wholeTotal(value));
    else if (value)
      c.error(value.range,
              value.is(Kind::Void) ? "this call gives no value" : "cannot print " + c.text(value));
  }
  formatter.flush();
}

Value assertion(Context &c, const Call &call) {
  if (call.arguments.empty() || !call.names.empty())
    return c.fail(call.range, "'assert' takes a condition, and then any text and values to show");
  Value test =
      coerce(c, call.arguments[0], Type::tensor(Scalar::Bool), "the condition of 'assert'");
  if (!test)
    return {};
  std::optional<bool> known = decide(c, test);
  if (known == true)
    return Value::none();
  Formatter formatter(c, false);
  // The standard library's assertions are its error messages.
  if (!c.isStandard(call.range) || call.arguments.size() == 1)
    formatter.addText(call.arguments.size() == 1 ? "assertion failed" : "assertion failed: ");
  addMessage(formatter, Arguments(call.arguments).drop_front());
  if (known && c.frame->branches == 0 && c.frame->returns.empty() && !c.isDead()) {
    c.error(call.range, filledIn(c, formatter)).mark(test.range);
    // What follows in a generic function relies on the assertion.
    if (c.frame->isGeneric)
      c.flow.isReachable = false;
    return {};
  }
  c.b.check(test.leaf(), formatter.format, formatter.scalars);
  return Value::none();
}

} // namespace dslc::checker
