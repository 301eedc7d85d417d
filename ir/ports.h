// Reads inputs and loads while compiling, with the readers that executables use; and the sizes of
// exported functions.
#pragma once

#include "ir/ir.h"

namespace dslc::ir {

struct PortReading {
  std::string error; ///< names the file and the cause; empty on success
  std::vector<std::string> warnings;
  std::vector<std::string> opened; ///< every file read

  explicit operator bool() const { return error.empty(); }
};

/// Fills `port.leaves`, unless it is filled already, from `port.fixed`: a load's path, or an
/// input's value as an option spells it. The first image to name a world space sets `module.space`.
PortReading readFixedPort(const Module &module, const Port &port);

/// Tests that a file holds a value of the port's type, and keeps nothing.
PortReading checkPortFile(const Module &module, const Port &port, const std::string &path);

/// How many of an exported function's first parameters, and of its body's arguments, are sizes.
size_t sizeParameterCount(const Function &function);

} // namespace dslc::ir
