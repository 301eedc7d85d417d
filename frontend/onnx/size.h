// The extents of a model's tensors, which are static or known at run time.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace dslc::onnx {

class Writer;
struct Condition;

/// A polynomial in `int`s of the source. Any other arithmetic makes the writer declare a new one.
/// So `n * 6 / 3` is `2 * n`, and a shape that is taken apart and put together keeps its extents.
class Size {
public:
  Size(int64_t value = 0) : offset(value) {} // NOLINT(google-explicit-constructor)
  /// The `int` that has this number among the writer's names.
  Size(Writer &, size_t name, bool isNatural);
  /// The `?` of a declaration. It takes no arithmetic.
  static Size open();

  bool isStatic() const { return terms.empty(); }
  bool isOpen() const { return !isStatic() && !writer; }
  /// Refuses one that is not static.
  int64_t value() const;
  /// Whether it is sure not to be negative.
  bool isNatural() const;
  /// The same size, of which that is now known.
  Size natural() const;
  bool mayBeOne() const;
  bool fitsInt() const;
  /// How many of the writer's names there were when its last one was made.
  size_t age() const;
  std::string text() const;
  /// The text, in brackets unless it is one word.
  std::string operand() const;

  /// Whether they are sure to be equal. Others may still be so at run time: see `equal`.
  friend bool operator==(const Size &a, const Size &b) {
    return a.offset == b.offset && a.terms == b.terms;
  }
  friend Size operator+(const Size &, const Size &);
  friend Size operator*(const Size &, const Size &);
  friend std::optional<Size> exactQuotient(const Size &, const Size &);
  /// Rounds toward zero.
  friend Size operator/(const Size &, const Size &);
  friend Writer *writerOf(const Size &a, const Size &b) { return a.writer ? a.writer : b.writer; }

private:
  struct Factor {
    size_t name;
    bool isNatural;
    auto operator<=>(const Factor &) const = default;
  };
  using Product = std::vector<Factor>; ///< sorted
  struct ByDegree {
    bool operator()(const Product &a, const Product &b) const {
      return a.size() != b.size() ? a.size() < b.size() : a < b;
    }
  };
  using Terms = std::map<Product, int64_t, ByDegree>;

  Terms allTerms() const;
  void add(const Product &, int64_t coefficient);
  void addMultiple(const Size &, const Product &, int64_t coefficient);
  /// As one name, if it is long.
  Size shortened() const;

  Terms terms; ///< with a factor or more, and no coefficient of 0
  int64_t offset;
  bool isKnownNatural = false;
  Writer *writer = nullptr;
};

Size operator+(const Size &, const Size &);
Size operator*(const Size &, const Size &);
Size operator/(const Size &, const Size &);
inline Size operator-(const Size &a) { return a * -1; }
inline Size operator-(const Size &a, const Size &b) { return a + -b; }
Size operator%(const Size &, const Size &);
/// The dividend is not negative, and the divisor is positive.
Size divideUp(const Size &dividend, const Size &divisor);
Size minOf(const Size &, const Size &);
Size maxOf(const Size &, const Size &);

/// A test of sizes, which is decided or left to run time.
struct Condition {
  std::string text;
  Writer *writer = nullptr;

  static Condition of(bool decided) { return {decided ? "true" : "false"}; }
  bool holds() const { return text == "true"; }
  bool fails() const { return text == "false"; }
};

Condition equal(const Size &, const Size &);
Condition operator<=(const Size &, const Size &);
Condition operator<(const Size &, const Size &);
Condition either(const Condition &, const Condition &);
Condition both(const Condition &, const Condition &);
Size choose(const Condition &, const Size &ifTrue, const Size &ifFalse);

} // namespace dslc::onnx
