// Splits, joins and hashes strings, which hold UTF-8.
import _axes;

// ---- Splitting and joining ----

// The parts, with `separator` between each two.
function string join(auto parts, string separator = "") {
    uint8[] text = {};
    bool is_first = true;
    foreach (string part in parts) {
        if (!is_first) { text = text @ bytes(separator); }
        text = text @ bytes(part);
        is_first = false;
    }
    return from_bytes(text);
}

function bool _is_space(uint8 c) = c == 32 || 9 <= c && c <= 13;

// The parts between the occurrences of `separator`, as in Python. With no separator, the words
// between runs of ASCII white space. After `limit` cuts, unless that is negative, the rest is one
// part.
function string[] split(string text, string separator = "", int limit = -1) {
    uint8[] chars = bytes(text);
    uint8[] mark = bytes(separator);
    bool by_words = length(mark) == 0;
    string[] parts = {};
    int from = 0;
    int i = 0;
    while (i < length(chars)) {
        bool at_mark = _is_space(chars[i]) if by_words
                       else i + length(mark) <= length(chars) && chars[i] == mark[0] &&
                            all{ chars[i + k] == mark[k] | k in 1..<length(mark) };
        bool is_blank = by_words && i == from;
        if (at_mark && (is_blank || length(parts) != limit)) {
            if (!is_blank) { parts = parts @ from_bytes(_axes.part(chars, from, i)); }
            i += max(length(mark), 1);
            from = i;
        } else {
            i += 1;
        }
    }
    if (by_words && from == length(chars)) { return parts; }
    return parts @ from_bytes(_axes.part(chars, from, length(chars)));
}

// Each run of `width` words, joined by `separator`. Up to `width - 1` copies of `left` and `right`,
// as many as `padding` says, first go before and after the words.
function string[] ngrams(auto words, int width, string separator = " ", int padding = 0,
                         string left = "", string right = "") {
    assert(width > 0 && padding >= 0, "ngrams needs a width above 0 and padding of 0 or more");
    int added = min(padding, width - 1);
    string[] padded =
        { left | i in 0..<added } @ { word | word in words } @ { right | i in 0..<added };
    return { join(_axes.part(padded, i, i + width), separator) | i in 0..length(padded) - width };
}

// ---- Hashing ----

const uint64 _k0 = 0xC3A5C85C97CB3127;
const uint64 _k1 = 0xB492B66FBE98F273;
const uint64 _k2 = 0x9AE16A3B2F90404F;

function uint64 _word(uint8[] s, int at, const int count = 8) =
    sum{ shift_left(uint64(s[at + k]), uint64(8 * k)) | k in 0..<count };
function uint64 _rotate(uint64 x, uint64 count) =
    bit_or(shift_right(x, count), shift_left(x, 64 - count));
function uint64 _fold(uint64 x) = bit_xor(x, shift_right(x, uint64(47)));
function uint64 _mix(uint64 u, uint64 v, uint64 factor) =
    _fold(bit_xor(v, _fold(bit_xor(u, v) * factor)) * factor) * factor;

function uint64 _hash_to_16(uint8[] s, int n) {
    uint64 factor = _k2 + uint64(2 * n);
    if (n >= 8) {
        uint64 a = _word(s, 0) + _k2;
        uint64 b = _word(s, n - 8);
        return _mix(_rotate(b, 37) * factor + a, (_rotate(a, 25) + b) * factor, factor);
    }
    if (n >= 4) { return _mix(uint64(n) + 8 * _word(s, 0, 4), _word(s, n - 4, 4), factor); }
    if (n == 0) { return _k2; }
    uint64 y = uint64(s[0]) + 256 * uint64(s[n / 2]);
    uint64 z = uint64(n) + 4 * uint64(s[n - 1]);
    return _fold(bit_xor(y * _k2, z * _k0)) * _k2;
}

function uint64 _hash_to_64(uint8[] s, int n) {
    uint64 factor = _k2 + uint64(2 * n);
    uint64 a = _word(s, 0) * (_k1 if n <= 32 else _k2);
    uint64 b = _word(s, 8);
    uint64 c = _word(s, n - 8) * factor;
    uint64 y = _rotate(a + b, 43) + _rotate(c, 30) + _word(s, n - 16) * _k2;
    uint64 z = _mix(y, a + _rotate(b + _k2, 18) + c, factor);
    if (n <= 32) { return z; }
    uint64 e = _word(s, 16) * factor;
    uint64 f = _word(s, 24);
    uint64 g = (y + _word(s, n - 32)) * factor;
    uint64 h = (z + _word(s, n - 24)) * factor;
    return _mix(_rotate(e + f, 43) + _rotate(g, 30) + h, e + _rotate(f + a, 18) + g, factor);
}

// Two words from 32 bytes and two seeds.
function tensor<uint64>[2] _absorb(uint8[] s, int at, uint64 first, uint64 second) {
    uint64 a = first + _word(s, at);
    uint64 last = _word(s, at + 24);
    uint64 total = a + _word(s, at + 8) + _word(s, at + 16);
    return [total + last, _rotate(second + a + last, 21) + _rotate(total, 44) + a];
}

// Takes blocks of 64 bytes. The last one ends with the text, and has its own factors.
function uint64 _hash_long(uint8[] s, int n) {
    const uint64 seed = 81;
    uint64 x = seed * _k2 + _word(s, 0);
    uint64 y = seed * _k1 + 113;
    uint64 z = _fold(y * _k2 + 113) * _k2;
    tensor<uint64>[2] v = [0, 0];
    tensor<uint64>[2] w = [0, 0];
    uint64 factor = _k1;
    uint64 weight = 1;
    foreach (int block in 0..(n - 1) / 64) {
        int at = 64 * block;
        if (block == (n - 1) / 64) {
            at = n - 64;
            factor = _k1 + 2 * bit_and(z, uint64(0xFF));
            weight = 9;
            w[0] += uint64((n - 1) % 64);
            v[0] += w[0];
            w[0] += v[0];
        }
        uint64 mixed =
            bit_xor(_rotate(x + y + v[0] + _word(s, at + 8), 37) * factor, w[1] * weight);
        y = _rotate(y + v[1] + _word(s, at + 48), 42) * factor + v[0] * weight + _word(s, at + 40);
        x = _rotate(z + w[0], 33) * factor;
        z = mixed;
        v = _absorb(s, at, v[1] * factor, z + w[0]);
        w = _absorb(s, at + 32, x + w[1], y + _word(s, at + 16));
    }
    return _mix(_mix(v[0], w[0], factor) + _fold(y) * _k0 + z,
                _mix(v[1], w[1], factor) + x, factor);
}

// FarmHash's Fingerprint64, which is the same on every machine and in every release.
function uint64 fingerprint(string text) {
    uint8[] s = bytes(text);
    int n = length(s);
    return _hash_to_16(s, n) if n <= 16 else _hash_to_64(s, n) if n <= 64 else _hash_long(s, n);
}

// The fingerprint modulo `buckets`, as TensorFlow's `to_hash_bucket_fast` gives it.
function int to_hash_bucket(string text, int buckets) {
    assert(buckets > 0, "to_hash_bucket needs a bucket or more");
    return int(fingerprint(text) % uint64(buckets));
}
