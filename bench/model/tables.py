"""The parts of a report."""

import re
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path

MEBIBYTE = 2**20
_PEERS = {"ONNX Runtime": "onnxruntime", "OpenVINO": "openvino", "PyTorch": "torch"}


def describe_machine() -> str:
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    peers = (f"{name} {version(package)}" for name, package in _PEERS.items())
    return f"{processor[0]}, {', '.join(peers)}."


def print_table(title: str, columns: list[str], rows: Iterable[list[object]]) -> None:
    print(f"\n### {title}\n")
    rule = ["---"] + ["--:"] * (len(columns) - 1)
    lines: list[Sequence[object]] = [columns, rule, *rows]
    for row in lines:
        print("|", " | ".join(map(str, row)), "|", flush=True)
