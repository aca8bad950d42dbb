"""Random shapes, layouts and operands, from which graphs are made."""

import itertools
import math
import operator
import string

from elements import BF16, F16, F32, FLOATS, I8, I32, INTEGERS, U8, is_float
from graph import MOST_RANK, SPARSE_STRIDE, Tensor, literal

ELEMENTS = [F32] * 6 + [I32] * 4 + [I8, U8] * 2 + FLOATS + INTEGERS
MOST_IN_LITERAL = 64
# A larger leaf picks its elements from this many, which is quicker.
MOST_VALUES = 500
# Blocks may add this many elements to a tensor, or thrice its own.
MOST_PADDING = 200_000


def divisors(extent):
    return [part for part in range(1, extent + 1) if extent % part == 0] or [1]


def padded(shape, padding):
    return [
        math.ceil(extent / block) * block
        for extent, block in zip(shape, padding, strict=True)
    ]


def broadcast_axes(operands):
    """The extents that `operands` broadcast to, and which of them are dynamic."""
    rank = max(operand.rank for operand in operands)
    shape, dynamic = [1] * rank, [False] * rank
    for operand in operands:
        for axis in range(-operand.rank, 0):
            extent, hidden = operand.shape[axis], operand.dynamic[axis]
            if (extent, hidden) != (1, False):
                is_first = (shape[axis], dynamic[axis]) == (1, False)
                shape[axis] = extent
                dynamic[axis] = hidden and (is_first or dynamic[axis])
    return shape, dynamic


