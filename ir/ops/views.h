// The operands of an operation by their meaning. A view reads either the operation's own operands
// or a list that stands for them: a rewriter's new values, the evaluator's slots, a back end's
// translations.
#pragma once

#include "ir/ir.h"

namespace dslc::ir {

/// `extract`, `update`, `add_at`, `store_at` or `read_at`.
template <typename T = Value *> struct AccessView {
  AccessView(const Op &op, llvm::ArrayRef<T> operands)
      : array(operands[0]), indices(operands.drop_front()) {
    if (op.opcode != Opcode::Extract && op.opcode != Opcode::ReadAt) {
      part = indices.back();
      indices = indices.drop_back();
    }
  }
  explicit AccessView(const Op &op) : AccessView(op, op.operands) {}

  T array;
  llvm::ArrayRef<T> indices;
  T part{}; ///< what is written
};

/// `for` or `loop`.
struct LoopView {
  explicit LoopView(const Op &op)
      : control(op.operands[0]),
        counter(op.opcode == Opcode::For ? op.region().arguments[0] : nullptr),
        initial(op.operandsFrom(1)), carried(op.region().arguments.all().take_back(initial.size())),
        next(ValueRange(op.region().yields).take_back(initial.size())) {}

  Value *control; ///< the count, or whether to start
  Value *counter; ///< null for a `loop`
  ValueRange initial, carried, next;
};

/// `probe` or `splat`.
template <typename T = Value *> struct ProbeView {
  /// Places among the operands, for the passes that replace one.
  enum Position : uint8_t { Samples, BorderControl, Scalar, Point };

  ProbeView(const Op &op, llvm::ArrayRef<T> operands)
      : samples(operands[Samples]), border(operands[BorderControl]), scalar(operands[Scalar]),
        point(operands.slice(Point, op.attributes.orders.size())),
        component(operands.drop_front(Point + point.size())) {}
  explicit ProbeView(const Op &op) : ProbeView(op, op.operands) {}

  T samples, border;
  T scalar; ///< a probe's fill, or a splat's amount
  llvm::ArrayRef<T> point, component;
};

/// What `rows`, `add_rows` and `store_add_rows` start with.
template <typename T> struct WindowView {
  WindowView(const Op &op, llvm::ArrayRef<T> operands)
      : samples(operands[0]), offset(operands[1]), strideY(operands[2]), strideZ(operands[3]),
        reals(operands.drop_front(4)), length(op.attributes.length), ny(op.attributes.rows[0]),
        nz(op.attributes.rows[1]) {}

  T samples, offset, strideY, strideZ;
  llvm::ArrayRef<T> reals; ///< all the other operands
  int length;              ///< of a row
  int ny, nz;
};

template <typename T = Value *> struct RowsView : WindowView<T> {
  struct Pair {
    int ySet, zSet;
  };

  RowsView(const Op &op, llvm::ArrayRef<T> operands) : WindowView<T>(op, operands) {
    const Numbers &rows = op.attributes.rows;
    size_t yCount = 0, zCount = 0;
    for (size_t at = 2; at < rows.size(); at += 2) {
      pairs.push_back({rows[at], rows[at + 1]});
      yCount = std::max<size_t>(yCount, rows[at] + 1);
      zCount = std::max<size_t>(zCount, rows[at + 1] + 1);
    }
    for (size_t set = 0; set < yCount; ++set)
      ySets.push_back(this->reals.slice(set * this->ny, this->ny));
    for (size_t set = 0; set < zCount; ++set)
      zSets.push_back(this->reals.slice(yCount * this->ny + set * this->nz, this->nz));
  }
  explicit RowsView(const Op &op) : RowsView(op, op.operands) {}

  std::vector<llvm::ArrayRef<T>> ySets, zSets;
  std::vector<Pair> pairs;
};

/// `add_rows` or `store_add_rows`.
template <typename T = Value *> struct AddRowsView : WindowView<T> {
  AddRowsView(const Op &op, llvm::ArrayRef<T> operands)
      : WindowView<T>(op, operands), row(this->reals.take_front(this->length)),
        weights(this->reals.drop_front(this->length)) {}

  llvm::ArrayRef<T> row, weights;
};

template <typename T = Value *> struct CopyView {
  explicit CopyView(llvm::ArrayRef<T> operands)
      : to(operands[0]), toOffset(operands[1]), from(operands[2]), fromOffset(operands[3]),
        count(operands[4]) {}

  T to, toOffset, from, fromOffset, count;
};

} // namespace dslc::ir
