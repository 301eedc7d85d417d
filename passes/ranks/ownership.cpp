#include "passes/ranks/ownership.h"

namespace dslc::passes {

using namespace ir;

Ownership::Ownership(Builder &builder, Value *count)
    : builder_(builder), count_(count), rank_(builder.call("dsl_rank", {}, {Scalar::I32})[0]),
      ranks_(builder.call("dsl_ranks", {}, {Scalar::I32})[0]),
      turnBits_(builder.call("dsl_turn_bits", count, {Scalar::I32})[0]) {}

Value *Ownership::owns(Value *row) const {
  return builder_.eq(builder_.rem(builder_.apply(Opcode::Shr, {row, turnBits_}), ranks_), rank_);
}

void Ownership::shareRows(Value *column, Value *rowBytes) const {
  builder_.check(builder_.call("dsl_share_rows", {count_, column, rowBytes}, {Scalar::Bool})[0],
                 "");
}

void Ownership::shareSequences(Value *blocks, Value *lengths, int64_t elementBytes,
                               Value *replaces) const {
  Values arguments{count_, blocks, lengths, builder_.i64(elementBytes), replaces};
  builder_.check(builder_.call("dsl_share_sequences", arguments, {Scalar::Bool})[0], "");
}

Value *Ownership::greatest(Value *value) const {
  Value *result = builder_.call("dsl_share_greatest", value, {Scalar::I32})[0];
  builder_.check(builder_.le(builder_.i32(0), result), "");
  return result;
}

} // namespace dslc::passes
