"""Times and checks the cases on a GPU."""

from __future__ import annotations

import json
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from case import Argument, Case

# As .npy files hold them.
TYPES = {"f32": torch.float32, "f16": torch.float16, "i32": torch.int32}
TYPES |= {"i8": torch.int8, "i4": torch.int8}
SIDES = ("postfuse", "eager", "compiled")


def device_name() -> str:
    return torch.cuda.get_device_name()


def random_tensor(argument: Argument) -> torch.Tensor:
    low = 0 if argument.positive else -argument.bound
    values = torch.empty(argument.shape, device="cuda").uniform_(low, argument.bound)
    kind = TYPES[argument.element]
    return (values if kind.is_floating_point else values.floor()).to(kind)


def time_on_device(call: Callable[[], object]) -> float:
    """The median microseconds of a call, from replays of a graph of many."""
    calls, replays = 20, 25
    for _ in range(3):
        call()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(calls):
            call()
    events = [torch.cuda.Event(enable_timing=True) for _ in range(replays + 1)]
    graph.replay()
    events[0].record()
    for event in events[1:]:
        graph.replay()
        event.record()
    torch.cuda.synchronize()
    spans = (start.elapsed_time(end) for start, end in pairwise(events))
    return statistics.median(spans) * 1e3 / calls


def copy_bandwidth() -> float:
    """The bytes that a large copy reads and writes in a microsecond."""
    source = torch.rand(1 << 28, device="cuda")
    target = torch.empty_like(source)
    # In a graph, copy_() is slower than an elementwise kernel that moves as much.
    time = time_on_device(lambda: torch.neg(source, out=target))
    return 2 * source.nbytes / time


def is_close(found: torch.Tensor, expected: torch.Tensor, tolerance: float) -> bool:
    if found.shape != expected.shape:
        return False
    if expected.is_floating_point():
        tolerance *= expected.abs().max().item()
    return (found.double() - expected.double()).abs().max().item() <= tolerance


class Trial:
    """One case with its data. Each side is a method that gives microseconds."""

    def __init__(self, case: Case, command: Sequence[object], scratch: Path) -> None:
        torch.compiler.reset()
        self.case = case
        self.wrong: set[str] = set()
        self.inputs = [random_tensor(argument) for argument in case.arguments]
        # Sums are taken in f64, so that the oracle is above suspicion.
        exact = case.operations or case.tolerance
        self.expected = case.job(*(x.double() if exact else x for x in self.inputs))

        files = [scratch / f"{argument.name}.npy" for argument in case.arguments]
        for file, values in zip(files, self.inputs, strict=False):
            np.save(file, values.cpu().numpy())
        count = len(case.results) * case.copies
        self.outputs = [scratch / f"y{number}.npy" for number in range(count)]
        self.report = scratch / "report.json"
        self.command = [
            *map(str, command),
            *(f"--input={file}" for file in files * case.copies),
            *(f"--output={file}" for file in self.outputs),
            f"--report={self.report}",
        ]

    def check(self, side: str, results: Sequence[torch.Tensor]) -> None:
        for found, expected in zip(
            results, list(self.expected) * self.case.copies, strict=False
        ):
            if not is_close(found, expected, self.case.tolerance):
                self.wrong.add(side)

    def postfuse(self) -> float:
        subprocess.run(self.command, check=True, stdout=subprocess.DEVNULL)
        results = [torch.from_numpy(np.load(file)).cuda() for file in self.outputs]
        self.check("postfuse", results)
        report = json.loads(self.report.read_text())
        return report["run_us"]["median"] / self.case.copies

    def pytorch(self, side: str) -> float:
        job, inputs = self.case.job, self.inputs
        if self.case.channels_last:
            layout = torch.channels_last
            inputs = [x.to(memory_format=layout) if x.ndim == 4 else x for x in inputs]
        if side == "compiled":
            job = torch.compile(job, dynamic=False, fullgraph=True)
        self.check(side, job(*inputs))
        copies = [[x.clone() for x in inputs] for _ in range(self.case.copies)]
        return time_on_device(lambda: [job(*x) for x in copies]) / len(copies)

    def best_times(self, rounds: int) -> dict[str, float]:
        times: dict[str, list[float]] = {}
        for _ in range(rounds):
            times.setdefault("postfuse", []).append(self.postfuse())
            for side in self.case.peers:
                times.setdefault(side, []).append(self.pytorch(side))
        return {side: min(samples) for side, samples in times.items()}


def report(cases: Sequence[Case], runner: Path, modules: Path, rounds: int) -> bool:
    """Prints a table in Markdown, and tells whether all results were right."""
    torch.manual_seed(0)
    torch.backends.cudnn.benchmark = True
    bandwidth = copy_bandwidth()
    device = device_name()
    print(f"{device}, PyTorch {torch.__version__}, copy {bandwidth / 1e3:.0f} GB/s\n")
    print("| Case | postfuse, us | Rate | Eager, us | `torch.compile`, us |")
    print("| --- | --- | --- | --- | --- |")
    all_right = True
    for case in cases:
        module = modules / f"{case.name}.pfm"
        command = [runner, module, "--target=vulkan", f"--device={device}", "--bench"]
        with tempfile.TemporaryDirectory() as scratch:
            trial = Trial(case, command, Path(scratch))
            times = trial.best_times(rounds)
        ours = times["postfuse"]
        rate = f"{case.operations / ours / 1e6:.0f} TOP/s"
        if case.bytes:
            rate = f"{case.bytes / ours / bandwidth:.0%} of the copy"
        peers = (
            f"{times[side]:.1f} ({times[side] / ours:.2f}x)" if side in times else ""
            for side in SIDES[1:]
        )
        wrong = "".join(f" WRONG: {side}" for side in sorted(trial.wrong))
        cells = " | ".join([case.name + wrong, f"{ours:.1f}", rate, *peers])
        print(f"| {cells} |", flush=True)
        all_right &= not trial.wrong
    return all_right
