// Resampling and box selection for vision models. Pictures are tensors of a batch, channels, rows
// and columns, as in `nn`. For scans with geometry, use images, fields and `sample`.
import _axes;
import lists;
import math;
import sorting;

// ---- Resampling ----

// Pixel centres lie at whole coordinates, and `pixel(i, j)` gives the value there.
function auto _bilinear<E>(auto pixel, E y, E x) {
    int i = int(floor(y));
    int j = int(floor(x));
    E down = y - floor(y);
    E across = x - floor(x);
    auto blend = function(int row) = (1 - across) * pixel(row, j) + across * pixel(row, j + 1);
    return (1 - down) * blend(i) + down * blend(i + 1);
}

function void _require_sizes(int rows, int columns) {
    assert(_size(rows) >= 0 && _size(columns) >= 0, "a picture cannot be", rows, "by", columns);
}

function void _require_pixels<E,n,c,h,w>(tensor<E>[n,c,h,w] x, int rows, int columns) {
    _require_sizes(rows, columns);
    assert(min(h, w) > 0 || min({n, c, rows, columns}) == 0,
           "pictures of shape", shape(x), "have no pixels to resize");
}

function int _within(int i, int n) = max(0, min(i, n - 1));

function float64 _source(int i, int from, int to, bool align_corners) =
    float64(i) * (from - 1) / max(to - 1, 1) if align_corners
        else (float64(i) + 0.5) * from / to - 0.5;

// Resizes to `rows` by `columns` by bilinear interpolation. The edges of the two pictures line up,
// or with `align_corners` the centres of their corner pixels do.
function auto resize_bilinear<E,n,c,h,w>(tensor<E>[n,c,h,w] x, int rows, int columns,
                                         bool align_corners = false) {
    _require_pixels(x, rows, columns);
    auto values = _floating(x);
    auto at = function(int b, int k, float64 y, float64 z) =
        _bilinear(function(int i, int j) = _at(values, b, k, _within(i, h), _within(j, w)),
                  element_type(values)(y), element_type(values)(z));
    return [ at(b, k, _source(i, h, rows, align_corners), _source(j, w, columns, align_corners))
             | b in 0..<n, k in 0..<c, i in 0..<rows, j in 0..<columns ];
}

function int _nearest(int i, int from, int to) = int((2 * int64(i) + 1) * from / (2 * int64(to)));

// Resizes by taking the pixel that holds each new pixel's centre.
function auto resize_nearest<E,n,c,h,w>(tensor<E>[n,c,h,w] x, int rows, int columns) {
    _require_pixels(x, rows, columns);
    auto downs = [ _nearest(i, h, rows) | i in 0..<rows ];
    auto acrosses = [ _nearest(j, w, columns) | j in 0..<columns ];
    return [ _at(x, b, k, i, j) | b in 0..<n, k in 0..<c, i in downs, j in acrosses ];
}

function E _crop_source<E>(E low, E high, int i, int from, int to) {
    E share = E(i) / E(to - 1) if to > 1 else E(0.5);
    return ((1 - share) * low + share * high) * E(from - 1);
}

function E _crop_pixel<E,h,w>(tensor<E>[h,w] plane, E y, E x, E fill) =
    _bilinear(function(int i, int j) = _at(plane, _within(i, h), _within(j, w)), y, x)
    if 0 <= y && y <= h - 1 && 0 <= x && x <= w - 1 else fill;

// Resamples box `k` of picture `pictures[k]` to `rows` by `columns`, bilinearly. A box is top,
// left, bottom and right, from 0 to 1 between the centres of the edge pixels. `fill` lies beyond
// those.
function auto crop_and_resize<E,n,c,h,w,m>(tensor<E>[n,c,h,w] x, tensor<E>[m,4] boxes,
                                           auto pictures, int rows, int columns,
                                           E fill = 0) {
    assert(is_float(x), "crop_and_resize needs floating-point pictures");
    _require_sizes(rows, columns);
    return [ _crop_pixel(x[_axes.as_int(pictures[k]), channel],
                         _crop_source(boxes[k, 0], boxes[k, 2], i, h, rows),
                         _crop_source(boxes[k, 1], boxes[k, 3], j, w, columns), fill)
             | k in 0..<m, channel in 0..<c, i in 0..<rows, j in 0..<columns ];
}

