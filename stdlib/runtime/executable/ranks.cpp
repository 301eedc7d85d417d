#include "stdlib/runtime/executable/ranks.h"

#include "stdlib/runtime/thread_pool.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>
#include <unistd.h>

namespace dslc::runtime {

Ranks::Ranks(const dsl_network *network)
    : network(network), place(network ? network->join() : dsl_place{0, 1, 1}) {}

Ranks::~Ranks() {
  if (network)
    network->leave();
}

int Ranks::usableCores() const {
  long share = sysconf(_SC_NPROCESSORS_ONLN) / place.ranks_on_machine;
  return int(std::clamp<long>(share, 1, runtime::usableCores()));
}

bool Ranks::meet(dsl_context &context, int64_t topic) {
  if (context.run.ranOutOfMemory)
    context.run.conclude(1);
  if (!network || haveFailed)
    return context.fault().empty();
  // Only the greatest of each number comes back, so the least ones travel negated.
  int64_t news[] = {context.fault().empty() ? -place.ranks : -place.rank, topic, -topic};
  network->keep_greatest(news, std::size(news));
  int64_t firstFailed = -news[0], greatestTopic = news[1], leastTopic = -news[2];
  bool anyFailed = firstFailed < place.ranks;
  if (!anyFailed && leastTopic == greatestTopic)
    return true;

  haveFailed = true;
  char message[4096] = "error: the ranks no longer agree; they must have the same inputs and CPUs, "
                       "and scattered sums need -n 1";
  if (anyFailed) {
    std::snprintf(message, sizeof message, "%s", context.fault().data());
    network->broadcast(message, sizeof message, int32_t(firstFailed));
  }
  context.clearFault();
  context.addToFault(message);
  return false;
}

namespace {

/// Enough turns to even out work that is ragged, and few enough that each is a large message.
constexpr int64_t turnsPerRank = 16;

struct Turn {
  int64_t begin, end;
  int32_t owner;
};

template <typename Visit> bool forEachTurn(dsl_context *context, int64_t count, Visit visit) {
  int bits = dsl_turn_bits(context, int32_t(count));
  for (int64_t turn = 0; turn << bits < count; ++turn)
    if (!visit(Turn{turn << bits, std::min(count, (turn + 1) << bits),
                    int32_t(turn % dsl_ranks(context))}))
      return false;
  return true;
}

/// Null after a fault, which the other ranks learn at the next meeting.
char *allocate(dsl_context *context, int64_t bytes) {
  void *block = dsl_alloc(context, bytes);
  if (!block)
    context->addToFault("error: out of memory");
  return static_cast<char *>(block);
}

/// A column of dynamic sequences. Those of one turn travel end to end.
struct Sequences {
  void **blocks;
  const int32_t *lengths;
  int64_t elementBytes;

  int64_t bytesOf(int64_t row) const { return lengths[row] * elementBytes; }

  int64_t bytesOf(Turn turn) const {
    return std::accumulate(lengths + turn.begin, lengths + turn.end, int64_t(0)) * elementBytes;
  }

  void pack(Turn turn, char *packed) const {
    for (int64_t row = turn.begin; row < turn.end; ++row)
      packed = std::copy_n(static_cast<char *>(blocks[row]), bytesOf(row), packed);
  }

  bool unpack(dsl_context *context, Turn turn, const char *packed, bool freesOldBlocks) const {
    for (int64_t row = turn.begin; row < turn.end; ++row) {
      if (freesOldBlocks)
        dsl_free(context, blocks[row]);
      blocks[row] = allocate(context, bytesOf(row));
      if (!blocks[row])
        return false;
      std::memcpy(blocks[row], packed, bytesOf(row));
      packed += bytesOf(row);
    }
    return true;
  }
};

} // namespace
} // namespace dslc::runtime

using namespace dslc::runtime;

int32_t dsl_rank(dsl_context *context) { return context->run.ranks->place.rank; }
int32_t dsl_ranks(dsl_context *context) { return context->run.ranks->place.ranks; }

int32_t dsl_turn_bits(dsl_context *context, int32_t count) {
  return int32_t(std::bit_width(uint64_t(count / (2 * turnsPerRank * dsl_ranks(context)))));
}

bool dsl_share_rows(dsl_context *context, int32_t count, void *column, int64_t row_bytes) {
  Ranks &ranks = *context->run.ranks;
  return ranks.meet(*context, count * row_bytes) && forEachTurn(context, count, [&](Turn turn) {
           ranks.network->broadcast(static_cast<char *>(column) + turn.begin * row_bytes,
                                    (turn.end - turn.begin) * row_bytes, turn.owner);
           return true;
         });
}

bool dsl_share_sequences(dsl_context *context, int32_t count, void *blocks, void *lengths,
                         int64_t element_bytes, bool replaces) {
  Ranks &ranks = *context->run.ranks;
  Sequences sequences{static_cast<void **>(blocks), static_cast<int32_t *>(lengths), element_bytes};
  auto shareTurn = [&](Turn turn) {
    int64_t bytes = sequences.bytesOf(turn);
    char *packed = allocate(context, bytes);
    if (!ranks.meet(*context, bytes))
      return false;
    bool isOurs = turn.owner == ranks.place.rank;
    if (isOurs)
      sequences.pack(turn, packed);
    ranks.network->broadcast(packed, bytes, turn.owner);
    bool isShared = isOurs || sequences.unpack(context, turn, packed, replaces);
    dsl_free(context, packed);
    return isShared;
  };
  return dsl_share_rows(context, count, lengths, sizeof(int32_t)) &&
         forEachTurn(context, count, shareTurn);
}

int32_t dsl_share_greatest(dsl_context *context, int32_t value) {
  Ranks &ranks = *context->run.ranks;
  if (!ranks.meet(*context, 0))
    return -1;
  int64_t greatest = value;
  ranks.network->keep_greatest(&greatest, 1);
  return int32_t(greatest);
}
