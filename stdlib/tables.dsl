// Hash tables with integer or string keys. A table gives a key's position among the keys that it
// was built from, so the values, of any type, stay in a sequence or a tensor beside it. A lookup
// takes constant time on average. Of equal keys the last wins.
import strings;

// A table of integers. `size` counts its distinct keys.
struct IntTable { int64[] keys; int[] slots; int size; }

// A table of strings, likewise.
struct StringTable { string[] keys; int[] slots; int size; }

const int _vacant = -1;

// Multiplying by 2^64 / φ spreads the keys over the high bits.
function uint64 _hash_int(int64 key) {
    const uint64 golden = 0x9E3779B97F4A7C15;
    uint64 spread = uint64(key) * golden;
    return shift_right(bit_xor(spread, shift_right(spread, 32)) * golden, 32);
}

// The slot that holds the key, or else the vacant one where it belongs.
function int _slot(auto keys, int[] slots, auto key, uint64 hash) {
    int mask = length(slots) - 1;
    int slot = bit_and(int(hash), mask);
    while (slots[slot] != _vacant && keys[slots[slot]] != key) { slot = bit_and(slot + 1, mask); }
    return slot;
}

// At most half of the slots are filled, and their number is a power of two.
function (int[], int) _build(auto keys, auto hash) {
    assert(length(keys) < shift_left(1, 29), "a table cannot hold", length(keys), "keys");
    int room = 1;
    while (room <= 2 * length(keys)) { room *= 2; }
    int[] slots = { _vacant | i in 0..<room };
    int distinct = 0;
    foreach (int i in 0..<length(keys)) {
        int slot = _slot(keys, slots, keys[i], hash(keys[i]));
        distinct += int(slots[slot] == _vacant);
        slots[slot] = i;
    }
    return (slots, distinct);
}

// The table of a sequence or a tensor of integers.
function IntTable of_ints(auto keys) {
    int64[] list = { int64(key) | key in keys };
    auto (slots, distinct) = _build(list, _hash_int);
    return IntTable(list, slots, distinct);
}

// The table of a sequence or a tensor of strings.
function StringTable of_strings(auto keys) {
    string[] list = { key | key in keys };
    auto (slots, distinct) = _build(list, strings.fingerprint);
    return StringTable(list, slots, distinct);
}

// The position of the key, or -1.
function int find_int(IntTable table, int64 key) =
    table.slots[_slot(table.keys, table.slots, key, _hash_int(key))];

// The position of the key, or -1.
function int find_string(StringTable table, string key) =
    table.slots[_slot(table.keys, table.slots, key, strings.fingerprint(key))];

// The value at a position that was found, or `missing` for -1.
function auto value_at(auto values, int position, auto missing) =
    missing if position == _vacant else values[position];
