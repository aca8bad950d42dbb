"""Each function adds an op whose indices a call has to keep in range, or gives None."""

from dataclasses import replace

from elements import BOOL, I32, I64
from extents import Extent, extents_of, restated, with_extents
from graph import Tensor


def with_offset(b, value, add):
    """Has `add` make an op in which `@_offset` is `value`: an input, or an extent."""
    if b.chance(0.3):
        extent = restated(b, Extent(value))
        lines, sources = extent.lines("@_offset"), [x for x, _ in extent.sources]
    else:
        element, shift = b.rng.choice([I32, I64]), b.rng.choice([0, 0, 3])
        values = [element.encode(number) for number in (7, value - shift)]
        given = b.add(Tensor(element, (2,), (False,), values=values))
        given.bound = b.chance(0.1)
        lines, sources = (
            [
                "@_one = arith.constant 1 : index",
                f"@_shift = arith.constant {shift} : index",
                f"@_given = tensor.extract {given.name}[@_one] : {given.type}",
                f"@_index = arith.index_cast @_given : {element.name} to index",
                "@_offset = arith.addi @_index, @_shift : index",
            ],
            [given],
        )
    result = add()
    result.text = "\n".join([*lines, result.text])
    result.operands += sources
    return result


def choose_part(b, x):
    """An axis of `x`, and the offset and the length of a part of it."""
    axis = b.rng.randrange(x.rank)
    offset = b.rng.randint(0, x.shape[axis])
    room = x.shape[axis] - offset
    return axis, offset, b.rng.choice([room, min(room, 1), b.rng.randint(0, room)])


def dynamic_slice(b, x):
    if not x.rank:
        return None
    axis, offset, length = choose_part(b, x)
    extents = extents_of(x)
    extents[axis] = restated(b, replace(extents[axis], value=length))
    syntax = f"dynamic_slice {{}} axis {axis} at @_offset"
    return with_offset(
        b, offset, lambda: with_extents(b, syntax, [x], x.element, extents)
    )


def update(b, x):
    """Writes into `x`, or writes `x` into something longer."""
    if not x.rank:
        return None
    axis, offset, length = choose_part(b, x)
    is_whole = b.chance()
    shape = list(x.shape)
    shape[axis] = length if is_whole else shape[axis] + offset + b.rng.choice([0, 2])
    if not b.fits(shape):
        return None
    other = b.leaf(x.element, shape)
    if b.chance(0.3):
        other = b.eltwise("negate", other)
    part, whole = (other, x) if is_whole else (x, other)
    syntax = f"update {{}} into {{}} axis {axis} at @_offset"
    return with_offset(
        b,
        offset,
        lambda: b.op(syntax, [part, whole], x.element, whole.shape, whole.dynamic),
    )


def check(b, x):
    """A check that holds in the tensor, and not in the zeros around it."""
    truths = b.leaf(BOOL, x.shape, lambda: 1)
    syntax = 'check {} where {} else "expected truth"'
    return b.op(syntax, [x, truths], x.element, x.shape, x.dynamic)
