// Blurs a volume with a Gaussian whose width is in world units, so voxels need not be cubes.
//
//   dslc run blur.dsl -- -scan /usr/share/mricron/templates/ch2.nii.gz -sigma 2 -o blurred.nii.gz

input image(3)[] scan ("the volume to blur");
input real sigma ("the Gaussian's standard deviation, in world units") = 1;

// A Gaussian is separable, so three passes along one axis each make the whole blur.
function auto along(image(3)[] source, const int axis) {
    real width = sigma / |directions(source)[:, axis]|;    // in samples
    int reach = int(4 * width + 0.5);
    real[] bell = { exp(-0.5 * (k / width)^2) | k in -reach..reach };
    real[] weights = bell / sum(bell);
    const int[3] step = {int(axis == 0), int(axis == 1), int(axis == 2)};
    return make_image(source, function(int[3] at) =
        sum{ weights[k + reach] * mirror(source)[at + k * step] | k in -reach..reach });
}

assert(sigma > 0, "sigma must be positive, not", sigma);
output auto blurred = along(along(along(scan, 0), 1), 2);
