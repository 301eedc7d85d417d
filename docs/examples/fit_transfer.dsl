// Renders an MRI scan with a known transfer function, and recovers that function from the picture
// alone, by differentiating through the volume renderer and its early exit.
//
//   dslc run fit_transfer.dsl -- -scan /usr/share/mricron/templates/ch2.nii.gz -o transfer.png

import optim;

// The colour and the logarithm of the density at each of six values: 30, 60, ... 180.
struct Transfer { tensor[6,3] colours; tensor[6] densities; }

input image(3)[] scan ("a scan of a head, in RAS millimetres");
input int steps ("steps of L-BFGS") = 60;

auto F = tent ⊛ border(scan, 0);

// Looks down at the head from the height of the ventricles, in steps of a millimetre.
function vec3 ray(Transfer transfer, vec2 from) {
    vec3 light = zeros[3];
    real clear = 1;
    real z = 20;
    while (z > -20 && clear > 0.01) {
        real level = F([from[0], from[1], z]) / 30 - 1;
        if (level > 0) {
            int k = min(int(level), 4);
            real t = min(level - k, 1);
            real alpha = 1 - exp(-exp(lerp(transfer.densities[k], transfer.densities[k + 1], t)));
            light += clear * alpha * lerp(transfer.colours[k], transfer.colours[k + 1], t);
            clear *= 1 - alpha;
        }
        z -= 1;
    }
    return light;
}
function tensor[54,45,3] render(Transfer transfer) =
    [ ray(transfer, [4 * i - 88, 90 - 4 * j]) | j in 0..<54, i in 0..<45 ];

Transfer truth = Transfer(
    colours=[[0.1, 0.2, 0.7], [0.2, 0.5, 0.8], [0.9, 0.4, 0.3], [1, 0.9, 0.7], [1, 0.8, 0.2], [1, 1, 1]],
    densities=[-3, -2.5, -1.5, -1.5, -1, -1]);
auto target = render(truth);

function real misfit(Transfer transfer) = mean((render(transfer) - target)^2);
Transfer grey = Transfer(full({6, 3}, 0.5), full({6}, -2.0));
auto (found, losses) = optim.lbfgs(misfit, grey, steps);

print("misfit ", losses[0], " -> ", misfit(found), " in ", length(losses), " steps\n");
print("colour error ", mean(abs(grey.colours - truth.colours)), " -> ", mean(abs(found.colours - truth.colours)), "\n");

// The first guess, the fit and the target.
function vec3 panels(int[2] pixel) {
    Transfer shown = grey if pixel[0] < 190 else (found if pixel[0] < 380 else truth);
    return ray(shown, [pixel[0] % 190 - 95, 98 - pixel[1]]);
}
output auto picture = make_image({570, 225}, [0, 0], identity[2], panels);
