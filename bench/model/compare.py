"""Compares postfuse with ONNX Runtime on all-MiniLM-L6-v2, and prints Markdown.

Each engine runs the .onnx file, and a form of it that it saved beforehand. These
four sides take turns. The exit status is 1 if the embeddings do not agree.
"""

import argparse
import contextlib
import re
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import numpy as np
from engines import ONNXRUNTIME, POSTFUSE, Array, Engine, Inputs
from huggingface_hub import hf_hub_download
from side import Side, Worker
from tokenizers import Padding, Tokenizer, Truncation

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
MEBIBYTE = 2**20


class Cosines(NamedTuple):
    """The least over the sentences: each run alone, and all in one batch."""

    alone: float
    batched: float


class Variant(NamedTuple):
    name: str
    file: str
    least_cosines: Cosines


VARIANTS = [
    Variant("f32", "onnx/model.onnx", Cosines(0.9999, 0.9999)),
    # A batch shares its scales, so one rounding that falls the other way moves all
    # its sentences. ONNX Runtime's own two forms agree to only 0.97 there.
    Variant("int8", "onnx/model_quantized.onnx", Cosines(0.99, 0.95)),
]


class Texts:
    """Real sentences, as a model's inputs."""

    def __init__(self, tokenizer: str) -> None:
        self._tokenizer = Tokenizer.from_file(tokenizer).compile()
        file = Path(__file__).with_name("sentences.txt")
        self._sentences = file.read_text(encoding="utf-8").splitlines()

    def of_length(self, tokens: int) -> Inputs:
        """One text that fills `tokens`."""
        return self._encode([" ".join(self._sentences * tokens)], tokens)

    def batches(self) -> list[Inputs]:
        """Each sentence alone, and then all in one padded batch."""
        groups = [[sentence] for sentence in self._sentences] + [self._sentences]
        return [self._encode(group) for group in groups]

    def _encode(self, texts: list[str], limit: int | None = None) -> Inputs:
        truncation = Truncation(max_length=limit) if limit else None
        batch = self._tokenizer.encode_batch(
            texts, padding=Padding(), truncation=truncation
        )
        return {
            "input_ids": np.array([text.ids for text in batch]),
            "attention_mask": np.array([text.attention_mask for text in batch]),
            "token_type_ids": np.array([text.type_ids for text in batch]),
        }


@dataclass
class Figures:
    """What one side did with one number of threads."""

    ready: float
    peak_bytes: int = 0
    times: dict[int, list[float]] = field(default_factory=dict)
    """Of each call, by the number of tokens."""
    embeddings: list[Array] = field(default_factory=list)

    def median(self, tokens: int) -> float:
        return statistics.median(self.times[tokens])


class Trial(NamedTuple):
    variant: Variant
    threads: int
    ours: Figures
    ours_saved: Figures
    theirs: Figures
    theirs_saved: Figures

    @property
    def sides(self) -> list[Figures]:
        return [self.ours, self.ours_saved, self.theirs, self.theirs_saved]

    def least_cosines(self, *sides: Figures) -> Cosines:
        """Between `sides` and ONNX Runtime on the .onnx file. A NaN prevails."""
        found = np.stack([np.concatenate(side.embeddings) for side in sides])
        cosines = (found * np.concatenate(self.theirs.embeddings)).sum(axis=-1)
        alone, batched = np.split(cosines, 2, axis=1)
        return Cosines(float(alone.min()), float(batched.min()))

    def agrees(self) -> bool:
        found = self.least_cosines(self.ours, self.ours_saved)
        return all(np.greater_equal(found, self.variant.least_cosines))


def embed(side: Side, inputs: Inputs) -> Array:
    """The mean of each sentence's tokens, at unit length."""
    tokens = side.ask(Worker.encode, inputs)
    sums = (tokens * inputs["attention_mask"][..., None]).sum(axis=1)
    return sums / np.linalg.norm(sums, axis=1, keepdims=True)


