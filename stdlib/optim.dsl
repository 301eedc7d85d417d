// Optimisers. A parameter is anything that `grad` takes: a real, a tensor, a sequence, a struct of
// those, or an image. `sgd`, `adam` and `lbfgs` minimise `loss` from `initial`, and give the last
// parameter and the loss before each step.
import _definite;
import _floats;

// One step of gradient descent with momentum. Gives the new parameter and velocity.
function auto sgd_step(auto parameter, auto velocity, auto gradient, real rate, real momentum = 0.9) {
    auto next = momentum * velocity + gradient;
    return (parameter - rate * next, next);
}

// Takes `steps` steps of `sgd_step`.
function auto sgd(auto loss, auto initial, int steps, real rate, real momentum = 0.9) {
    auto parameter = initial;
    auto velocity = 0.0 * initial;
    real[] losses = {};
    foreach (int step in 1..steps) {
        auto (value, gradient) = value_and_grad(loss)(parameter);
        auto (moved, next) = sgd_step(parameter, velocity, gradient, rate, momentum);
        parameter = moved;
        velocity = next;
        losses = losses @ value;
    }
    return (parameter, losses);
}

// Step number `step` of Adam, counted from 1. `first` and `second` are the running means of the
// gradient and of its square, which start as zeros. Gives the new parameter and the new means.
function auto adam_step(
    auto parameter, auto first, auto second, auto gradient, int step,
    real rate = 0.001, real beta1 = 0.9, real beta2 = 0.999, real epsilon = 1e-8
) {
    auto m = beta1 * first + (1 - beta1) * gradient;
    auto v = beta2 * second + (1 - beta2) * gradient * gradient;
    real stride = rate / (1 - beta1^step);
    return (parameter - stride * m / (sqrt(v / (1 - beta2^step)) + epsilon), m, v);
}

// Takes `steps` steps of `adam_step`.
function auto adam(
    auto loss, auto initial, int steps,
    real rate = 0.001, real beta1 = 0.9, real beta2 = 0.999, real epsilon = 1e-8
) {
    auto parameter = initial;
    auto first = 0.0 * initial;
    auto second = first;
    real[] losses = {};
    foreach (int step in 1..steps) {
        auto (value, gradient) = value_and_grad(loss)(parameter);
        auto (moved, m, v) = adam_step(parameter, first, second, gradient, step, rate, beta1, beta2, epsilon);
        parameter = moved;
        first = m;
        second = v;
        losses = losses @ value;
    }
    return (parameter, losses);
}

function real _inner(auto a, auto b) = sum(a * b);

// Multiplies `q` by the inverse Hessian `older`, after its BFGS update for a step `s` that changed
// the gradient by `y`. `rho` is 1 / (s • y), or 0 for no update.
function auto _updated(auto s, auto y, real rho, auto older, auto q) {
    real alpha = rho * _inner(s, q);
    auto r = older(q - alpha * y);
    return r + (alpha - rho * _inner(y, r)) * s;
}

// Finds a multiple of `direction` that meets the weak Wolfe conditions, by doubling and bisection.
// Gives the best point that it tried, with its loss and gradient. A NaN loss counts as too far.
function auto _line_search(auto loss, auto from, real value, auto gradient, auto direction) {
    real slope = _inner(gradient, direction);
    auto point = from;
    real lowest = value;
    auto steepest = gradient;
    real near = 0;
    real far = inf;
    real t = 1;
    foreach (int attempt in 1..30) {
        auto trial = from + t * direction;
        auto (f, g) = value_and_grad(loss)(trial);
        if (f < lowest && f <= value + 1e-4 * t * slope) {
            point = trial;
            lowest = f;
            steepest = g;
            if (_inner(g, direction) >= 0.9 * slope) { break; }
            near = t;
        } else {
            far = t;
        }
        t = 2 * near if far == inf else (near + far) / 2;
    }
    return (point, lowest, steepest);
}

