// Where each array of a function is read, and where it changes.
#pragma once

#include "ir/ir.h"

#include <llvm/ADT/DenseMap.h>

#include <unordered_map>

namespace dslc::passes::fusion {

/// Whether the operation would change this operand in place, if nothing read it afterwards.
bool mayOverwrite(const ir::Op &op, const ir::Value *array);

class Uses {
public:
  struct OfArray {
    std::vector<const ir::Op *> loads;
    int count = 0;
    bool isNeededWhole = false;
    std::vector<int> overwrites;
  };

  explicit Uses(const ir::Block &body) { scan(body); }
  const OfArray &of(const ir::Value *array) { return arrays_[array]; }

  /// Whether `sources` may be read as late as the loads of `array`, which is made from them. By
  /// then a view's memory may have changed, or an update in place may have turned into a copy.
  bool mayDelay(const ir::Value *array, ir::ValueRange sources);
  /// Likewise, up to the end of an operation in the array's block.
  bool mayDelayTo(const ir::Value *array, ir::ValueRange sources, const ir::Op &reader);

private:
  /// Positions in a walk of the function.
  struct Span {
    int first = 0;
    int last = 0;
  };

  bool mayDelay(const ir::Value *array, ir::ValueRange sources, int lastLoad, int end);
  void scan(const ir::Block &block);

  std::unordered_map<const ir::Value *, OfArray> arrays_;
  llvm::DenseMap<const ir::Op *, Span> spans_;
  std::vector<int> writes_;
  int count_ = 0;
  bool hasViews_ = false;
};

} // namespace dslc::passes::fusion
