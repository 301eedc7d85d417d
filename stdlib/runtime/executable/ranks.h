// The processes that run one program together. Without --mpi there is just one.
#pragma once

#include "stdlib/runtime/context.h"
#include "stdlib/runtime/executable/network.h"

namespace dslc::runtime {

class Ranks {
public:
  explicit Ranks(const dsl_network *network);
  Ranks(const Ranks &) = delete;
  ~Ranks();

  /// The first rank alone prints and writes.
  bool isFirst() const { return place.rank == 0; }
  /// This rank's share of its machine.
  int usableCores() const;

  /// Every exchange starts with a meeting, and so does the end of a run. A rank that has failed
  /// goes straight to that last one, so nobody waits for it in vain. False if the context of any
  /// rank has a fault: each then has the first such message, and they never meet again.
  /// `topic` must be the same on all ranks.
  [[nodiscard]] bool meet(dsl_context &context, int64_t topic = -1);

  const dsl_network *const network;
  const dsl_place place;

private:
  bool haveFailed = false;
};

} // namespace dslc::runtime
