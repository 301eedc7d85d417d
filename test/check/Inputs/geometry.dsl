const int axes = 2;
struct Box { tensor[axes] corner; tensor[axes] size; }
function real area(Box box, real scale = 1) = scale * product(box.size);
