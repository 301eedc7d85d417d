// The Hilbert curve as a state machine, after Hamilton's "Compact Hilbert indices" (2006).
#pragma once

#include <array>
#include <cstdint>

namespace dslc::runtime {

template <int Dim> class HilbertCurve {
public:
  /// A state says at which corner the curve enters a cube, and along which axis it leaves.
  static constexpr int stateCount = Dim << Dim;
  /// The bits of each coordinate that one look-up consumes.
  static constexpr int stride = 8 / Dim;

  struct Step {
    uint8_t rank; // the place along the curve of the part entered
    uint8_t state;
  };

  /// Enters one of a cube's 2^Dim parts. Bit a of `corner` tells the half along axis a.
  static constexpr Step descend(int state, unsigned corner) {
    unsigned entry = state & mask;
    int turn = (state >> Dim) + 1;
    unsigned rank = fromGray(rotateLeft(corner ^ entry, Dim - turn));
    unsigned nextEntry = entry ^ rotateLeft(rank == 0 ? 0 : toGray((rank - 1) & ~1u), turn);
    int nextAxis = (turn + (rank == 0 ? 0 : trailingOnes((rank - 1) | 1))) % Dim;
    return {uint8_t(rank), uint8_t(nextAxis << Dim | nextEntry)};
  }

  /// `stride` descents at once. `digits` holds that many bits of each axis, axis 0 lowest.
  static Step leap(int state, unsigned digits) {
    static constexpr auto table = makeTable();
    return table[state << stride * Dim | digits];
  }

private:
  static constexpr unsigned mask = (1u << Dim) - 1;

  static constexpr unsigned rotateLeft(unsigned bits, int by) {
    return (bits << by | bits >> (Dim - by)) & mask;
  }
  static constexpr unsigned toGray(unsigned number) { return number ^ number >> 1; }
  static constexpr unsigned fromGray(unsigned code) { return code ^ code >> 1 ^ code >> 2; }
  static constexpr int trailingOnes(unsigned bits) { return __builtin_ctz(~bits); }

  static constexpr auto makeTable() {
    std::array<Step, stateCount << stride * Dim> table = {};
    for (unsigned index = 0; index < table.size(); ++index) {
      Step total = {0, uint8_t(index >> stride * Dim)};
      for (int bit = stride - 1; bit >= 0; --bit) {
        unsigned corner = 0;
        for (int axis = 0; axis < Dim; ++axis)
          corner |= (index >> (axis * stride + bit) & 1) << axis;
        Step step = descend(total.state, corner);
        total = {uint8_t(total.rank << Dim | step.rank), step.state};
      }
      table[index] = total;
    }
    return table;
  }
};

} // namespace dslc::runtime
