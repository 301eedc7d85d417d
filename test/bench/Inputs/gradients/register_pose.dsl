// The mean squared difference between one volume and another seen through an affine map, and its
// gradient for the map's twelve numbers.

const int scale = 1;
input int repeats;
input bool gradient;

const int depth = 64 * scale;
real middle = (depth - 1) / 2.0;

function tensor[depth,64,64] volume(real phase) =
    [ sin(0.2 * i + phase) * cos(0.15 * j + 0.1 * k) | k in 0..<depth, j in 0..<64, i in 0..<64 ];
tensor[depth,64,64] target = volume(repeats + 0.3);

function real loss(tensor[3,4] pose, tensor[depth,64,64] moving) {
    auto F = bspln3 ⊛ clamp(to_image(moving, [-31.5, -31.5, -middle], identity[3]));
    return mean{
        (F(pose • [i - 31.5, j - 31.5, k - middle, 1.0]) - target[k, j, i])^2
        | k in 0..<depth, j in 0..<64, i in 0..<64
    };
}

// The tilt shrinks with the depth, so that the same share of the points lies inside.
tensor[3,4] pose = [[1.02, -0.08, 0.05 / scale, 1.3], [0.08, 0.99, -0.06 / scale, -0.7], [-0.05, 0.06, 1.03, 0.4]];
tensor[depth,64,64] moving = volume(repeats);
auto slope = pose;
real total = 0;
foreach (int turn in 1..repeats) {
    if (gradient) {
        auto (value, g) = value_and_grad(loss)(pose, moving);
        slope = g;
        total += value;
    } else {
        total += loss(pose, moving);
    }
    // Each turn depends on the last, so that nothing moves out of the loop.
    pose += 1e-12 * total;
}
print(total, " ", sum(slope), "\n");
