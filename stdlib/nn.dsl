// The layers of neural networks. Names follow torch.nn.functional.

// x where it is positive, and otherwise 0. NaN stays NaN.
function E relu<E>(E x) = where(x <= 0, 0, x);

// 1 / (1 + exp(-x)), with no overflow in the value or its derivative.
function auto sigmoid<E>(E x) {
    auto z = _floating(x);
    auto small = exp(where(z < 0, z, -z));
    return where(z < 0, small, 1) / (1 + small);
}

// Subtracting the greatest value keeps exp from overflowing, and changes no result.
function auto _shifted(auto x, const int axis) =
    x - stop_gradient(max(x, axis=axis, keepdims=true));

// exp(x), scaled so that it adds up to 1 along the axis.
function auto softmax(auto x, const int axis = -1) {
    auto powers = exp(_shifted(_floating(x), axis));
    return powers / sum(powers, axis=axis, keepdims=true);
}

// log(softmax(x)), which stays accurate where the softmax itself would be 0.
function auto log_softmax(auto x, const int axis = -1) {
    auto shifted = _shifted(_floating(x), axis);
    return shifted - log(sum(exp(shifted), axis=axis, keepdims=true));
}
