// Projections of a plane along parallel rays, and its reconstruction from them. A volume goes slice by slice.
//
// `angles` is a tensor or a sequence of degrees. A *sinogram* has the angle along its first axis, the detector
// along its second, and then any slices, so its `samples` are scikit-image's. The plane turns about sample
// `size / 2`, which meets detector `count / 2`. At the angle 0 the rays run along the image's second axis.
import _axes;
import _voxels;
import fft;

function auto _turns(auto angles) {
    auto degrees = _axes.flat(float64(_axes.as_tensor(angles)));
    assert(_voxels.all_finite(degrees), "the angles must be finite, but are", angles);
    return [ real([cos(angle * π / 180), -sin(angle * π / 180)]) | angle in degrees ];
}

function void _require_planes(auto scan, const string name) {
    _voxels.require_scalars(scan, name);
    assert(_voxels.dimensions(scan) >= 2, name, "takes a plane or a volume, not", type_of(scan));
}

// The sinogram of integrals along the rays, in world units. The detectors are as far apart as the closest samples,
// and by default there are enough to cover the diagonal.
function auto radon(auto scan, auto angles, int detectors = 0) {
    _require_planes(scan, "radon");
    const int d = _voxels.dimensions(scan);
    auto steps = real(_voxels.square_steps(scan, "radon"));
    auto turns = _turns(angles);
    auto sizes = _voxels.sizes(scan);
    real pitch = min(steps[1], steps[2]);
    real longest = max(sizes[1] * steps[1], sizes[2] * steps[2]);
    int along = _axes.extent(int64(ceil(sqrt(float64(2)) * longest / pitch)));
    assert(detectors >= 0, "there cannot be", detectors, "detectors");
    int count = detectors if detectors > 0 else along;
    auto middle = real([sizes[2] / 2, sizes[1] / 2]);
    auto scales = pitch / [steps[2], steps[1]];
    auto projected = function(auto plane) {
        auto F = tent ⊛ border(to_image(plane, zeros[2], identity[2]), 0);
        auto ray = function(int u, vec2 turn) = pitch * sum{
            F(middle + scales * ((u - count / 2) * turn + (v - along / 2) * [-turn[1], turn[0]])) | v in 0..<along };
        return transpose([ ray(u, turn) | turn in turns, u in 0..<count ]);
    };
    auto values = [ projected(plane) | plane in real(_voxels.volume(scan)) ];
    auto spacing = [1, pitch, steps[0]];
    return to_image(values if d == 3 else values[0], [0, -pitch * (count / 2), 0][0..<d],
                    [ spacing[a] * int(a == b) | a in 0..<d, b in 0..<d ]);
}

// Convolves each line with the ramp filter, sampled in space so that it keeps the mean (Kak and Slaney).
function auto _ramped<n,m,count>(tensor[n,m,count] lines) {
    int padded = 64;
    while (padded < 2 * count) { padded *= 2; }
    auto tap = function(int t) = 0.25 if t == 0 else 0 if t % 2 == 0 else -1 / (π * t)^2;
    auto ramp = [[ tap(min(t, padded - t)) | t in 0..<padded ]];
    auto spectra = fft.rfft(concat(ramp, [ _at(lines, line / m, line % m, t) if t < count else 0
                                           | line in 0..<_axes.count({n, m}), t in 0..<padded ]));
    auto products = [ spectra[line + 1, f] * spectra[0, f, 0] | line in 0..<n * m, f in 0..padded / 2 ];
    return reshape(fft.irfft(products, padded)[:, 0..<count], {n, m, count});
}

// The image on the grid of `grid` that has this sinogram, by filtered backprojection. The angles must cover half a
// turn, or a whole one, evenly. Without a grid it is the square that the detectors cover. Unless it is `filtered`, the
// rays are only smeared back.
function auto backproject(auto sinogram, auto angles, auto grid = {}, const bool filtered = true) {
    _require_planes(sinogram, "backproject");
    const int d = _voxels.dimensions(sinogram);
    auto turns = _turns(angles);
    auto given = real(_voxels.volume(sinogram));
    auto (slices, count) = (shape(given)[0], shape(given)[1]);
    assert(shape(given)[2] == length(turns), "the sinogram has", shape(given)[2], "angles, but", length(turns), "are given");
    auto own = real(_voxels.steps(sinogram));
    real pitch = own[1];
    int side = int(count / sqrt(float64(2)));
    auto spacing = [pitch, pitch, own[0]];
    auto on = grid if !_is_sequence(grid) else make_image(
        { side if a < 2 else slices | a in 0..<d }, zeros[d], [ spacing[a] * int(a == b) | a in 0..<d, b in 0..<d ],
        function(auto at) = false);
    assert(_voxels.dimensions(on) == d && _voxels.sizes(on)[0] == slices,
           "the grid must have the dimensions and the slices of the sinogram");
    auto sizes = _voxels.sizes(on);
    auto scales = real(_voxels.square_steps(on, "backproject")) / pitch;
    auto lines = transpose(given, {0, 2, 1});
    auto sharp = _ramped(lines) / pitch if filtered else lines;
    auto at_place = function(int k, int angle, real u) {
        int below = min(max(int(u), 0), max(count - 2, 0));
        return lerp(_at(sharp, k, angle, below), _at(sharp, k, angle, min(below + 1, count - 1)), u - below)
               if 0 <= u && u <= count - 1 else 0;
    };
    auto value = function(int k, vec2 p) = sum{ at_place(k, angle, p • turns[angle] + count / 2) | angle in 0..<length(turns) };
    auto values = [ value(k, [(i - sizes[2] / 2) * scales[2], (j - sizes[1] / 2) * scales[1]]) * π / length(turns)
                    | k in 0..<slices, j in 0..<sizes[1], i in 0..<sizes[2] ];
    return to_image(values if d == 3 else values[0], origin(on), directions(on));
}
