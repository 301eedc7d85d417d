"""Writes the programs of random_arrays.py with extents that are known only at run time.

usage: random_sizes.py SEED COUNT

In each case some lengths, 0 and 1 among them, are dynamic wherever they occur. Each comes from
several values, which may be constants after all, and which a check may have compared.
"""

import math
import sys

import random_arrays
from random_arrays import Value, Writer

dynamic = set()


def type_of(value):
    extents = ",".join("?" if n is None or n in dynamic else str(n) for n in value.shape)
    return f"i32[{extents}]" if value.shape else "i32"


Value.type = property(type_of)


class SizeWriter(Writer):
    def case(self, number):
        self.extents = [*self.extents, 0] if number % 3 == 0 else self.extents
        dynamic.clear()
        dynamic.update(n for n in self.extents if self.random.random() < 0.7)
        self.sizes = {}
        for n in sorted(dynamic):
            makers = self.random.choices([self.opaque, self.const], [4, 1], k=2)
            self.sizes[n] = [make(n) for make in makers[: self.random.randint(1, 2)]]
            if self.random.random() < 0.5:
                self.compare(n)
        super().case(number)

    def compare(self, n):
        same = self.op("eq", self.sizes[n][0], self.sizes[n][-1], type_="bool")
        self.lines.append(f'check {same.name} text="they differ"')

    def size(self, n):
        if n in dynamic and self.random.random() < 0.05:
            self.compare(n)
        return self.random.choice(self.sizes[n]) if n in dynamic else self.const(n)

    def reshape(self, array, shape, flag=""):
        sizes = [self.size(n) for n in shape if n in dynamic]
        operands = ", ".join(v.name for v in [array, *sizes])
        return self.op("reshape", operands + flag, shape=shape)

    def map(self, extents, body, combine="stack", element=()):
        sizes = ", ".join(self.size(n).name for n in extents)
        counters = [self.fresh(bound=n) for n in extents]
        result = self.fresh((*extents, *element) if combine == "stack" else element)
        head = f"{result.name} = map {sizes} combine=[{combine}] : {result.type}"
        with self.region(head, counters) as yields:
            part = body(*counters)
            if dynamic.intersection(element):
                part = self.reshape(part, element, self.random.choice(["", " cast"]))
            yields.append(part)
        return result

    def arrays(self, test=lambda shape: None not in shape, hidden=False):
        return [v for v in super().arrays(test) if 0 not in v.shape and len(v.shape) < 3]

    def like(self, shape, depth):
        if 0 not in shape:
            return super().like(shape, depth)
        makers = [self.elementwise] * 2
        if depth > 0:
            makers += [self.branch, self.loop, self.summed, self.reshaped, self.nested]
        return self.random.choice(makers)(shape, depth - 1)

    def reshaped(self, shape, depth):
        if self.random.random() < 0.3 and shape[0] in dynamic:
            return self.joined(shape, depth)
        other = self.random.choice([shape, shape[::-1], (math.prod(shape),), (1, *shape)])
        return self.reshape(self.like(other, depth if len(other) < 3 else 0), shape)

    def joined(self, shape, depth):
        first = self.random.randint(0, shape[0])
        parts = [self.like((rows, *shape[1:]), depth) for rows in (first, shape[0] - first)]
        return self.op("append", *parts, shape=shape)


if __name__ == "__main__":
    random_arrays.Writer = SizeWriter
    sys.exit(random_arrays.main())
