// The best approximation of rank 10 to a 300 x 200 matrix.

import linalg;

export function tensor[300,200] singular(tensor[300,200] a) {
    auto (u, s, vt) = linalg.svd(a, full_matrices=false);
    return (u[:, 0..<10] * s[0..<10]) • vt[0..<10];
}
