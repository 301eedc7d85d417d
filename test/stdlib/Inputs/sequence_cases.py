"""Control, dynamic, evaluation, sparse, ragged and custom."""

import math

import numpy as np
from cases import INPUTS, case, exact, reals, rng
from scipy import sparse, special

corners = reals(30, 2, low=0, high=2)
INPUTS.update(boxes=np.hstack([corners, corners + 1]), scores=reals(30, low=0, high=1))
INPUTS.update(rows=list(reals(4, 2)), order=[3, 0, 3], many=[*rng.integers(-9, 9, 45)])
INPUTS.update(values=list(reals(6)), splits=[0, 2, 2, 6], tied=np.array([2, np.nan, -1, 2, 0, -1]))
INPUTS.update(entries=np.array([[3, 1], [0, 2], [3, 0]]), owners=[2, 0, 2])

# A graph's branches and loops are statements here.
case("If Switch Merge", "a if v[0] < v[1] else -a * a", lambda a, v: a if v[0] < v[1] else -a * a)
case(
    "While Enter Exit NextIteration LoopCond",
    "halved(positive[0, 0] * 100)",
    lambda positive: math.frexp(positive[0, 0] * 100)[0],
)
case("TensorArray.create TensorList.Reserve", "lists.repeat(v, three)", lambda v, three: [v] * 3)
case("TensorArray.Read TensorList.GetItem", "rows[three]", lambda rows, three: rows[3])
exact(
    "TensorArray.Write TensorList.SetItem",
    "auto s = rows; s[1] = [8, 9]; s",
    lambda rows: [rows[0], [8, 9], *rows[2:]],
)
case(
    "TensorArray.Gather TensorList.Gather",
    "lists.take(rows, order)",
    lambda rows, order: [rows[i] for i in order],
)
case(
    "TensorArray.Scatter TensorList.Scatter",
    "lists.put(values, order, v)",
    lambda values, order, v: [v[1], *values[1:3], v[2], *values[4:]],
)
case("TensorArray.Concat TensorList.Concat", "lists.concat(rows)", lambda rows: np.ravel(rows))
case(
    "TensorArray.Split TensorList.Split",
    "lists.split(values, 3)",
    lambda values: np.split(np.array(values), 2),
)
case("TensorArray.Size TensorList.Length", "length(rows)", lambda rows: len(rows))
exact("TensorArray.Close TensorList.Empty", "auto s = rows; s = {}; s", lambda rows: [])
case("TensorList.FromTensor", "{ row | row in m }", lambda m: list(m))
case("TensorList.Stack", "lists.stack(rows, 4)", lambda rows: np.stack(rows))
case("TensorList.PushBack", "values @ v[0]", lambda values, v: [*values, v[0]])
exact(
    "TensorList.PopBack",
    "auto (rest, last) = lists.pop(rows); rest, last",
    lambda rows: (rows[:-1], rows[-1]),
)
exact(
    "TensorList.Resize",
    "lists.resize(order, 5, -1), lists.resize(order, 1, -1), lists.slice(order, 1, 3)",
    lambda order: ([*order, -1, -1], order[:1], order[1:3]),
)


def suppress(boxes, scores, limit, overlap, floor, sigma=np.inf):
    """For boxes of area 1."""
    scores, kept = scores.copy(), {}
    while len(kept) < limit and scores.max() > floor:
        best = int(scores.argmax())
        kept[best] = scores[best]
        shared = np.clip(1 - abs(boxes[:, :2] - boxes[best, :2]), 0, 1).prod(1)
        iou = shared / (2 - shared)
        scores *= np.exp(-(iou**2) / (2 * sigma)) * (iou <= overlap)
        scores[best] = 0
    return list(kept), list(kept.values())


def padded_to(count, items):
    return [*items, *[0] * (count - len(items))], len(items)


def first_occurrences(items):
    distinct = list(dict.fromkeys(items))
    return distinct, [distinct.index(item) for item in items]


