// Derivatives with run-time extents equal those with static ones.
// RUN: %python %S/Inputs/like_static.py %s %t p=0,q=3 p=4,q=0 p=1,q=1 p=37,q=21

input int p;
input int q;

auto a = [ sin(i + 2.0 * j * j) | i in 0..<p, j in 0..<q ];
auto w = [ 0.1 * cos(j) | j in 0..<q ];
auto m = [ 0.2 * sin(j - 3.0 * k) | j in 0..<q, k in 0..<q ];

function real digest(auto t) = sum(t * t) + sum(t);

print("product ", digest(grad(function(tensor[q,q] v) = sum(tanh(a • v)))(m)), "\n");
print("rows ", grad(function(tensor[q] v) = sum{ digest(tanh(m • (row * v))) | row in a })(w), "\n");
print("stacked ", digest(grad(function(tensor[p,q] x) =
    digest([ exp(x[i]) / (1 + sum(exp(x[i]))) | i in 0..<p ]))(a)), "\n");
print("summed ", grad(function(tensor[q] v) = digest(sum{ sin(v * a[i]) | i in 0..<p }))(w), "\n");
print("extremes ", digest(grad(function(tensor[p,q] x) =
    sum([ max{ x[i, j] * (i + 1) if i < p else w[j] | i in 0..p } | j in 0..<q ]))(a)), "\n");
print("window ", grad(function(tensor[q] v) =
    digest([ sum{ v[i + u] * (u + 1) | u in 0..<3 } | i in 0..<q - 2 ]))(w), "\n");

function real iterate(tensor[q] v) {
    auto x = v;
    foreach (int t in 0..<p) {
        x = tanh(m • x + v);
        if (t % 3 == 1 && q > 0) {
            x[t % q] *= 0.5;
        }
    }
    return digest(x);
}
print("loop ", grad(iterate)(w), "\n");

function real grow(tensor[q] v) {
    tensor[?,?] cache = [v];
    foreach (int t in 0..<p) {
        cache = concat(cache, [sin(sum(cache, axis=0)) * v]);
    }
    return digest(cache);
}
print("growing ", grad(grow)(w), "\n");

function real shrink(tensor[q] v) {
    tensor[?] x = v;
    real total = 0;
    while (shape(x)[0] > 1) {
        x = sin(x[1..<shape(x)[0]]) + x[0..<shape(x)[0] - 1] / 2;
        total += sum(x * x);
    }
    return total;
}
print("shrinking ", grad(shrink)(w), "\n");

function real collect(tensor[q] v) {
    tensor[q][] all = {};
    foreach (int t in 0..<p) {
        all = all @ {v * a[t]};
    }
    return sum{ digest(row) | row in all };
}
print("collected ", grad(collect)(w), "\n");

print("masked ", grad(function(tensor[q] v) = digest(v[v > 0]) + digest(v[::2]))(w), "\n");
print("reshaped ", digest(grad(function(tensor[p,q] x) = digest(sin(reshape(x, {q, p})) • x))(a)), "\n");
print("forward ", digest(jacobian(function(tensor[q] v) = tanh(a • v))(w)), "\n");
print("second ", digest(hessian(iterate)(w)), " ", digest(hessian(grow)(w)), "\n");
print("twice ", grad(function(tensor[q] v) = digest(grad(iterate)(v)) + digest(grad(grow)(v)))(w), "\n");