class Builder:
    def __init__(self, rng, size, favourites=()):
        self.rng = rng
        # Integer types that most tensors should have.
        self.favourites = favourites
        self.size = size
        self.tensors = []
        self.numbers = itertools.count()
        # Most graphs lack each of these, so that a fault in one hides no other.
        self.dynamic_rate = rng.choice([0, 0, 0.4])
        self.layout_rate = rng.choice([0, 0, 0.4])
        self.empty_rate = rng.choice([0] * 9 + [0.2])
        self.sparse_rate = rng.choice([0] * 19 + [0.5])
        self.restating_rate = 0
        # A device may flush subnormals, which hides what else it gets wrong.
        self.has_tiny_values = self.chance(0.3)

    def fits(self, shape):
        return math.prod(max(extent, 1) for extent in shape) <= self.size.most_elements

    def chance(self, rate=0.5):
        return self.rng.random() < rate

    def element(self):
        return self.favoured() or self.rng.choice(ELEMENTS)

    def integer(self):
        return self.favoured() or self.rng.choice([I32] * 4 + INTEGERS)

    def favoured(self):
        if self.favourites and self.chance(0.7):
            return self.rng.choice(self.favourites)
        return None

    def scale_element(self):
        return self.rng.choice([F32, F32, F16, BF16])

    def extent(self):
        return 0 if self.chance(self.empty_rate) else self.rng.choice(self.size.extents)

    def shape(self):
        if not self.size.least_elements and self.chance(0.03):
            rank = self.rng.choice([6, 8, MOST_RANK - 1, MOST_RANK])
            return self.shuffled([3, *self.rng.choices([1, 2], k=rank - 1)])
        while True:
            rank = self.rng.choice([0, 1, 2, 2, 2, 3, 3, 4, 5])
            shapes = ([self.extent() for _ in range(rank)] for _ in range(100))
            for shape in filter(self.fits, shapes):
                if math.prod(shape) >= self.size.least_elements:
                    return shape

    def shuffled(self, items):
        return self.rng.sample(list(items), len(items))

    def some_axes(self, rank):
        return [axis for axis in range(rank) if self.chance()]

    def tag(self, rank):
        """A tag, and the multiple to which it pads each axis."""
        letters = string.ascii_lowercase[:rank]
        padding = [1] * rank
        blocks = ""
        for _ in range(self.rng.randint(0, 3) if rank else 0):
            axis = self.rng.randrange(rank)
            extent = self.rng.choice([2, 3, 4, 8, 16])
            padding[axis] *= extent
            blocks += f"{extent}{letters[axis]}"
        order = (x.upper() if x in blocks else x for x in self.shuffled(letters))
        return "".join(order) + blocks, padding

    def layout(self, shape):
        if not shape or not self.chance(self.layout_rate):
            return ""
        if self.chance(0.7):
            tag, padding = self.tag(len(shape))
            most = 4 * math.prod(shape) + MOST_PADDING
            return f'tag<"{tag}">' if math.prod(padded(shape, padding)) <= most else ""
        strides = [0] * len(shape)
        stride = self.rng.choice([1, 1, 2, 3])
        for axis in self.shuffled(range(len(shape))):
            strides[axis] = stride
            stride = stride * max(shape[axis], 1) + self.rng.choice([0, 0, 1, 5])
        return f"strides<{', '.join(map(str, strides))}>"

    def sparse_layout(self, shape):
        """Strides that put a short first axis beyond any 32-bit offset."""
        if not shape or not 1 < shape[0] <= 3 or not self.chance(self.sparse_rate):
            return ""
        inner = (math.prod(shape[axis + 1 :]) or 1 for axis in range(1, len(shape)))
        return f"strides<{', '.join(map(str, [SPARSE_STRIDE, *inner]))}>"

    def overlap(self, tensor):
        """Gives an argument strides at which elements share their memory."""
        strides = self.rng.choices([0, 1, 1, 2, 7], k=tensor.rank)
        tensor.layout = f"strides<{', '.join(map(str, strides))}>"
        indices = itertools.product(*map(range, tensor.shape))
        memory = {}
        tensor.values = [
            memory.setdefault(sum(map(operator.mul, index, strides)), bits)
            for index, bits in zip(indices, tensor.values, strict=True)
        ]

    def value(self, element):
        while True:
            bits = element.random(self.rng)
            if self.has_tiny_values or not 0 < abs(element.decode(bits)) < 1e-12:
                return bits

    def add(self, tensor):
        tensor.name = f"%t{next(self.numbers)}"
        self.tensors.append(tensor)
        return tensor

    def leaf(self, element, shape, draw=None, dynamic=None):
        """An argument or a constant. `draw` gives numbers, if not any will do.

        Unless `dynamic` says so, an extent of 1 is static, so that it repeats.
        """
        shape = tuple(shape)
        count = math.prod(shape)
        values = [
            element.encode(draw()) if draw else self.value(element)
            for _ in range(min(count, MOST_VALUES))
        ]
        if count > MOST_VALUES:
            values = self.rng.choices(values, k=count)
        if count <= MOST_IN_LITERAL and self.chance(0.3):
            return self.constant(element, shape, values, is_splat=self.chance(0.3))
        if dynamic is None:
            dynamic = [x != 1 and self.chance(self.dynamic_rate) for x in shape]
        layout = self.sparse_layout(shape) or self.layout(shape)
        tensor = Tensor(element, shape, tuple(dynamic), layout, values=values)
        if layout and not draw and count <= MOST_VALUES and self.chance(0.1):
            self.overlap(tensor)
        tensor.bound = not any(dynamic) and not tensor.is_sparse and self.chance(0.2)
        return self.add(tensor)

    def constant(self, element, shape, values, is_splat):
        tensor = Tensor(element, shape, (False,) * len(shape))
        text = literal(element, () if is_splat else shape, values)
        tensor.text = f"@ = arith.constant dense<{text}> : {tensor.type}"
        return self.add(tensor)

    def splat(self, x, number):
        """A constant that broadcasts to `x`, and is `number` throughout."""
        shape = x.shape if x.count and self.chance(0.3) else ()
        return self.constant(x.element, shape, [x.element.encode(number)], True)

    def bound(self, element, shape, draw=None):
        """A leaf that is the same in every call."""
        tensor = self.leaf(element, shape, draw, dynamic=[False] * len(shape))
        tensor.bound = not tensor.is_sparse
        return tensor

    def repeating(self, element, shape, draw=None):
        """A leaf that broadcasts to `shape`."""
        own = [extent if self.chance(0.6) else 1 for extent in shape]
        while own and own[0] == 1 and self.chance():
            own.pop(0)
        return self.leaf(element, own, draw)

    def parameter(self, element, shape, draw=None):
        """A leaf whose extents divide those of `shape`."""
        own = [
            self.rng.choice([1, 1, extent, self.rng.choice(divisors(extent))])
            for extent in shape
        ]
        while own and own[0] == 1 and self.chance():
            own.pop(0)
        return self.leaf(element, own, draw, dynamic=[False] * len(own))

    def partner(self, x, element, draw=None):
        """A tensor that broadcasts to `x`: an earlier one, or a new leaf."""
        earlier = [
            other
            for other in self.tensors
            if (other.element, other.shape) == (element, x.shape) and other.may_be_used
        ]
        if earlier and not draw and self.chance(0.3):
            return self.rng.choice(earlier)
        return self.repeating(element, x.shape, draw)

    def larger_partner(self, x, element):
        """The same, or now and then a leaf along which `x` has to repeat."""
        shape = [self.extent()] * self.chance() + [
            self.extent() if (extent, hidden) == (1, False) else extent
            for extent, hidden in zip(x.shape, x.dynamic, strict=True)
        ]
        if self.fits(shape) and self.chance(0.2):
            return self.repeating(element, shape)
        return self.partner(x, element)

    def op(self, syntax, operands, element, shape, dynamic, **options):
        """Adds the op `syntax`, in which `{}` stands for each of `operands`.

        `named` holds the operands that are written `keyword(%value : type)`,
        and `extents` the lines that compute the dynamic extents, by axis.
        With `plain`, the result has no layout.
        """
        named = options.get("named", {})
        extents = options.get("extents", {})
        layout = "" if options.get("plain") else self.layout(shape)
        result = Tensor(element, tuple(shape), tuple(dynamic), layout)
        result.operands = [*operands, *named.values()]
        text = syntax.format(*(operand.name for operand in operands))
        for keyword, operand in named.items():
            text += f" {keyword}({operand.name} : {operand.type})"
        if extents:
            text += f" extents({', '.join(f'@_{axis}' for axis in extents)})"
        types = ", ".join(operand.type for operand in operands)
        arrow = f"{types} -> " if operands else ""
        definition = f"@ = postfuse.{text} : {arrow}{result.type}"
        definition += " trailing" * any(x.shape for x in named.values())
        result.text = "\n".join([*extents.values(), definition])
        return self.add(result)

    def elementwise(self, syntax, operands, element, **options):
        """Adds an op whose result has the shape that `operands` broadcast to."""
        return self.op(syntax, operands, element, *broadcast_axes(operands), **options)

    def eltwise(self, algorithm, x):
        """`algorithm` is a name, and then any coefficients."""
        name, _, coefficients = algorithm.partition(" ")
        syntax = f"eltwise {name} {{}} {coefficients}".rstrip()
        return self.elementwise(syntax, [x], x.element)

    def binary(self, kind, left, right, fast=False):
        syntax = f"binary {kind} {{}}, {{}}" + " fast" * fast
        return self.elementwise(syntax, [left, right], left.element)

    def cast(self, x, element):
        return self.elementwise("cast {}", [x], element)

    def reduce(self, kind, x, axes):
        shape = [1 if axis in axes else extent for axis, extent in enumerate(x.shape)]
        dynamic = [axis not in axes and x.dynamic[axis] for axis in range(x.rank)]
        return self.op(
            f"reduce {kind} {{}} axes {axes}", [x], x.element, shape, dynamic
        )

    def added_after(self, start):
        return self.tensors[self.tensors.index(start) + 1 :]

    def approximate(self, start, result):
        """Marks all that was added after `start` as approximate."""
        for tensor in self.added_after(start):
            tensor.approximate = True
        return result

    def without_negative_zeros(self, x):
        """`x + 0`, for an `x` whose zeros may have either sign."""
        if not is_float(x.element):
            return x
        x.has_loose_zeros = True
        return self.binary("add", x, self.splat(x, 0))
