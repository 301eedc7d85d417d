// Convolutions and products of 8-bit integers with constant weights. Not for programs.
import _axes;
import _layers;

// The values of `_byte_dot()`.
const int _in_pairs = 0;
const int _unsigned = 1;

// The sums that the module `onnx` describes, with the channels last. `sample(batch, place, channel)` reads an
// image of these `sizes`. One instruction takes the products of two or four neighbouring channels.
function auto sums(auto sample, auto sizes, auto zero, auto weights, auto totals, auto to, auto stride, auto padding,
                   auto dilation) {
    const int d = length(to);
    const bool in_pairs = _byte_dot() == _in_pairs;
    const int group = 1 if _lanes() == 1 else 2 if in_pairs else 4;
    const int o = shape(weights)[0];
    const int n = shape(weights)[1] / group;
    const auto S = int16 if in_pairs else uint8 if _byte_dot() == _unsigned else int8;
    const auto W = uint32 if group == 4 && _byte_dot() == _unsigned else int32;
    // Halves have room for the difference. Bytes are moved to the range that the instruction takes.
    int32 shift = -int32(zero) if in_pairs else 128 * (int32(type_of(zero) == int8) - int32(S == int8));
    int32 blank = int32(zero) + shift;
    auto is_inside = function(auto from, int m) = (n * group == sizes[d + 1] || m < sizes[d + 1]) &&
        all{ padding[a] == 0 || 0 <= from[a] && from[a] < sizes[a + 1] | a in 0..<d };
    auto padded = _layers.each_result(sizes[0], { sizes[a + 1] + 2 * padding[a] | a in 0..<d }, n * group,
        function(int b, auto at, int m) = S(sample(b, at - padding, m)) + S(shift) if is_inside(at - padding, m) else S(blank));

    // The innermost loop runs along the channels, and on through a row of the window if that has no gaps.
    auto window = _axes.trailing(shape(weights), 2);
    const int joined = window[d - 1] if dilation[d - 1] == 1 else 1;
    auto outer = _axes.replaced(window, d - 1, {window[d - 1] / joined});
    auto words = _regrouped(reshape(_layers.channels_last(weights), o @ outer @ (joined * n * group)),
                            int8 if group == 1 else int16 if in_pairs else W);
    auto rows = reshape(padded if group == 1 else _regrouped(padded, W),
                        _axes.leading(shape(padded), d) @ _axes.count({shape(padded)[d], n}));
    auto product_ = function(W a, W b) = a * b if group == 1 else _dot_pairs(a, b) if in_pairs else _dot_bytes(a, b);
    auto term = function(int b, auto at, int f, auto step, int k) {
        auto from = { at[a] * stride[a] + step[a] * dilation[a] | a in 0..<d };
        return product_(_at(rows, b, _axes.replaced(from, d - 1, {from[d - 1] * n + k})), _at(words, f, step, k));
    };
    auto turns = _layers.turns(outer, d);
    return _layers.each_result(sizes[0], to, o, function(int b, auto at, int f) =
        int32(sum{ _unchecked(term)(b, at, f, _layers.tap(d, p, q, r), k)
                   | p in 0..<turns[0], q in 0..<turns[1], r in 0..<turns[2], k in 0..<joined * n }) -
        blank * _at(totals, f));
}
