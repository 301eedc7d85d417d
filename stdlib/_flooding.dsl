// The watershed: labels spread from markers, the lowest ground first. Not for programs.
//
// The water never falls, so one sort takes the place of a heap: each height has a queue of its own.
// Only those of one band of heights exist at a time, so they stay in the cache. A higher sample waits in
// the list of its band.
import _axes;
import _keys;

const int _band = 8192;

// Each sample's height, as the number of samples that are lower, and the lowest height in each band. These
// are also where the queues and the lists start.
function auto _levels<E,m>(tensor<E>[m] relief) {
    auto keys = _keys.of(relief, false);
    auto order = _keys.order(keys);
    auto sorted = [ keys[place] | place in order ];
    auto levels = full({m}, 0);
    auto lowest = full({m / _band + 1}, m);
    int level = 0;
    foreach (int rank in 0..<m) {
        level = where(sorted[rank] == sorted[level], level, rank);
        levels[order[rank]] = level;
        lowest[level / _band] = min(lowest[level / _band], level);
    }
    return (levels, lowest);
}

// The steps to the neighbours in a volume of these sizes, the nearest first.
function auto _neighbours(auto sizes, auto margins, int connectivity) = {
    (k * sizes[1] + j) * sizes[2] + i
    | axes in 1..connectivity, k in -margins[0]..margins[0], j in -margins[1]..margins[1],
      i in -margins[2]..margins[2], abs(k) + abs(j) + abs(i) == axes
};

function auto _flooded<L,n,h,w>(auto relief, tensor<L>[n,h,w] markers, auto is_open, int connectivity) {
    auto margins = {int(n > 1), int(h > 1), 1};
    auto sizes = {n + 2 * margins[0], h + 2 * margins[1], w + 2};
    int count = n * h * w;
    auto (levels, lowest) = _levels(_axes.flat(stop_gradient(relief)));
    auto steps = _neighbours(sizes, margins, connectivity);

    // A cell holds its level until it is reached, and then -2 less the place of its marker.
    const int closed = -1;
    auto cells = full({sizes[0] * sizes[1] * sizes[2]}, closed);
    auto lists = full({count, 2}, 0);
    auto ends = lowest;
    auto cell = function(int k, int j, int i) = ((k + margins[0]) * sizes[1] + j + margins[1]) * sizes[2] + i + 1;
    foreach (int k in 0..<n) {
        foreach (int j in 0..<h) {
            foreach (int i in 0..<w) {
                int place = (k * h + j) * w + i;
                int level = levels[place];
                if (is_open(k, j, i)) {
                    cells[cell(k, j, i)] = level;
                    if (markers[k, j, i] != L(0)) {
                        cells[cell(k, j, i)] = -2 - place;
                        lists[ends[level / _band]] = [cell(k, j, i), level];
                        ends[level / _band] += 1;
                    }
                }
            }
        }
    }

    // What lies below the water waits behind the queue at hand.
    auto rising = full({count}, 0);
    auto queues = full({count}, 0);
    foreach (int band in 0..<length(lowest)) {
        int first = band * _band;
        auto lengths = full({_band}, 0);
        foreach (int entry in lowest[band]..<ends[band]) {
            int above = lists[entry, 1] - first;
            queues[above + lengths[above]] = lists[entry, 0];
            lengths[above] += 1;
        }
        foreach (int level in 0..<min(_band, count - first)) {
            int waiting = lengths[level];
            int tail = 0;
            int head = 0;
            while (head < waiting + tail) {
                int from = queues[level + head] if head < waiting else rising[head - waiting];
                int owner = cells[from];
                foreach (int step in steps) {
                    int height = cells[from + step];
                    if (height >= 0) {
                        cells[from + step] = owner;
                        int above = height - first;
                        if (above <= level) {
                            rising[tail] = from + step;
                            tail += 1;
                        } else if (above < _band) {
                            queues[above + lengths[above]] = from + step;
                            lengths[above] += 1;
                        } else {
                            lists[ends[height / _band]] = [from + step, height];
                            ends[height / _band] += 1;
                        }
                    }
                }
                head += 1;
            }
        }
    }
    auto labels = _axes.flat(markers);
    auto label = function(int owner) = where(owner < closed, labels[max(-2 - owner, 0)], L(0));
    return [ label(cells[cell(k, j, i)]) | k in 0..<n, j in 0..<h, i in 0..<w ];
}

// `is_open(k, j, i)` tells the samples that the water may enter.
function auto flooded(auto relief, auto markers, auto is_open, int connectivity) {
    _axes.count({ _axes.extent(int64(n) + 2) | n in shape(markers) });
    return _unchecked(_flooded)(relief, markers, is_open, connectivity);
}
