// The layers of neural networks. Names follow `torch.nn.functional`, and so do tensors: the axes
// are the batch, the channels, and then space. `arrays.moveaxis` converts from channels last.
import _axes;
import _windows;

// ---- Activations ----

// x where it is positive, and otherwise 0. NaN stays NaN.
function E relu<E>(E x) = where(x <= 0, 0, x);

// 1 / (1 + exp(-x)), with no overflow in the value or its derivative.
function auto sigmoid<E>(E x) {
    auto z = _floating(x);
    auto small = exp(where(z < 0, z, -z));
    return where(z < 0, small, 1) / (1 + small);
}

// Subtracting the greatest value keeps exp from overflowing, and changes no result. A NaN need not
// be looked for, since it reaches the sum.
function auto _shifted(auto x, const int axis) =
    x - stop_gradient(_max_of_numbers(x, axis=axis, keepdims=true));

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

// `relu`, held below 6.
function E relu6<E>(E x) = E(0) if x <= 0 else E(6) if x >= 6 else x;

// `x` where it is positive, and `slope * x` elsewhere.
function E leaky_relu<E>(E x, E slope = 0.01) = x if x > 0 else slope * x;

// `x` where it is positive, and `alpha * (exp(x) - 1)` elsewhere.
function E elu<E>(E x, E alpha = 1.0) = x if x > 0 else alpha * expm1(x);

// The scaled `elu` of self-normalising networks.
function auto selu<E>(E x) =
    1.0507009873554805 * (_floating(x) if x > 0 else 1.6732632423543772 * expm1(x));

// `log(1 + exp(x))`, without overflow.
function auto softplus<E>(E x) = x + log1p(exp(-_floating(x))) if x > 0 else log1p(exp(x));

// `x` times the standard normal distribution function at `x`.
function auto gelu<E>(E x) = 0.5 * x * erfc(x * -0.7071067811865476);

// `x * sigmoid(x)`.
function auto silu(auto x) = x * sigmoid(x);

// `leaky_relu` with a slope for each channel.
function auto prelu(auto x, auto slopes) = where(x > 0, x, _windows.by_channel(slopes, x) * x);

// ---- Normalisation ----

// Normalises each channel by its given mean and variance, then scales and shifts it.
function auto batch_norm(auto x, auto running_mean, auto running_var, auto weight = 1,
                         auto bias = 0, float64 eps = 1e-5) {
    auto variance = _floating(running_var);
    auto scale = weight / sqrt(variance + element_type(variance)(eps));
    auto centred = _floating(x) - _windows.by_channel(running_mean, x);
    return centred * _windows.by_channel(scale, x) + _windows.by_channel(bias, x);
}

// Normalises each line along the last axis by its own mean and variance, then scales and shifts it.
function auto layer_norm(auto x, auto weight = 1, auto bias = 0, float64 eps = 1e-5) {
    auto centred = x - mean(x, axis=-1, keepdims=true);
    auto variance = mean(centred * centred, axis=-1, keepdims=true);
    return centred / sqrt(variance + element_type(centred)(eps)) * weight + bias;
}

// Divides by `(k + alpha * m)^beta`, where `m` is the mean square over `size` nearby channels.
function auto local_response_norm(auto x, int size, float64 alpha = 1e-4, float64 beta = 0.75,
                                  float64 k = 1) {
    assert(_size(size) > 0, "local_response_norm needs a size above 0");
    auto v = _axes.around(_floating(x), 1);
    auto s = shape(v);
    auto squares = [ sum{ v[b, j, i] * v[b, j, i]
                          | j in max(c - size / 2, 0)..min(c + (size - 1) / 2, s[1] - 1) }
                     | b in 0..<s[0], c in 0..<s[1], i in 0..<s[2] ];
    const auto E = element_type(v);
    return reshape(v * pow(E(k) + E(alpha / size) * squares, E(-beta)), shape(x));
}

// ---- Convolution ----
// The weights are output channels, input channels of a group, then the window. As in every network
// library the window is not flipped. `stride`, `padding` and `dilation` are one number, or one for
// each spatial axis, as in `{2, 1}`. Padding adds zeros at both ends; `arrays.pad` has other kinds.
// Integers add up as in `arrays.cumsum`.

