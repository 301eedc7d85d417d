#include "passes/schedule/random.h"

namespace dslc::passes::scheduling {

Schedule RandomSchedules::draw(const ir::Op &map, Surroundings around) {
  Schedule schedule;
  auto maybe = [&](llvm::function_ref<void(Schedule &)> addStep) {
    Schedule tried = schedule;
    addStep(tried);
    if (below(3) > 0 && !whyIllegal(map, tried, around))
      schedule = tried;
  };
  size_t axes = map.operands.size();
  maybe([&](Schedule &tried) {
    tried.laneAxis = below(axes);
    tried.lanes = ir::sizeOf(map.region()) > 200 ? oneOf({2, 4, 8}) : oneOf({2, 4, 8, 16, 32, 64});
  });
  for (size_t step = 1; step < axes; ++step)
    maybe([&](Schedule &tried) {
      tried.inside.push_back(below(axes));
      tried.rows = oneOf({1, 2, 5, 12, 100});
    });
  maybe([&](Schedule &tried) { tried.terms = oneOf({1, 3, 8, 100}); });
  for (size_t array = 0; array < arraysOf(map).size(); ++array)
    maybe([&](Schedule &tried) { tried.packed.push_back(static_cast<int>(array)); });
  maybe([&](Schedule &tried) { tried.privatized.push_back(below(2)); });
  maybe([&](Schedule &tried) {
    tried.jamAxis = tried.inside.empty() ? below(axes) : tried.inside[below(tried.inside.size())];
    tried.height = oneOf({2, 3, 5});
    tried.apart = below(2) == 0;
  });
  maybe([&](Schedule &tried) {
    tried.jamAxis = tried.inside.empty() ? 0 : tried.inside[below(tried.inside.size())];
    tried.height = oneOf({2, 3, 5});
    tried.sliding = true;
  });
  maybe([&](Schedule &tried) {
    tried.tailLanes = oneOf({2, 4});
    tried.tailHeight = tried.height > 0 ? oneOf({2, 3}) : 0;
  });
  maybe([&](Schedule &tried) {
    tried.secondJamAxis = below(axes);
    tried.width = oneOf({2, 3});
  });
  maybe([&](Schedule &tried) { tried.transposed.push_back(below(2)); });
  maybe([&](Schedule &tried) { tried.tasks = oneOf({2, 3, 8}); });
  maybe([&](Schedule &tried) { tried.pooled = true; });
  maybe([&](Schedule &tried) { tried.searchRows = oneOf({2, 7, 64}); });
  return schedule;
}

} // namespace dslc::passes::scheduling
