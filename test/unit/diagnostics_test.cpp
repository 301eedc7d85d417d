#include "ir/diagnostics.h"

#include <gtest/gtest.h>
#include <llvm/Support/raw_ostream.h>

namespace dslc {
namespace {

std::string flushed(Diagnostics &diagnostics) {
  std::string text;
  llvm::raw_string_ostream out(text);
  diagnostics.flush(out);
  return text;
}

TEST(Diagnostics, ColumnsCountCharactersAndOperandsAreMarked) {
  SourceFile file("a.dsl", "\xEF\xBB\xBF// one\r\n∇F + xy;\r\n");
  Diagnostics diagnostics;
  diagnostics.error({&file, 13, 14}, "bad").mark({&file, 8, 12}).mark({&file, 15, 17}).note("why");
  EXPECT_EQ(flushed(diagnostics), "a.dsl:2:4: error: bad\n"
                                  "    2 | ∇F + xy;\n"
                                  "      | ~~ ^ ~~\n"
                                  "dslc: note: why\n");
}

TEST(Diagnostics, EachMessageIsPrintedOnce) {
  Diagnostics diagnostics;
  diagnostics.warning({}, "odd");
  diagnostics.warning({}, "odd");
  EXPECT_EQ(flushed(diagnostics), "dslc: warning: odd\n");
  EXPECT_EQ(flushed(diagnostics), "");
  EXPECT_FALSE(diagnostics.hasErrors());
}

TEST(Diagnostics, ALongLineIsCutAroundTheCaret) {
  SourceFile file("a.dsl", std::string(5000, 'a') + "\x1B" + std::string(5000, 'b'));
  Diagnostics diagnostics;
  diagnostics.error({&file, 5000, 5001}, "bad");
  std::string text = flushed(diagnostics);
  EXPECT_LT(text.size(), 500u);
  EXPECT_NE(text.find("aaa?bbb"), std::string::npos);
}

TEST(Diagnostics, SuggestsOnlyCloseSpellings) {
  std::vector<std::string> names = {"normalize", "length", "x", "F", "sin"};
  EXPECT_EQ(closestSpelling("normalise", names), "normalize");
  EXPECT_EQ(closestSpelling("lenght", names), "length");
  EXPECT_EQ(closestSpelling("sni", names), "sin");
  EXPECT_EQ(closestSpelling("f", names), "F");
  EXPECT_EQ(closestSpelling("y", names), std::nullopt);
  EXPECT_EQ(closestSpelling("banana", names), std::nullopt);
}

} // namespace
} // namespace dslc