exact(
    "NonMaxSuppression.plain",
    "vision.nms(boxes, scores, 6, 0.3, 0.1)",
    lambda boxes, scores: suppress(boxes, scores, 6, 0.3, 0.1)[0],
)
exact(
    "NonMaxSuppression.padded",
    "auto (kept, n) = vision.nms_padded(boxes, scores, 20, 0.1); kept, n",
    lambda boxes, scores: padded_to(20, suppress(boxes, scores, 20, 0.1, 0)[0]),
)
exact(
    "NonMaxSuppression.soft",
    "auto (kept, final) = vision.soft_nms(boxes, scores, 25, 0.25, 0.7, 0.2); kept, final",
    lambda boxes, scores: suppress(boxes, scores, 25, 0.7, 0.2, 0.25),
)
case("Where", "arrays.argwhere(t > 1)", lambda t: np.argwhere(t > 1))
exact(
    "ListDiff",
    "auto (kept, at) = sorting.setdiff(many, p); kept, at, sorting.isin(p, many)",
    lambda many, p: (
        np.array(many)[~np.isin(many, p)],
        np.flatnonzero(~np.isin(many, p)),
        np.isin(p, many),
    ),
)

exact(
    "TopK",
    "auto (best, at) = sorting.top_k(t, 2, axis=1); best, at",
    lambda t: (-np.sort(-t, 1)[:, :2], np.argsort(-t, 1)[:, :2]),
)
case("TopK", "sorting.sort(m) * m", lambda m: np.sort(m) * m)
exact("TopK", "sorting.argsort(tied)", lambda tied: np.argsort(tied, kind="stable"))
exact(
    "TopK",
    "sorting.order(many, descending=true), sorting.sorted(many)",
    lambda many: (np.argsort(-np.array(many), kind="stable"), sorted(many)),
)
exact("Unique", "auto (x, at) = sorting.unique(many); x, at", lambda many: first_occurrences(many))
for operation, side in [("LowerBound", "left"), ("UpperBound", "right")]:
    oracle = (lambda s: lambda many, p: np.searchsorted(sorted(many), p, s))(side)
    case(operation, f'sorting.searchsorted(sorting.sorted(many), p, "{side}")', oracle)


def segment_sums(rows, order, owners):
    return sparse.coo_array((np.ones(len(order)), (owners, order))) @ np.array(rows)


exact(
    "SparseFillEmptyRows",
    "auto (at, x, empty) = sparse.fill_empty_rows(entries, v, 4, 9); at, x, empty",
    lambda entries, v: (
        [entries[1], [1, 0], [2, 0], entries[0], entries[2]],
        [v[1], 9, 9, v[0], v[2]],
        ~np.isin(range(4), entries[:, 0]),
    ),
)
case(
    "SparseReshape",
    "sparse.reshape(entries, {4, 3}, {2, -1, 2})",
    lambda entries: np.transpose(
        np.unravel_index(np.ravel_multi_index(entries.T, (4, 3)), (2, 3, 2))
    ),
)
case("SparseSegmentSum", "sparse.segment_sum(rows, order, owners)", segment_sums)
case(
    "SparseSegmentMean",
    "sparse.segment_mean(rows, order, owners)",
    lambda rows, order, owners: (
        segment_sums(rows, order, owners) / np.maximum(np.bincount(owners), 1)[:, None]
    ),
)

exact(
    "RaggedGather",
    "auto (x, at) = ragged.gather(values, splits, {2, 1, 0}); x, at",
    lambda values, splits: (values[2:] + values[:2], [0, 4, 4, 6]),
)
exact(
    "RaggedRange",
    "auto (x, at) = ragged.range(q, p, q); x, at",
    lambda p, q: (
        np.concatenate([np.arange(*row) for row in zip(q, p, q, strict=True)]),
        np.cumsum([0] + [len(range(*row)) for row in zip(q, p, q, strict=True)]),
    ),
)
case(
    "RaggedTensorToTensor",
    "ragged.to_tensor(values, splits, 4, 3, 0)",
    lambda values, splits: [np.pad(row, (0, 3))[:3] for row in np.split(values, splits[1:])],
)

exact("Custom", "j0(float64(a))", lambda a: special.j0(a))
