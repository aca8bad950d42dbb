"""One engine with one model, in a process of its own.

Two thread pools that spin on the same cores spoil each other's timings, so a side
is stopped whenever it is not asked for something. Its process imports NumPy and
its engine and little else, which makes its peak memory that of a user's.
"""

import os
import pickle
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from engines import Array, Encoder, Engine, Inputs

# Calls before these are timed: the other side has had the caches.
WARM_UP_CALLS = 3

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Worker:
    """What lives in the side's process."""

    encoder: Encoder

    def open(self, engine: Engine, path: str, threads: int, first: Inputs) -> float:
        """Returns the seconds from the engine's import to its first result."""
        start = time.perf_counter()
        self.encoder = engine.open(path, threads)
        if engine.is_lazy:
            start = time.perf_counter()
        self.encoder(first)
        return time.perf_counter() - start

    def encode(self, inputs: Inputs) -> Array:
        return self.encoder(inputs)

    def time_calls(self, inputs: Inputs, seconds: float) -> list[float]:
        for _ in range(WARM_UP_CALLS):
            self.encoder(inputs)
        times: list[float] = []
        end = time.perf_counter() + seconds
        while (start := time.perf_counter()) < end or not times:
            self.encoder(inputs)
            times.append(time.perf_counter() - start)
        return times

    def time_each(self, calls: list[Inputs], warm_up: Inputs) -> list[float]:
        """Runs each of `calls` just once."""
        for _ in range(WARM_UP_CALLS):
            self.encoder(warm_up)
        return self._time(calls)

    def _time(self, calls: list[Inputs]) -> list[float]:
        times = []
        for inputs in calls:
            start = time.perf_counter()
            self.encoder(inputs)
            times.append(time.perf_counter() - start)
        return times

    def time_steps(self, prompt: Inputs, steps: list[Inputs]) -> list[float]:
        """Runs `prompt`, and times the steps after it but for the first few."""
        self.encoder(prompt)
        return self._time(steps)[WARM_UP_CALLS:]

    def time_once(self, inputs: Inputs) -> list[float]:
        return self._time([inputs])

    def peak_bytes(self) -> int:
        """The most resident memory so far, mapped files and libraries included."""
        status = Path("/proc/self/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+) kB", status)[0]) * 1024


class Side:
    """A Worker's process, for a `with` statement."""

    def __init__(self) -> None:
        self._scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self._process = subprocess.Popen(
            [sys.executable, "-c", "import side; side.serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # NumPy's own threads would have nothing to do.
            env=os.environ
            | {
                "OPENBLAS_NUM_THREADS": "1",
                "PYTHONPATH": _path(),
                "TMPDIR": self._scratch.name,
            },
        )

    def __enter__(self) -> "Side":
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait()
        self._scratch.cleanup()

    def ask(
        self,
        method: Callable[Concatenate[Worker, Arguments], Result],
        *positional: Arguments.args,
        **named: Arguments.kwargs,
    ) -> Result:
        """Lets the process run until its worker's `method` has returned."""
        requests, answers = self._process.stdin, self._process.stdout
        assert requests and answers
        self._process.send_signal(signal.SIGCONT)
        pickle.dump((method, positional, named), requests)
        requests.flush()
        try:
            return pickle.load(answers)
        except EOFError:
            sys.exit(f"a side ended during `{method.__name__}`")
        finally:
            self._process.send_signal(signal.SIGSTOP)


def _path() -> str:
    return os.pathsep.join(sys.path)


def serve() -> None:
    """Answers a Side's requests, until it is killed or left alone."""
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    worker = Worker()
    while sys.stdin.buffer.peek():  # type: ignore[union-attr]
        request: Any = pickle.load(sys.stdin.buffer)
        method, positional, named = request
        pickle.dump(method(worker, *positional, **named), answers)
        answers.flush()
