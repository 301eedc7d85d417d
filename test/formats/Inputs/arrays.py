import csv

import numpy as np
from oracles import run, same

random = np.random.default_rng(0)
net = {
    "first.w": random.normal(size=(2, 3)).astype("f4"),
    "first.seen": np.arange(5),
    "trained": np.array(True),
}
people = {"name": np.array(["Zoë", 'a,"b"', "=1+1"]), "at": np.arange(6.0).reshape(3, 2)}
points = (random.normal(size=(7, 3)) * 1e3).astype("f2")
np.savez_compressed("net.npz", **net)
np.savez("people.npz", **people)
np.save("points.npy", points)


def convert(*more, status=0):
    inputs = ["-net", "net.npz", "-people", "people.npz", "-points", "points.npy"]
    return run(*inputs, *more, status=status)


convert()
for path, members in {"netOut.npz": net, "peopleOut.npz": people}.items():
    archive = np.load(path)
    assert list(archive) == list(members), list(archive)
    for name, array in members.items():
        assert np.array_equal(archive[name], array), name

for code in ["<f2", ">f4", ">f8"]:
    for order in "CF":
        np.save("other.npy", np.asarray(points, code, order))
        convert("-points", "other.npy", "-o-pointsOut", "out.npy")
        same(np.load("out.npy"), points.astype("f4"), (code, order))

for name, delimiter in {"out.csv": ",", "out.tsv": "\t", "out.txt": " "}.items():
    convert("-o-pointsOut", name)
    same(np.loadtxt(name, "f4", delimiter=delimiter), points.astype("f4"), name)

convert("-o-peopleOut", "people.csv")
with open("people.csv", encoding="utf-8", newline="") as file:
    assert list(csv.reader(file)) == [
        ["name", "at[0]", "at[1]"],
        ["Zoë", "0", "1"],
        ['a,"b"', "2", "3"],
        ["'=1+1", "4", "5"],
    ]

np.savez("short.npz", name=people["name"], at=np.zeros((2, 2)))
assert 'has 3 of "name" but 2 of "at"' in convert("-people", "short.npz", status=1)
assert 'has no member "first.w"' in convert("-net", "people.npz", status=1)
np.save("objects.npy", np.array([None]))
assert "pickled" in convert("-points", "objects.npy", status=1)
