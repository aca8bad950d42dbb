"""How large the tensors of a graph are, and how often."""

from dataclasses import dataclass

# On each side of the vector widths and register tiles, and weighted toward few.
SHORT = [1, 1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8, 9, 12, 15, 16, 17, 24, 31, 32, 33, 65]
# On each side of a panel of weights and of a workgroup's tile.
WIDE = [63, 64, 65, 96, 127, 128, 129, 200, 257]
# Past a block of rows or of K, a row that stays in L1, and a source that is
# packed in one piece.
LONG = [520, 1025, 2112, 4099, 8192, 16400]


@dataclass(frozen=True)
class Size:
    # Of 1,000 graphs.
    share: int
    extents: list
    # The first tensor has at least this many, as has one matrix of each layer.
    least_elements: int
    most_elements: int
    most_steps: int
    # How often the first step is a layer.
    layer_rate: float = 0
    most_depth: int = max(LONG)
    # Whether the first step is a block of a network, which has its own extents.
    starts_with_block: bool = False


SIZES = {
    "small": Size(859, SHORT, 0, 3000, most_steps=10),
    "block": Size(100, SHORT, 0, 20_000, most_steps=3, starts_with_block=True),
    # From here on, the JIT gives kernels to several threads.
    "wide": Size(25, SHORT + WIDE * 3, 8000, 70_000, most_steps=5, layer_rate=0.4),
    "long": Size(
        15, SHORT + WIDE + LONG * 3, 20_000, 300_000, most_steps=3, layer_rate=0.5
    ),
    # A GPU takes larger tiles from 2^20 results on, and from 2^21.
    "huge": Size(
        1,
        [17, 40, 1030, 1030, 1450],
        2**20,
        2_200_000,
        most_steps=1,
        layer_rate=1,
        most_depth=40,
    ),
}
