// Preconditioned L-BFGS within a trust radius, for scores that are costly to compile and to run: the
// score is written once, and a step that fails still teaches the curvature. Not for programs.

const int _memory = 10;

// `score(state)` gives a value and its gradient by a step of `n` numbers, which `advance(state, step)`
// takes. `precondition` multiplies by a guess at the inverse curvature, of any scale. No step has a
// `distance` over 1, and one under `tolerance` ends the search. Gives the best state and its value.
function auto climb(auto outset, int n, auto score, auto advance, auto precondition, auto distance,
                    real tolerance, int turns) {
    auto best = outset;
    auto trial = outset;
    real highest = -inf;
    auto gradient = zeros[n];
    auto step = zeros[n];
    auto steps = zeros[_memory,n];
    auto changes = zeros[_memory,n];
    auto curvatures = zeros[_memory];
    int pairs = 0;
    real scale = 0;
    real radius = 0.5;
    real taken = 0;
    foreach (int turn in 0..<turns) {
        auto (value, slope) = score(trial);
        auto change = gradient - slope;
        real curvature = step • change;
        if (curvature > 0) {
            steps[pairs % _memory] = step;
            changes[pairs % _memory] = change;
            curvatures[pairs % _memory] = curvature;
            scale = curvature / (change • precondition(change));
            pairs += 1;
        }
        if (value > highest) {
            (best, highest, gradient) = (trial, value, slope);
            radius = min(max(radius, 2 * taken), 1);
        } else {
            radius = taken / 2;
        }

        int known = min(pairs, _memory);
        auto shares = zeros[_memory];
        step = gradient;
        foreach (int age in 0..<known) {
            int k = (pairs - 1 - age) % _memory;
            shares[k] = steps[k] • step / curvatures[k];
            step -= shares[k] * changes[k];
        }
        step = precondition(step) * (scale if pairs > 0 else 1);
        foreach (int number in pairs - known..<pairs) {
            int k = number % _memory;
            step += (shares[k] - changes[k] • step / curvatures[k]) * steps[k];
        }
        real wanted = distance(step);
        taken = min(wanted, radius) if pairs > 0 else radius;
        if (!(0 < wanted && wanted < inf && taken > tolerance)) { break; }
        step *= taken / wanted;
        trial = advance(best, step);
    }
    return (best, highest);
}