function E _projected_pixel<E,h,w>(tensor<E>[h,w] plane, tensor<E>[3] p, E fill,
                                   const bool nearest) {
    auto pixel = function(int i, int j) =
        plane[i, j] if 0 <= i && i < h && 0 <= j && j < w else fill;
    E x = p[0] / p[2];
    E y = p[1] / p[2];
    if (!(-1 < y && y < h && -1 < x && x < w)) { return fill; }
    return pixel(int(round(y)), int(round(x))) if nearest else _bilinear(pixel, y, x);
}

// Warps each picture by its own 3 by 3 matrix, which takes a new pixel's `[column, row, 1]` to its
// source. `fill` lies around the pictures. `interpolation` is "bilinear" or "nearest".
function auto projective_transform<E,n,c,h,w>(tensor<E>[n,c,h,w] x, tensor<E>[n,3,3] matrices,
                                              int rows, int columns, E fill = 0,
                                              const string interpolation = "bilinear") {
    assert(is_float(x), "projective_transform needs floating-point pictures");
    _require_sizes(rows, columns);
    assert(interpolation == "bilinear" || interpolation == "nearest",
           "there is no interpolation", interpolation);
    return [ _projected_pixel(x[b, k], matrices[b] • [E(j), E(i), E(1)], fill,
                              interpolation == "nearest")
             | b in 0..<n, k in 0..<c, i in 0..<rows, j in 0..<columns ];
}

// The value of a plane between its pixels, whose centres lie at whole coordinates. Outside there are zeros.
function E sample_bilinear<E,h,w>(tensor<E>[h,w] plane, E y, E x) =
    _bilinear(function(int i, int j) = plane[i, j] if 0 <= i && i < h && 0 <= j && j < w else E(0), y, x)
    if -1 < y && y < h && -1 < x && x < w else 0 * (x + y) if isnan(x + y) else E(0);

// Pools each box `[left, top, right, bottom]` of the picture with its number to `rows` by `columns`, as Mask
// R-CNN does. A bin takes the mean of `ratio` by `ratio` samples, or with 0 of about one for each pixel.
// `scale` takes boxes to pixels, and `aligned` moves them by half a pixel. With `greatest` a bin takes the
// greatest weighted pixel of its samples, as in ONNX.
function auto roi_align<E,n,c,h,w,m>(tensor<E>[n,c,h,w] x, tensor<E>[m,4] boxes, auto pictures, int rows, int columns,
                                     E scale = 1, int ratio = 0, bool aligned = true, const bool greatest = false) {
    _require_pixels(x, rows, columns);
    auto ends = boxes * scale - E(aligned) / 2;
    auto sides = [ max(ends[k, a + 2] - ends[k, a], -inf if aligned else 1) / max(rows if a == 1 else columns, 1)
                   | k in 0..<m, a in 0..<2 ];
    assert(all(abs(sides) < 32768), "a box is not finite, or far larger than its picture");
    auto sample = function(auto plane, E y, E across) {
        if (y < -1 || y > h || across < -1 || across > w) { return E(0); }
        auto (p, q) = (math.clip(y, E(0), E(h - 1)), math.clip(across, E(0), E(w - 1)));
        auto term = function(int i, int j) = plane[min(int(p) + i, h - 1), min(int(q) + j, w - 1)] *
            (p - floor(p) if i == 1 else 1 - (p - floor(p))) * (q - floor(q) if j == 1 else 1 - (q - floor(q)));
        return max{ term(i, j) | i in 0..1, j in 0..1 } if greatest else sum{ term(i, j) | i in 0..1, j in 0..1 };
    };
    auto bin = function(int k, int channel, int i, int j) {
        auto counts = [ ratio if ratio > 0 else max(int(ceil(side)), 0) | side in sides[k] ];
        auto at = function(int a, int index, int step) = ends[k, a] + (index + (step + E(0.5)) / counts[a]) * sides[k, a];
        auto value = function(int p, int q) = sample(x[_axes.within(pictures[k], n), channel], at(1, i, p), at(0, j, q));
        if (min(counts) == 0) { return E(0); }
        return max{ value(p, q) | p in 0..<counts[1], q in 0..<counts[0] } if greatest
               else mean{ value(p, q) | p in 0..<counts[1], q in 0..<counts[0] };
    };
    return [ bin(k, channel, i, j) | k in 0..<m, channel in 0..<c, i in 0..<rows, j in 0..<columns ];
}

