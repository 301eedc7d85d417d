// Turns documents into words and counts, as the text operators of ONNX do.
import _axes;
import regex;
import sorting;
import strings;

function int _characters(string text) = sum{ int(byte < 128 || byte >= 192) | byte in bytes(text) };

function uint8[] _encoded(int32 code) {
    int more = int(code >= 0x80) + int(code >= 0x800) + int(code >= 0x10000);
    uint8 first = uint8(shift_right(code, 6 * more) + (0 if more == 0 else shift_right(0xff80, more)));
    return first @ { uint8(0x80 + bit_and(shift_right(code, 6 * (more - k)), 63)) | k in 1..more };
}

// The text in upper or in lower case. Beyond ASCII, each of the ascending code points `letters` becomes that
// one of `others`.
function string recased<n>(string text, bool upper, tensor<int32>[n] letters, tensor<int32>[n] others) {
    uint8 first = 97 if upper else 65;
    uint8[] chars = { bit_xor(byte, where(byte - first < 26, uint8(32), uint8(0))) | byte in bytes(text) };
    if (n == 0 || all{ byte < 128 | byte in chars }) { return from_bytes(chars); }
    uint8[] result = {};
    int from = 0;
    while (from < length(chars)) {
        int to = from + 1;
        int32 code = bit_and(int32(chars[from]), 31 if chars[from] < 224 else 15);
        while (chars[from] >= 192 && to < min(from + 4, length(chars)) && bit_and(chars[to], 192) == 128) {
            code = 64 * code + bit_and(chars[to], 63);
            to += 1;
        }
        int place = sorting.searchsorted(letters, code);
        result = result @ (_encoded(others[place]) if to > from + 1 && place < n && letters[place] == code
                           else _axes.part(chars, from, to));
        from = to;
    }
    return from_bytes(result);
}

// The words whose `key(word)` is none of `stops`. If none is left, it gives one empty word.
function auto without(auto words, auto stops, auto key) {
    auto is_kept = function(string own) = all{ own != stop | stop in stops };
    string[] kept = { word | word in words, is_kept(key(word)) };
    return to_tensor(kept if length(kept) > 0 else kept @ "");
}

// `strings.split`, except that an empty text has no parts.
function string[] split(string text, string separator, int limit = -1) =
    { part | part in strings.split(text, separator, limit), text != "" };

// The matches of a `regex` pattern that have at least `shortest` characters.
function string[] matches(string text, string pattern, int shortest = 1) =
    { word | word in regex.find_all(text, pattern),
             word != "" if shortest == 1 else _characters(word) >= shortest };

// What is left between the matches of each pattern in turn, of at least `shortest` characters.
function string[] between(string text, auto patterns, int shortest = 1) {
    string[] words = {text};
    foreach (string pattern in patterns) {
        words = { part | word in words, part in regex.split(word, pattern), _characters(part) >= shortest };
    }
    return words;
}

// A row of parts for each of several texts, and how many of them are its own.
struct Parts { tensor<string>[?,?] parts; tensor<int64>[?] counts; }

// `cut(text)` of each text. Short rows end with `filler`.
function Parts parts_of<n>(tensor<string>[n] texts, auto cut, string filler) {
    string[] found = {};
    auto starts = full({n + 1}, 0);
    foreach (int i in 0..<n) {
        found = found @ cut(texts[i]);
        starts[i + 1] = length(found);
    }
    auto counts = [ starts[i + 1] - starts[i] | i in 0..<n ];
    int longest = max(max(counts), 0);
    return Parts([ found[starts[i] + k] if k < counts[i] else filler | i in 0..<n, k in 0..<longest ], int64(counts));
}

// How often each n-gram occurs among the numbers of some words, with up to `skips` words left out between
// each two. From the state 0, `next(state, word)` leads through an n-gram to its place in `columns`, or past
// the end of that. A column of -1 is for the start of a longer n-gram.
function auto count_grams(auto words, auto next, auto columns, int width, int shortest, int longest, int skips) {
    auto counts = full({width}, float32(0));
    int n = length(words);
    foreach (int step in 1..min(skips + 1 if longest > 1 else 1, n)) {
        foreach (int first in 0..<n) {
            int32 state = 0;
            foreach (int taken in 1..min(longest, (n - 1 - first) / step + 1)) {
                state = next(state, words[first + (taken - 1) * step]);
                if (state >= length(columns)) { break; }
                if (taken >= shortest && columns[state] >= 0 && (taken > 1 || step == 1)) { counts[columns[state]] += 1; }
            }
        }
    }
    return counts;
}
