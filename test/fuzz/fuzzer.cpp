// libFuzzer's entry point, for the target that DSLC_FUZZ_TARGET names.
#include "test/fuzz/targets.h"

#include <algorithm>
#include <cstdint>

using namespace dslc::fuzz;

static const Target &chosenTarget() {
  const char *name = std::getenv("DSLC_FUZZ_TARGET");
  const Target *target =
      std::ranges::find(targets, std::string_view(name ? name : ""), &Target::name);
  require(target != std::end(targets), "DSLC_FUZZ_TARGET names a target");
  return *target;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const Target &target = chosenTarget();
  target.run({reinterpret_cast<const char *>(data), size});
  return 0;
}
