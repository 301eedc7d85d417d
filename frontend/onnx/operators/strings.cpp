// Strings, their words, and the counts of those. The module `text` does the work.
#include "frontend/onnx/operators/common.h"
#include "frontend/onnx/operators/keys.h"

#include <llvm/ADT/ScopeExit.h>

#include <clocale>
#include <cstring>
#include <cwctype>

namespace dslc::onnx {
namespace {

Value stringsAt(Node &node, size_t input) {
  Value x = node.input(input);
  require(x.scalar == Scalar::Str, "it does not take ", typeName(x.scalar));
  return x;
}

/// An expression for the text in the other case. Only the locale "C" stops at ASCII.
std::function<std::string(const std::string &)> caseChange(Node &node, bool toUpper) {
  std::string name = node.text("locale", "en_US");
  bool isPlain = name == "C" || name == "POSIX";
  require(!name.starts_with("tr") && !name.starts_with("az"), "the locale ", quote(name),
          " is not supported");
  locale_t locale = newlocale(LC_CTYPE_MASK, isPlain ? "C" : "C.UTF-8", nullptr);
  require(locale, "this machine lacks the locale C.UTF-8, which has the cases of letters");
  auto release = llvm::make_scope_exit([&] { freelocale(locale); });
  Sizes from, to;
  for (wint_t code = 128; code < 0x20000; ++code)
    if (wint_t other = (toUpper ? towupper_l : towlower_l)(code, locale); other != code) {
      from.push_back(code);
      to.push_back(other);
    }
  std::string tables = cat(node.constant(Scalar::I32, {std::ssize(from)}, from, "letters"), ", ",
                           node.constant(Scalar::I32, {std::ssize(to)}, to, "other_case"));
  return [=](const std::string &text) {
    return cat("text.recased(", text, toUpper ? ", true, " : ", false, ", tables, ")");
  };
}

Value importStringNormalizer(Node &node) {
  Value x = requireRank(stringsAt(node, 0), 1, 2);
  Value words = reshape(node, x, {x.count()});
  std::string action = node.choice("case_change_action", {"NONE", "LOWER", "UPPER"});
  bool heedsCase = node.flag("is_case_sensitive");
  node.ignore({"locale"});
  if (Words stops = node.texts("stopwords"); !stops.empty()) {
    node.expect(equal(x.count(), x.size(-1)), "it needs one row, but has the shape ", x.shape);
    auto lowered = caseChange(node, false);
    auto key = [&](const std::string &word) { return heedsCase ? word : lowered(word); };
    Value all = node.constant(stops, "stop_words");
    all = node.define(Scalar::Str, Loops("i", all.shape), key(all.at({"i"})), "stop_keys");
    words = node.define(
        Scalar::Str, {Size::open()},
        cat("text.without(", words, ", ", all, ", function(string word) = ", key("word"), ")"));
    x.shape.back() = words.shape[0];
  }
  if (action != "NONE")
    words = node.define(Scalar::Str, Loops("i", words.shape),
                        caseChange(node, action == "UPPER")(words.at({"i"})));
  return reshape(node, words, x.shape);
}

/// The parts of each string along one more axis, which `filler` pads, and how many each has.
Values partsOf(Node &node, const Value &x, const std::string &parts, const std::string &filler) {
  std::string both = node.writer.newName("parts");
  node.writer.add({cat("auto ", both, " = text.parts_of(", reshape(node, x, {x.count()}),
                       ", function(string whole) = ", parts, ", ", stringLiteral(filler), ");"),
                   both});
  Value table = node.define(Scalar::Str, {x.count(), Size::open()}, both + ".parts");
  return {reshape(node, table, x.shape + Shape{table.shape[1]}),
          reshape(node, node.define(Scalar::I64, {x.count()}, both + ".counts"), x.shape)};
}

Value importStringSplit(Node &node) {
  int64_t limit = std::clamp<int64_t>(node.integer("maxsplit", -1), -1, INT32_MAX);
  std::string parts =
      cat("text.split(whole, ", stringLiteral(node.text("delimiter")), ", ", limit, ")");
  return node.setOutputs(partsOf(node, stringsAt(node, 0), parts, ""));
}

/// ONNX Runtime takes the longest match, and the module `regex` the first.
std::string greedyPattern(const std::string &pattern) {
  bool inClass = false;
  for (size_t at = 0; at < pattern.size(); ++at) {
    char c = pattern[at], next = pattern[at + 1];
    bool repeats = next == '*' || next == '+' || next == '?' || next == '{';
    require(inClass ||
                (c != '|' && !(c == ')' && repeats) && !(std::strchr("*+?}", c) && next == '?')),
            "the pattern ", quote(pattern), " has a choice, a repeated group or a lazy repetition");
    inClass = c == '[' || (inClass && c != ']');
    at += c == '\\';
  }
  return stringLiteral(pattern);
}

Value importTokenizer(Node &node) {
  Words separators = node.texts("separators"), patterns;
  std::string pattern = node.text("tokenexp"), parts;
  int64_t shortest = node.positive("mincharnum");
  require(pattern.empty() != separators.empty(), "it needs either tokenexp or separators");
  if (separators == Words{""})
    pattern = "[\\s\\S]";
  for (const std::string &separator : separators)
    patterns.push_back(greedyPattern(separator));
  parts = pattern.empty()
              ? cat("text.between(whole, {", join(patterns), "}, ", shortest, ")")
              : cat("text.matches(whole, ", greedyPattern(pattern), ", ", shortest, ")");
  if (node.flag("mark"))
    parts = cat(stringLiteral("\x02"), " @ ", parts, " @ ", stringLiteral("\x03"));
  return partsOf(node, requireRank(stringsAt(node, 0), 1, 2), parts, node.text("pad_value"))[0];
}

Value importRegexFullMatch(Node &node) {
  Value x = stringsAt(node, 0);
  Loops i("i", x.shape);
  return node.define(Scalar::Bool, i,
                     cat("regex.contains(", x.at(i.names), ", ",
                         stringLiteral("\\A(?:" + node.text("pattern") + ")\\Z"), ")"));
}

Value importStringConcat(Node &node) {
  Values parts = {stringsAt(node, 0), stringsAt(node, 1)};
  Loops i("i", stretchAll(node, parts));
  return node.define(Scalar::Str, i,
                     cat("strings.join({", parts[0].broadcastAt(i.names), ", ",
                         parts[1].broadcastAt(i.names), "})"));
}

/// The n-grams as a tree, in which `state * words + word` leads to the next state.
struct Grams {
  Sizes steps, columns = {-1};
};

Grams gramsOf(Node &node, const Sizes &pool, int64_t words, const Sizes &columns) {
  Sizes starts = node.integers("ngram_counts") + Sizes{std::ssize(pool)};
  Grams grams;
  std::map<int64_t, int64_t> states;
  size_t number = 0;
  for (int64_t length = 1; length < std::ssize(starts); ++length) {
    int64_t first = starts[length - 1], end = starts[length];
    require(0 <= first && first <= end && end <= std::ssize(pool) && (end - first) % length == 0,
            "its ngram_counts do not fit its pool");
    for (; first < end; first += length, ++number) {
      int64_t state = 0;
      for (int64_t word : slice(pool, first, first + length)) {
        auto [next, isNew] = states.emplace(state * words + word, grams.columns.size());
        if (isNew) {
          grams.steps.push_back(next->first);
          grams.columns.push_back(-1);
        }
        state = next->second;
      }
      require(number < columns.size() && columns[number] >= 0,
              "its ngram_indexes do not fit its pool");
      grams.columns[state] = columns[number];
    }
  }
  return grams;
}

Value importTfIdfVectorizer(Node &node) {
  Value x = requireRank(node.input(0), 1, 2);
  bool takesStrings = x.scalar == Scalar::Str;
  require(takesStrings || ir::isInteger(x.scalar), "it does not take ", typeName(x.scalar));
  Sizes integers = node.integers("pool_int64s"), columns = node.integers("ngram_indexes"), pool;
  Words strings = node.texts("pool_strings");
  ir::Constant all = *(takesStrings ? node.constant(strings)
                                    : node.constant(Scalar::I64, {std::ssize(integers)}, integers))
                          .constant;
  std::map<uint64_t, int64_t> firsts; // strings are interned
  int64_t words = all.type().count();
  for (int64_t at = 0; at < words; ++at)
    pool.push_back(firsts.emplace(all.at(at).bits(), at).first->second);
  Keys vocabulary(node, all);
  Grams grams = gramsOf(node, pool, words + 1, columns);
  int64_t width = *llvm::max_element(columns) + 1, skips = node.integer("max_skip_count");
  int64_t shortest = node.positive("min_gram_length"), longest = node.positive("max_gram_length");
  require(shortest <= longest && skips >= 0 && skips < INT32_MAX, "its lengths or skips are wrong");

  Value rows = reshape(node, takesStrings ? x : convert(node, x, Scalar::I64),
                       {x.rank() == 1 ? 1 : x.shape[0], x.size(-1)});
  Value numbers = node.define(Scalar::I32, Loops("i", rows.shape),
                              vocabulary.find(rows.at({"i0", "i1"})), "words");
  Keys steps(node, *node.constant(Scalar::I64, {std::ssize(grams.steps)}, grams.steps).constant);
  std::string next = cat("function(int32 state, int32 word) = ",
                         steps.find(cat("int64(state) * ", words + 1, " + word")), " + 1");
  Value ends = node.constant(Scalar::I32, {std::ssize(grams.columns)}, grams.columns, "columns");
  Value counts =
      node.define(Scalar::F32, {rows.shape[0], width},
                  cat("[ text.count_grams(row, ", next, ", ", ends, ", ", width, ", ", shortest,
                      ", ", longest, ", ", skips, ") | row in ", numbers, " ]"),
                  "counts");
  std::string mode = node.choice("mode", {"TF", "IDF", "TFIDF"});
  std::vector<double> weights = node.reals("weights");
  if (mode == "IDF")
    counts = node.like(counts, cat("min(", counts, ", 1)"));
  if (mode != "TF" && !weights.empty())
    counts = lift(node, {counts, node.constant(Scalar::F32, {width}, weights, "weights")}, "@ * @");
  return reshape(node, counts, with(x.shape, x.rank() - 1, width));
}

} // namespace

Operators textOperators() {
  return {{"StringNormalizer", importStringNormalizer},
          {"StringSplit", importStringSplit},
          {"StringConcat", importStringConcat},
          {"RegexFullMatch", importRegexFullMatch},
          {"TfIdfVectorizer", importTfIdfVectorizer}};
}

Operators tokenOperators() { return {{"Tokenizer", importTokenizer}}; }

} // namespace dslc::onnx
