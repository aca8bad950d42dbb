"""Looks for cliffs: random single ops that take twice ONNX Runtime's time.

Both sides run in turns on one thread, and their best times are compared. The exit
status is 1 if a case is a cliff or the results differ.
"""

import argparse
import statistics
import sys
import timeit
from collections.abc import Callable

import numpy as np
import onnxruntime
from single_ops import Case, draw

import postfuse

CLIFF = 2.0
TURNS = 5


def measure(case: Case, isa: str | None) -> tuple[float, float]:
    """The seconds that postfuse and ONNX Runtime take."""
    model = case.model()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    compiled = postfuse.compile(model, threads=1, isa=isa, progress=False)
    inputs = list(case.inputs.values())
    calls: list[Callable[[], list[np.ndarray]]] = [
        lambda: list(compiled.run(inputs)),
        lambda: session.run(None, case.inputs),
    ]
    found, expected = (call()[0].astype(np.float64) for call in calls)
    np.testing.assert_allclose(
        found, expected, atol=1e-4 * abs(expected).max(), err_msg=str(case)
    )
    turns = [
        [timeit.timeit(call, number=3) / 3 for call in calls] for _ in range(TURNS)
    ]
    ours, theirs = np.min(turns, axis=0)
    return ours, theirs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="that of the first case")
    parser.add_argument("--count", type=int, default=440, help="the number of cases")
    parser.add_argument("--isa", help="the highest instruction set that postfuse uses")
    parser.add_argument("--all", action="store_true", help="print each case")
    flags = parser.parse_args()

    ratios = []
    for seed in range(flags.seed, flags.seed + flags.count):
        case = draw(seed)
        ours, theirs = measure(case, flags.isa)
        ratios.append(ours / theirs)
        if flags.all or ratios[-1] > CLIFF:
            times = f"{ours * 1e6:.0f} us against {theirs * 1e6:.0f}"
            print(f"seed {seed}: {ratios[-1]:.2f}, {times}: {case}", flush=True)
    cliffs = sum(ratio > CLIFF for ratio in ratios)
    print(
        f"{cliffs} of {len(ratios)} cases are cliffs. postfuse takes"
        f" {statistics.geometric_mean(ratios):.2f} of ONNX Runtime's time in the"
        f" geometric mean, and at most {max(ratios):.2f}."
    )
    sys.exit(1 if cliffs else 0)


if __name__ == "__main__":
    main()
