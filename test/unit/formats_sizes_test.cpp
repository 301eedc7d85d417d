// Types whose extents the file or the option gives.
#include "test/unit/formats_fixture.h"

namespace dslc::formats {
namespace {

using Sizes = FormatsTest;

constexpr const char *matrix = "tensor<int32>[?,?]";

TEST_F(Sizes, BracketsShowTheShape) {
  EXPECT_EQ(words(matrix, {"[[1,2,3],[4,5,6]]"}), "[2,3] 1 2 3 4 5 6");
  EXPECT_EQ(words(matrix, {"[1,2]", "[3,4]"}), "[2,2] 1 2 3 4");
  EXPECT_EQ(words(matrix, {"[[7]]"}), "[1,1] 7");
  EXPECT_EQ(words(matrix, {"[[],[]]"}), "[2,0]");
  EXPECT_EQ(words(matrix, {"[]"}), "[0,0]");
  EXPECT_EQ(words("tensor<int32>[?][]", {"{[1],[2]}"}), "[2,1] 1 2");
  EXPECT_THAT(words(matrix, {"1,2,3,4"}), HasSubstr("brackets that show the shape [?,?]"));
  EXPECT_THAT(words(matrix, {"[[1,2],[3]]"}), HasSubstr("rows differ in length"));
  EXPECT_THAT(words(matrix, {"[[1,2]"}), HasSubstr("brackets do not match"));
  EXPECT_EQ(words("tensor<int32>[?,2]", {"[[1,2,3],[4,5,6]]"}), "expected shape [?,2], got [2,3]");
}

TEST_F(Sizes, OneOpenExtentFollowsFromTheCount) {
  EXPECT_EQ(words("tensor<int32>[?]", {"5"}), "[1] 5");
  EXPECT_EQ(words("tensor<int32>[?]", {"1", "-2", "3"}), "[3] 1 -2 3");
  EXPECT_EQ(words("tensor<int32>[2,?]", {"1,2,3,4,5,6"}), "[2,3] 1 2 3 4 5 6");
  EXPECT_EQ(words("tensor<int32>[?,3]", {"[]"}), "[0,3]");
  EXPECT_EQ(words("tensor<int32>[?,3]", {"1,2"}), "expected a multiple of 3 values, got 2");
  std::vector<const char *> following = {"1", "-2", "3", "-o", "4"};
  EXPECT_EQ(countWords(type, following), 3u);
}

TEST_F(Sizes, Tables) {
  EXPECT_EQ(parse(matrix, "a,b,c\n1,2,3\n4,5,6\n"), "[2,3] 1 2 3 4 5 6");
  EXPECT_EQ(parse(matrix, "4,5,6\n"), "[1,3] 4 5 6");
  EXPECT_EQ(parse(matrix, "4\n5\n"), "[2,1] 4 5");
  EXPECT_EQ(parse(matrix, "a,b,c\n"), "[0,3]");
  EXPECT_EQ(parse("tensor<int32>[?]", "4,5,6\n"), "[3] 4 5 6");
  EXPECT_EQ(parse("tensor<int32>[?,?,2]", "1,2,3,4\n"), "[1,2,2] 1 2 3 4");
  EXPECT_THAT(parse("tensor<int32>[?,?,?]", "1,2\n3,4\n"), HasSubstr("expected shape [?,?,?]"));
  EXPECT_THAT(parse("tensor<int32>[3,?]", "1,2\n3,4\n"), HasSubstr("has 2 rows and 2 columns"));
}

TEST_F(Sizes, ATableOfNoRowsReadsBack) {
  words("tensor<int32>[?,3]", {"[]"});
  ASSERT_EQ(write("none.csv"), "");
  EXPECT_EQ(read("tensor<int32>[?,3]", "none.csv"), "[0,3]");
  EXPECT_THAT(warning(), HasSubstr("a table of no rows"));
  EXPECT_THAT(parse("tensor<int32>[?,3]", ""), HasSubstr("is empty (0 bytes)"));
}

TEST_F(Sizes, HeadingsGiveTheExtentsOfMembers) {
  const char *rows = "Row{id:int32,w:tensor<int32>[?]}[]";
  const char *expected = "[2] 7 8 [2,2] 1 2 3 4";
  EXPECT_EQ(parse(rows, "w[1],id,W[0]\n2,7,1\n4,8,3\n"), expected);
  for (const char *name : {"out.csv", "out.npz"}) {
    ASSERT_EQ(write(name), "");
    EXPECT_EQ(read(rows, name), expected);
  }
  EXPECT_THAT(parse(rows, "7,1,2\n"), HasSubstr(R"(headings such as "w[0]")"));
  EXPECT_THAT(parse(rows, "id,w[0],w[2]\n7,1,2\n"), HasSubstr(R"(no column named "w[1]")"));
  EXPECT_THAT(parse(rows, "id,w[0],w[2000000000]\n7,1,2\n"),
              HasSubstr("lacks some of the columns"));
}

TEST_F(Sizes, EveryShapeReadsBack) {
  const char *open = "tensor<int32>[?,?,?]";
  for (const char *literal :
       {"[[[1]]]", "[[[1,2]]]", "[[[1],[2]]]", "[[[1]],[[2]]]", "[[[1,2],[3,4]]]", "[[[],[]]]"})
    for (const char *name : {"out.npy", "out.npz", "out.nrrd", "out.nii"}) {
      std::string expected = words(open, {literal});
      if (value.leaves[0].shape.count() == 0 && string_view(name) == "out.nii") {
        EXPECT_THAT(write(name), HasSubstr("cannot hold an empty image"));
        continue;
      }
      ASSERT_EQ(write(name), "");
      EXPECT_EQ(read(open, name), expected) << name;
    }
}

TEST_F(Sizes, NoAxisIsMadeUpOrCutUp) {
  words("tensor<uint8>[?,?]", {"[[1,2,3],[4,5,6]]"});
  ASSERT_EQ(write("grey.npy") + write("grey.png"), "");
  EXPECT_EQ(read("tensor<uint8>[1,1,?,?]", "grey.png"), "[1,1,2,3] 1 2 3 4 5 6");
  EXPECT_EQ(read("tensor<uint8>[?,?,?]", "grey.png"), "[2,3,1] 1 2 3 4 5 6") << "one channel";
  EXPECT_THAT(read("tensor<uint8>[?,?,?]", "grey.npy"), HasSubstr("[2,3], expected [?,?,?]"));
  EXPECT_THAT(read("tensor<uint8>[?,?,3]", "grey.png"), HasSubstr("expected [?,?,3]"));
  EXPECT_THAT(read("tensor<uint8>[?,1,?,?]", "grey.png"), HasSubstr("expected [?,1,?,?]"));
}

/// Two frames of two voxels, whose header has these fields too.
std::string film(const std::string &fields) {
  return "NRRD0005\ntype: int\ndimension: 4\nsizes: 2 1 1 2\nencoding: text\n" + fields +
         "\n1 2 3 4\n";
}

TEST_F(Sizes, TheFourthStepIsInSeconds) {
  const char *expected = "[2,1,1,2] 1 2 3 4 [4] 0 0 0 0.5 [4,4] 3 0 0 0 0 1 0 0 0 0 1 0 0 0 0 2";
  for (const char *fields :
       {"space: LPST\nspace directions: (3,0,0,0) (0,1,0,0) (0,0,1,0) (0,0,0,2000)\n"
        "space units: \"mm\" \"mm\" \"mm\" \"ms\"\nspace origin: (0,0,0,500)\n",
        "kinds: domain domain domain domain\nspacings: 3 1 1 2\naxis mins: nan nan nan 0.5\n",
        "spacings: 3 1 1 2\naxis mins: nan nan nan 0.5\n"})
    EXPECT_EQ(parse("image<int32>(4)[]", film(fields)), expected) << fields;
}

TEST_F(Sizes, AxesMayMixSpaceAndTime) {
  const char *moving = "image<int32>(4)[]";
  std::string expected =
      parse(moving, film("space dimension: 4\n"
                         "space directions: (1,0,0,0) (0,1,0,0) (0,0,1,0.25) (5,0,0,2)\n"));
  EXPECT_THAT(expected, HasSubstr("[4,4] 1 0 0 5 0 1 0 0 0 0 1 0 0 0 0.25 2"));
  EXPECT_THAT(write("out.nii"), HasSubstr("cannot hold axes that mix space and time"));
  for (const char *name : {"out.nrrd", "out.npz"}) {
    ASSERT_EQ(write(name), "");
    EXPECT_EQ(read(moving, name), expected);
  }
  EXPECT_THAT(parse(moving, film("space dimension: 4\n"
                                 "space directions: (1,0,0,1) (0,1,0,0) (0,0,1,0) (2,0,0,2)\n")),
              HasSubstr("zero or parallel"));
}

} // namespace
} // namespace dslc::formats
