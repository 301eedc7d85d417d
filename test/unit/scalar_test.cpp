#include "ir/printer.h"
#include "ir/scalar.h"

#include <gtest/gtest.h>

#include <cmath>

namespace dslc::ir {
namespace {

using enum Opcode;

Constant i32(int64_t value) { return Constant::integer(Scalar::I32, value); }
Constant i64(int64_t value) { return Constant::integer(Scalar::I64, value); }
Constant u8(int64_t value) { return Constant::integer(Scalar::U8, value); }
Constant u64(int64_t value) { return Constant::integer(Scalar::U64, value); }
Constant f32(double value) { return Constant::real(Scalar::F32, value); }

std::string run(Opcode opcode, llvm::ArrayRef<Constant> operands) {
  Scalar type = infoOf(opcode).traits & Compares ? Scalar::Bool : operands[0].type().scalar;
  return toText(evaluateScalar(opcode, type, operands));
}

std::string convert(const Constant &value, Scalar to) {
  return toText(evaluateScalar(Convert, to, value));
}

TEST(Scalar, IntegersWrapAtTheirWidth) {
  EXPECT_EQ(run(Add, {i32(INT32_MAX), i32(1)}), "-2147483648");
  EXPECT_EQ(run(Sub, {u8(0), u8(1)}), "255");
  EXPECT_EQ(run(Abs, {i32(INT32_MIN)}), "-2147483648");
  EXPECT_EQ(run(Not, {Constant::boolean(true)}), "false");
}

TEST(Scalar, DivisionIsTotal) {
  EXPECT_EQ(run(Div, {i32(-7), i32(2)}), "-3");
  EXPECT_EQ(run(Rem, {i32(-7), i32(2)}), "-1");
  EXPECT_EQ(run(Div, {i32(7), i32(0)}), "0");
  EXPECT_EQ(run(Rem, {i32(7), i32(0)}), "0");
  EXPECT_EQ(run(Div, {i64(INT64_MIN), i64(-1)}), "-9223372036854775808");
  EXPECT_EQ(run(Rem, {i64(INT64_MIN), i64(-1)}), "0");
  EXPECT_EQ(run(Div, {u64(-1), u64(2)}), "9223372036854775807");
}

TEST(Scalar, ShiftsPastTheWidthGiveZeroOrTheSign) {
  EXPECT_EQ(run(Shl, {i32(1), i32(32)}), "0");
  EXPECT_EQ(run(Shl, {i32(1), i32(-1)}), "0");
  EXPECT_EQ(run(Shr, {i32(-8), i32(99)}), "-1");
  EXPECT_EQ(run(Shr, {u64(-1), u64(64)}), "0");
}

TEST(Scalar, NanFollowsTheFirstOperand) {
  EXPECT_EQ(run(Min, {f32(NAN), f32(1)}), "nan");
  EXPECT_EQ(run(Max, {f32(1), f32(NAN)}), "1");
  EXPECT_EQ(run(Ne, {f32(NAN), f32(NAN)}), "true");
  EXPECT_EQ(run(Le, {f32(NAN), f32(NAN)}), "false");
  EXPECT_EQ(run(Scale, {f32(0), f32(NAN)}), "0");
}

TEST(Scalar, FloatsKeepTheirPrecision) {
  EXPECT_EQ(run(Add, {f32(16777216), f32(1)}), "16777216");
  EXPECT_EQ(run(Round, {f32(-2.5)}), "-3");
  EXPECT_EQ(run(PowInt, {f32(-2), i32(-3)}), "-0.125");
  EXPECT_EQ(run(PowInt, {f32(-1), i64(INT64_MIN)}), "1");
}

TEST(Scalar, ConversionsSaturateOrWrap) {
  EXPECT_EQ(convert(f32(NAN), Scalar::I32), "0");
  EXPECT_EQ(convert(f32(2147483648.0), Scalar::I32), "2147483647");
  EXPECT_EQ(convert(f32(-INFINITY), Scalar::I64), "-9223372036854775808");
  EXPECT_EQ(convert(f32(1e30), Scalar::U64), "18446744073709551615");
  EXPECT_EQ(convert(f32(-1.5), Scalar::U8), "0");
  EXPECT_EQ(convert(i32(300), Scalar::U8), "44");
  EXPECT_EQ(convert(i32(256), Scalar::Bool), "true");
  // Rounding to double first would give 2^60, the even neighbour.
  EXPECT_EQ(evaluateScalar(Convert, Scalar::F32, i64((1LL << 60) + (1LL << 36) + 1)),
            f32(0x1.000002p60));
}

} // namespace
} // namespace dslc::ir
