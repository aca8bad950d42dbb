"""Does what a page of the manual says, in the current folder.

Each fenced block of the page is one of these:

  commands    It is marked `sh`. All run in one shell, and each must succeed.
  an excerpt  `<!-- from PATH -->` precedes it. That file must hold its lines.
  skipped     `<!-- not run -->` precedes it.
  output      Any other. The last commands must have printed its lines.

Lines are looked for in order, and others may come between them. Spacing does not
count, and `...` stands for any text. What the commands print is passed on.
"""

import argparse
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

BLOCK = re.compile(r"^(?:<!-- (.*) -->\n+)?```(\w*)\n((?s:.*?))^```$", re.MULTILINE)


class Block(NamedTuple):
    line: int
    note: str
    language: str
    text: str


def read_blocks(page: Path) -> list[Block]:
    text = page.read_text()
    blocks = [
        Block(text.count("\n", 0, match.start(2)) + 1, *match.groups(""))
        for match in BLOCK.finditer(text)
    ]
    return [block for block in blocks if block.note != "not run"]


def run(commands: list[Block]) -> dict[Block, str]:
    """What each block printed, up to the first that failed."""
    script = "".join(f"{block.text}printf '\\0'\n" for block in commands)
    shell = ["bash", "-euo", "pipefail", "-c", f"exec 2>&1\n{script}"]
    printed = subprocess.run(shell, stdout=subprocess.PIPE, text=True).stdout
    print(printed.replace("\0", ""), end="", flush=True)
    return dict(zip(commands, printed.split("\0")[:-1], strict=False))


def find_missing_line(expected: str, actual: str) -> str | None:
    rest = (" ".join(line.split()) for line in actual.splitlines())
    for line in filter(str.strip, expected.splitlines()):
        pattern = ".*".join(map(re.escape, " ".join(line.split()).split("...")))
        if not any(re.fullmatch(pattern, candidate) for candidate in rest):
            return line
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path, help="where excerpts come from")
    parser.add_argument("page", type=Path)
    arguments = parser.parse_args()

    blocks = read_blocks(arguments.page)
    commands = [block for block in blocks if block.language == "sh"]
    if not commands:
        sys.exit(f"{arguments.page}: expected commands, found none")
    outputs = run(commands)
    printed = ""
    for block in blocks:
        where = f"{arguments.page}:{block.line}"
        if block in commands:
            if block not in outputs:
                sys.exit(f"{where}: a command failed")
            printed = outputs[block]
            continue
        source, actual = "the output", printed
        if block.note.startswith("from "):
            source = block.note.removeprefix("from ")
            actual = (arguments.project / source).read_text()
        if missing := find_missing_line(block.text, actual):
            sys.exit(f"{where}: {source} lacks the line: {missing}")


if __name__ == "__main__":
    main()
