struct Fit { tensor[?] residuals; real error; }

export function tensor[n] centred<n>(tensor[n] x) = x - mean(x);
export function tensor[m,m] gram<m,k>(tensor[m,k] a) = a • transpose(a);
export function real dot<n>(tensor[n] a, tensor[n] b) = a • b;
export function tensor[n - 1] steps<n>(tensor[n] x) = x[1..<n] - x[0..<n - 1];
export function tensor[2 * n] twice<n>(tensor[n] x) = [ x[i / 2] | i in 0..<2 * n ];
export function auto odd<n>(tensor[n] x) = (x[1::2], sum(x));
export function tensor[n] areas<n>(tensor[n + 1] edges, tensor[n] heights) =
    (edges[1..n] - edges[0..<n]) * 1.0 + 0 * heights;
export function tensor[n,n] eye<n>() = identity[n];
export function tensor[count] ramp(int count) = [ real(i) | i in 0..<count ];
export function tensor[?,k] positive<n,k>(tensor[n,k] rows) = rows[rows[:, 0] > 0];
export function tensor[?,?] turned(tensor[?,?] a) = transpose(a);
export function Fit fitted(tensor[?] x) = Fit(x - mean(x), max(x) - min(x));
export function tensor[?][] reversed(tensor[?][] rows) = { row[::-1] | row in rows };
export function tensor[n] claimed<n>(tensor[n] x, int count) = [ real(i) | i in 0..<count ];
export function real cubed<n>(tensor[n,n] a) { auto b = a • a; return sum(b • b); }
