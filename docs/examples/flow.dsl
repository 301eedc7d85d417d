// Draws the flow around five vortices by line integral convolution: each pixel is the mean of a
// noise along the streamline that passes through it.
//
//   dslc run flow.dsl -- -o flow.png

input int res ("width and height of the picture, in pixels") = 400;
input int reach ("steps to each side along a streamline") = 25;

// The position and the strength of each vortex.
tensor[5,3] vortices = [[0.3, 0.3, 1], [0.7, 0.35, -1], [0.5, 0.7, 0.8], [0.15, 0.75, -0.5], [0.85, 0.8, -0.6]];
field(2)[] stream(p) = sum{ v[2] * log(|p - v[0..1]|^2 + 0.004) | v in vortices };
auto velocity = [[0, 1], [-1, 0]] • ∇stream;
auto heading = normalize(velocity);

function real speckle(int[2] at) = fmod(|sin(12.9898 * at[0] + 78.233 * at[1])| * 437.585, 1.0);
auto noise = tent ⊛ wrap(make_image({256, 256}, [0, 0], 1.5 / res * identity[2], speckle));

strand pixel(int row, int column) {
    vec2 centre = ([column, row] + 0.5) / res;
    vec2 ahead = centre;
    vec2 behind = centre;
    real total = 0;
    int steps = 0;
    output vec3 colour = zeros[3];

    update {
        ahead += heading(ahead) / res;
        behind -= heading(behind) / res;
        total += noise(ahead) + noise(behind);
        steps += 1;
        if (steps >= reach) { stabilize; }
    }
    stabilize {
        vec3 hue = clerp([0.2, 0.45, 0.9], [1, 0.8, 0.3], |velocity(centre)| / 22);
        colour = hue * clamp(0, 1, 0.65 + 4 * (total / (2 * steps) - 0.5));
    }
}

create_array { pixel(row, column) | row in 0..<res, column in 0..<res }
