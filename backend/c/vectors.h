// Expressions on one register of lanes, in the vector types of GCC and Clang.
#pragma once

#include "backend/c/unit.h"

namespace dslc::backend::c {

/// A bool is an `int32_t` of all ones or none, so that masks of every comparison mix.
class Registers {
public:
  Registers(Unit &unit, int lanes) : unit_(unit), lanes_(lanes) {}

  /// Whether a vector type can hold it.
  static bool holds(ir::Scalar scalar) { return scalar < ir::Scalar::Str; }
  static std::string laneType(ir::Scalar);

  std::string type(ir::Scalar) const;
  /// The register in memory at a pointer of any alignment, for reading or writing.
  std::string at(ir::Scalar, const std::string &pointer) const;
  /// Each lane holds `lane(number)`.
  std::string listing(ir::Scalar, llvm::function_ref<std::string(int)> lane) const;
  /// Nothing if the operation must be done lane by lane.
  std::optional<std::string> elementwise(const ir::Op &,
                                         llvm::ArrayRef<std::string> operands) const;
  std::string multiplyAdd(ir::Scalar, const std::string &a, const std::string &b,
                          const std::string &c) const;
  std::string converted(const std::string &, ir::Scalar to) const;
  /// `dot_pairs`, with the second operand in 16-bit lanes.
  std::string dotPairs(const std::string &halves, const std::string &bytes) const;
  /// Whether the mask holds in some lane, or else in all.
  std::string any(const std::string &mask) const;
  std::string all(const std::string &mask) const { return "!" + any("~" + mask); }

private:
  std::string as(ir::Scalar, const std::string &) const;
  std::string everywhere(ir::Scalar, double) const;
  std::string compare(ir::Scalar, const std::string &a, const char *, const std::string &b) const;
  std::string select(ir::Scalar, const std::string &mask, const std::string &a,
                     const std::string &b) const;
  /// An intrinsic of AVX2 or SSE on floats; nothing on another machine.
  std::optional<std::string> intrinsic(ir::Scalar, const char *name,
                                       llvm::ArrayRef<std::string> operands,
                                       const char *mode = nullptr) const;
  std::string extreme(ir::Opcode, ir::Scalar, const std::string &a, const std::string &b) const;
  std::optional<std::string> conversion(const ir::Op &, const std::string &) const;
  std::optional<std::string> onIntegers(const ir::Op &, const std::string &a,
                                        const std::string &b) const;

  Unit &unit_;
  int lanes_;
};

} // namespace dslc::backend::c
