// Outputs that appear together.
#include "stdlib/runtime/formats/output.h"
#include "test/unit/formats_fixture.h"

namespace dslc::formats {
namespace {

namespace fs = std::filesystem;
using Commits = FormatsTest;

TEST_F(Commits, AFileThatCannotTakeItsNameUndoesTheOthers) {
  put("old.csv", "earlier");
  words("int32", {"7"});
  Outputs outputs(files);
  for (const char *name : {"old.csv", "new.csv", "last.csv"})
    ASSERT_TRUE(stageFile(outputs, type, value.leaves, name, {}));
  fs::create_directory("last.csv");
  EXPECT_FALSE(outputs.commit());
  EXPECT_THAT(files.error.str(), HasSubstr("\"last.csv\" cannot be written"));
  EXPECT_EQ(contentsOf("old.csv"), "earlier");
  EXPECT_EQ(std::distance(fs::directory_iterator("."), {}), 2);
}

TEST_F(Commits, NiftiIsPackedWithBzip2) {
  std::string expected = parse("image<uint8>(2)[]", "1 2 3\n4 5 6\n");
  ASSERT_EQ(write("a.nii.bz2"), "");
  EXPECT_TRUE(contentsOf("a.nii.bz2").starts_with("BZh9"));
  EXPECT_EQ(read("image<uint8>(2)[]", "a.nii.bz2"), expected);
}

} // namespace
} // namespace dslc::formats
