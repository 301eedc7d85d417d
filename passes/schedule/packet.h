// How a map's body meets memory when one of its axes runs in SIMD lanes.
#pragma once

#include "passes/nests.h"

namespace dslc::passes::scheduling {

enum class Access : uint8_t {
  Uniform,
  Consecutive,
  Strided, ///< a few scalars apart, or consecutive but for a border: whole loads and a shuffle
  Gathered
};

/// The back end moves lanes that lie up to this far apart as whole registers.
constexpr int widestStride = 4;

/// The part of an array from outside that each lane's inner loops read, and that can be packed.
struct Panel {
  /// The indices that it covers on one axis: `start + step * position`.
  struct Window {
    ir::Polynomial start, step;
    ir::Value *extent = nullptr; ///< of the positions, if they are an inner loop's turns
    int64_t length = 0;          ///< the most positions; 0 if `start` is the only index

    bool isWholeAxis() const { return length > 0 && !extent; }
    bool runsOn() const { return extent && step == 1; }
    bool operator==(const Window &) const = default;
  };
  struct Load {
    const ir::Op *op;
    ir::Values positions; ///< one for each window that has a length
  };

  ir::Value *array;
  std::vector<Window> windows;
  std::vector<Load> loads;

  double size() const;
  /// The scalars at its end that lie together in the array.
  int64_t rowLength() const;
  /// How many of the array's last axes those take up.
  size_t rowAxes() const;
};

class Packet {
public:
  Packet(const ir::Op &map, int axis);

  const Dependents &varying() const { return varying_; }
  /// How the lanes' addresses lie in an operation that has an AccessView.
  Access accessOf(const ir::Op &access) const;
  /// Whether `lanes` will serve the load and three of its neighbours by one short row for each
  /// lane.
  bool isInShortRow(const ir::Op &load) const;
  /// The only index that differs between lanes, if it goes up in steps of one.
  std::optional<size_t> steppingIndex(const ir::Op &access) const;
  /// Whether each lane has its own, which then lies interleaved with the others'.
  bool isPrivate(const ir::Value *array) const;
  /// Those of the loops within `scope`, which is the map's body or a block within it.
  std::vector<Panel> panels(const ir::Block &scope) const;
  /// Whether the panel is best copied in short rows, and not gathered.
  bool copiesByRows(const Panel &panel) const;

private:
  std::optional<Access> foldedAccessOf(const ir::Op &load) const;
  std::optional<Panel> panelOf(const ir::Op &load, const ir::Block &scope) const;

  const ir::Op &map_;
  const ir::Value *counter_;
  Dependents varying_;
};

/// Visits each operation with how often it runs for one run of the block.
void walkWithTrips(const ir::Block &block, llvm::function_ref<void(const ir::Op &, double)> visit,
                   double trips = 1);

} // namespace dslc::passes::scheduling
