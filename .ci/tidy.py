"""Runs clang-tidy on source files, several to a translation unit.

Most of clang-tidy's time on a file goes into the headers that it shares with its
neighbours. So the files of a folder that have one command line are joined, and
checked once. A joined file only ever clears its parts: a part that draws any
message, be it just a clash of names, is checked again alone, and that decides.
"""

import argparse
import bisect
import itertools
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from pathlib import Path
from typing import NamedTuple

CONFIGURATION = Path(__file__).resolve().parent.parent / ".clang-tidy"

# A neighbour could use such a declaration or a macro, and so hide a fault.
NEEDS_OWN_UNIT = re.compile(r"^\s*(using (\w*::)+\w+;|#\s*define\b)", re.MULTILINE)


class Batch(NamedTuple):
    directory: str
    flags: tuple[str, ...]
    files: list[Path]


def gather_batches(build: Path, files: list[Path]) -> list[Batch]:
    entries = json.loads((build / "compile_commands.json").read_text())
    commands = {Path(entry["file"]): entry for entry in reversed(entries)}
    groups = defaultdict(list)
    batches = []
    for file in files:
        entry = commands.get(file)
        if not entry or NEEDS_OWN_UNIT.search(file.read_text()):
            batches.append(Batch("", (), [file]))
            continue
        words = shlex.split(entry["command"])
        flags = (*words[1 : words.index("-o")], f"-iquote{file.parent}")
        groups[entry["directory"], flags, file.suffix].append(file)
    batches += [Batch(*key[:2], group) for key, group in groups.items()]
    return sorted(batches, key=lambda batch: -len(batch.files))


def run_tidy(*arguments: str | Path, cwd: str | None = None) -> str:
    """What clang-tidy says if it fails, and else nothing."""
    command = ["clang-tidy-22", "--quiet", f"--config-file={CONFIGURATION}", *arguments]
    result = subprocess.run(command, capture_output=True, text=True, cwd=cwd)
    failure = f"{result.stdout}{result.stderr}clang-tidy failed\n"
    return failure if result.returncode else ""


def find_suspects(batch: Batch) -> list[Path]:
    """The files that a joined check does not clear."""
    texts = [file.read_text().rstrip("\n") + "\n" for file in batch.files]
    last_lines = list(itertools.accumulate(text.count("\n") for text in texts))
    with tempfile.NamedTemporaryFile("w", suffix=batch.files[0].suffix) as joined:
        joined.write("".join(texts))
        joined.flush()
        options = [joined.name, "--", *batch.flags, "-ferror-limit=0"]
        messages = run_tidy(*options, cwd=batch.directory)
    if not messages:
        return []
    lines = re.findall(rf"{re.escape(joined.name)}:(\d+):\d+: error", messages)
    blamed = {batch.files[bisect.bisect_left(last_lines, int(line))] for line in lines}
    return sorted(blamed) or batch.files


def check(build: Path, batch: Batch) -> tuple[str, list[Batch]]:
    """The faults that were found, and what is still to be checked."""
    if len(batch.files) == 1:
        return run_tidy("-p", build, batch.files[0]), []
    suspects = find_suspects(batch)
    rest = [file for file in batch.files if file not in suspects]
    # An error in one file can keep the checks from seeing the others.
    again = [rest] if suspects and rest else []
    again += [[file] for file in suspects]
    return "", [batch._replace(files=files) for files in again]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="has compile_commands.json")
    parser.add_argument("files", type=Path, nargs="+")
    arguments = parser.parse_args()

    batches = gather_batches(arguments.build, [f.resolve() for f in arguments.files])
    failed = False
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        pending = {pool.submit(check, arguments.build, batch) for batch in batches}
        while pending:
            done, pending = wait(pending, return_when=FIRST_COMPLETED)
            for faults, again in (future.result() for future in done):
                print(faults, end="", file=sys.stderr, flush=True)
                failed |= bool(faults)
                pending |= {pool.submit(check, arguments.build, b) for b in again}
    sys.exit(failed)


if __name__ == "__main__":
    main()
