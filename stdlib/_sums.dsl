// What the standard modules use so that sums and products of integers never wrap. Not for programs.

function bool _is_any_of(auto x, const auto a, const auto b) =
    element_type(x) == a || element_type(x) == b;

// Bools, and integers of 8 or 16 bits, become `int`s. Anything else stays.
function auto widened(auto x) =
    int(x) if element_type(x) == bool || _is_any_of(x, int8, uint8) || _is_any_of(x, int16, uint16)
    else x;

// Half the number of values of an integer type of 32 or 64 bits.
function float64 half_range(auto x) = 2^float64(63 if _is_any_of(x, int64, uint64) else 31);

function void require_fit(bool fits, const string what) {
    assert(fits, what, "does not fit its integer type; convert to a wider one, or to reals, first");
}

// Stops the program if integers are far from the same totals in floating point, and so have wrapped.
function void require_unwrapped(auto totals, auto estimates, const string what) {
    require_fit(all(abs(float64(totals) - estimates) < half_range(totals)), what);
}

// `combine(x)`, where `combine` adds or multiplies elements.
function auto without_wrapping(auto x, auto combine, const string what) {
    auto totals = combine(widened(x));
    if (is_integer(totals)) { require_unwrapped(totals, combine(float64(x)), what); }
    return totals;
}
