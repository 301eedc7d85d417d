// Renders the head in an MRI scan, with a corner cut away to show the brain.
//
//   dslc render.dsl && ./render -scan /usr/share/mricron/templates/ch2.nii.gz -o head.png

input image(3)[] scan ("a T1-weighted scan of a head, in RAS millimetres");
input int res ("width and height of the picture, in pixels") = 900;
input real skin ("the value at which the skin begins") = 38;
input vec3 corner ("what lies right of, before and above this point is cut away") = [-12, -22, 14];

auto smooth = bspln3 ⊛ border(scan, 0);  // for the surface
auto sharp = ctmr ⊛ clamp(scan);         // for the faces of the cut

vec3 eye = [330, 470, 270];
vec3 target = [0, -10, 2];
vec3 forward = normalize(target - eye);
vec3 right = normalize(forward × [0, 0, 1]);
vec3 down = forward × right;
vec3 light = normalize([0.75, 0.38, 0.8]);

function bool isCut(vec3 p) = all(p > corner);

// Bone and fluid are dark in the scan, but on the faces of the cut they should leave no holes.
function bool isSolid(vec3 p) = !isCut(p) && smooth(p) > (4 if all(p + 1.2 > corner) else skin);

// How far a ray goes before it meets the head, or `far` if it never does.
function real distanceAlong(vec3 from, vec3 dir, real near, real far) {
    real t = near;
    while (t < far && !isSolid(from + t * dir)) {
        t += 1;
    }
    if (t >= far) {
        return far;
    }
    real step = 0.5;
    foreach (int halving in 1..8) {
        t += -step if isSolid(from + (t - step) * dir) else 0;
        step /= 2;
    }
    return t;
}

function vec3 shade(vec3 p, vec3 dir) {
    vec3 normal = -normalize(∇smooth(p));
    vec3 colour = [0.88, 0.68, 0.56];
    real gloss = 0.18;
    if (isCut(p - 0.02 * dir)) {
        normal = identity[3][argmin(p - corner)];
        real value = clamp(0, 1, sharp(p) / 118);
        colour = 1.2 * [value^1.4, 0.95 * value^2, 0.85 * value^2.4];
        gloss = 0;
    }
    real lit = 1 if distanceAlong(p + 2 * normal, light, 1, 90) == 90 else 0.25;
    real diffuse = 0.3 * |normal • dir| + 0.7 * lit * max(0, normal • light);
    real highlight = gloss * lit * max(0, normal • normalize(light - dir))^40;
    return (0.15 + diffuse + highlight) * colour;
}

strand ray(int row, int col) {
    vec2 screen = ([col, row] + 0.5) / res - 0.5;
    vec3 dir = normalize(forward + 0.39 * (screen[0] * right + screen[1] * down));
    output vec3 colour = lerp([0.13, 0.16, 0.23], [0.02, 0.02, 0.04], 1.4 * |screen|);

    update {
        real far = |target - eye| + 130;
        real t = distanceAlong(eye, dir, far - 260, far);
        if (t < far) {
            colour = clamp(0, 1, shade(eye + t * dir, dir));
        }
        stabilize;
    }
}

create_array { ray(row, col) | row in 0..<res, col in 0..<res }
