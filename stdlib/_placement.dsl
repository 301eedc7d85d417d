// Where the samples of an image lie. A map of `d`-space is a `float64` matrix of `d + 1` rows, which
// acts on points with a last coordinate of 1. Not for programs.

function int axes(auto I) = length(size(I));

function auto map_of<d>(tensor<float64>[d,d] matrix, tensor<float64>[d] offset) =
    [ float64(i == j) if i == d else _at(offset, i) if j == d else _at(matrix, i, j) | i in 0..d, j in 0..d ];

function auto shift<d>(tensor<float64>[d] offset) = map_of(float64(identity[d]), offset);
function auto matrix<E,n>(tensor<E>[n,n] map) = map[0..<n - 1, 0..<n - 1];
function auto offset<E,n>(tensor<E>[n,n] map) = map[0..<n - 1, n - 1];
function auto moved(auto map, auto point) = matrix(map) • point + offset(map);

function auto inverse(auto map) {
    auto back = _inv_by_minors(matrix(map));
    return map_of(back, -(back • offset(map)));
}

function auto index_to_world(auto I) = map_of(float64(directions(I)), float64(origin(I)));
function auto world_to_index(auto I) = inverse(index_to_world(I));

// An index as a point.
function auto point(auto at) = real(to_tensor(at));

// The same samples, at their indices.
function auto by_index(auto I) = to_image(samples(I), zeros[axes(I)], identity[axes(I)]);

// Whether a continuous index lies in the cell of some sample.
function bool covers(auto I, auto index) =
    all{ bit_and(-0.5 <= index[a], index[a] < size(I)[a] - 0.5) | a in 0..<axes(I) };

function auto centre(auto I) = moved(index_to_world(I), float64(to_tensor(size(I)) - 1) / 2);
function auto steps(auto I) = [ |directions(I)[:, a]| | a in 0..<axes(I) ];
function auto lengths(auto I) = steps(I) * point(size(I));
function real count(auto I) = product(point(size(I)));

// The determinant of the Jacobian of `x + U[x]`, by central differences. `per_index` takes a vector
// of `U` to steps of the index.
function real volume_change(auto U, auto per_index, auto at) {
    const int d = axes(U);
    auto neighbour = function(int a, int i) = clamp(U)[{ i if k == a else at[k] | k in 0..<d }];
    auto slope = function(int a) = (neighbour(a, at[a] + 1) - neighbour(a, at[a] - 1)) *
                                   where(bit_and(0 < at[a], at[a] < size(U)[a] - 1), 0.5, 1.0);
    auto rows = identity[d] + [ per_index • slope(a) | a in 0..<d ];
    return rows[0] × rows[1] if d == 2 else rows[0] • (rows[1] × rows[2]);
}
