// A small renderer: probes, masks, a loop and vector maths.
input int size = 12;
input real gain = 1;
auto volume = make_image({size, size, size}, [0, 0, 0], identity[3],
                         function(int[3] at) = real((at[0] + 2 * at[1] + at[2] * at[2]) % 5));
field#2(3)[] F = bspln3 ⊛ volume;

strand ray(int row, int column) {
  vec3 at = [2.25 + 0.5 * column, 2.5 + 0.75 * row, 1.5];
  output real light = 0;
  update {
    if (!inside(at, F)) stabilize;
    light += exp(-gain * F(at)) * |∇F(at)| + sin(light);
    at += [0.125, 0, 1];
  }
}
create_array { ray(row, column) | row in 0..<5, column in 0..<size }
