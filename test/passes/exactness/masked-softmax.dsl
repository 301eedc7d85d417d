// A row that is all padding gets equal weights, although its scaling fuses into `x - max(x)`.
// RUN: %dslc run %s | FileCheck %s --match-full-lines
// RUN: %dslc run %s --vector-bits=128 | FileCheck %s --match-full-lines
// RUN: %dslc run %s --double | FileCheck %s --match-full-lines
// RUN: %dslc run %s --backend=c | FileCheck %s --match-full-lines
import nn;
input real masked = -1e30;
input int padding = 3;

auto scores = full({64, 200}, real(padding));
scores[padding] = full({200}, masked);
scores[5, 100..<200] = full({100}, masked);
auto weights = nn.softmax(scores * 0.17677669);

// CHECK: NaN false
print("NaN ", exists(isnan(weights)), "\n");
// CHECK-NEXT: padding true
print("padding ", all(abs(weights[padding] - 0.005) < 1e-8), "\n");
// CHECK-NEXT: half true 0
print("half ", all(abs(weights[5, 0..<100] - 0.01) < 1e-8), " ", max(weights[5, 100..<200]), "\n");
