// The convolutions of a trained network, whose weights are constants. Not for programs.
//
// They work with the channels last. The lanes then run along the filters, whatever the size of the
// image, and the pass `layouts` keeps that order from one layer to the next.
import _axes;
import _winograd;
import arrays;

function auto channels_last(auto x) = _laid_out(x, 0 @ { a | a in 2..<rank(x) } @ 1);
function auto channels_second(auto x) = _laid_out(x, {0, rank(x) - 1} @ { a | a in 1..<rank(x) - 1 });

// Every window is walked by three loops, of which the first `3 - d` have one turn.
function auto turns(auto window, const int d) = _size({ 1 | a in d..<3 } @ window);
function auto tap(const int d, int p, int q, int r) = {p, q, r}[3 - d..<3];

// The sum of `term(channel, tap)` over so many channels and a window.
function auto over_window(int channels, auto window, auto term) {
    const int d = length(window);
    auto n = turns(window, d);
    return sum{ term(m, tap(d, p, q, r)) | m in 0..<channels, p in 0..<n[0], q in 0..<n[1], r in 0..<n[2] };
}

// `tabulate` for a result with the channels last, whose `element` takes the batch, the place and the channel.
function auto each_result(int batch, auto to, int channels, auto element) =
    tabulate(batch @ to @ channels, function(auto at) = element(at[0], at[1..length(to)], at[length(to) + 1]));

function auto _dense(auto x, auto weight, auto to, auto source, const int groups) {
    const int d = length(to);
    auto (o, c) = (shape(weight)[0], shape(weight)[1]);
    auto window = _axes.trailing(shape(weight), 2);
    auto total = function(int b, auto at, int g, int f) = over_window(c, window, function(int m, auto step) =
        _times(_at(weight, g * (o / groups) + f, m, step), _at(x, b, g * c + m, source(at, step))));
    if (groups == 1) { return each_result(shape(x)[0], to, o, function(int b, auto at, int f) = total(b, at, 0, f)); }
    else {
        return reshape(each_result(shape(x)[0], to @ groups, o / groups, function(int b, auto at, int f) =
            total(b, at[0..<d], at[d], f)), shape(x)[0] @ to @ o);
    }
}

const int _most_unrolled = 25;

// With the channels last. The padding holds `fill`, and a copy with it would cost as much as the sums.
function auto depthwise(auto x, auto weight, auto to, auto stride, auto padding, auto dilation, auto fill = 0) {
    const int d = length(to);
    const auto E = element_type(weight);
    auto last = channels_last(x);
    auto window = _axes.trailing(shape(weight), 2);
    auto place = function(auto at, auto step) = { at[a] * stride[a] + step[a] * dilation[a] - padding[a] | a in 0..<d };
    auto is_inside = function(auto from) = all{ padding[a] == 0 || 0 <= from[a] && from[a] < shape(x)[a + 2] | a in 0..<d };
    auto sample = function(int b, auto from, int f) = E(_at(last, b, from, f)) if is_inside(from) else E(fill);
    // Each product joins the total at once, so that few registers are in use.
    auto in_turn = function(int f, auto read) {
        auto n = turns(window, d);
        E total = 0;
        foreach (int p in 0..<n[0]) {
            foreach (int q in 0..<n[1]) {
                foreach (int r in 0..<n[2]) { total += _times(_at(weight, f, 0, tap(d, p, q, r)), read(tap(d, p, q, r))); }
            }
        }
        return total;
    };
    return each_result(shape(x)[0], to, shape(x)[1], function(int b, auto at, int f) =
        over_window(1, window, function(int m, auto step) = _times(_at(weight, f, 0, step), sample(b, place(at, step), f)))
        if _size(_axes.count(window) > _most_unrolled)
        else in_turn(f, function(auto step) = E(_at(last, b, place(at, step), f)))
        if is_inside(place(at, 0 * window)) && is_inside(place(at, window - 1))
        else in_turn(f, function(auto step) = sample(b, place(at, step), f)));
}

function bool _fills_lanes(int channels) = _lanes() > 1 && (channels >= 2 * _lanes() || channels == _lanes());

