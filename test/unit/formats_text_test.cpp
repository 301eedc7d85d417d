// Tables, and the words of options.
#include "test/unit/formats_fixture.h"

namespace dslc::formats {
namespace {

using namespace std::string_view_literals;
using Tables = FormatsTest;
using Words = FormatsTest;

constexpr const char *pairs = "tensor<float64>[2][]";

TEST_F(Tables, EveryWayOfSavingGivesTheSameNumbers) {
  for (string_view text :
       {"1.5,-2\n1200.25,4\n"sv, "x,y\r\n1.5,-2\r\n1200.25,4"sv, "x,y\r1.5,-2\r1200.25,4\r"sv,
        "\xef\xbb\xbf"
        "1.5,-2\n1200.25,4\n"sv,
        "Trial 7; final, revised, signed\n\nx,y\n1.5,-2\n1200.25,4\n\n\n"sv,
        "2024-01-02,\n,\nx,y\n# mm,mm\n1.5,-2\n1200.25,4\n"sv,
        "# made by savetxt\n1.5e+00 -2\n  1200.25 \t 4\n"sv, "x\ty\n1,5\t-2\n1200,25\t4\n"sv,
        "x;y\n1,5;-2\n1.200,25;4\n"sv,
        "sep=|\n1.5|\xe2\x88\x92"
        "2\n1 200.25|+4\n"sv,
        "\"x\",\"y\nin mm\"\n\"1.5\", \"-2\"\n\"1,200.25\",\"4\"\n"sv,
        "x,y,\n1.5,-2,\n1200.25,4,\n"sv, ",x,y\n0,1.5,-2\n1,1200.25,4\n"sv,
        ",0,1\n7,1.5,-2\n3,1200.25,4\n"sv, "\"\",\"x\",\"y\"\n\"a\",1.5,-2\n#b,1200.25,4\n"sv,
        "####\n# a, b\n1.5,-2\n#\n1200.25,4\n"sv, "1.5,\t-2\n1200.25,\t4\n"sv,
        "My trial, run 2\n1.5 -2\n1200.25 4\n"sv, ",1.5,-2,\n,1200.25,4,\n"sv}) {
    EXPECT_EQ(parse(pairs, text), "[2,2] 1.5 -2 1200.25 4") << text;
    EXPECT_EQ(warning(), "") << text;
  }
  EXPECT_EQ(parse(pairs, "\xff\xfe"
                         "1\0\t\0"
                         "2\0\r\0\n\0"sv),
            "[1,2] 1 2");
  EXPECT_EQ(parse(pairs, "\xfe\xff\0"
                         "1\0,\0"
                         "2"sv),
            "[1,2] 1 2");
}

TEST_F(Tables, MissingValues) {
  EXPECT_EQ(parse(pairs, "x,y\n1,\n#N/A,2\nNA,nan\n"), "[3,2] 1 nan nan 2 nan nan");
  EXPECT_EQ(parse("float32[]", "Title\n\"\"\nx\n\"\"\n1\n"), "[2] nan 1");
  EXPECT_THAT(parse("tensor<int32>[2][]", "1,2\n3,\n"), HasSubstr("no value on line 2, column 2"));
  EXPECT_EQ(parse("float32[]", "1\n\n2\n"), "[2] 1 2");
  EXPECT_THAT(warning(), HasSubstr("empty row on line 2"));
  EXPECT_EQ(parse(pairs, "x,y\n"), "[0,2]");
}

TEST_F(Tables, ABadFirstRowIsNotAHeader) {
  EXPECT_EQ(parse(pairs, "1,2o\n3,4\n"),
            R"(file "in" has "2o" on line 1, column 2, which is not a number)");
  EXPECT_THAT(parse("float32[]", "x\n1.5x\n2\n"), HasSubstr(R"("1.5x" on line 2)"));
  EXPECT_THAT(parse("float32[]", "x\n#DIV/0!\n2\n"), HasSubstr(R"("#DIV/0!" on line 2)"));
  EXPECT_THAT(parse(pairs, "1 2\n3,4\n5,6\n"), HasSubstr(R"("1 2" on line 1)"));
  EXPECT_THAT(parse(pairs, "a,b\n?,?\n1,2\n"), HasSubstr(R"("?" on line 2)"));
  EXPECT_THAT(parse(pairs, "-,-\n1,2\n"), HasSubstr(R"("-" on line 1)"));
  EXPECT_THAT(parse(pairs, "x,y\nlow,2\n1,2\n"), HasSubstr(R"("low" on line 2)"));
  EXPECT_THAT(parse(pairs, "1 2 # first\n3 4\n"), HasSubstr(R"("#" on line 1)"));
}

TEST_F(Tables, WhatMayBeAHeaderOrARowIsNamed) {
  struct Case {
    const char *type, *text, *value, *warning;
  };
  for (const Case &c : {
           Case{pairs, "x,y\nmm,mm\n1,2\n", "[1,2] 1 2", "\"mm\" on line 2"},
           Case{pairs, "x,y\nn.d.,\n1,2\n", "[1,2] 1 2", "\"n.d.\" on line 2"},
           Case{pairs, "13C,15N\n1,2\n", "[1,2] 1 2", "\"13C\" on line 1"},
           Case{pairs, "0,1\n5,6\n", "[2,2] 0 1 5 6", "on line 1 is read as a row"},
           Case{pairs, "2020,2021\n5,6\n", "[2,2] 2020 2021 5 6", "on line 1 is read as a row"},
           Case{"float32[]", "0\n1.5\n", "[2] 0 1.5", "on line 1 is read as a row"},
           Case{"float32[]", "NA\n1.5\n", "[2] nan 1.5", "on line 1 is read as a row"},
           Case{pairs, "x,y\n#1,2\n3,4\n", "[1,2] 3 4", "# before a number on line 2"},
           Case{"P{x:int32}[]", "1\nx\n2\n", "[1] 2", "may be a row on line 1"},
       }) {
    EXPECT_EQ(parse(c.type, c.text), c.value) << c.text;
    EXPECT_THAT(warning(), HasSubstr(c.warning)) << c.text;
  }
  for (const char *settled : {"x\n0\n1.5\n", "# x\n0\n1.5\n", "Na\n0\n1.5\n"}) {
    EXPECT_EQ(parse("float32[]", settled), "[2] 0 1.5") << settled;
    EXPECT_EQ(warning(), "") << settled;
  }
}

TEST_F(Tables, NoRowVanishes) {
  EXPECT_EQ(parse(pairs, "x,y\n,\n1,2\n,\n3,4\n,\n"), "[5,2] nan nan 1 2 nan nan 3 4 nan nan");
  EXPECT_THAT(warning(), HasSubstr("only empty cells on line 2"));
  EXPECT_EQ(parse(pairs, "\t\n1\t2\n"), "[2,2] nan nan 1 2");
  EXPECT_EQ(parse(pairs, "x,y\nNA,NA\n"), "[1,2] nan nan");
  EXPECT_THAT(parse("tensor<int32>[2][]", "1,2\n,\n"), HasSubstr("no value on line 2"));
  EXPECT_EQ(parse("string[]", "#red\n# 2\nNA\n"), "[3] #red # 2 NA");
  const char *swatches = "S{colour:string,weight:float32}[]";
  EXPECT_EQ(parse(swatches, "colour,weight\n#f00,1\n# a note\n,\n# 7,2\n"),
            "[3] #f00  # 7 [3] 1 nan 2");
  EXPECT_EQ(parse(swatches, "#f00,1\n#0f0,2\n"), "[2] #f00 #0f0 [2] 1 2");
  EXPECT_EQ(parse("P{x:int32}[]", "id,x\n#1,5\n#2,6\n"), "[2] 5 6");
}

TEST_F(Tables, RowLabelsAreNoColumn) {
  const char *triples = "tensor<float64>[3][]";
  EXPECT_THAT(parse(triples, ",x,y\n0,1.5,3.5\n"), HasSubstr("2 columns beside its row labels"));
  EXPECT_THAT(parse(triples, "\"x\" \"y\"\n\"1\" 1.5 3.5\n"), HasSubstr("2 headings on line 1"));
  EXPECT_EQ(parse("float32[]", ",0\n0,1.5\n1,2.5\n"), "[2] 1.5 2.5");
  EXPECT_EQ(parse("P{x:int32,y:int32}[]", ",0,1\n9,1,2\n"), "[1] 1 [1] 2");
  EXPECT_THAT(parse("P{x:int32,y:int32}[]", "x,y\n1,5,6\n"), HasSubstr("3 cells on line 2"));
}

TEST_F(Tables, NoColumnLandsInTheWrongMember) {
  const char *bodies = "R{mass:int32,top_speed:int32}[]";
  for (const char *text :
       {"Top speed (m/s),mass [kg]\n1,2\n", "topSpeed;MASS\n1;2\n", "# top_speed,mass\n1,2\n",
        "# top_speed, mass\n1 2\n", "# top_speed mass\n# m/s kg\n1,2\n",
        "# mass,top_speed\ntop_speed,mass\n1,2\n", "#,top_speed,mass\n7,1,2\n",
        "mass and top_speed\ntop_speed mass\n1 2\n", "mass (g),top_speed,mass\n9,1,2\n"}) {
    EXPECT_EQ(parse(bodies, text), "[1] 2 [1] 1") << text;
    EXPECT_EQ(warning(), "") << text;
  }
  for (const char *text :
       {"v,mass_kg\n1,2\n", "# columns: top_speed then mass\n1,2\n", "# v,mass\n1,2\n"})
    EXPECT_THAT(parse(bodies, text), HasSubstr("on line 1, nor just the 2 members'")) << text;
  EXPECT_THAT(parse(bodies, "mass (g),mass (kg),top_speed\n1,2,3\n"),
              HasSubstr("two columns for \"mass\" on line 1"));
  EXPECT_EQ(parse(bodies, "m,v\n2,1\n"), "[1] 2 [1] 1");
  EXPECT_THAT(warning(), HasSubstr("from \"m\" for \"mass\""));
  EXPECT_EQ(parse("P{x:int32,X:int32}[]", "X,x\n1,2\n"), "[1] 2 [1] 1");
}

TEST_F(Tables, TextMayHoldOtherDelimiters) {
  const char *tagged = "R{x:int32,tags:string}[]";
  EXPECT_EQ(parse(tagged, "x,tags\n1,a;b\n2,c;d\n"), "[2] 1 2 [2] a;b c;d");
  EXPECT_EQ(parse(tagged, "1,a;b\n2,c;d\n"), "[2] 1 2 [2] a;b c;d");
  EXPECT_EQ(parse(tagged, "x tags\n1 \"a,b\"\n2 \"c,d\"\n"), "[2] 1 2 [2] a,b c,d");
  EXPECT_EQ(parse("R{name:string}[]", "name\nAda Lovelace\na;b\n"), "[2] Ada Lovelace a;b");
}

TEST_F(Tables, AmbiguityIsNamed) {
  EXPECT_THAT(parse(pairs, "1,234\t5\n"), HasSubstr("may mark decimals or thousands"));
  EXPECT_THAT(parse(pairs, "1.5;2\n3,5;4\n"), HasSubstr("not a number with a decimal point"));
  EXPECT_THAT(parse("float32[]", "1,5\n2,5\n"), HasSubstr("if its commas mark decimals"));
  EXPECT_EQ(parse("float32[]", "mass\n1,5\n2,5\n"), "[2] 1.5 2.5");
  EXPECT_EQ(parse(pairs, "1.234;5\n"), "[1,2] 1.234 5");
  EXPECT_THAT(warning(), HasSubstr("not thousands"));
}

TEST_F(Tables, Faults) {
  EXPECT_THAT(parse(pairs, "1,2\n3,4,5\n"), HasSubstr("3 cells on line 2, but 2 on line 1"));
  EXPECT_THAT(parse(pairs, "1,2\n3,4\n5\n"), HasSubstr("1 cell on line 3"));
  EXPECT_THAT(parse(pairs, "1,2,3\n"), HasSubstr("3 columns, expected shape [?,2]"));
  EXPECT_THAT(parse(pairs, "1,2\n3,\"4\n"), HasSubstr("quote on line 2 that is never closed"));
  EXPECT_THAT(parse(pairs, "Dear all,\nno data today.\n"), HasSubstr("no table of numbers"));
  EXPECT_THAT(parse("uint8[]", "1\n256\n"), HasSubstr("does not fit in uint8"));
  EXPECT_THAT(parse("int32[]", "1\n2.5\n"), HasSubstr("does not fit in int32"));
}

TEST_F(Tables, Shapes) {
  EXPECT_EQ(parse("tensor<int32>[2,2][]", "1 2 3 4\n"), "[1,2,2] 1 2 3 4");
  EXPECT_EQ(parse("int32[]", "1,2,3\n"), "[3] 1 2 3");
  EXPECT_EQ(parse("int64[]", "9007199254740993\n"), "[1] 9007199254740993");
  EXPECT_EQ(parse("bool[]", "ok\nTRUE\nno\n"), "[2] 1 0");
  EXPECT_THAT(parse("tensor<int32>[3,2]", "1 2 3\n4 5 6\n"), HasSubstr("expected shape [3,2]"));
}

TEST_F(Tables, StructsGoByHeadings) {
  const char *people = "P{name:string,at:tensor<float32>[2]}[]",
             *expected = "[1] a,\"b\" [1,2] 1 2";
  EXPECT_EQ(parse(people, "at[1],note,Name,at[0]\n2,x,\"a,\"\"b\"\"\",1\n"), expected);
  EXPECT_EQ(write("out.csv"), "");
  EXPECT_EQ(contentsOf("out.csv"), "name,at[0],at[1]\n\"a,\"\"b\"\"\",1,2\n");
  EXPECT_EQ(read("P{name:string,at:tensor<float32>[2]}", "out.csv"), "[] a,\"b\" [2] 1 2");
  EXPECT_EQ(parse(people, "a,1,2\n"), "[1] a [1,2] 1 2");
  EXPECT_THAT(parse("P{x:int32,y:int32}[]", "y,z\n1,2\n"), HasSubstr("no column named \"x\""));
}

TEST_F(Tables, AStringCannotBecomeAFormula) {
  words("string[7]", {"=1+1", "+1", "-1", "@A1", " =1", "\t=1", "a;=1\n=2"});
  EXPECT_EQ(write("out.csv"), "");
  EXPECT_EQ(contentsOf("out.csv"),
            "\"'=1+1\"\n\"'+1\"\n\"'-1\"\n\"'@A1\"\n\"' =1\"\n\"'\t=1\"\n\"a;=1\n=2\"\n");
}

TEST_F(Tables, StringsReadBackUnchanged) {
  std::vector<const char *> strings = {"-ve", "'=1", "''+", "'a", "#f00",   "",   " a ",
                                       "a,b", "c;d", "\t",  "NA", "x\r\ny", "\"", "# c"};
  for (const char *shape : {"string[14]", "string[2][7]"})
    for (const char *name : {"out.csv", "out.tsv", "out.txt"}) {
      std::string expected = words(shape, strings);
      ASSERT_EQ(write(name), "");
      EXPECT_EQ(read(shape, name), expected) << name;
    }
  EXPECT_EQ(parse("string[]", "'-5\n"), "[1] '-5") << "we did not write that: it has no quotes";
}

TEST_F(Words, Spellings) {
  EXPECT_EQ(words("tensor<float32>[3]", {"1", "-2", "-inf"}), "[3] 1 -2 -inf");
  EXPECT_EQ(words("tensor<float32>[2,2]", {"1 2, 3 4"}), "[2,2] 1 2 3 4");
  EXPECT_EQ(words("tensor<int32>[2][]", {"{[1,2],[3,4]}"}), "[2,2] 1 2 3 4");
  EXPECT_EQ(words("bool", {"off"}), "[] 0");
  EXPECT_EQ(words("uint64", {"18446744073709551615"}), "[] 18446744073709551615");
  EXPECT_EQ(words("string", {"a, b"}), "[] a, b");
  put("eye.txt", "4 5 6\n");
  EXPECT_EQ(words("tensor<float32>[3]", {"eye.txt"}), "[3] 4 5 6");
}

TEST_F(Words, Faults) {
  EXPECT_EQ(words("int32", {"1.5"}), "expected an integer, got \"1.5\"");
  EXPECT_EQ(words("int32", {"2147483648"}), "\"2147483648\" does not fit in int32");
  EXPECT_EQ(words("float32", {"1e39"}), "\"1e39\" does not fit in float32");
  EXPECT_EQ(words("float32", {"1,5"}), "expected a number, got \"1,5\"");
  EXPECT_EQ(words("bool", {"2"}), "expected true or false, got \"2\"");
  EXPECT_EQ(words("tensor<float32>[3]", {"1,2"}), "expected 3 values, got 2");
  EXPECT_EQ(words("tensor<float32>[3]", {"1,x,3"}), "expected a number, got \"x\"");
  EXPECT_THAT(words("float32[]", {"absent.csv"}), HasSubstr("\"absent.csv\" cannot be opened"));
}

TEST_F(Words, AnOptionStopsAtTheNext) {
  auto count = [&](std::vector<const char *> following) { return countWords(type, following); };
  expectType("tensor<float32>[3]");
  EXPECT_EQ(count({"1", "-2", "3", "4"}), 3u);
  EXPECT_EQ(count({"1,2,3", "4"}), 1u);
  EXPECT_EQ(count({"1", "2", "-o"}), 2u);
  EXPECT_EQ(count({"eye.npy", "1"}), 1u);
  EXPECT_EQ(count({}), 0u);
}

} // namespace
} // namespace dslc::formats
