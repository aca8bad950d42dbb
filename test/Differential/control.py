"""Loops and branches, as exporters and tilers write them.

What they carry has the type of one tensor, so that any of those can be yielded
for any other. That makes swaps, repeats and values that only pass through.
"""

from dataclasses import dataclass, replace

from elements import BOOL, I32, is_float
from graph import Tensor

MOST_DEPTH = 2


@dataclass(eq=False)
class Group(Tensor):
    """The text of an `scf` op, whose results other tensors stand for."""

    may_be_returned = False
    may_be_used = False


class Body:
    """The tensors that are added from its creation until `close`."""

    def __init__(self, b, x, step):
        self.b, self.x, self.step = b, x, step
        self.before = list(b.tensors)
        # Those with the type of `x`.
        self.pool = [x]

    def define(self, like, text="", operands=()):
        tensor = Tensor(like.element, like.shape, like.dynamic, text=text)
        tensor.operands = list(operands)
        return self.b.add(tensor)

    def argument(self):
        self.pool.append(self.define(self.x))
        return self.pool[-1]

    def pick(self):
        return self.b.rng.choice(self.pool[-3:] if self.b.chance(0.7) else self.pool)

    def grow(self, depth):
        """Adds a few ops, and gives the last of any type."""
        b, x, last = self.b, self.x, self.pick()
        kinds = ["add", "sub", "max"] + ["xor"] * (not is_float(x.element))
        for _ in range(b.rng.randint(0, 4)):
            if depth < MOST_DEPTH and b.chance(0.2):
                new = b.rng.choice(MAKERS)(b, self.pick(), self.step, depth + 1)
            elif b.chance(0.6):
                operands = [self.pick(), self.pick()]
                syntax = f"binary {b.rng.choice(kinds)} {{}}, {{}}"
                new = b.elementwise(syntax, operands, x.element, plain=True)
            else:
                new = self.step(self.pick())
                if new and new.may_be_used and b.fits(new.shape):
                    last = new
                # Extents that happen to agree need not be known to.
                if any(x.dynamic):
                    continue
            if new and new.may_be_used and new.type == x.type:
                self.pool.append(new)
        return last

    def close(self, yielded):
        """The lines of the ops that `yielded` need, and what they take from outside."""
        b = self.b
        inner = [t for t in b.tensors if t not in self.before and t.text is not None]
        b.tensors = [t for t in b.tensors if t not in inner]
        needed = set(yielded)
        for tensor in reversed(inner):
            if tensor in needed:
                needed.update(tensor.operands)
        texts = (t.text.replace("@", t.name) for t in inner if t in needed)
        lines = [f"  {line}" for text in texts for line in text.splitlines()]
        return lines, [t for t in b.tensors if t in needed]


def names(tensors):
    return ", ".join(tensor.name for tensor in tensors)


def types(tensors):
    return ", ".join(tensor.type for tensor in tensors)


def finish(b, lines, operands, results):
    """Adds the op in `lines`, and gives the first of `results`, which it names."""
    group = b.add(Group(I32, (), (), text="\n".join(lines), operands=operands))
    made = [
        replace(
            x, text=f"@ = postfuse.reorder {group.name}#{at} : {x.type} -> {x.type}"
        )
        for at, x in enumerate(results)
    ]
    for tensor in made:
        tensor.operands, tensor.values, tensor.bound = [group], [], False
        b.add(tensor)
    return made[0]


def plain_leaf(b, element, shape, dynamic, draw=None):
    rates = b.layout_rate, b.sparse_rate
    b.layout_rate = b.sparse_rate = 0
    leaf = b.leaf(element, shape, draw, dynamic=dynamic)
    b.layout_rate, b.sparse_rate = rates
    return leaf


def sequence_of(b, x, count):
    """A leaf with an axis of `count` among those of `x`, and that axis."""
    axis = b.rng.choice([0, b.rng.randint(0, x.rank)])
    shape = [*x.shape[:axis], count, *x.shape[axis:]]
    dynamic = [*x.dynamic[:axis], b.chance(b.dynamic_rate), *x.dynamic[axis:]]
    return plain_leaf(b, x.element, shape, dynamic), axis


def can_be_row(x):
    """Upstream's verifier refuses any offset on an axis that is always empty."""
    return (0, False) not in zip(x.shape, x.dynamic, strict=True)


def access_row(body, whole, axis, offset, row, is_written=False):
    """Takes a row like `row` from `whole`, or puts `row` into it."""
    lines, sizes = [], []
    for at, extent in enumerate(row.shape):
        sizes.append(f"@_{at}" if row.dynamic[at] else str(extent))
        if row.dynamic[at]:
            lines.append(f"@_axis{at} = arith.constant {at} : index")
            lines.append(f"@_{at} = tensor.dim {row.name}, @_axis{at} : {row.type}")
    offsets = ["0"] * row.rank
    offsets.insert(axis, offset)
    sizes.insert(axis, "1")
    lists = (offsets, sizes, ["1"] * len(sizes))
    place = whole.name + " ".join(f"[{', '.join(entries)}]" for entries in lists)
    lines.append(
        f"@ = tensor.insert_slice {row.name} into {place}"
        f" : {row.type} into {whole.type}"
        if is_written
        else f"@ = tensor.extract_slice {place} : {whole.type} to {row.type}"
    )
    return body.define(whole if is_written else row, "\n".join(lines), [whole, row])


