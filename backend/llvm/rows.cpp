// `rows`, the inner part of a probe, without gathers.
//
// With R samples in a row, a register is cut into slots of R scalars, and slot s of register r
// holds a row of lane s*R + r, which one load fetches. That lane's weight sits in the same slot of
// the weights' vector, so a shuffle within slots spreads it. The sums over y and z are taken in
// this form, and only the few results are transposed back to a scalar per lane.
#include "backend/llvm/builder.h"

namespace dslc::backend::codegen {
namespace {

class RowSums {
public:
  RowSums(Builder &builder, const ir::Op &op, llvm::function_ref<Value *(const ir::Value *)> lookup)
      : b(builder), rows_(op), lookup_(lookup), real_(op.result()->type.scalar),
        lanes_(op.result()->type.lanes), length_(rows_.length),
        slots_(std::max(1, lanes_ / length_)) {}

  Values emit() {
    std::vector<Values> sums(rows_.pairs.size()); // for each pair, its registers
    for (int number = 0; number < std::min(lanes_, length_); ++number)
      for (auto [registers, sum] : llvm::zip_equal(sums, sumRegister(number)))
        registers.push_back(sum);
    Values results;
    for (const Values &registers : sums)
      results.append(lanes_ >= length_ ? transposeSlots(registers) : pickColumns(registers));
    return results;
  }

private:
  /// One register's sum for each pair. Pairs with the same y weights share their sums over y.
  Values sumRegister(int number) {
    Values firstRows;
    for (int slot = 0; slot < slots_; ++slot)
      firstRows.push_back(b.address(b.lane(lookup_(rows_.samples), laneOf(number, slot)),
                                    b.lane(lookup_(rows_.offset), laneOf(number, slot)),
                                    rows_.sampleType));
    weights_.clear();
    Values sums(rows_.pairs.size());
    for (int z = 0; z < rows_.nz; ++z) {
      Values plane = moved(firstRows, number, rows_.strideZ, z);
      Values planeSums(rows_.ySets.size());
      for (int y = 0; y < rows_.ny; ++y) {
        Value *samples = load(moved(plane, number, rows_.strideY, y));
        for (auto [sum, set] : llvm::zip_equal(planeSums, rows_.ySets))
          accumulate(sum, weight(set[y], number), samples);
      }
      for (auto [sum, pair] : llvm::zip_equal(sums, rows_.pairs))
        accumulate(sum, weight(rows_.zSets[pair.zSet][z], number), planeSums[pair.ySet]);
    }
    return sums;
  }

  int laneOf(int number, int slot) const { return slot * length_ + number; }

  /// Steps count bytes, so that an address is the sum of two registers.
  Values moved(Values pointers, int number, const ir::Value *stride, int steps) {
    if (steps == 0)
      return pointers;
    for (int slot = 0; slot < slots_; ++slot) {
      Value *step = b.CreateSExt(b.lane(lookup_(stride), laneOf(number, slot)), b.getInt64Ty());
      Value *bytes = b.CreateMul(step, b.getInt64(int64_t{steps} * ir::byteSize(rows_.sampleType)));
      pointers[slot] = b.CreatePtrAdd(pointers[slot], bytes);
    }
    return pointers;
  }

  Value *load(ValueRange pointers) {
    int sampleBytes = ir::byteSize(rows_.sampleType);
    llvm::Align alignment(sampleBytes);
    auto samplesType = [&](int count) {
      return memoryType(b.getContext(), ir::Type(rows_.sampleType).withLanes(count));
    };
    Value *samples = nullptr;
    if (int rowBits = 8 * sampleBytes * length_; rowBits <= 64) {
      // A short row moves as one scalar.
      llvm::Type *row = ir::isFloat(rows_.sampleType) ? b.getDoubleTy() : b.getIntNTy(rowBits);
      samples = llvm::PoisonValue::get(llvm::FixedVectorType::get(row, slots_));
      for (auto [slot, pointer] : llvm::enumerate(pointers))
        samples = b.CreateInsertElement(samples, b.CreateAlignedLoad(row, pointer, alignment), slot);
      samples = b.CreateBitCast(samples, samplesType(slots_ * length_));
    } else {
      Values loaded;
      for (Value *pointer : pointers)
        loaded.push_back(b.CreateAlignedLoad(samplesType(length_), pointer, alignment));
      samples = b.concatenate(loaded);
    }
    return emitConvert(b, samples, rows_.sampleType, real_);
  }

  Value *weight(const ir::Value *value, int number) {
    Value *&spread = weights_[value];
    if (spread)
      return spread;
    Value *weights = lookup_(value);
    if (!weights->getType()->isVectorTy())
      return spread = b.spread(weights, slots_ * length_);
    return spread = b.shuffle(weights, nullptr, slots_ * length_,
                              [&](int i) { return laneOf(number, i / length_); });
  }

  void accumulate(Value *&sum, Value *weight, Value *samples) {
    sum = sum ? b.mulAdd(weight, samples, sum) : b.CreateFMul(weight, samples);
  }

  /// Transposes the square that the registers make in each slot. Each round interleaves register r
  /// with register r + R/2, which rotates the bits of (register, position) by one.
  Values transposeSlots(Values registers) {
    int half = length_ / 2;
    for (int round = 1; round < length_; round *= 2) {
      Values next;
      for (int number = 0; number < length_; ++number)
        next.push_back(
            b.shuffle(registers[number / 2], registers[number / 2 + half], lanes_, [&](int i) {
              int position = i % length_;
              return i - position + number % 2 * half + position / 2 + position % 2 * lanes_;
            }));
      registers = next;
    }
    return registers;
  }

  /// With fewer lanes than samples in a row, each register is the row of one lane.
  Values pickColumns(ValueRange registers) {
    Value *all = b.concatenate(registers);
    Values columns;
    for (int k = 0; k < length_; ++k)
      columns.push_back(lanes_ == 1
                            ? b.lane(all, k)
                            : b.shuffle(all, nullptr, lanes_, [&](int i) { return i * length_ + k; }));
    return columns;
  }

  Builder &b;
  RowsOperands rows_;
  llvm::function_ref<Value *(const ir::Value *)> lookup_;
  ir::Scalar real_;
  int lanes_;
  int length_;
  int slots_;
  llvm::DenseMap<const ir::Value *, Value *> weights_; ///< spread for the current register
};

} // namespace

Values emitRows(Builder &b, const ir::Op &op,
                llvm::function_ref<Value *(const ir::Value *)> lookup) {
  return RowSums(b, op, lookup).emit();
}

} // namespace dslc::backend::codegen
