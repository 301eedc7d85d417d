// Images and arrays. test/formats compares them with other programs' readers and writers.
#include "test/unit/formats_fixture.h"

#include <csignal>
#include <sys/resource.h>

namespace dslc::formats {
namespace {

using Nrrd = FormatsTest;
using Outputs = FormatsTest;
namespace fs = std::filesystem;

constexpr const char *volume = "image<int16>(3)[]";

std::string ascii(const std::string &fields, const std::string &data) {
  return "NRRD0005\ntype: float\nencoding: ascii\n" + fields + "\n\n" + data + "\n";
}

std::string scan(const std::string &space) {
  return ascii("dimension: 3\nsizes: 2 1 2\nspace: " + space +
                   "\nspace directions: (0,2,0) (1,0,0) (0,0,3)\nspace origin: (4,5,6)",
               "1 -2 3 4");
}

TEST_F(Nrrd, LaterImagesJoinTheFirstSpace) {
  EXPECT_EQ(parse(volume, scan("RAS")), "[2,1,2] 1 -2 3 4 [3] 4 5 6 [3,3] 0 1 0 2 0 0 0 0 3");
  EXPECT_EQ(parse(volume, scan("LPS")), "[2,1,2] 1 -2 3 4 [3] -4 -5 6 [3,3] 0 -1 0 -2 0 0 0 0 3");
  EXPECT_THAT(parse(volume, scan("left-anterior-superior")), HasSubstr("[3] -4 5 6"));
  EXPECT_EQ(warning(), "");
  EXPECT_THAT(parse(volume, scan("scanner-xyz")), HasSubstr("[3] 4 5 6"));
  EXPECT_THAT(warning(), HasSubstr("not converted"));
  files.readsAsDiderot = true;
  EXPECT_THAT(parse(volume, scan("LPS")), HasSubstr("[3] 4 5 6"));
  EXPECT_THAT(warning(), HasSubstr("is in LPS space, but an earlier image is in RAS"));
}

TEST_F(Nrrd, OnlyAWarpHasItsVectorsConverted) {
  std::string field =
      ascii("dimension: 4\nsizes: 3 1 1 1\nkinds: vector space space space\nspace: LPS", "1 2 3");
  parse(volume, scan("RAS"));
  EXPECT_THAT(parse("image<float32>(3)[3]", field), HasSubstr("may hold vectors in LPS space"));
  EXPECT_THAT(parse("multichannel image<float32>(3)[3]", field), HasSubstr("[1,1,1,3] 1 2 3"));
  EXPECT_THAT(parse("spatial image<float32>(3)[3]", field), HasSubstr("[1,1,1,3] -1 -2 3"));
  EXPECT_THAT(parse("spatial image<int16>(3)[]", scan("RAS")),
              HasSubstr("cannot be a spatial image"));
}

TEST_F(Nrrd, Axes) {
  std::string middle =
      ascii("dimension: 3\nsizes: 2 2 2\nkinds: space list space", "1 2 3 4 5 6 7 8");
  EXPECT_THAT(parse("image<int8>(2)[2]", middle), HasSubstr("[2,2,2] 1 3 2 4 5 7 6 8"));
  EXPECT_EQ(parse(volume, middle), "image file \"in\" has dimension 2, expected 3");
  EXPECT_EQ(parse("image<float32>(2)[]", middle),
            "image file \"in\" has range tensor[2], expected real");

  std::string tensors =
      ascii("dimension: 2\nsizes: 3 2\nkinds: 2D-symmetric-matrix space", "1 2 3 4 5 6");
  EXPECT_THAT(parse("image<int8>(1)[2,2]", tensors), HasSubstr("[2,2,2] 1 2 2 3 4 5 5 6"));
  EXPECT_THAT(parse("image<int8>(1)[3]", tensors), HasSubstr("[2,3] 1 2 3 4 5 6"));

  std::string bare = ascii("dimension: 2\nsizes: 2 3\nspacings: nan 7", "1 2 3 4 5 6");
  EXPECT_EQ(parse("image<int8>(1)[2]", bare), "[3,2] 1 2 3 4 5 6 [1] 0 [1,1] 7");
  EXPECT_EQ(parse("tensor<int8>[2][]", bare), "[3,2] 1 2 3 4 5 6");
  EXPECT_THAT(parse("tensor<int8>[2,3]", bare), HasSubstr("has shape [3,2], expected [2,3]"));
}

TEST_F(Nrrd, Faults) {
  auto error = [&](const std::string &fields, const std::string &data = "1") {
    return parse("image<int8>(1)[]", ascii("dimension: 1\n" + fields, data));
  };
  EXPECT_THAT(error("sizes: 1", "128"), HasSubstr("value 128, which does not fit in int8"));
  EXPECT_THAT(error("sizes: 1", "0.5"), HasSubstr("value 0.5, which does not fit"));
  EXPECT_THAT(error("sizes: 3", "10 20 "), HasSubstr("ends after 2 of 3 values"));
  EXPECT_THAT(error("sizes: -1"), HasSubstr("malformed \"sizes\""));
  EXPECT_THAT(error("sizes: 1\nsizes: 2"), HasSubstr("second, different \"sizes\""));
  EXPECT_THAT(error("sizes: 1\nspace orign: (1)"), HasSubstr("unknown NRRD field \"space orign\""));
  EXPECT_THAT(error("sizes: 1\nspace directions: (0)"), HasSubstr("zero or parallel"));
  EXPECT_THAT(error("sizes: 1\nspace origin: (inf)"), HasSubstr("not a finite number"));
  EXPECT_THAT(error("sizes: 1\ndata file: %s%n 1 1 1"), HasSubstr("data file \"%s%n 1 1 1\""));
  EXPECT_THAT(error("sizes: 1\ndata file: ."), HasSubstr("not a regular file"));
}

TEST_F(Nrrd, AFalseClaimIsNotAllocated) {
  // 2 PB: the message would be about memory if that were asked for first.
  std::string header =
      "NRRD0004\ntype: short\ndimension: 3\nsizes: 100000 100000 100000\nendian: big\n";
  for (std::string rest :
       {"raw\n\n12", "hex\n\n12", "text\n\n12", "gzip\n\n\x1f\x8b\x08", "bzip2\n\nBZh9"})
    EXPECT_THAT(parse(volume, header + "encoding: " + rest), HasSubstr("is truncated")) << rest;
}

TEST_F(Nrrd, ALargeVolumeIsSharedAmongThreads) {
  constexpr int count = (1 << 23) + 3;
  std::string data(count, 0);
  for (int index = 0; index < count; index += 1021)
    data[index] = char(index % 127);
  std::string header =
      "NRRD0004\ntype: uchar\ndimension: 1\nencoding: raw\nsizes: " + std::to_string(count) +
      "\n\n";
  put("in", header + data);
  expectType("int8[]");
  files.threads = 2;
  ASSERT_TRUE(readFile(files, type, "in", value));
  EXPECT_TRUE(string_view(static_cast<const char *>(value.leaves[0].data), count) == data);
  data.back() = '\xff';
  EXPECT_THAT(parse("int8[]", header + data), HasSubstr("value 255, which does not fit"));
}

TEST_F(Outputs, EveryPrefixOfAFileIsRefused) {
  const char *plane = "image<uint8>(2)[]";
  for (std::string name : {"a.nrrd", "a.nii", "a.nii.gz", "a.png", "a.tif", "a.npy", "a.npz"}) {
    std::string expected = parse(plane, "1 2 3\n4 5 6\n");
    ASSERT_EQ(write(name), "");
    std::string whole = contentsOf(name);
    EXPECT_EQ(read(plane, name), expected) << name;
    // A file may lose its last few bytes, of a checksum or a link, and still give all its samples.
    for (size_t length = 8; length < whole.size(); length += 3) {
      std::string result = parse(plane, whole.substr(0, length));
      if (result != expected)
        EXPECT_THAT(result, HasSubstr("is truncated")) << name << " cut at " << length;
    }
  }
}

TEST_F(Outputs, ChecksumsAreChecked) {
  words("tensor<uint8>[4]", {"65,66,67,68"});
  ASSERT_EQ(write("a.npz") + write("a.nii.gz"), "");
  std::string archive = contentsOf("a.npz"), packed = contentsOf("a.nii.gz");
  archive[archive.find("ABCD")] = 'X';
  packed[packed.size() - 6] ^= 1;
  EXPECT_THAT(parse("uint8[]", archive), HasSubstr("checksum does not match"));
  EXPECT_THAT(parse("uint8[]", packed), HasSubstr("is corrupt"));
}

TEST_F(Outputs, FaultsAreFoundBeforeTheWork) {
  auto check = [&](const char *typeText, const char *path) -> std::string {
    expectType(typeText);
    return checkOutput(files, type, path) ? "" : files.error.str();
  };
  EXPECT_EQ(check(volume, "a.nhdr"), "");
  EXPECT_TRUE(fs::is_empty("."));
  EXPECT_THAT(check(volume, "absent/a.nrrd"), HasSubstr("there is no directory \"absent/\""));
  EXPECT_THAT(check(volume, "."), HasSubstr("it is a directory"));
  EXPECT_EQ(check(volume, "a.png"), "");
  EXPECT_THAT(check("image<float32>(4)[]", "a.png"), HasSubstr("cannot hold 4 axes"));
  EXPECT_THAT(check(volume, "a.jpg"), HasSubstr("format that cannot be written"));
  EXPECT_THAT(check("image<float32>(2)[3,3]", "a.png"), HasSubstr("cannot hold 9 components"));
  EXPECT_THAT(check("S{a:int32}", "a.nrrd"), HasSubstr("cannot hold a struct"));
  EXPECT_THAT(check("string", "a.nii"), HasSubstr("cannot hold strings"));
}

TEST_F(Outputs, AFailedWriteLeavesTheEarlierFile) {
  parse("image<float32>(2)[]", "1 2 3\n4 5 6\n");
  for (std::string name : {"a.nrrd", "a.nhdr", "a.nii.gz", "a.png", "a.tif", "a.npz", "a.csv"}) {
    put(name, "earlier");
    // A limit on the size of files stands in for a full disk.
    rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    rlimit small = {10, before.rlim_max};
    auto handler = std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &small);
    std::string error = write(name);
    setrlimit(RLIMIT_FSIZE, &before);
    std::signal(SIGXFSZ, handler);
    EXPECT_EQ(error, "output file \"" + name + "\" cannot be written: File too large");
    EXPECT_EQ(contentsOf(name), "earlier");
    fs::remove(name);
  }
  fs::remove("in");
  EXPECT_TRUE(fs::is_empty("."));
}

TEST_F(Outputs, LinksAndPermissionsStay) {
  put("real.csv", "earlier");
  fs::permissions("real.csv", fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("real.csv", "link.csv");
  words("float32", {"0.1"});
  EXPECT_EQ(write("link.csv"), "");
  EXPECT_EQ(contentsOf("real.csv"), "0.1\n");
  EXPECT_EQ(fs::status("real.csv").permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(Outputs, Strands) {
  words("tensor<int32>[2][]", {"1,2,3,4,5,6"});
  Leaf lengths = {Scalar::Int32, {1, {2}}, value.leaves[0].data}, elements = value.leaves[0];
  Leaf sequences[] = {lengths, elements};
  ASSERT_TRUE(writeStrandOutput(files, type, sequences, {.snapshot = 7}, "x"));
  expectType("tensor<int32>[2]");
  ASSERT_TRUE(writeStrandOutput(files, type, {&elements, 1}, {{2, {1, 3}}}, "grid.nrrd"));

  EXPECT_THAT(contentsOf("grid.nrrd"), HasSubstr("sizes: 2 3 1\nkinds: 2-vector space space\n"));
  EXPECT_THAT(contentsOf("x-data-0007.nrrd"), HasSubstr("sizes: 2 3\nkinds: 2-vector list\n"));
  EXPECT_EQ(read("tensor<int32>[2][]", "x-len-0007.nrrd"), "[2,2] 0 1 1 2");
}

} // namespace
} // namespace dslc::formats
