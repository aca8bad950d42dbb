"""Compares postfuse with its peers on whole models, in Markdown.

The sides take turns. The exit status is 1 if their results do not agree.
"""

import argparse
import contextlib
import re
import statistics
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import rows
from encoders import MODELS, REPOSITORY, Cosines, Model, Texts
from engines import ENGINES, Array, Engine, Inputs
from huggingface_hub import hf_hub_download
from side import Side, Worker
from tables import MEBIBYTE, describe_machine, print_table

MODELS_FOLDER = Path(__file__).parents[2] / "build" / "models"
SIDES = [
    engine.name + form
    for engine in ENGINES
    for form in (["", ", saved"] if engine.save else [""])
]
# Each of these lengths is run once, so that every such call has a new shape.
VARIED_LENGTHS = range(8, 48)
VARIED = f"{VARIED_LENGTHS[0]} to {VARIED_LENGTHS[-1]}, each new"


@dataclass
class Figures:
    """What one side did with one number of threads."""

    ready: float
    peak_bytes: int = 0
    times: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    """Of each call, by the number of tokens or under VARIED."""
    embeddings: list[Array] = field(default_factory=list)

    def typical_time(self, tokens: str) -> float:
        average = statistics.mean if tokens == VARIED else statistics.median
        return float(average(self.times[tokens]))


class Trial(NamedTuple):
    model: Model
    threads: int
    sides: list[Figures]
    """In the order of SIDES: postfuse's two, and then the peers."""

    def least_cosines(self, *sides: Figures) -> Cosines:
        """Between `sides` and ONNX Runtime on the .onnx file. A NaN prevails."""
        expected = np.concatenate(self.sides[SIDES.index("ONNX Runtime")].embeddings)
        found = np.stack([np.concatenate(side.embeddings) for side in sides])
        alone, batched = np.split((found * expected).sum(axis=-1), 2, axis=1)
        return Cosines(float(alone.min()), float(batched.min()))

    def agrees(self) -> bool:
        found = self.least_cosines(*self.sides[:2])
        return all(np.greater_equal(found, self.model.least_cosines))


def embed(side: Side, model: Model, inputs: Inputs) -> Array:
    """The mean of each sentence's tokens, at unit length."""
    tokens = side.ask(Worker.encode, model.select(inputs))
    sums = (tokens * inputs["attention_mask"][..., None]).sum(axis=1)
    return sums / np.linalg.norm(sums, axis=1, keepdims=True)


def measure(
    model: Model,
    files: Sequence[tuple[Engine, str]],
    threads: int,
    texts: Texts,
    flags: argparse.Namespace,
) -> list[Figures]:
    def of_length(tokens: int) -> Inputs:
        return model.select(texts.of_length(tokens))

    new_lengths = [length for length in VARIED_LENGTHS if length not in flags.tokens]
    turns = np.array_split(
        np.random.default_rng(0).permutation(new_lengths), flags.rounds
    )
    first = of_length(flags.tokens[0])
    with contextlib.ExitStack() as processes:
        sides = []
        for engine, path in files:
            side = processes.enter_context(Side())
            ready = side.ask(Worker.open, engine, path, threads, first)
            sides.append((side, Figures(ready)))
        for lengths in turns:
            for tokens in flags.tokens:
                for side, figures in sides:
                    figures.times[str(tokens)] += side.ask(
                        Worker.time_calls, of_length(tokens), flags.seconds
                    )
            calls = [of_length(int(length)) for length in lengths]
            for side, figures in sides:
                figures.times[VARIED] += side.ask(Worker.time_each, calls, first)
        for side, figures in sides:
            figures.peak_bytes = side.ask(Worker.peak_bytes)
            figures.embeddings = [embed(side, model, each) for each in texts.batches()]
    return [figures for _, figures in sides]


def run_trials(flags: argparse.Namespace) -> Iterable[Trial]:
    def fetch(file: str) -> str:
        if flags.folder:
            return str(flags.folder / file)
        return hf_hub_download(REPOSITORY, file)

    for model in MODELS:
        if not re.search(flags.rows, f"text/{model.name}"):
            continue
        texts = Texts(fetch("tokenizer.json"))
        with tempfile.TemporaryDirectory() as folder:
            source = model.make(fetch, folder)
            files = []
            for engine in ENGINES:
                files.append((engine, source))
                if engine.save:
                    files.append((engine, engine.save(source, f"{folder}/saved")))
            for threads in flags.threads:
                print(f"{model.name}, threads: {threads}", file=sys.stderr)
                figures = measure(model, files, threads, texts, flags)
                yield Trial(model, threads, figures)


def print_report(trials: Sequence[Trial]) -> None:
    def time_row(trial: Trial, tokens: str) -> list[object]:
        times = [side.typical_time(tokens) for side in trial.sides]
        ratio = min(times[2:]) / times[0]
        cells = [f"{time * 1e3:.2f}" for time in times]
        return [trial.model.name, trial.threads, tokens, *cells, f"**{ratio:.2f}**"]

    def tabulate(cell: Callable[[Trial, Figures], str]) -> list[list[object]]:
        return [
            [
                trial.model.name,
                trial.threads,
                *(cell(trial, side) for side in trial.sides),
            ]
            for trial in trials
        ]

    keys = ["Model", "Threads"]
    print_table(
        "Time of a call, in ms",
        [*keys, "Tokens", *SIDES, "Their best over postfuse"],
        [
            time_row(trial, tokens)
            for trial in trials
            for tokens in trial.sides[0].times
        ],
    )
    print_table(
        "Peak resident memory, in MiB",
        keys + SIDES,
        tabulate(lambda _, side: f"{side.peak_bytes / MEBIBYTE:.0f}"),
    )
    print_table(
        "Seconds from the import to the first result",
        keys + SIDES,
        tabulate(lambda _, side: f"{side.ready:.2f}"),
    )
    print_table(
        "Least cosine with ONNX Runtime's sentence embeddings: alone; in a batch",
        keys + SIDES,
        tabulate(
            lambda trial, side: "{:.6f}; {:.6f}".format(*trial.least_cosines(side))
        ),
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("--rows", default="", help="a regular expression for the rows to run")
    add("--list", action="store_true", help="only print the names of those rows")
    add(
        "--folder", type=Path, help="a copy of MiniLM's repository, to download nothing"
    )
    add("--models", type=Path, default=MODELS_FOLDER, help="where exports are kept")
    add(
        "--tokens", type=int, nargs="+", default=[16, 128], help="lengths of text/ rows"
    )
    add("--threads", type=int, nargs="+", default=[1, 2], help="counts to time")
    add("--rounds", type=int, default=10, help="turns for each side and length")
    add("--seconds", type=float, default=0.2, help="the length of a turn")
    flags = parser.parse_args()
    if flags.rounds < 1:
        parser.error(f"expected at least 1 round, got {flags.rounds}")

    names = [f"text/{model.name}" for model in MODELS] + rows.names()
    if not (chosen := [name for name in names if re.search(flags.rows, name)]):
        parser.error(f"--rows matches none of {', '.join(names)}")
    if flags.list:
        print(*chosen, sep="\n")
        return

    print(describe_machine())
    if trials := list(run_trials(flags)):
        print_report(trials)
    wrong = [trial.model.name for trial in trials if not trial.agrees()]
    if wrong := wrong + rows.run(chosen, flags):
        sys.exit(f"the results do not agree with the peer's: {', '.join(wrong)}")


if __name__ == "__main__":
    main()
