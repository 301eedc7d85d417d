#include "test/fuzz/targets.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <sstream>

namespace dslc::fuzz {
namespace {

// A target aborts if a promise is broken. Seeds must be valid too, or fuzzing would start nowhere.
TEST(Fuzz, SeedsAndFindingsReplay) {
  for (const Target &target : targets) {
    int seeds = 0;
    std::filesystem::path inputs = DSLC_SOURCE_DIR "/test/fuzz/Inputs";
    for (const auto &entry : std::filesystem::directory_iterator(inputs / target.name)) {
      std::stringstream bytes;
      bytes << std::ifstream(entry.path(), std::ios::binary).rdbuf();
      bool accepted = target.run(bytes.str());
      bool isSeed = entry.path().filename().string().starts_with("seed-");
      EXPECT_TRUE(accepted || !isSeed) << entry.path();
      seeds += isSeed;
    }
    EXPECT_GT(seeds, 0) << target.name;
  }
}

} // namespace
} // namespace dslc::fuzz
