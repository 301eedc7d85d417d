// The cross-entropy of a 784-128-10 network on a batch, and its gradient for every weight.

import nn;

const int scale = 1;
input int repeats;
input bool gradient;

const int rows = 64 * scale;
struct Net { tensor[784,128] w1; tensor[128] b1; tensor[128,10] w2; tensor[10] b2; }

function real noise(int k) = sin(real(k % 9973) * (k % 101) + repeats);
tensor[rows,784] x = [ noise(784 * i + j) | i in 0..<rows, j in 0..<784 ];
tensor<int>[rows] label = [ (7 * i + repeats) % 10 | i in 0..<rows ];

function real loss(Net p) {
    auto scores = nn.relu(x • p.w1 + p.b1) • p.w2 + p.b2;
    return -mean{ nn.log_softmax(scores[i])[label[i]] | i in 0..<rows };
}

Net net = Net(
    [ 0.05 * noise(131 * i + j) | i in 0..<784, j in 0..<128 ], zeros[128],
    [ 0.1 * noise(11 * i + j) | i in 0..<128, j in 0..<10 ], zeros[10]);
Net slope = net;
real total = 0;
foreach (int turn in 1..repeats) {
    if (gradient) {
        auto (value, g) = value_and_grad(loss)(net);
        slope = g;
        total += value;
    } else {
        total += loss(net);
    }
    // Each turn depends on the last, so that nothing moves out of the loop.
    net.w1[0, 0] += 1e-9 * total;
}
print(total, " ", sum(slope), "\n");
