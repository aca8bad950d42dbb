"""The rows for networks in ONNX, for `torch.compile`, and for generation."""

import argparse
import contextlib
import multiprocessing
import statistics
import sys
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import decoders
import networks
import numpy as np
from engines import ENGINES, Array, Engine, Inputs
from side import WARM_UP_CALLS, Side, Worker
from tables import MEBIBYTE, print_table

DECODER = "smollm2-genai-q4"
#: The tokens before the timed steps, and for prefill those of the one timed step.
PROMPTS = {"generate": 16, "generate512": 512, "prefill": 512}
STEPS_IN_A_TURN = 16
LEAST_COSINE, LEAST_QUANTIZED_COSINE = 0.99999, 0.97


class Group(NamedTuple):
    title: str
    #: postfuse, the peer whose results count as right, and any others.
    engines: Sequence[Engine]
    rows: Sequence[str]


GROUPS = {
    "cnn": Group(
        "Convolutional networks",
        ENGINES,
        ["resnet18", "resnet50", "resnet50-qdq", "mobilenet_v2", "shufflenet_v2"],
    ),
    "attention": Group(
        "Long attention",
        ENGINES,
        ["minilm-512", "whisper-tiny-encoder", "dinov2-small"],
    ),
    "llm": Group(
        "SmolLM2-135M with 4-bit weights", decoders.DECODER_ENGINES, [*PROMPTS]
    ),
    "torch": Group(
        "torch.compile",
        networks.TORCH_ENGINES,
        [
            "minilm",
            "distilbert",
            "vit-small",
            "distilgpt2",
            "resnet18",
            "mobilenet_v2",
            "shufflenet_v2",
        ],
    ),
}


@dataclass
class Figures:
    ready: float
    result: Array
    times: list[float] = field(default_factory=list)
    peak_bytes: int = 0


class Trial(NamedTuple):
    row: str
    threads: int
    sides: list[Figures]

    @property
    def times(self) -> list[float]:
        return [statistics.median(side.times) for side in self.sides]

    @property
    def ratio(self) -> float:
        return min(self.times[1:]) / self.times[0]

    def cosine(self, side: Figures) -> float:
        found, expected = (
            x.result.astype(float).ravel() for x in (side, self.sides[1])
        )
        return float(
            found @ expected / np.linalg.norm(found) / np.linalg.norm(expected)
        )

    def agrees(self) -> bool:
        is_quantized = self.row in PROMPTS or self.row.endswith("-qdq")
        least = LEAST_QUANTIZED_COSINE if is_quantized else LEAST_COSINE
        return self.cosine(self.sides[0]) >= least


def names() -> list[str]:
    return [f"{name}/{row}" for name, group in GROUPS.items() for row in group.rows]


def _fetch(name: str, export: Callable[[str, Path], None], models: Path) -> Path:
    """The model's folder. An export gets a process, as it starts threads."""
    if not (models / name).exists():
        print(f"exporting {name} to {models}", file=sys.stderr)
        models.mkdir(parents=True, exist_ok=True)
        with (
            tempfile.TemporaryDirectory(dir=models) as scratch,
            ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
        ):
            (folder := Path(scratch, name)).mkdir()
            pool.submit(export, name, folder).result()
            folder.rename(models / name)
    return models / name


def _prepare(group: str, row: str, models: Path) -> tuple[str, Inputs]:
    """What the engines open, and the inputs of a call."""
    if group == "torch":
        return row, networks.NETWORKS[row].make_inputs()
    if group == "llm":
        folder = _fetch(DECODER, decoders.export, models)
        return str(folder / "model.onnx"), {
            "input_ids": np.arange(PROMPTS[row])[None] + 100
        }
    folder = _fetch(row, networks.export, models)
    return str(folder / "model.onnx"), dict(np.load(folder / "inputs.npz"))


def _take_turn(side: Side, row: str, inputs: Inputs, seconds: float) -> list[float]:
    if row == "prefill":
        return side.ask(Worker.time_once, inputs)
    if row in PROMPTS:
        tokens = range(200, 200 + WARM_UP_CALLS + STEPS_IN_A_TURN)
        steps: list[Inputs] = [{"input_ids": np.array([[token]])} for token in tokens]
        return side.ask(Worker.time_steps, inputs, steps)
    return side.ask(Worker.time_calls, inputs, seconds)


def _measure(group: str, row: str, threads: int, flags: argparse.Namespace) -> Trial:
    print(f"{group}/{row}, threads: {threads}", file=sys.stderr)
    path, inputs = _prepare(group, row, flags.models)
    with contextlib.ExitStack() as processes:
        sides = []
        for engine in GROUPS[group].engines:
            side = processes.enter_context(Side())
            ready = side.ask(Worker.open, engine, path, threads, inputs)
            sides.append((side, Figures(ready, side.ask(Worker.encode, inputs))))
        for _ in range(flags.rounds):
            for side, figures in sides:
                figures.times += _take_turn(side, row, inputs, flags.seconds)
        for side, figures in sides:
            figures.peak_bytes = side.ask(Worker.peak_bytes)
    return Trial(row, threads, [figures for _, figures in sides])


def _report(group: Group, trials: Sequence[Trial]) -> None:
    columns = ["Row", "Threads", *(engine.name for engine in group.engines)]
    print_table(
        f"{group.title}: time of a call, in ms",
        [*columns, "Their best over postfuse"],
        [
            [
                x.row,
                x.threads,
                *(f"{t * 1e3:.2f}" for t in x.times),
                f"**{x.ratio:.2f}**",
            ]
            for x in trials
        ],
    )
    ratios = [trial.ratio for trial in trials]
    mean = statistics.geometric_mean(ratios)
    print(f"\nGeometric mean {mean:.2f}, least {min(ratios):.2f}.")

    def describe(trial: Trial, side: Figures) -> str:
        peak = side.peak_bytes / MEBIBYTE
        return f"{side.ready:.2f}; {peak:.0f}; {trial.cosine(side):.6f}"

    print_table(
        f"{group.title}: first result in s; peak MiB; cosine with {columns[3]}",
        columns,
        [[x.row, x.threads, *(describe(x, side) for side in x.sides)] for x in trials],
    )


def run(chosen: Sequence[str], flags: argparse.Namespace) -> list[str]:
    """Prints tables for the `chosen` rows, and returns those with wrong results."""
    wrong = []
    for name, group in GROUPS.items():
        trials = [
            _measure(name, row, threads, flags)
            for row in group.rows
            if f"{name}/{row}" in chosen
            for threads in flags.threads
        ]
        if trials:
            _report(group, trials)
        wrong += [f"{name}/{trial.row}" for trial in trials if not trial.agrees()]
    return wrong
