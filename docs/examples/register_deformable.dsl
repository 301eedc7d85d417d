// Bends an MRI scan by a known smooth warp, and recovers the warp from the two images alone. The
// parameter is an image: a grid of B-spline control vectors.
//
//   dslc run register_deformable.dsl -- -scan /usr/share/mricron/templates/ch2.nii.gz -o deformable.png

import optim;

input image(3)[] scan ("a scan of a head, in RAS millimetres");
input real amount ("the size of the warp to recover, in millimetres") = 5;
input int steps ("steps of L-BFGS") = 80;

auto F = bspln3 ⊛ border(scan, 0);

function image(3)[3] controls(real size) = make_image(
    {6, 7, 6}, [-90, -125, -75], 36 * identity[3],
    function(int[3] at) = size * [sin(1.0 + at[1] + at[2]), cos(1.3 * at[0] - at[2]), sin(0.9 * at[0] + at[1])]);
function vec3 displacement(image(3)[3] warp, vec3 p) = (bspln3 ⊛ clamp(warp))(p);
function auto view(image(3)[3] warp, auto grid) = sample(function(vec3 p) = F(p + displacement(warp, p)), grid);

auto truth = controls(amount);
auto grid = make_image({32, 40, 30}, [-77, -113, -55], 5 * identity[3], function(int[3] at) = 0.0);
auto copy = view(truth, grid);

function real misfit(image(3)[3] warp) = mean((view(warp, grid) - copy)^2);
auto (found, losses) = optim.lbfgs(misfit, controls(0), steps);

// The mean distance from the true warp within the head; outside it the images say nothing.
function real error(image(3)[3] warp) {
    auto head = sample(function(vec3 p) = real(F(p) > 30), grid);
    return sum(head * sample(function(vec3 p) = |displacement(warp - truth, p)|, grid)) / sum(head);
}
print("misfit ", losses[0], " -> ", misfit(found), " in ", length(losses), " steps\n");
print("error ", error(controls(0)), " -> ", error(found), " mm\n");

// One slice before and after: the copy is green, the scan magenta, and where they agree is grey.
function vec3 overlay(int[2] pixel) {
    vec3 p = [pixel[0] % 200 - 100, 100 - pixel[1], 12];
    real guess = F(p if pixel[0] < 200 else p + displacement(found, p));
    return min([guess, F(p + displacement(truth, p)), guess] / 140, 1);
}
output auto picture = make_image({400, 230}, [0, 0], identity[2], overlay);
