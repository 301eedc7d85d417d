// One extent that is known only at run time leaves the others static.
// RUN: %dslc run %s -O0 -- -n 3 | FileCheck %s --match-full-lines
import arrays;
import lists;
import nn;
import random;
import vision;

input int n;
auto x = full({n, 4, 6, 8}, 1.0);

function void show(auto y) {
    print(shape(y)[0]);
    const int second = shape(y)[1];
    const int before_last = shape(y)[rank(y) - 2];
    const int last = shape(y)[rank(y) - 1];
    print(" ", second, " ", before_last, " ", last, "\n");
}

// CHECK: 3 5 3 4
show(nn.conv2d(x, zeros[5,4,3,3], stride=2, padding=1));
// CHECK-NEXT: 3 6 4 6
show(nn.conv2d(x, zeros[6,2,3,3], groups=2));
// CHECK-NEXT: 3 2 13 17
show(nn.conv_transpose2d(x, zeros[4,2,3,3], stride=2));
// CHECK-NEXT: 3 4 3 4
show(nn.local_response_norm(nn.avg_pool2d(nn.max_pool2d(x, 3, 1, 1), 2), 3));
// CHECK-NEXT: 5 4 7 9
show(arrays.pad(arrays.pad(x, {1, 0, 0, 1}, {0, 0, 0, 0}), {0, 0, 1, 0}, {n - 2, 0, 0, 0}, "edge"));
// CHECK-NEXT: 2 2 6 3
show(arrays.strided_slice(x, {1, 0, 0, -1}, {9, 4, 9, 0}, {1, 2, 1, -3}));
// CHECK-NEXT: 6 4 12 2
show(arrays.take(arrays.tile(arrays.flip(arrays.roll(x, n, 1), 0), {2, 1, 2, 1}), {0, 1}, -1));
// CHECK-NEXT: 12 2 2 8
show(arrays.space_to_batch(x, {2, 2}, {0, 0}, {0, 0})[:, :, 0..1]);
// CHECK-NEXT: 3 4 6 8
show(arrays.batch_to_space(arrays.space_to_batch(x, {2}, {0}, {0}), {2}, {0}, {0}));
// CHECK-NEXT: 3 1 12 16
show(arrays.depth_to_space(arrays.cumsum(arrays.cumsum(x), 1), 2));
// CHECK-NEXT: 3 4 8 5
show(arrays.one_hot(arrays.squeeze(arrays.expand_dims(int(x), 2), 2), 5));
// CHECK-NEXT: 3 4 6 7
show(arrays.bincount(random.categorical(random.key(1), x, 2), 7));
// CHECK-NEXT: 3 4 1 8
show(arrays.var(random.normal(random.key(1), shape(x)), 2, keepdims=true));
// CHECK-NEXT: 3 4 2 3
show(vision.resize_bilinear(x, 2, 3));
// CHECK-NEXT: 3 3 3 8
show(arrays.ensure_shape(full({n, n, n, 8}, 0), {-1, 3, 3, -1}));
// CHECK-NEXT: 3 4 6 8
show(arrays.scatter_update(x, full({n, 2}, 0), zeros[n,6,8]));
// CHECK-NEXT: 3 2 2 5
show(full(arrays.broadcast_shapes({n, 1, 5}, {2, 1}), 0));

// A list that is counted has a static length.
// CHECK-NEXT: 3
const int counted = length(lists.stack(to_sequence(x), 3));
print(counted, "\n");
