// What all the calls into one library share: its threads, spare memory, and each caller's last
// message.
#pragma once

#include "stdlib/runtime/context.h"

namespace dslc::runtime {

/// As many as the library's user allows.
int allowedThreads();
/// Gives the run that many, and the spare memory.
void lendResources(Run &run);

/// Sets the calling thread's last message. Always 1, the status of a fault.
[[gnu::format(printf, 1, 2)]] int reportFault(const char *format, ...);

/// If not, it reports the fault.
bool cpuCanRun(const char *features);

} // namespace dslc::runtime
