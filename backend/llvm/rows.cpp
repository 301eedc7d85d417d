// `rows`, the inner part of a probe, without gathers.
//
// With R samples in a row, a register is cut into slots of R scalars, and slot s of register r
// holds a row of lane s*R + r, which one load fetches. That lane's weight sits in the same slot of
// the weights' vector, so a shuffle within slots spreads it. The sums over y and z are taken in
// this form, and only the few results are transposed back to a scalar per lane.
#include "backend/llvm/builder.h"
#include "backend/llvm/long_functions.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/IntrinsicsX86.h>

namespace dslc::backend::codegen {
namespace {

class RowSums {
public:
  RowSums(Builder &builder, const ir::Op &op, llvm::function_ref<Value *(const ir::Value *)> lookup)
      : b(builder), rows_(op), lookup_(lookup), stored_(op.attributes.type->scalar),
        real_(op.result()->type.scalar), lanes_(op.result()->type.lanes), length_(rows_.length),
        slots_(std::max(1, lanes_ / length_)) {}

  Values emit() {
    Value *offsets = lookup_(rows_.offset);
    offsets_ = offsets;
    if (lanesOf(offsets) > 1)
      offsets_ = b.CreateBinaryIntrinsic(llvm::Intrinsic::smax, offsets,
                                         llvm::Constant::getNullValue(offsets->getType()));
    Sums sums = isWorthALoop() ? sumInLoop(b.CreateIsNotNeg(offsets)) : sumInLine();
    Values results;
    for (const Values &registers : sums)
      results.append(lanes_ >= length_ ? transposeSlots(registers) : pickColumns(registers));
    return results;
  }

private:
  using Sums = std::vector<Values>; ///< for each pair, its registers

  /// A loop over the registers skips those whose lanes are idle, and is far less code. It costs
  /// nothing once each has much to do, which is more if its two weights come from memory.
  bool isWorthALoop() const {
    auto isUniform = [&](const ir::Value *value) { return lanesOf(lookup_(value)) == 1; };
    return lanes_ >= length_ && rows_.ny * rows_.nz >= (slots_ == 2 ? 32 : 16) &&
           !isUniform(rows_.offset) && isUniform(rows_.samples) && isUniform(rows_.strideY) &&
           isUniform(rows_.strideZ);
  }

  Sums sumInLine() {
    Sums sums(rows_.pairs.size());
    for (int number = 0; number < std::min(lanes_, length_); ++number)
      for (auto [registers, sum] : llvm::zip_equal(sums, sumRegister(b.getInt32(number))))
        registers.push_back(sum);
    return sums;
  }

  Sums sumInLoop(Value *running) {
    spill(offsets_);
    for (const auto *sets : {&rows_.ySets, &rows_.zSets})
      for (ir::ValueRange set : *sets)
        for (const ir::Value *weight : set)
          spill(lookup_(weight));
    llvm::Type *type = b.typeOf(ir::Type(real_).withLanes(lanes_));
    llvm::Type *table = llvm::ArrayType::get(type, length_ * rows_.pairs.size());
    Value *stored = b.stackSlot(table, llvm::Align(64));
    auto placeOf = [&](size_t pair, Value *number) {
      return b.CreateGEP(type, stored, b.CreateAdd(number, b.getInt32(pair * length_)));
    };

    Value *wanted = b.CreateZExt(b.CreateBitCast(running, b.getIntNTy(lanes_)), b.getInt32Ty());
    for (int half = lanes_ / 2; half >= length_; half /= 2)
      wanted = b.CreateAnd(b.CreateOr(wanted, b.CreateLShr(wanted, half)), (1 << half) - 1);
    b.loop(b.CreateIsNotNull(wanted), wanted, [&](ValueRange left) {
      Value *number = b.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, left[0], b.getTrue());
      for (auto [pair, sum] : llvm::enumerate(sumRegister(number)))
        b.CreateStore(sum, placeOf(pair, number));
      Value *rest = b.CreateAnd(left[0], b.CreateSub(left[0], b.getInt32(1)));
      return Values{b.CreateIsNotNull(rest), rest};
    });

