// What the factorisations of matrices share.

// How many rows or columns a blocked algorithm takes at a time. They fill whole registers, and a
// product with so many terms hides the loads and stores of its result.
const int block = 32;

function int blocks(int n, const int size = block) = n / size + int(n % size != 0);

// The side of the largest matrix that stays in registers.
const int small = 6;

// Whether `n` is known while compiling, and at most `limit`.
function bool is_within(int n, const int limit = small) = _is_static(n) && _size(n) <= limit;

// The two values, which change places if the condition holds. It takes no branch.
function auto exchanged(bool condition, auto a, auto b) = (where(condition, b, a), where(condition, a, b));

function auto eye<E,m,n>(tensor<E>[m,n] like) = [ E(i == j) | i in 0..<m, j in 0..<n ];

function auto diagonal<E,m,n>(tensor<E>[m,n] a) = [ _at(a, i, i) | i in 0..<min(m, n) ];

function auto upper<E,m,n>(tensor<E>[m,n] a) = [ where(i <= j, a[i, j], 0) | i in 0..<m, j in 0..<n ];

function auto strictly_lower<E,m,n>(tensor<E>[m,n] a) =
    [ where(i > j, a[i, j], 0) | i in 0..<m, j in 0..<n ];

// Copies the transpose of `rows` by `columns` elements, whose corner is `from`, to the corner `to` of
// `into`. Each SIMD lane reads four neighbours at once, which is several times as fast as gathering.
function auto with_transposed(auto into, int[2] to, auto a, int[2] from, int rows, int columns) {
    auto x = into;
    int fours = 0 if is_within(length(a), block) && is_within(length(into), block) else columns / 4;
    foreach (int four in 0..<fours) {
        foreach (int i in 0..<rows) {
            auto read = [ a[from[0] + i, from[1] + 4 * four + c] | c in 0..<4 ];
            foreach (int c in 0..<4) { x[to[0] + 4 * four + c, to[1] + i] = read[c]; }
        }
    }
    foreach (int c in 4 * fours..<columns) {
        foreach (int i in 0..<rows) { x[to[0] + c, to[1] + i] = a[from[0] + i, from[1] + c]; }
    }
    return x;
}

function auto _transposed<E,m,n>(tensor<E>[m,n] a) = with_transposed(full({n, m}, E(0)), {0, 0}, a, {0, 0}, m, n);

// `transpose`, for a matrix that will be stored.
function auto transposed<E,m,n>(tensor<E>[m,n] a) =
    transpose(a) if is_within(m, block) || is_within(n, block)
    else with_transpose(_unchecked(_transposed), _unchecked(_transposed))(a);

// The symmetric matrix with this lower triangle.
function auto from_lower<E,n>(tensor<E>[n,n] a) {
    auto turned = transposed(a);
    return [ where(i >= j, a[i, j], turned[i, j]) | i in 0..<n, j in 0..<n ];
}

// The rows of `a` at these places, which are in range.
function auto rows_at<E,m,n,k>(tensor<E>[m,n] a, tensor<int>[k] places) =
    [ _at(a, places[i], j) | i in 0..<k, j in 0..<n ];

function auto _undoing<n>(tensor<int>[n] order) {
    auto places = order;
    foreach (int i in 0..<n) { places[order[i]] = i; }
    return places;
}

// The permutation that undoes this one.
function auto undoing(auto order) = _unchecked(_undoing)(order);
