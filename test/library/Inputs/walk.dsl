// Strands that gather an image's samples along its rows, one each step.
input image(2)[] picture ("what to walk over");
input real gain = 1;
input string title = "untitled";
output string heading = title;
output vec2 corner = origin(picture);

strand Walker(int row) {
    int column = 0;
    output real total = 0;
    output real[] seen = {};
    update {
        assert(gain != 0, "no gain");
        total += gain * picture[column, row];
        seen = seen @ picture[column, row];
        column += 1;
        if (column == size(picture)[0] - row) stabilize;
    }
}
create_array { Walker(row) | row in 0..<size(picture)[1] }
