// Functions with each kind of parameter and result.
struct Line { real slope; vec2 through; }

export function real hypotenuse(real a, real b) = sqrt(a * a + b * b);
export function int share(int total, int parts) = total / parts;
export function vec2 apply(tensor[2,3] m, vec3 v) = m • v;
export function (real, bool, tensor<uint8>[2]) summary(vec3 v, int8 shift) =
    (sum(v), v[0] < v[1], [uint8(v[0]) + uint8(shift), uint8(v[1])]);
export function Line steeper(Line line) = Line(2 * line.slope, line.through);
export function vec2[] above(vec2[] points, real least) = { p | p in points, p[1] > least };
export function string pick(tensor<string>[2] names, int which) = names[which];
export function image(2)[] brighter(image(2)[] picture) = picture + 1;
export function real ordered(tensor[40000] x, int at) {
    tensor[40000] running = x;
    foreach (int i in 1..<40000) { running[i] += running[i - 1]; }
    return running[at];
}
