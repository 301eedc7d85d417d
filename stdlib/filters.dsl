// Smoothing, denoising and sharpening of images of 1, 2 or 3 dimensions. A `sigma` is in world units, as
// one number or one for each axis; a `reach` counts samples. Borders mirror. Integers become reals, except in
// `median`. A NaN spoils the results that it reaches, and no others.
import _axes;
import _bias;
import _convolution;
import _denoising;
import _medians;
import _ridges;
import _separable;
import _voxels;
import math;

// ---- Linear filters ----
// The first two take samples of any shape, and their cost does not grow with their width.

// Smooths by a Gaussian of deviation `sigma`.
function auto gaussian(auto scan, auto sigma) {
    _voxels.require_image(scan, "gaussian");
    return _voxels.like(scan, _separable.gaussian(_floating(_voxels.channels(scan)),
                                                  _voxels.in_samples(scan, sigma, "sigma")));
}

// The mean of `2 * reach + 1` samples along each axis.
function auto box_mean(auto scan, int reach) {
    _voxels.require_image(scan, "box_mean");
    assert(reach >= 0, "the reach must not be negative, but is", reach);
    return _voxels.like(scan, _separable.box_mean(_floating(_voxels.channels(scan)), reach));
}

function auto _reals(auto scan, const string name) {
    _voxels.require_scalars(scan, name);
    return _floating(_voxels.volume(scan));
}

// An image of weights, or their tensor, as a volume of the type of `x`.
function auto _kernel(auto scan, auto weights, auto x) {
    auto values = samples(weights) if _is_image(weights) else weights;
    const int d = _voxels.dimensions(scan);
    assert(rank(values) == d, "the kernel for", type_of(scan), "needs", d, "axes, unlike", type_of(weights));
    return reshape(element_type(x)(values), { shape(values)[max(a + d - 3, 0)] if a >= 3 - d else 1 | a in 0..<3 });
}

// The convolution with an image or a tensor of weights, sample by sample, about weight `n / 2` of the `n` on each
// axis. It is direct, separable or by Fourier transforms, whichever is quickest.
function auto convolve(auto scan, auto weights) {
    auto x = _reals(scan, "convolve");
    return _voxels.like(scan, _convolution.convolved(x, _kernel(scan, weights, x)));
}

// ---- Denoising ----

// The median of `2 * reach + 1` samples along each axis.
function auto median(auto scan, const int reach) {
    _voxels.require_scalars(scan, "median");
    assert(0 <= reach && reach <= 500, "the reach must be from 0 to 500, but is", reach);
    return _voxels.like(scan, _medians.of(_voxels.volume(scan), reach, _voxels.dimensions(scan)));
}

function void _require_positive(auto value, const string name) {
    assert(0 < value && value < inf, name, "must be finite and above 0, but is", value);
}

// A Gaussian of `sigma`, cut off at 2.5 deviations, in which a neighbour's weight also falls with the difference
// of its value, as a Gaussian of deviation `range`.
function auto bilateral(auto scan, auto sigma, real range) {
    _require_positive(range, "the range");
    return _voxels.like(scan, _denoising.bilateral(_reals(scan, "bilateral"),
                                                   _voxels.in_samples(scan, sigma, "sigma"), range));
}

// Perona and Malik's diffusion, as ITK's gradient anisotropic diffusion. It slows at edges that are steeper than
// `conductance` times the image's root mean square gradient. The default `time_step` is ITK's greatest stable one:
// the shortest step of the grid, over 8 in a plane or 16 in a volume.
function auto diffuse(auto scan, int steps, real conductance, real time_step = 0) {
    auto x = _reals(scan, "diffuse");
    const int d = _voxels.dimensions(scan);
    const auto E = element_type(x);
    _require_positive(conductance, "the conductance");
    auto lengths = _voxels.steps(scan);
    E rate = E(time_step if time_step != 0 else min(lengths[3 - d..<3]) / shift_left(2, d));
    _require_positive(rate, "the time step");
    return _voxels.like(scan, _denoising.diffused(x, d, lengths, steps, E(conductance), rate));
}

// Chambolle's total variation denoising, with differences between neighbouring samples. A greater `weight`,
// which is in the units of the values, removes more.
function auto denoise_tv(auto scan, real weight, int steps = 100) {
    _require_positive(weight, "the weight");
    return _voxels.like(scan, _denoising.total_variation(_reals(scan, "denoise_tv"), _voxels.dimensions(scan),
                                                         weight, steps));
}

