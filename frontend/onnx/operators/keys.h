#pragma once

#include "frontend/onnx/node.h"

namespace dslc::onnx {

/// Tables in which a program finds a key: strings by their hash, and numbers by bisection.
class Keys {
public:
  Keys(Node &, const ir::Constant &keys);

  /// An int32 for the first place of the key, or else for the number of keys.
  std::string find(const std::string &key) const { return cat(before, key, after); }

  bool areDistinct = true;

private:
  void hash(Node &, const ir::Constant &keys);
  void sort(Node &, const ir::Constant &keys);

  std::string before, after;
};

} // namespace dslc::onnx
