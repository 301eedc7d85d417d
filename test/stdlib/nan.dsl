// A NaN goes through every function that takes a greatest value, wherever it stands.
// RUN: %dslc run %s | tr -d '[]-' | FileCheck %s --match-full-lines
// RUN: %dslc run %s -O0 | tr -d '[]-' | FileCheck %s --match-full-lines
import nn;
import vision;

input real missing = nan;
auto x = [[[[missing, 1, 2, 3, 4, 5], [0, 0, 0, missing, 0, 0]]]];

// CHECK: nan,nan,5 0,9,5
auto (greatest, places) = nn.max_pool2d_with_indices(x, 2);
print(greatest, " ", places, "\n");

// CHECK-NEXT: nan,nan,5
print(nn.dilation2d(x, zeros[1,2,2], 2), "\n");

// CHECK-NEXT: nan,nan nan,nan
print(nn.softmax([1, missing]), " ", nn.log_softmax([missing, 1]), "\n");

// CHECK-NEXT: nan {0,1}
auto boxes = [[0, 0, 1, missing], [0, 0, 1, 1]];
print(vision.box_iou(boxes[1], boxes[0]), " ", vision.nms(boxes, [2, 1], 2), "\n");
