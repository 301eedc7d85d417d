// The energy of a chain of eight beads that hangs between two hooks, and the forces on the beads.
const int beads = 8;

function real energy(tensor[beads,2] at, real stiffness) {
    assert(stiffness > 0, "the stiffness must be positive, not ", stiffness);
    auto chain = concat(concat([[0.0, 0.0]], at), [[9.0, 0.0]]);
    real stretch = sum{ |chain[i + 1] - chain[i]|^2 | i in 0..beads };
    return stiffness * stretch / 2 + sum(at[:, 1]);
}

export function (real, tensor[beads,2]) energy_and_gradient(tensor[beads,2] at, real stiffness) =
    value_and_grad(energy)(at, stiffness);
