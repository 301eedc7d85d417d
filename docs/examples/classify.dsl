// Trains a small network to tell three spirals apart, and draws the regions that it learns.
//
//   dslc run classify.dsl -- -o classify.png

import nn;
import optim;

input int steps ("steps of Adam") = 400;

const int count = 300;
const int hidden = 32;
struct Net { tensor[2,hidden] w1; tensor[hidden] b1; tensor[hidden,3] w2; tensor[3] b2; }

// Repeatable numbers that fill -1..1 evenly.
function real noise(int k) = 2 * fmod(k * k * 0.618034, 1.0) - 1;

function vec2 spiral(int i) {
    real radius = 0.08 + 0.85 * i / count;
    real angle = 2 * π * (i % 3) / 3 + 5 * radius + 0.3 * noise(i);
    return radius * [cos(angle), sin(angle)];
}
tensor[count,2] points = [ spiral(i) | i in 0..<count ];

function tensor[3] scores(Net net, vec2 p) = tanh(p • net.w1 + net.b1) • net.w2 + net.b2;
function real loss(Net net) = -mean{ nn.log_softmax(scores(net, points[i]))[i % 3] | i in 0..<count };

Net untrained = Net(
    w1=[ 3 * noise(2 * j + i + 1) | i in 0..<2, j in 0..<hidden ], b1=[ noise(j + 70) | j in 0..<hidden ],
    w2=zeros[hidden,3], b2=zeros[3]);
auto (net, losses) = optim.adam(loss, untrained, steps, rate=0.05);

print("loss ", losses[0], " -> ", loss(net), "\n");
print("right ", sum{ int(argmax(scores(net, points[i])) == i % 3) | i in 0..<count }, " of ", count, "\n");

tensor[3,3] palette = [[0.0, 0.45, 0.7], [0.9, 0.6, 0.0], [0.0, 0.6, 0.5]];
function vec3 colour(int[2] pixel) {
    vec2 p = [pixel[0] - 159.5, 159.5 - pixel[1]] / 160;
    int closest = argmin([ |points[i] - p| | i in 0..<count ]);
    if (|points[closest] - p| < 0.017) { return palette[closest % 3]; }
    return 0.65 + 0.35 * nn.softmax(scores(net, p)) • palette;
}
output auto picture = make_image({320, 320}, [0, 0], identity[2], colour);