    Sums sums(rows_.pairs.size());
    for (auto [pair, registers] : llvm::enumerate(sums))
      for (int number = 0; number < length_; ++number)
        registers.push_back(b.CreateLoad(type, placeOf(pair, b.getInt32(number))));
    return sums;
  }

  /// Puts a vector in memory, where a computed lane of it is one load away.
  void spill(Value *vector) {
    if (lanesOf(vector) > 1 && !spilled_.contains(vector))
      b.CreateStore(vector, spilled_[vector] = b.stackSlot(vector->getType(), llvm::Align(64)));
  }

  /// The scalar of the lane that a slot of a register holds.
  Value *inSlot(Value *value, Value *number, int slot) {
    if (lanesOf(value) == 1)
      return value;
    Value *lane = b.CreateAdd(number, b.getInt32(slot * length_));
    llvm::Type *scalar = value->getType()->getScalarType();
    Value *memory = spilled_.lookup(value);
    return memory ? b.CreateLoad(scalar, b.CreateGEP(scalar, memory, lane))
                  : b.CreateExtractElement(value, lane);
  }

  /// One register's sum for each pair. Pairs with the same y weights share their sums over y.
  Values sumRegister(Value *number) {
    Values firstRows;
    for (int slot = 0; slot < slots_; ++slot)
      firstRows.push_back(b.address(inSlot(lookup_(rows_.samples), number, slot),
                                    inSlot(offsets_, number, slot), stored_));
    weights_.clear();
    Values sums(rows_.pairs.size());
    // Planes are summed side by side, so that their multiply-adds do not wait for each other. The
    // weights and the samples need the other registers.
    int mostPlaneSums = b.target.model.registers * 9 / 16;
    int together = std::max<int>(1, mostPlaneSums / rows_.ySets.size());
    for (int first = 0; first < rows_.nz; first += together) {
      std::vector<Values> planeSums(std::min(together, rows_.nz - first),
                                    Values(rows_.ySets.size()));
      for (int y = 0; y < rows_.ny; ++y) {
        Values row = moved(firstRows, number, rows_.strideY, y);
        for (auto [z, own] : llvm::enumerate(planeSums)) {
          Value *samples = load(moved(row, number, rows_.strideZ, first + z));
          for (auto [sum, set] : llvm::zip_equal(own, rows_.ySets))
            accumulate(sum, weight(set[y], number), samples);
        }
      }
      for (auto [z, own] : llvm::enumerate(planeSums))
        for (auto [sum, pair] : llvm::zip_equal(sums, rows_.pairs))
          accumulate(sum, weight(rows_.zSets[pair.zSet][first + z], number), own[pair.ySet]);
    }
    return sums;
  }

  /// Steps count bytes, so that an address is the sum of two registers.
  Values moved(Values pointers, Value *number, const ir::Value *stride, int steps) {
    if (steps == 0)
      return pointers;
    for (int slot = 0; slot < slots_; ++slot) {
      Value *step = b.CreateSExt(inSlot(lookup_(stride), number, slot), b.getInt64Ty());
      Value *bytes = b.CreateMul(step, b.getInt64(int64_t{steps} * ir::byteSize(stored_)));
      pointers[slot] = b.CreatePtrAdd(pointers[slot], bytes);
    }
    return pointers;
  }

  Value *load(ValueRange pointers) {
    int sampleBytes = ir::byteSize(stored_);
    llvm::Align alignment(sampleBytes);
    auto samplesType = [&](int count) {
      return memoryType(b.getContext(), ir::Type(stored_).withLanes(count));
    };
    Value *samples = nullptr;
    if (int rowBits = 8 * sampleBytes * length_; rowBits <= 64) {
      // A short row moves as one scalar.
      llvm::Type *row = ir::isFloat(stored_) ? b.getDoubleTy() : b.getIntNTy(rowBits);
      samples = llvm::PoisonValue::get(llvm::FixedVectorType::get(row, slots_));
      for (auto [slot, pointer] : llvm::enumerate(pointers))
        samples =
            b.CreateInsertElement(samples, b.CreateAlignedLoad(row, pointer, alignment), slot);
      samples = b.CreateBitCast(samples, samplesType(slots_ * length_));
    } else {
      Values loaded;
      for (Value *pointer : pointers)
        loaded.push_back(b.CreateAlignedLoad(samplesType(length_), pointer, alignment));
      // LLVM would schedule all of a large window's loads first, and then spill them.
      constexpr int registersInBlock = 8;
      if (rows_.ny * rows_.nz > registersInBlock && registersLoaded_++ % registersInBlock == 0)
        startBlockAt(*llvm::cast<llvm::Instruction>(loaded[0]));
      samples = b.concatenate(loaded);
    }
    return emitConvert(b, samples, stored_, real_);
  }

