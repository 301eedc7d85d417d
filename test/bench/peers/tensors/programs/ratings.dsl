// The squared error of 100,000 ratings under a product of two tables of embeddings, and its gradient.

const int N = 100000;

struct Tables { tensor[5000,32] users; tensor[2000,32] films; }

export function real loss(Tables t, tensor<int>[N] user, tensor<int>[N] film, tensor[N] rating) =
    mean{ (t.users[user[k]] • t.films[film[k]] - rating[k])^2 | k in 0..<N };

export function (real, Tables) loss_and_grad(Tables t, tensor<int>[N] user, tensor<int>[N] film, tensor[N] rating) =
    value_and_grad(loss)(t, user, film, rating);
