// Each strand walks along a signal until the signal passes a level.

input image(1)[] signal;
input real level = 0.5;
auto F = tent ⊛ signal;

strand walker(int i) {
    output real x = i;
    update {
        if (F(x) > 2 * level || x > 100) {
            stabilize;
        }
        x += 0.25;
    }
}

create_array { walker(i) | i in 0..<64 }
