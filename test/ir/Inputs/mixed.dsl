import nn;
import strings;

struct Layer { tensor[40,30] w; tensor[40] b; }
input Layer layer;
input tensor[30][] batch;
input image(2)[] picture;
input string title = "a \"quoted\" {title}\t";

const auto table = [ sin(0.1 * i) | i in 0..<300 ];
function real loss(Layer p) = mean{ sum(nn.log_softmax(p.w • x + p.b)) * table[length(batch)] | x in batch };
function real level(image(2)[] I) = (ctmr ⊛ mirror(I))([0.5, 1.5]);
output Layer slope = grad(loss)(layer);
output auto weights = grad(level)(picture);
print(strings.split(title), nan, "\n");

strand Particle(int i') {
    output vec2 pos = [i', 0];
    update {
        vec2 push = sum{ pos - other.pos | other in sphere(1.5) };
        if (|push| > 3) { die; }
        if (i' == 2) { new Particle(9); }
        pos += push;
        stabilize;
    }
}
create_collection { Particle(i) | i in 0..5 };