// ---- Boxes ----
// A box is two opposite corners. `boxes` and `scores` are sequences or tensors.

function E _shared_length<E>(tensor<E>[4] a, tensor<E>[4] b, int axis) {
    auto low = function(auto box) = math.minimum(box[axis], box[axis + 2]);
    auto high = function(auto box) = math.maximum(box[axis], box[axis + 2]);
    return math.maximum(E(0), math.minimum(high(a), high(b)) - math.maximum(low(a), low(b)));
}

function auto _shared_area(auto a, auto b) =
    _shared_length(_floating(a), _floating(b), 0) * _shared_length(_floating(a), _floating(b), 1);

// The area that two boxes share, over the area of their union.
function auto box_iou<E>(tensor<E>[4] a, tensor<E>[4] b) {
    auto shared = _shared_area(a, b);
    return shared / (_shared_area(a, a) + _shared_area(b, b) - shared) if shared > 0 else shared;
}

// Non-maximum suppression: the indices of up to `limit` boxes, best first, that score above
// `score_threshold` and overlap no better one that was kept by more than `iou_threshold`.
function int[] nms(auto boxes, auto scores, int limit, real iou_threshold = 0.5,
                   real score_threshold = -inf) {
    int[] kept = {};
    foreach (int i in sorting.order(scores, descending=true)) {
        if (length(kept) >= limit) { break; }
        if (scores[i] > score_threshold &&
            !exists{ box_iou(boxes[i], boxes[k]) > iou_threshold | k in kept }) {
            kept = kept @ i;
        }
    }
    return kept;
}

// Those indices as a tensor of `limit`, padded with zeros, and their number.
function auto nms_padded(auto boxes, auto scores, int limit, real iou_threshold = 0.5,
                         real score_threshold = -inf) {
    int[] kept = nms(boxes, scores, limit, iou_threshold, score_threshold);
    return (lists.stack(lists.resize(kept, limit, 0), limit), length(kept));
}

// Soft suppression: each box that is kept also scales the others' scores by `exp(-iou² / 2 sigma)`.
// Gives the indices and their final scores, in `limit` passes over the boxes.
function auto soft_nms(auto boxes, auto scores, int limit, real sigma, real iou_threshold = 1,
                       real score_threshold = -inf) {
    assert(sigma > 0, "soft_nms needs a sigma above 0");
    auto current = { _floating(score) | score in scores };
    int[] left = { i | i in 0..<length(current), current[i] > score_threshold };
    int[] kept = {};
    while (length(kept) < limit && length(left) > 0) {
        int best = left[argmax({ current[i] | i in left })];
        kept = kept @ best;
        left = { i | i in left, i != best && !(box_iou(boxes[i], boxes[best]) > iou_threshold) };
        foreach (int i in left) {
            auto overlap = box_iou(boxes[i], boxes[best]);
            current[i] *= element_type(current)(exp(-overlap^2 / (2 * sigma)));
        }
        left = { i | i in left, current[i] > score_threshold };
    }
    return (kept, { current[i] | i in kept });
}