  Value *weight(const ir::Value *value, Value *number) {
    Value *&spread = weights_[value];
    if (spread)
      return spread;
    Value *weights = lookup_(value);
    auto *known = llvm::dyn_cast<llvm::ConstantInt>(number);
    if (known && lanesOf(weights) > 1)
      return spread = b.shuffle(weights, nullptr, slots_ * length_, [&](int i) {
        return i - i % length_ + static_cast<int>(known->getZExtValue());
      });
    // A window's rows keep the load ports busy, and AVX-512 has registers to hold the weights.
    if (b.target.hasAvx512 && real_ == ir::Scalar::F32 && lanesOf(weights) == 16 && slots_ > 1) {
      Value *firsts = llvm::ConstantVector::get(llvm::map_to_vector(
          llvm::seq(16), [&](int i) -> llvm::Constant * { return b.getInt32(i - i % length_); }));
      return spread =
                 b.CreateIntrinsic(weights->getType(), llvm::Intrinsic::x86_avx512_permvar_sf_512,
                                   {weights, b.CreateAdd(b.spread(number, 16), firsts)});
    }
    Values slots;
    for (int slot = 0; slot < slots_; ++slot)
      slots.push_back(b.spread(inSlot(weights, number, slot), length_));
    return spread = b.concatenate(slots);
  }

  void accumulate(Value *&sum, Value *weight, Value *samples) {
    sum = sum ? b.mulAdd(weight, samples, sum) : b.CreateFMul(weight, samples);
  }

  /// Transposes the square that the registers make in each slot. Shuffles are cheap only within
  /// 128 bits, so blocks of that width change places first, and then each is transposed.
  Values transposeSlots(Values registers) {
    int block = std::min(length_, 16 / ir::byteSize(real_));
    for (int span = length_ / 2; span >= block; span /= 2) {
      Values next;
      for (int number = 0; number < length_; ++number)
        next.push_back(
            b.shuffle(registers[number & ~span], registers[number | span], lanes_, [&](int i) {
              return (i & ~span) + (number & span) + (i & span ? lanes_ : 0);
            }));
      registers = next;
    }
    // Each round interleaves register r with r + block/2, which rotates the bits of (r, position).
    int half = block / 2;
    for (int round = 1; round < block; round *= 2) {
      Values next;
      for (int number = 0; number < length_; ++number) {
        int first = number - number % block + number % block / 2;
        next.push_back(b.shuffle(registers[first], registers[first + half], lanes_, [&](int i) {
          int position = i % block;
          return i - position + number % 2 * half + position / 2 + position % 2 * lanes_;
        }));
      }
      registers = next;
    }
    return registers;
  }

  /// With fewer lanes than samples in a row, each register is the row of one lane.
  Values pickColumns(ValueRange registers) {
    Value *all = b.concatenate(registers);
    Values columns;
    for (int k = 0; k < length_; ++k)
      columns.push_back(lanes_ == 1 ? b.lane(all, k) : b.shuffle(all, nullptr, lanes_, [&](int i) {
        return i * length_ + k;
      }));
    return columns;
  }

  Builder &b;
  ir::RowsView<> rows_;
  llvm::function_ref<Value *(const ir::Value *)> lookup_;
  ir::Scalar stored_, real_;
  int lanes_;
  int length_;
  int slots_;
  int registersLoaded_ = 0;
  Value *offsets_ = nullptr; ///< with 0 in the idle lanes
  llvm::DenseMap<Value *, Value *> spilled_;
  llvm::DenseMap<const ir::Value *, Value *> weights_; ///< spread for the current register
};

} // namespace

Values emitRows(Builder &b, const ir::Op &op,
                llvm::function_ref<Value *(const ir::Value *)> lookup) {
  return RowSums(b, op, lookup).emit();
}

} // namespace dslc::backend::codegen
