// What --explain prints: the remarks of the passes, under the source lines that they are about.
#pragma once

#include "ir/ir.h"

#include <map>

namespace llvm {
class raw_ostream;
}

namespace dslc {

class Explanation {
public:
  /// A remark on a module's function goes to the line of the program that called it.
  void add(const ir::Location &place, const std::string &remark);
  void print(llvm::raw_ostream &out) const;

private:
  /// By file and line: each remark, and how often it was made.
  std::map<std::pair<std::string, int>, std::vector<std::pair<std::string, int>>> remarks_;
};

} // namespace dslc
