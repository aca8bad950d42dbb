"""Element types, random values of them, and .npy files. A value is its bits."""

import math
import struct
from array import array
from dataclasses import dataclass


@dataclass(frozen=True)
class Integer:
    name: str
    width: int
    signed: bool

    @property
    def descriptor(self):
        if self.width == 1:
            return "|b1"
        return f"<{'i' if self.signed else 'u'}{byte_size(self)}"

    @property
    def core_name(self):
        return (
            "bool" if self.width == 1 else f"{'s' if self.signed else 'u'}{self.width}"
        )

    @property
    def lowest(self):
        return -(2 ** (self.width - 1)) if self.signed else 0

    @property
    def highest(self):
        return self.lowest + 2**self.width - 1

    def encode(self, value):
        return int(value) % 2**self.width

    def decode(self, bits):
        negative = self.signed and bits >> (self.width - 1)
        return bits - 2**self.width if negative else bits

    def literal(self, bits):
        return str(self.decode(bits))

    def random(self, rng):
        """A small value, one beside a power of two, or any."""
        kind = rng.random()
        if kind < 0.4:
            return self.encode(rng.randint(-9, 9))
        if kind < 0.7:
            power = rng.choice([rng.randrange(self.width), self.width - 1])
            return self.encode(rng.choice([-1, 1]) * 2**power + rng.randint(-1, 1))
        return rng.getrandbits(self.width)


@dataclass(frozen=True)
class Float:
    name: str
    width: int
    fraction: int
    descriptor: str
    has_infinity: bool = True

    @property
    def sign(self):
        return 1 << (self.width - 1)

    @property
    def bias(self):
        return (self.sign >> self.fraction) // 2 - 1

    @property
    def past_finite(self):
        """The least magnitude that is not finite."""
        return self.sign - (1 << self.fraction if self.has_infinity else 1)

    @property
    def core_name(self):
        return self.name.removeprefix("f8").removesuffix("FN").lower()

    @property
    def lowest(self):
        return -self.highest

    @property
    def highest(self):
        return self.decode(self.past_finite - 1)

    def encode(self, value):
        """Rounds toward zero, and flushes what would be subnormal."""
        sign = self.sign if math.copysign(1, value) < 0 else 0
        if not math.isfinite(value):
            return sign | (self.sign - 1 if math.isnan(value) else self.past_finite)
        mantissa, exponent = math.frexp(abs(value))
        biased = exponent - 1 + self.bias
        if value == 0 or biased < 1:
            return sign
        bits = (biased << self.fraction) + int((2 * mantissa - 1) * 2**self.fraction)
        return min(bits, self.past_finite - 1) | sign

    def decode(self, bits):
        sign = -1.0 if bits & self.sign else 1.0
        magnitude = bits & (self.sign - 1)
        if magnitude >= self.past_finite:
            infinite = self.has_infinity and magnitude == self.past_finite
            return sign * math.inf if infinite else math.nan
        biased, digits = divmod(magnitude, 1 << self.fraction)
        if biased:
            digits += 1 << self.fraction
        return sign * math.ldexp(digits, max(biased, 1) - self.bias - self.fraction)

    def literal(self, bits):
        return hex(bits)

    def random(self, rng):
        """An ordinary value, a tie, one at an end of the range, or any."""
        kind = rng.random()
        if kind < 0.5:
            return self.encode(rng.gauss(0, 4))
        if kind < 0.8:
            return self.encode(rng.randint(-600, 600) / 2)
        if kind < 0.9:
            ends = [0, 1, self.past_finite - 1, self.past_finite, self.sign - 1]
            return rng.choice(ends) | rng.choice([0, self.sign])
        return rng.getrandbits(self.width)


# Only some ops take it, so it is not among FLOATS.
F64 = Float("f64", 64, 52, "<f8")
F32 = Float("f32", 32, 23, "<f4")
F16 = Float("f16", 16, 10, "<f2")
BF16 = Float("bf16", 16, 7, "<u2")
FLOATS = [
    F32,
    F16,
    BF16,
    Float("f8E4M3FN", 8, 3, "|u1", has_infinity=False),
    Float("f8E5M2", 8, 2, "|u1"),
]
BOOL = Integer("i1", 1, signed=False)
I4, I8, I16, I32, I64 = SIGNED = [
    Integer(f"i{width}", width, signed=True) for width in (4, 8, 16, 32, 64)
]
U4, U8, U16, U32, U64 = UNSIGNED = [
    Integer(f"ui{width}", width, signed=False) for width in (4, 8, 16, 32, 64)
]
INTEGERS = [*SIGNED, *UNSIGNED, BOOL]

ARRAY_CODES = {1: "B", 2: "H", 4: "I", 8: "Q"}
NPY_MAGIC = b"\x93NUMPY\x01\x00"


def is_float(element):
    return isinstance(element, Float)


def byte_size(element):
    return max(element.width // 8, 1)


def to_bytes(element, values):
    """A 4-bit integer takes a byte, extended by its sign."""
    if element.width == 4:
        values = [element.decode(bits) % 256 for bits in values]
    return array(ARRAY_CODES[byte_size(element)], values).tobytes()


def from_bytes(element, data):
    words = array(ARRAY_CODES[byte_size(element)], data)
    return [word % 2**element.width for word in words]


def write_npy(path, element, shape, values):
    descriptor = element.descriptor.replace("<", "|" if element.width <= 8 else "<")
    header = repr({"descr": descriptor, "fortran_order": False, "shape": shape})
    text = f"{header}\n".encode()
    data = to_bytes(element, values)
    path.write_bytes(NPY_MAGIC + struct.pack("<H", len(text)) + text + data)