// Whether `convolved` and `spread` take these.
function bool suit(auto x, auto weight, auto options, int groups) {
    if (!_is_static(weight) || !_is_static(options) || !_is_static(groups) || !is_float(x) ||
        element_type(x) != element_type(weight)) { return false; }
    else { return _size(_fills_lanes(shape(weight)[0] / groups) || (_fills_lanes(groups) && shape(weight)[0] == groups && shape(weight)[1] == 1)); }
}

function bool _suits_winograd(auto weight, auto to, auto stride, auto dilation, int groups) {
    const int d = length(to);
    if (d < 2 || element_type(weight) != float32) { return false; }
    else {
        bool has_tiles = to[d - 1] * to[d - 2] > 16 if _is_static(to) else true;
        return _size(groups == 1 && all{ n == 1 | n in stride @ dilation } && shape(weight)[d] == 3 && shape(weight)[d + 1] == 3 &&
                     shape(weight)[1] >= 16 && shape(weight)[0] % _lanes() == 0 && has_tiles);
    }
}

function auto _in_tiles(auto x, auto weight, auto to, auto padding) {
    const int d = length(to);
    auto sizes = shape(x)[0] @ turns(_axes.trailing(shape(x), 2), d) @ shape(x)[1];
    auto filters = reshape(weight, _axes.leading(shape(weight), 2) @ turns(_axes.trailing(shape(weight), 2), d));
    auto y = _winograd.convolved(reshape(channels_last(x), sizes), _winograd.packed(filters), turns(to, d),
                                 { 0 | a in d..<3 } @ padding);
    return reshape(y, shape(x)[0] @ to @ shape(weight)[0]);
}

// A convolution with no bias, whose result has the spatial sizes `to`.
function auto convolved(auto x, auto weight, auto to, auto stride, auto padding, auto dilation, const int groups) {
    const int d = length(to);
    auto source = function(auto at, auto step) = { at[a] * stride[a] + step[a] * dilation[a] | a in 0..<d };
    auto term_by_term = function(auto y) = channels_second(
        depthwise(y, weight, to, stride, padding, dilation) if groups > 1 && groups == shape(weight)[0]
        else _dense(y if _size(all{ n == 0 | n in padding }) else arrays.pad(y, {0, 0} @ padding, {0, 0} @ padding),
                    weight, to, source, groups));
    if (_size(_suits_winograd(weight, to, stride, dilation, groups))) {
        return with_derivative(function(auto y) = channels_second(_in_tiles(y, weight, to, padding)),
                               function(auto y, auto dy) = term_by_term(dy))(x);
    } else {
        return term_by_term(x);
    }
}

// A transposed convolution with no bias and no products of zeros. Each place of `x` gives a patch of the
// size of the window, by a product of matrices, and each result adds up the patches that cover it.
function auto spread(auto x, auto weight, auto to, auto stride, auto padding) {
    const int d = length(to);
    auto (c, o) = (shape(weight)[0], shape(weight)[1]);
    auto (sizes, window) = (_axes.trailing(shape(x), 2), _axes.trailing(shape(weight), 2));
    auto factors = reshape(channels_last(weight), {c, _axes.count(window @ o)});
    auto patches = each_result(shape(x)[0], sizes, shape(factors)[1], function(int b, auto at, int f) =
        sum{ _times(_at(factors, m, f), _at(x, b, m, at)) | m in 0..<c });
    auto steps = _size(_axes.strides(window));
    auto share = function(int b, auto step, auto from, int f) =
        _at(patches, b, from, sum{ step[a] * steps[a] | a in 0..<d } * o + f)
        if all{ step[a] < window[a] && 0 <= from[a] && from[a] < sizes[a] | a in 0..<d } else element_type(x)(0);
    return channels_second(each_result(shape(x)[0], to, o, function(int b, auto at, int f) =
        over_window(1, { (window[a] - 1) / stride[a] + 1 | a in 0..<d }, function(int m, auto back) =
            share(b, { (at[a] + padding[a]) % stride[a] + back[a] * stride[a] | a in 0..<d },
                  { (at[a] + padding[a]) / stride[a] - back[a] | a in 0..<d }, f))));
}