def counted_loop(b, x, step, depth):
    count = b.rng.choice([0, 1, 2, 3, 3, 4])
    counter = plain_leaf(b, I32, [count], [b.chance(0.5)])
    name = f"%i{next(b.numbers)}"
    # The rows are taken in either order, and the last may be left out.
    offsets = [f"{name}_index", f"{name}_back"]
    length = count + b.rng.randint(0, 1)
    read, read_axis = sequence_of(b, x, length)
    initial = [x, *b.rng.choices([x, plain_leaf(b, x.element, x.shape, x.dynamic)])]
    initial = [tensor if tensor.type == x.type else x for tensor in initial]

    body = Body(b, x, step)
    carried = [body.argument() for _ in initial]
    row_dynamic = read.dynamic[:read_axis] + read.dynamic[read_axis + 1 :]
    if row_dynamic == x.dynamic and can_be_row(x):
        body.pool.append(access_row(body, read, read_axis, b.rng.choice(offsets), x))
    if b.chance(0.3):
        text = (
            f"@_scalar = arith.index_cast {name}_index : index to i32\n"
            "@ = tensor.from_elements @_scalar : tensor<i32>"
        )
        number = body.define(Tensor(I32, (), ()), text)
        operands = [body.pick(), b.cast(number, x.element)]
        body.pool.append(
            b.elementwise("binary add {}, {}", operands, x.element, plain=True)
        )
    last = body.grow(depth)
    yielded = [body.pick() for _ in initial]

    row = last if not any(last.dynamic) and not last.layout else body.pick()
    if row.element.width >= 8 and can_be_row(row) and b.chance(0.7):
        whole, axis = sequence_of(b, row, length)
        if whole.text is None:
            initial.append(whole)
            carried.append(body.define(whole))
            if b.chance(0.3):
                row = access_row(body, carried[-1], axis, b.rng.choice(offsets), row)
            offset = b.rng.choice(offsets)
            yielded.append(access_row(body, carried[-1], axis, offset, row, True))

    inner, outer = body.close(yielded)
    pairs = ", ".join(
        f"{x.name} = {y.name}" for x, y in zip(carried, initial, strict=True)
    )
    lines = [
        f"{name}_0 = arith.constant 0 : index",
        f"{name}_1 = arith.constant 1 : index",
        f"{name}_count = tensor.dim {counter.name}, {name}_0 : {counter.type}",
        f"{name}_last = arith.subi {name}_count, {name}_1 : index",
        f"@:{len(initial)} = scf.for {name}_index = {name}_0 to {name}_count",
        f"    step {name}_1 iter_args({pairs}) -> ({types(initial)}) {{",
        f"  {name}_back = arith.subi {name}_last, {name}_index : index",
        *inner,
        f"  scf.yield {names(yielded)} : {types(yielded)}",
        "}",
    ]
    return finish(b, lines, [counter, *initial, *outer], initial)


def while_loop(b, x, step, depth):
    limit = plain_leaf(b, I32, (), (), lambda: b.rng.randint(-1, 4))
    name = f"%i{next(b.numbers)}"
    body = Body(b, x, step)
    carried = [body.argument() for _ in range(2)]
    body.grow(depth)
    yielded = [body.pick() for _ in carried]
    inner, outer = body.close(yielded)
    signature = f"{types(carried)}, i32"
    arguments = ", ".join(f"{tensor.name}: {tensor.type}" for tensor in carried)
    lines = [
        f"{name}_1 = arith.constant 1 : i32",
        f"{name}_limit = tensor.extract {limit.name}[] : {limit.type}",
        f"@:3 = scf.while ({name}_a = {x.name}, {name}_b = {x.name},",
        f"    {name}_n = {name}_1) : ({signature}) -> ({signature}) {{",
        f"  {name}_test = arith.cmpi sle, {name}_n, {name}_limit : i32",
        f"  scf.condition({name}_test) {name}_b, {name}_a, {name}_n : {signature}",
        "} do {",
        f"^body({arguments}, {name}_n: i32):",
        *inner,
        f"  {name}_next = arith.addi {name}_n, {name}_1 : i32",
        f"  scf.yield {names(yielded)}, {name}_next : {signature}",
        "}",
    ]
    return finish(b, lines, [limit, x, *outer], carried)


def branch(b, x, step, depth):
    condition = plain_leaf(b, BOOL, (), ())
    name = f"%i{next(b.numbers)}"
    operands, results = [condition], [x] * b.rng.randint(1, 2)
    lines = [f"{name} = tensor.extract {condition.name}[] : {condition.type}"]
    for head in (
        f"@:{len(results)} = scf.if {name} -> ({types(results)}) {{",
        "} else {",
    ):
        body = Body(b, x, step)
        body.grow(depth)
        yielded = [body.pick() for _ in results]
        inner, outer = body.close(yielded)
        lines += [head, *inner, f"  scf.yield {names(yielded)} : {types(yielded)}"]
        operands += outer
    return finish(b, [*lines, "}"], operands, results)


MAKERS = [counted_loop, counted_loop, while_loop, branch]


def control_flow(b, x, step):
    """`step` tries a random step on a tensor."""
    if x.layout or x.element is BOOL or not b.fits([5, *x.shape]):
        return None
    return b.rng.choice(MAKERS)(b, x, step, 0)
