// The score of the best path to each of 64 states after 5,000 observations.

export function tensor[64] viterbi(tensor[64,64] moves, tensor[64,20] emissions, tensor<int>[5000] seen) {
    auto best = zeros[64];
    foreach (int symbol in seen) {
        best = [ max{ best[i] + moves[i, j] | i in 0..<64 } + emissions[j, symbol] | j in 0..<64 ];
    }
    return best;
}
