// The accelerations of 2,048 bodies under their softened gravity.

const int N = 2048;

function vec3 pull(vec3 offset, real mass) = offset * (mass * (offset • offset + 0.01)^-1.5);

export function tensor[N,3] nbody(tensor[N,3] places, tensor[N] masses) =
    [ sum{ pull(places[j] - places[i], masses[j]) | j in 0..<N } | i in 0..<N ];
