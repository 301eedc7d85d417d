// The squared distances from each of 300 queries to its 5 nearest among 20,000 points.

import sorting;

export function tensor[300,5] neighbours(tensor[300,32] queries, tensor[20000,32] points) {
    auto distances = [ sum((q - p)^2) | q in queries, p in points ];
    auto (least, places) = sorting.top_k(distances, 5, largest=false);
    return least;
}
