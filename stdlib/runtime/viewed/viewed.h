// An executable as `dslc view` runs it. Its standard input is then a socket of packets, which
// brings commands and takes events.
//
// A command is words, each ended by a NUL:
//
//   run SERIAL STEPS OPTION...   ends any other run. Strands pause after STEPS, unless that is -1
//   step SERIAL STEPS            goes on with a paused run
//   write SERIAL OUTPUT PATH     writes an output as it was last shown
//   stop
//
// An event is a JSON object, whose `event` is one of:
//
//   program    the inputs, and what the command line says of them
//   inputs     the images that were read. A memory file with their leaves comes with the packet
//   outputs    likewise, when a run has paused or ended
//   progress   of a run, with the end of what it has printed
//   failed, written
#pragma once

#include "stdlib/runtime/executable/options.h"

namespace dslc::runtime {

constexpr const char *viewedVariable = "DSLC_VIEWED";
constexpr size_t mostPacketBytes = 200000;

/// Serves until the socket closes. Each run has a process of its own, so the inputs outlive it.
int serveViewer(const dsl_program &program, Words words);

} // namespace dslc::runtime
