"""Times programs as front ends spell them, beside the plain form of the same work.

Both run in turns on one thread, and their best times are compared. The exit status is
1 if a spelling takes over 1.25 times as long, or gives a wrong result.
"""

import argparse
import mmap
import re
import subprocess
import sys
import timeit
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import postfuse

FOLDER = Path(__file__).parent / "Spellings"
LIMIT = 1.25
TURNS = 15
SECONDS_PER_TURN = 0.005
DYNAMIC_EXTENT = 256

Array = np.ndarray[Any, Any]


class Row(NamedTuple):
    name: str
    plain: postfuse.Model
    spelled: postfuse.Model
    expected: postfuse.Model


def convert_to_linalg(path: Path, model: postfuse.Model, opt: Path) -> str:
    """The pass leaves no attribute of ours, so the constants are marked again."""
    command = [str(opt), "--postfuse-optimize", "--postfuse-to-linalg", str(path)]
    text = subprocess.check_output(command, text=True)
    for info in model.constants:
        argument = rf"%{info.name}: tensor<\w+>"
        text = re.sub(argument, r"\g<0> {postfuse.constant}", text, count=1)
    return text


def find_rows(pattern: str, opt: Path, isa: str | None) -> Iterator[Row]:
    """A file has `@plain`, and spellings of it under other names.

    Where these only take the same amount of work, `@expected` gives their result. A
    file with no spelling is compared with what `--postfuse-to-linalg` makes of it.
    """

    def compile(text: str, entry: str) -> postfuse.Model:
        return postfuse.compile(text, entry=entry, threads=1, isa=isa, progress=False)

    for path in sorted(FOLDER.glob("*.mlir")):
        text = path.read_text()
        entries = re.findall(r"func\.func @(\w+)", text)
        spellings = [x for x in entries if x not in ("plain", "expected")]
        for entry in spellings or ["read_back"]:
            if not re.search(pattern, name := f"{path.stem}/{entry}"):
                continue
            plain = compile(text, "plain")
            if spellings:
                spelled = compile(text, entry)
            else:
                spelled = compile(convert_to_linalg(path, plain, opt), "plain")
            expected = compile(text, "expected") if "expected" in entries else plain
            yield Row(name, plain, spelled, expected)


def align(array: Array) -> Array:
    """A copy that starts a page, as addresses alone can change a time by a third."""
    pages = mmap.mmap(-1, array.nbytes)
    copy = np.frombuffer(pages, array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


def prepare(model: postfuse.Model) -> Callable[[], list[Array]]:
    """A call on small whole numbers, which depend only on the signature."""
    rng = np.random.default_rng(0)

    def draw(info: postfuse.TensorInfo) -> Array:
        shape = [x if isinstance(x, int) else DYNAMIC_EXTENT for x in info.shape or ()]
        values = rng.integers(1, 8, shape)
        is_float = info.dtype.kind == "f"
        return np.asarray((values - 4) / 8 if is_float else values).astype(info.dtype)

    bound = model.bind(*map(draw, model.constants))
    inputs = [align(draw(info)) for info in model.inputs]
    outputs = list(map(align, bound.run(inputs)))
    return lambda: bound.run(inputs, outputs)


def measure(row: Row) -> tuple[float, float]:
    """The seconds that the plain form and the spelling take."""
    calls = prepare(row.plain), prepare(row.spelled)
    found, expected = (x()[0].astype(float) for x in (calls[1], prepare(row.expected)))
    np.testing.assert_allclose(
        found, expected, atol=1e-5 * abs(expected).max(), err_msg=row.name
    )
    count = 1 + int(SECONDS_PER_TURN / timeit.timeit(calls[1], number=1))
    turns = [[timeit.timeit(x, number=count) for x in calls] for _ in range(TURNS)]
    plain, spelled = np.min(turns, axis=0) / count
    return plain, spelled


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--rows", default="", help="a regular expression for the rows to run")
    add("--isa", help="the highest instruction set to use")
    add("--opt", type=Path, default="postfuse-opt", help="the path of that program")
    flags = parser.parse_args()

    print("| Row | Plain, us | Spelled, us | Ratio |\n| --- | --: | --: | --: |")
    ratios = []
    for row in find_rows(flags.rows, flags.opt, flags.isa):
        plain, spelled = measure(row)
        ratios.append(spelled / plain)
        times = f"{plain * 1e6:.1f} | {spelled * 1e6:.1f} | {ratios[-1]:.2f}"
        print(f"| {row.name} | {times} |", flush=True)
    if not ratios:
        parser.error("--rows matches no row")
    sys.exit(1 if max(ratios) > LIMIT else 0)


if __name__ == "__main__":
    main()
