"""Writes valid inputs for each fuzz target into FOLDER/READER.

Needs postfuse-compile on the path.
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

TESTS = Path(__file__).parent.parent


def layout() -> Iterator[bytes]:
    for rank, tag in [
        (1, "a"),
        (2, "BA4a4b"),
        (3, "aCB16b64c4b"),
        (4, "nChw16c"),
        (4, "OIhw4i16o4i"),
        (5, "ndhwc"),
        (12, "abcdefghijlk"),
    ]:
        yield bytes([rank]) + tag.encode()


def npy() -> Iterator[bytes]:
    # The first number is that of an ElementType.
    for element, descr, version, fortran, shape, size in [
        (0, "<f4", 1, False, (2, 3), 24),
        (1, ">f2", 2, True, (2, 1, 3), 12),
        (5, "<i8", 3, False, (), 8),
        (9, "|i1", 1, True, (3, 3), 9),
        (12, ">u2", 1, True, (0, 7), 0),
        (15, "|b1", 1, False, (5,), 5),
    ]:
        header = repr({"descr": descr, "fortran_order": fortran, "shape": shape})
        length = len(header).to_bytes(2 if version == 1 else 4, "little")
        start = bytes([element]) + b"\x93NUMPY" + bytes([version, 0])
        yield start + length + header.encode() + bytes(n % 7 for n in range(size))


def onednn() -> Iterator[bytes]:
    for name in ["model.log", "problems.txt"]:
        text = (TESTS / "OneDnn/Inputs" / name).read_text()
        text = re.sub("--batch.*", "", text)
        yield text.encode()
        yield text.replace("\n", "\r\n").encode("utf-16")
    # Short ones run far faster, and these sit next to overflows.
    yield b"--matmul --attr-scales=wei:per_ocic:f16:4x1 4294967296x8:8x4"
    yield b"--ip mb2ic3037000500ih3oc5"
    yield b'3x5:5x7_n"a*2147483647" ' * 2


def module() -> Iterator[bytes]:
    yield (TESTS / "Released/Inputs/version1.pfm").read_bytes()
    source = (TESTS / "fuzz/Inputs/modules.mlir").read_text()
    for entry in re.findall(r"@(\w+)", source):
        command = ["postfuse-compile", "-", f"--entry={entry}", "-o", "-"]
        yield subprocess.check_output(command, input=source.encode())


if __name__ == "__main__":
    for reader in [layout, npy, onednn, module]:
        folder = Path(sys.argv[1]) / reader.__name__
        folder.mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(reader()):
            (folder / f"seed-{number}").write_bytes(seed)
