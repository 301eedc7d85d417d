// Smoothing, denoising and sharpening of images.
import _separable;
import _voxels;

// Smooths by a Gaussian of deviation `sigma`.
function auto gaussian(auto scan, auto sigma) {
    _voxels.require_image(scan, "gaussian");
    return _voxels.like(scan, _separable.gaussian(_floating(_voxels.channels(scan)),
                                                  _voxels.in_samples(scan, sigma, "sigma")));
}