// Convolves along one axis. With as many `groups` as channels it is depthwise.
function auto conv1d(auto x, auto weight, auto bias = 0, auto stride = 1, auto padding = 0,
                     auto dilation = 1, int groups = 1) =
    _windows.conv(1, x, weight, bias, stride, padding, dilation, groups);

// Likewise along two axes.
function auto conv2d(auto x, auto weight, auto bias = 0, auto stride = 1, auto padding = 0,
                     auto dilation = 1, int groups = 1) =
    _windows.conv(2, x, weight, bias, stride, padding, dilation, groups);

// Likewise along three axes.
function auto conv3d(auto x, auto weight, auto bias = 0, auto stride = 1, auto padding = 0,
                     auto dilation = 1, int groups = 1) =
    _windows.conv(3, x, weight, bias, stride, padding, dilation, groups);

// The transpose of `conv1d` with the same weights and options. `output_padding` lengthens the
// result.
function auto conv_transpose1d(auto x, auto weight, auto bias = 0, auto stride = 1,
                               auto padding = 0, auto output_padding = 0, int groups = 1,
                               auto dilation = 1) =
    _windows.conv_transpose(1, x, weight, bias, stride, padding, output_padding, groups, dilation);

// The transpose of `conv2d`.
function auto conv_transpose2d(auto x, auto weight, auto bias = 0, auto stride = 1,
                               auto padding = 0, auto output_padding = 0, int groups = 1,
                               auto dilation = 1) =
    _windows.conv_transpose(2, x, weight, bias, stride, padding, output_padding, groups, dilation);

// The transpose of `conv3d`.
function auto conv_transpose3d(auto x, auto weight, auto bias = 0, auto stride = 1,
                               auto padding = 0, auto output_padding = 0, int groups = 1,
                               auto dilation = 1) =
    _windows.conv_transpose(3, x, weight, bias, stride, padding, output_padding, groups, dilation);

// ---- Pooling ----
// A `stride` of 0 stands for the size of the window. A window that holds a NaN gives NaN.

// The greatest element of each window along one axis. The padding never wins.
function auto max_pool1d(auto x, auto kernel_size, auto stride = 0, auto padding = 0,
                         auto dilation = 1) =
    _windows.max_pool(1, x, kernel_size, stride, padding, dilation);

// Likewise along two axes.
function auto max_pool2d(auto x, auto kernel_size, auto stride = 0, auto padding = 0,
                         auto dilation = 1) =
    _windows.max_pool(2, x, kernel_size, stride, padding, dilation);

// Likewise along three axes.
function auto max_pool3d(auto x, auto kernel_size, auto stride = 0, auto padding = 0,
                         auto dilation = 1) =
    _windows.max_pool(3, x, kernel_size, stride, padding, dilation);

// `max_pool2d`, and where each maximum first occurs in its channel, as `row * columns + column`. Of
// NaNs it is the last.
function auto max_pool2d_with_indices(auto x, auto kernel_size, auto stride = 0, auto padding = 0,
                                      auto dilation = 1) =
    (max_pool2d(x, kernel_size, stride, padding, dilation),
     _windows.greatest_places(x, kernel_size, stride, padding, dilation));

// The mean of each window along one axis. The padding counts as zeros, or else not at all.
function auto avg_pool1d(auto x, auto kernel_size, auto stride = 0, auto padding = 0,
                         const bool count_include_pad = true) =
    _windows.avg_pool(1, x, kernel_size, stride, padding, count_include_pad);

// Likewise along two axes.
function auto avg_pool2d(auto x, auto kernel_size, auto stride = 0, auto padding = 0,
                         const bool count_include_pad = true) =
    _windows.avg_pool(2, x, kernel_size, stride, padding, count_include_pad);

// Likewise along three axes.
function auto avg_pool3d(auto x, auto kernel_size, auto stride = 0, auto padding = 0,
                         const bool count_include_pad = true) =
    _windows.avg_pool(3, x, kernel_size, stride, padding, count_include_pad);

// Grey-scale dilation: the greatest sum of an element and its weight, with a window for each
// channel.
function auto dilation2d<F,c,h,w>(auto x, tensor<F>[c,h,w] weight, auto stride = 1,
                                  auto padding = 0, auto dilation = 1) =
    _windows.dilate(x, weight, stride, padding, dilation);