// L-BFGS with a memory of six steps. It stops early when the gradient's norm is at most
// `tolerance`, or when no step lowers the loss.
function auto lbfgs(auto loss, auto initial, int steps, real tolerance = 0) {
    auto (first_value, first_gradient) = value_and_grad(loss)(initial);
    auto parameter = initial;
    real value = first_value;
    auto gradient = first_gradient;
    // The history, newest first. A sequence could not hold images or other sequences.
    auto none = 0.0 * initial;
    auto s0 = none; auto s1 = none; auto s2 = none; auto s3 = none; auto s4 = none; auto s5 = none;
    auto y0 = none; auto y1 = none; auto y2 = none; auto y3 = none; auto y4 = none; auto y5 = none;
    tensor[6] rho = zeros[6];
    real scale = 1 / sqrt(_inner(gradient, gradient));
    real[] losses = {};
    foreach (int step in 1..steps) {
        losses = losses @ value;
        if (!(sqrt(_inner(gradient, gradient)) > tolerance)) { break; }
        auto h6 = function(auto q) = scale * q;
        auto h5 = function(auto q) = _updated(s5, y5, rho[5], h6, q);
        auto h4 = function(auto q) = _updated(s4, y4, rho[4], h5, q);
        auto h3 = function(auto q) = _updated(s3, y3, rho[3], h4, q);
        auto h2 = function(auto q) = _updated(s2, y2, rho[2], h3, q);
        auto h1 = function(auto q) = _updated(s1, y1, rho[1], h2, q);
        auto direction = _updated(s0, y0, rho[0], h1, -gradient);
        auto (point, lowest, steepest) = _line_search(loss, parameter, value, gradient, direction);
        if (!(lowest < value)) { break; }

        auto s = point - parameter;
        auto y = steepest - gradient;
        real curvature = _inner(s, y);
        if (curvature > 0 && 1 / curvature < inf) {
            s5 = s4; s4 = s3; s3 = s2; s2 = s1; s1 = s0; s0 = s;
            y5 = y4; y4 = y3; y3 = y2; y2 = y1; y1 = y0; y0 = y;
            rho = concat([1 / curvature], rho[0..<5]);
            scale = curvature / _inner(y, y);
        }
        parameter = point;
        value = lowest;
        gradient = steepest;
    }
    return (parameter, losses);
}

// The vector between `lower` and `upper` that minimises the sum of the squares of `residuals(x)`, by
// Levenberg and Marquardt's method from `initial`, in at most `steps` steps. A bound is a number or a
// vector. It is small enough to run in every voxel, in SIMD lanes. The result is NaN if the residuals or
// their derivatives are not finite at the start.
function auto least_squares<E,n>(auto residuals, tensor<E>[n] initial, auto lower = -inf, auto upper = inf,
                                 int steps = 100) {
    assert(is_float(initial), "least_squares starts from a vector of reals, not", type_of(initial));
    auto low = broadcast_to(E(lower), {n});
    auto high = broadcast_to(E(upper), {n});
    assert(all(low <= high), "the lower bounds", low, "must not exceed the upper bounds", high);
    auto flat = function(tensor<E>[n] at) = reshape(E(residuals(at)), {-1});
    auto x = full({n}, E(nan));
    auto trial = min(max(initial, low), high);
    auto gradient = zeros_like(x);
    auto curvature = gradient ⊗ gradient;
    // The greatest curvature so far along each parameter makes the method blind to their units.
    auto scales = full({n}, _floats.least_normal(E));
    E least = inf;
    E promised = 0;
    E damping = 0.01;
    E growth = 2;
    foreach (int step in 0..steps) {
        auto errors = flat(trial);
        auto slopes = jacobian(flat)(trial);
        E cost = errors • errors;
        auto normal = [ sum{ row[i] * row[j] | row in slopes } | i in 0..<n, j in 0..<n ];
        if (cost < least && trace(normal) < inf) {
            E surprise = 2 * (least - cost) / promised - 1;
            damping = max(damping * min(max(1 - surprise * surprise * surprise, 0.2), 2), 8 * _floats.epsilon(E));
            growth = 2;
            (x, least, gradient, curvature) = (trial, cost, errors • slopes, normal);
            scales = max(scales, [ normal[i, i] | i in 0..<n ]);
        } else {
            damping *= growth;
            growth *= 2;
        }
        // A parameter that presses against its bound stays there.
        auto free = [ E(!(x[i] <= low[i] && gradient[i] > 0 || x[i] >= high[i] && gradient[i] < 0)) | i in 0..<n ];
        auto units = free / sqrt(scales);
        auto system = [ curvature[i, j] * units[i] * units[j] + damping * E(i == j) | i in 0..<n, j in 0..<n ];
        auto wanted = units * _definite.solution(system, -gradient * units);
        trial = min(max(x + wanted, low), high);
        auto move = trial - x;
        promised = -(move • (2 * gradient + curvature • move));
        // What is left to gain would be lost in the rounding of the cost, or of the parameters.
        if (!(-(wanted • gradient) > _floats.epsilon(E) * least) || all(trial == x)) { break; }
    }
    return x;
}
