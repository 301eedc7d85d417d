#pragma once

#include <cstdint>

namespace dslc::ir {

/// Whether one instruction does `dot_bytes`, and for which type.
enum class ByteDot : uint8_t { None, Unsigned, Signed };

/// What the schedules' costs are made of. The back end fills it in for its target. The defaults are
/// those of an AVX2 core, from the vendors' optimisation manuals; times are in cycles.
struct MachineModel {
  int vectorBits = 256;
  bool isGpu = false;      ///< then the rest describes its host, with one lane
  bool isPortable = false; ///< the code is C source, for any machine
  int registers = 16;
  ByteDot byteDot = ByteDot::None;
  bool convertsHalves = false; ///< between f16 and f32
  bool hasLdexp = false;       ///< for vectors, in one instruction

  int arithmeticPorts = 2; ///< vector operations started in a cycle
  int loadPorts = 2;
  int issueWidth = 4;
  int floatLatency = 4; ///< of a multiply-add
  int loadLatency = 5;
  int window = 48; ///< operations that can wait for their operands at once
  int misprediction = 16;
  int threadWake = 10000; ///< to hand work to the pool's threads, and to wait for the last

  double gatherPerLane = 1;
  double division = 5;      ///< between two of them, in registers of floats
  double transposition = 5; ///< for each register that four-scalar rows are shuffled into

  int64_t lineBytes = 64;
  int64_t firstCacheBytes = 32 << 10;
  int64_t secondCacheBytes = 512 << 10;
  /// For each line that a strided walk fetches, which the prefetchers follow only in part.
  double secondCacheLine = 2, outerLine = 8;
};

} // namespace dslc::ir