// The mean of the samples within the reach `search`, each with the weight `exp(-max(D - 2 * noise^2, 0) / h^2)`.
// `D` is the mean squared difference of the two patches of the reach `patch`. Take `h` near the noise's deviation.
function auto nonlocal_means(auto scan, real h, int patch = 1, int search = 5, real noise = 0) {
    auto x = _reals(scan, "nonlocal_means");
    const auto E = element_type(x);
    _require_positive(h, "h");
    assert(0 <= min(patch, search) && max(patch, search) <= 1000,
           "the reaches must be from 0 to 1000, but are", patch, "and", search);
    if (min(shape(x)) == 0) { return _voxels.like(scan, x); }
    return _voxels.like(scan, _denoising.nonlocal_means(x, _voxels.dimensions(scan), E(h), patch, search, E(noise)));
}

// ---- Restoring and enhancing ----

// Richardson and Lucy's deconvolution of values that are not negative. The point spread function `psf`, an image
// or a tensor, is scaled to add up to 1.
function auto deconvolve(auto scan, auto psf, int steps = 20) {
    auto x = _reals(scan, "deconvolve");
    auto given = _kernel(scan, psf, x);
    assert(min(given) >= 0 && 0 < sum(given) && sum(given) < inf,
           "a point spread function has finite weights that are not negative, and some above 0");
    // An odd size lets the mirror image have the same centre.
    auto sizes = shape(given);
    auto spread = tabulate(sizes / 2 * 2 + 1, function(auto at) = given[at] if all(at < sizes) else 0) / sum(given);
    auto estimate = full(shape(x), element_type(x)(0.5));
    auto work = estimate;
    // One turn blurs and the next spreads the ratios back, so that the convolution is compiled once.
    foreach (int turn in 0..<2 * steps) {
        bool blurs = turn % 2 == 0;
        auto done = _convolution.convolved(work, spread if blurs else reshape(spread[::-1, ::-1, ::-1], shape(spread)));
        if (!blurs) { estimate *= math.maximum(done, 0); }
        work = where(done <= 0, 0, math.maximum(x, 0) / done) if blurs else estimate;
    }
    return _voxels.like(scan, estimate);
}

// Frangi's measure, from 0 to 1, of bright tubes, or `dark` ones, in a plane or a volume: the greatest over the
// radii `sigmas`. `alpha` tells tubes from sheets, and `beta` from blobs. `gamma` is the strength of the Hessian,
// times the radius squared, that counts as structure; by default half the greatest at each radius.
function auto vesselness(auto scan, auto sigmas, bool dark = false, real alpha = 0.5, real beta = 0.5,
                         real gamma = 0) {
    auto x = _reals(scan, "vesselness") * (-1 if dark else 1);
    const auto E = element_type(x);
    assert(_voxels.dimensions(scan) >= 2, "'vesselness' takes a plane or a volume, not", type_of(scan));
    _voxels.square_steps(scan, "vesselness");
    _require_positive(alpha, "alpha");
    _require_positive(beta, "beta");
    auto best = zeros_like(x);
    foreach (float64 sigma in _axes.flat(float64(_axes.as_tensor(sigmas)))) {
        _require_positive(sigma, "a radius");
        best = math.maximum(best, _ridges.vesselness(x, _voxels.dimensions(scan), _voxels.in_samples(scan, sigma, "a radius"),
                                                     E(alpha), E(beta), E(gamma)));
    }
    return _voxels.like(scan, best);
}

// Divides an MRI scan by its smooth gain, which N4 finds from the positive samples under `mask`, or from all of
// them. Each of the `levels` halves the spacing of the gain's B-splines, and takes at most `steps` steps.
function auto correct_bias(auto scan, auto mask = {}, int levels = 4, int steps = 50) {
    auto x = _reals(scan, "correct_bias");
    assert(0 <= levels && levels <= 8, "the levels must be from 0 to 8, but are", levels);
    if (!_is_sequence(mask)) { _voxels.require_one_grid(scan, mask); }
    auto counts = x > 0 if _is_sequence(mask) else reshape(_voxels.truth(mask, "correct_bias"), shape(x));
    return _voxels.like(scan, x / exp(_bias.log_gain(x, counts, levels, steps)));
}
