// Moves an MRI scan by a known turn and shift, and recovers the motion from the two images alone.
//
//   dslc run register_rigid.dsl -- -scan /usr/share/mricron/templates/ch2.nii.gz -o rigid.png

import optim;

// A turn of one degree moves the surface of a head by about a millimetre, so the units match.
struct Motion { vec3 degrees; vec3 shift; }

input image(3)[] scan ("a scan of a head, in RAS millimetres");
input vec3 degrees ("the turns about x, y and z to recover") = [4, -3, 8];
input vec3 shift ("the shift to recover, in millimetres") = [5, -3.5, 2];

auto F = bspln3 ⊛ border(scan, 0);

function vec3 moved(Motion motion, vec3 p) {
    vec3 c = cos(motion.degrees * π / 180);
    vec3 s = sin(motion.degrees * π / 180);
    mat3 x = [[1, 0, 0], [0, c[0], -s[0]], [0, s[0], c[0]]];
    mat3 y = [[c[1], 0, s[1]], [0, 1, 0], [-s[1], 0, c[1]]];
    mat3 z = [[c[2], -s[2], 0], [s[2], c[2], 0], [0, 0, 1]];
    return z • y • x • p + motion.shift;
}
function auto view(Motion motion, auto grid) = sample(function(vec3 p) = F(moved(motion, p)), grid);

Motion truth = Motion(degrees, shift);
auto grid = make_image({40, 48, 36}, [-78, -110, -55], 4 * identity[3], function(int[3] at) = 0.0);
auto copy = view(truth, grid);

function real misfit(Motion motion) = mean((view(motion, grid) - copy)^2);
Motion still = Motion(zeros[3], zeros[3]);
auto (found, losses) = optim.lbfgs(misfit, still, steps=60, tolerance=0.001);

print("misfit ", losses[0], " -> ", misfit(found), " in ", length(losses), " steps\n");
print("found ", found, "\n");
print("error ", |found.degrees - degrees|, " degrees, ", |found.shift - shift|, " mm\n");

// One slice before and after: the copy is green, the scan magenta, and where they agree is grey.
function vec3 overlay(int[2] pixel) {
    vec3 p = [pixel[0] % 200 - 100, 100 - pixel[1], 12];
    real guess = F(moved(still if pixel[0] < 200 else found, p));
    return min([guess, F(moved(truth, p)), guess] / 140, 1);
}
output auto picture = make_image({400, 230}, [0, 0], identity[2], overlay);
