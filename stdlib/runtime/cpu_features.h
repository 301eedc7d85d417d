#pragma once

#include <span>

namespace dslc::runtime {

/// Whether this CPU has the comma-separated `features`. If not, `message` says what it lacks.
bool checkCpuFeatures(const char *features, std::span<char> message);

} // namespace dslc::runtime