def measure(
    models: Sequence[tuple[Engine, str]],
    threads: int,
    texts: Texts,
    flags: argparse.Namespace,
) -> list[Figures]:
    inputs = {tokens: texts.of_length(tokens) for tokens in flags.tokens}
    first = inputs[flags.tokens[0]]
    with contextlib.ExitStack() as processes:
        sides = []
        for engine, path in models:
            side = processes.enter_context(Side())
            ready = side.ask(Worker.open, engine, path, threads, first)
            sides.append((side, Figures(ready)))
        for _ in range(flags.rounds):
            for tokens in flags.tokens:
                for side, figures in sides:
                    times = side.ask(Worker.time_calls, inputs[tokens], flags.seconds)
                    figures.times.setdefault(tokens, []).extend(times)
        for side, figures in sides:
            figures.peak_bytes = side.ask(Worker.peak_bytes)
            figures.embeddings = [embed(side, batch) for batch in texts.batches()]
    return [figures for _, figures in sides]


def run_trials(flags: argparse.Namespace) -> Iterable[Trial]:
    def fetch(file: str) -> str:
        if flags.folder:
            return str(flags.folder / file)
        return hf_hub_download(REPOSITORY, file)

    texts = Texts(fetch("tokenizer.json"))
    for variant in VARIANTS:
        source = fetch(variant.file)
        with tempfile.TemporaryDirectory() as folder:
            models = []
            for engine in POSTFUSE, ONNXRUNTIME:
                saved = f"{folder}/saved{engine.suffix}"
                engine.save(source, saved)
                models += [(engine, source), (engine, saved)]
            for threads in flags.threads:
                print(f"{variant.name}, threads: {threads}", file=sys.stderr)
                yield Trial(variant, threads, *measure(models, threads, texts, flags))


def print_table(title: str, columns: list[str], rows: Iterable[list[object]]) -> None:
    print(f"\n### {title}\n")
    rule = ["---"] + ["--:"] * (len(columns) - 1)
    lines: list[Sequence[object]] = [columns, rule, *rows]
    for row in lines:
        print("|", " | ".join(map(str, row)), "|")


def print_report(trials: Sequence[Trial], lengths: Sequence[int]) -> None:
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(f"{REPOSITORY} on {processor[0]}, ONNX Runtime {version('onnxruntime')}.")
    sides = [
        engine.name + form
        for engine in (POSTFUSE, ONNXRUNTIME)
        for form in ("", ", saved")
    ]

    def time_row(trial: Trial, tokens: int) -> list[object]:
        medians = [side.median(tokens) for side in trial.sides]
        ratio = min(medians[2:]) / medians[0]
        cells = [f"{median * 1e3:.2f}" for median in medians]
        return [trial.variant.name, trial.threads, tokens, *cells, f"**{ratio:.2f}**"]

    def cosine_row(trial: Trial) -> list[object]:
        ours = trial.least_cosines(trial.ours, trial.ours_saved)
        theirs = trial.least_cosines(trial.theirs_saved)
        cells = [f"{cosine:.6f}" for cosine in (*ours, *theirs)]
        return [trial.variant.name, trial.threads, *cells]

    def rows(cell: Callable[[Figures], str]) -> list[list[object]]:
        return [[t.variant.name, t.threads, *map(cell, t.sides)] for t in trials]

    compared = [sides[0], sides[-1]]
    keys = ["Model", "Threads"]
    print_table(
        "Median time of a call, in ms",
        [*keys, "Tokens", *sides, "Their best over postfuse"],
        [time_row(trial, tokens) for trial in trials for tokens in lengths],
    )
    print_table(
        "Peak resident memory, in MiB",
        keys + sides,
        rows(lambda side: f"{side.peak_bytes / MEBIBYTE:.0f}"),
    )
    print_table(
        "Seconds from the import to the first result",
        keys + sides,
        rows(lambda side: f"{side.ready:.2f}"),
    )
    print_table(
        "Least cosine with ONNX Runtime's sentence embeddings",
        keys + [f"{side}: {way}" for side in compared for way in Cosines._fields],
        map(cosine_row, trials),
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("--folder", type=Path, help="a copy of the repository, to download nothing")
    add("--tokens", type=int, nargs="+", default=[16, 128], help="lengths to time")
    add("--threads", type=int, nargs="+", default=[1, 2], help="counts to time")
    add("--rounds", type=int, default=10, help="turns for each side and length")
    add("--seconds", type=float, default=0.2, help="the length of a turn")
    flags = parser.parse_args()
    if flags.rounds < 1:
        parser.error(f"expected at least 1 round, got {flags.rounds}")

    trials = list(run_trials(flags))
    print_report(trials, flags.tokens)
    if not all(trial.agrees() for trial in trials):
        sys.exit("the embeddings do not agree with ONNX Runtime's")


if __name__ == "__main__":
    main()
