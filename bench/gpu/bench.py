#!/usr/bin/env python3
"""Runs postfuse and PyTorch in turns on one GPU, and checks the results of both.

`compile` needs postfuse-compile and no GPU. `run` needs postfuse-exec, NumPy and
PyTorch with CUDA, and no MLIR. Both sides are timed on the device, over many calls
in a row.

With --language-model, `run` also gives the tokens a second of a decoder that
`postfuse generate` takes. They are timed on the host, with all that a step costs.
That needs the Python package and ONNX Runtime.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

sys.dont_write_bytecode = True

from case import Case  # noqa: E402
from cases import all_cases  # noqa: E402


def compile_modules(cases: Sequence[Case], programs: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for case in cases:
        source = folder / f"{case.name}.mlir"
        source.write_text(case.text())
        module = source.with_suffix(".pfm")
        command = [str(programs / "postfuse-compile"), str(source), "--target=vulkan"]
        subprocess.run([*command, "-o", module], check=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["compile", "run"])
    parser.add_argument("folder", type=Path, help="where the modules are kept")
    parser.add_argument("prefixes", nargs="*", help="only cases that start so")
    parser.add_argument("--programs", type=Path, default=Path("build/bin"))
    parser.add_argument("--rounds", type=int, default=2, help="turns for each side")
    parser.add_argument("--language-model", type=Path, help="a decoder's folder")
    options = parser.parse_args()
    prefixes = tuple(options.prefixes or [""])
    cases = [case for case in all_cases() if case.name.startswith(prefixes)]

    if options.action == "compile":
        compile_modules(cases, options.programs, options.folder)
        return 0
    import measure

    runner = options.programs / "postfuse-exec"
    all_right = measure.report(cases, runner, options.folder, options.rounds)
    if options.language_model:
        import generation

        device = measure.device_name()
        all_right &= generation.report(options.language_model, device, options.rounds)
    return 0 if all_right else 1


if __name__ == "__main__":
    sys.exit(main())
