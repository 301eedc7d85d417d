// Marching cubes. Corner `c` of a cube lies at bit `a` of `c` along axis `a`, the fastest first, and an
// edge is `3 * c + a`, where `c` is its lower end. A cube's code has a bit for each corner that is inside.
// Not for programs.
import _axes;
import arrays;

// ---- The triangles of each code ----

function bool _has(int bits, int bit) = bit_and(shift_right(bits, bit), 1) == 1;

function int _edge(int a, int b) = 3 * min(a, b) + bit_xor(a, b) / 2;

// Corner `k` of a face, anticlockwise from outside.
function int _corner(int face, int k) {
    int axis = face / 2;
    int turn = (k if face % 2 == 1 else 7 - k) % 4;
    return shift_left(face % 2, axis) + shift_left(int(turn == 1 || turn == 2), (axis + 1) % 3) +
           shift_left(turn / 2, (axis + 2) % 3);
}

// A bit for each of the two faces that an edge borders.
function int _faces(int edge) =
    sum{ shift_left(int(axis != edge % 3), 2 * axis + int(_has(edge / 3, axis))) | axis in 0..<3 };

// The edge that follows each on the outline of the surface, or -1. On a face, each stretch of inner corners
// is cut off by itself. Both cubes that share the face do the same, so the surface has no cracks.
function tensor<int>[24] _outline(int code) {
    auto following = full({24}, -1);
    foreach (int face in 0..<6) {
        foreach (int k in 0..<4) {
            if (!_has(code, _corner(face, k)) && _has(code, _corner(face, k + 1))) {
                int last = k + 1;
                while (_has(code, _corner(face, (last + 1) % 4))) { last += 1; }
                following[_edge(_corner(face, k), _corner(face, k + 1))] =
                    _edge(_corner(face, last % 4), _corner(face, (last + 1) % 4));
            }
        }
    }
    return following;
}

// Whether a fan from this edge keeps its spokes off the faces, where they would meet a neighbour's.
function bool _is_apex(int edge, tensor<int>[24] following) {
    int spoke = following[following[edge]];
    while (spoke != edge && following[spoke] != edge) {
        if (bit_and(_faces(edge), _faces(spoke)) != 0) { return false; }
        spoke = following[spoke];
    }
    return true;
}

// The number of triangles, and then their edges.
function tensor<int>[16] _triangles(int code) {
    auto following = _outline(code);
    auto row = full({16}, 0);
    foreach (int apex in 0..<24) {
        if (following[apex] >= 0 && _is_apex(apex, following)) {
            int edge = following[apex];
            while (edge != apex) {
                int next = following[edge];
                if (next != apex) {
                    row[3 * row[0] + 1] = apex;
                    row[3 * row[0] + 2] = edge;
                    row[3 * row[0] + 3] = next;
                    row[0] += 1;
                }
                following[edge] = -1;
                edge = next;
            }
        }
    }
    return row;
}

// ---- The surface ----

// A bit for each of the three edges from corner 0 that the surface crosses.
function int _crossings(int code) =
    sum{ shift_left(int(_has(code, 0) != _has(code, shift_left(1, axis))), axis) | axis in 0..<3 };

function int _bits(int three) = shift_right(0xE994, 2 * three) % 4;

// Cubes past the last sample repeat it, so that every edge starts at corner 0 of some cube.
function auto _codes<E,n,h,w>(tensor<E>[n,h,w] x, auto is_inside) {
    auto plane = function(int k) {
        auto pair = function(int kk, int j, int i) =
            int(is_inside(x[kk, j, i])) + 4 * int(is_inside(x[kk, min(j + 1, h - 1), i]));
        auto sides = [ uint8(pair(k, j, i) + 16 * pair(min(k + 1, n - 1), j, i)) | j in 0..<h, i in 0..<w ];
        return [ sides[j, i] + 2 * (sides[j, i + 1] if i + 1 < w else sides[j, i]) | j in 0..<h, i in 0..<w ];
    };
    return reshape([ plane(k) | k in 0..<n ], {n * h * w});
}

// The places of the cubes that the surface enters.
function auto _entered<m>(tensor<uint8>[m] codes) {
    const int block = 32;
    auto is_mixed = function(int i) = int(codes[i] + 1 > 1);
    auto counts = [ sum{ is_mixed(b * block + i) | i in 0..<block } | b in 0..<m / block ];
    auto places = full({sum(counts) + block}, 0);
    int found = 0;
    foreach (int b in 0..m / block) {
        if (b == m / block || counts[b] > 0) {
            foreach (int i in b * block..<min(b * block + block, m)) {
                places[found] = i;
                found += is_mixed(i);
            }
        }
    }
    return places[0..<found];
}

function auto _surface<E,n,h,w>(tensor<E>[n,h,w] x, auto level, auto to_world_, bool is_mirrored) {
    auto table = [ _triangles(code) | code in 0..<256 ];
    auto codes = _codes(x, function(E value) = value > level);
    auto places = _entered(codes);
    int count = length(places);
    auto values = _axes.flat(x);
    auto strides = {1, w, h * w};
    auto index = function(int place) = {place % w, place / w % h, place / w / h};
    auto is_whole = function(int place) = all(index(place) < {w, h, n} - 1);

    auto crossings = [ _crossings(codes[place]) | place in places ];
    auto first = full({count + 1}, 0);
    int64 total = 0;
    foreach (int cube in 0..<count) {
        first[cube + 1] = first[cube] + _bits(crossings[cube]);
        total += table[codes[places[cube]], 0] * int(is_whole(places[cube]));
    }
    auto vertices = zeros[first[count],3];
    auto triangles = full({int(total), 3}, 0);
    auto cubes = full({4}, 0); // the first at or after this one, in each row that it touches
    int made = 0;
    foreach (int cube in 0..<count) {
        int place = places[cube];
        auto at = index(place);
        int vertex = first[cube];
        foreach (int axis in 0..<3) {
            if (_has(crossings[cube], axis)) {
                auto here = _floating(values[place]);
                real share = real((level - here) / (_floating(values[place + strides[axis]]) - here));
                vertices[vertex] = to_world_([ at[a] + (where(share == share, share, 0.5) if a == axis else 0)
                                               | a in 0..<3 ]);
                vertex += 1;
            }
        }
        if (all(at < {w, h, n} - 1)) {
            foreach (int row in 0..<4) {
                int wanted = place + row % 2 * w + row / 2 * h * w;
                while (cubes[row] < count && places[cubes[row]] < wanted) { cubes[row] += 1; }
            }
            auto vertex_on = function(int edge) {
                int corner = edge / 3;
                int row = corner / 2;
                int wanted = place + corner % 2 + row % 2 * w + row / 2 * h * w;
                int owner = cubes[row] + int(places[cubes[row]] < wanted);
                return first[owner] + _bits(bit_and(crossings[owner], shift_left(1, edge % 3) - 1));
            };
            int code = codes[place];
            foreach (int t in 0..<table[code, 0]) {
                triangles[made] = [vertex_on(table[code, 3 * t + 1]),
                                   vertex_on(table[code, 3 * t + 2 + int(is_mirrored)]),
                                   vertex_on(table[code, 3 * t + 3 - int(is_mirrored)])];
                made += 1;
            }
        }
    }
    return (vertices, triangles);
}

// The vertices, and the triangles, which run anticlockwise as seen from the lower values.
function auto surface(auto x, auto level, auto to_world_, bool is_mirrored) {
    // A cube has at most five triangles.
    _axes.extent(5 * int64(_axes.count(shape(x))) / 4);
    return _unchecked(_surface)(x, level, to_world_, is_mirrored);
}
