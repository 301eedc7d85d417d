// Probes of a series, and their derivatives, equal those of an image with static channels.
// RUN: %python %S/Inputs/like_static.py %s %t frames=0 frames=1 frames=19

input int frames;
auto series = make_image({6, 5}, [0, 0], identity[2],
                         function(int[2] at) = [ sin(at[0] + 3.0 * t * at[1]) | t in 0..<frames ]);
auto F = bspln3 ⊛ clamp(series);
print(F([2.3, 1.6]), " ", (∇⊗F)([0.2, 3.9]), "\n");
print(sum{ F([0.1 * i, 2]) * i | i in 0..<50 }, "\n");

function real misfit(tensor[5,6,frames] values) {
    auto G = ctmr ⊛ wrap(to_image(values, [0, 0], identity[2]));
    return sum{ sum(G([0.13 * i, 0.07 * i]) * F([0.1 * i, 1])) | i in 0..<60 };
}
auto slope = grad(misfit)(samples(series));
print(sum(slope * slope), " ", slope[2, 3], "\n");
print(grad(function(vec2 p) = sum(F(p) * F(2 * p)))([1.2, 0.7]), "\n");
