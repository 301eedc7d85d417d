#pragma once

#include "passes/schedule/legality.h"

#include <random>

namespace dslc::passes::scheduling {

/// Draws legal schedules at random, for the tests that none changes a result.
class RandomSchedules {
public:
  explicit RandomSchedules(uint64_t seed) : bits_(seed) {}

  Schedule draw(const ir::Op &map, Surroundings around);

private:
  int below(size_t limit) { return static_cast<int>(bits_() % limit); }
  int oneOf(std::initializer_list<int> choices) { return choices.begin()[below(choices.size())]; }

  std::mt19937_64 bits_;
};

} // namespace dslc::passes::scheduling
