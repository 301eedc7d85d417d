#pragma once

#include <ctime>

namespace dslc::runtime {

/// Wall-clock time from an arbitrary start.
inline double secondsNow() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return double(now.tv_sec) + 1e-9 * double(now.tv_nsec);
}

} // namespace dslc::runtime
