"""The `postfuse` command."""

import argparse
import contextlib
import itertools
import json
import os
import re
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NoReturn, get_args

import numpy as np

import postfuse
from postfuse import Error, Model, TensorInfo, _npy
from postfuse._feeds import assign, make_random_calls, read_inputs
from postfuse._model import Array, format_shape
from postfuse._options import Precision, Target
from postfuse._sources import is_module, read_if_pipe

_WARM_UP_SECONDS = 0.2
_LEAST_TIMED_CALLS = 5
_PRINTED_ELEMENTS = 8
_PROFILED_SECONDS = 0.5
# Of the inputs, and of the outputs, that `explain` lists by default.
_MOST_PORT_LINES = 5

_EPILOG = """\
examples:
  postfuse run model.onnx --input input_ids=ids.npy --output hidden.npy
  postfuse bench model.onnx --shape 1x128 --threads 2
  postfuse bench model.onnx --shape 1x8..128 --profile
  postfuse convert model.onnx -o model.pfm
  postfuse explain model.onnx --shape 1x128 --profile --html model.html
  postfuse generate FOLDER --prompt "Why is the sky blue?"
"""


def main(argv: Sequence[str] | None = None) -> int:
    """Runs a command. Any failure prints a message and returns 1."""
    try:
        flags = _make_parser().parse_args(argv)
        flags.command(flags)
        sys.stdout.flush()
        return 0
    except BrokenPipeError:
        # The reader has left, and Python would flush to it again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (Error, OSError) as error:
        print(f"postfuse: error: {error}", file=sys.stderr)
    except MemoryError:
        print("postfuse: error: out of memory", file=sys.stderr)
    except KeyboardInterrupt:
        print("postfuse: interrupted", file=sys.stderr)
    return 1


def _run(flags: argparse.Namespace) -> None:
    """Run a model once."""
    model = _open(flags)
    paths = assign(flags.output, model.outputs, "output")
    if len({os.path.realpath(path) for path in paths.values()}) < len(paths):
        raise Error("two outputs go to the same file")
    bound, inputs = _bind(model, flags)
    results = bound.run(inputs)
    with contextlib.ExitStack() as files:
        arrays = {
            files.enter_context(_to_write(paths[at])): results[at] for at in paths
        }
        _npy.write(arrays)
    if not paths:
        for info, array in zip(model.outputs, results, strict=True):
            print(f"{info.name}: {_summarize(array)}")


def _bench(flags: argparse.Namespace) -> None:
    """Time a model's calls."""
    start = time.perf_counter()
    model, calls = _bind_for_calls(_open(flags), flags)
    model.run(calls[0])
    ready = time.perf_counter() - start

    inputs = itertools.cycle(calls)
    _time_calls(model, inputs, min(_WARM_UP_SECONDS, flags.seconds))
    times = _time_calls(model, inputs, flags.seconds, len(calls))
    for info, arrays in zip(model.inputs, zip(*calls, strict=True), strict=True):
        print(f"input {info.name}: {arrays[0].dtype}{_format_shapes(arrays)}")
    print(f"ready: {ready:.2f} s, with the first call")
    mean = f"{statistics.fmean(times) * 1e6:.1f} us mean, " if len(calls) > 1 else ""
    print(
        f"time: {statistics.median(times) * 1e6:.1f} us median, {mean}"
        f"{min(times) * 1e6:.1f} us least, of {len(times)} calls"
    )
    if not (flags.profile or flags.trace):
        return
    with postfuse.Profile() as profile:
        _time_calls(model, inputs, flags.seconds, len(calls))
    if flags.profile:
        print(profile)
    if flags.trace:
        with _npy.staged(flags.trace) as path:
            path.write_text(json.dumps(profile.trace()))


def _convert(flags: argparse.Namespace) -> None:
    """Write a module file, which runs without MLIR or onnx."""
    if os.path.realpath(flags.output) == os.path.realpath(flags.model):
        raise Error(f"{flags.output} is the model itself")
    with _to_write(flags.output) as path:
        _open_specialized(flags).save(path)


def _explain(flags: argparse.Namespace) -> None:
    """Show a model's signature, what fused, and why the rest did not."""
    if flags.html and os.path.realpath(flags.html) == os.path.realpath(flags.model):
        raise Error(f"{flags.html} is the model itself")
    profile = None
    if flags.profile:
        model, inputs = _bind(_open(flags), flags)
        model.run(inputs)
        with postfuse.Profile() as profile:
            _time_calls(model, itertools.repeat(inputs), _PROFILED_SECONDS)
    else:
        model = _open_specialized(flags)
    if flags.html:
        with _to_write(flags.html) as path, _npy.staged(path) as staged:
            staged.write_text(model.explain_html(profile), encoding="utf-8")
        return
    explanation = model.explain(full=flags.all)
    for noun in ("input", "constant", "output"):
        infos = getattr(model, f"{noun}s")
        for line in infos if flags.all else _summarize_ports(infos):
            print(noun, line)
    print(explanation.rstrip("\n"))
    if profile:
        print(f"\n{profile}")


def _summarize_ports(infos: Sequence[TensorInfo]) -> list[str]:
    """If there are many, those whose names differ only in numbers share a line."""
    if len(infos) <= _MOST_PORT_LINES:
        return list(map(str, infos))
    alike: dict[object, list[TensorInfo]] = {}
    for info in infos:
        key = re.sub(r"\d+", "", info.name), info.dtype, info.shape
        alike.setdefault(key, []).append(info)
    groups = list(alike.values())
    lines = [
        f"{first}, and {len(rest)} like it" if rest else str(first)
        for first, *rest in groups[:_MOST_PORT_LINES]
    ]
    if others := sum(map(len, groups[_MOST_PORT_LINES:])):
        lines[-1] += f"; {others} others"
    return lines


def _generate(flags: argparse.Namespace) -> None:
    """Answer or continue a prompt with a language model."""
    from postfuse.generation import Generator

    def pick(*names: str) -> dict[str, Any]:
        return {name: getattr(flags, name) for name in names}

    prompt = sys.stdin.read() if flags.prompt == "-" else flags.prompt
    if flags.system is not None:
        if flags.raw:
            raise Error("--system is for a chat, and --raw continues the text")
        turns = {"system": flags.system, "user": prompt}
        prompt = [{"role": role, "content": text} for role, text in turns.items()]
    options = pick("target", "threads", "isa", "device", "fast_math", "precision")
    sampling = pick("max_tokens", "temperature", "top_k", "top_p", "seed", "raw")
    completion = Generator(flags.folder, **options).stream(prompt, **sampling)
    for piece in completion:
        print(piece, end="", flush=True)
    print(flush=True)
    endings = {
        "max_tokens": ", until --max-tokens",
        "context": ", until the context was full",
    }
    print(
        f"prompt: {len(completion.prompt_tokens)} tokens in "
        f"{completion.prompt_seconds:.2f} s; "
        f"generated: {len(completion.tokens)} tokens at "
        f"{completion.tokens_per_second:.1f} tokens/s"
        f"{endings.get(completion.stop_reason or '', '')}",
        file=sys.stderr,
    )


def _to_read(path: str) -> str:
    return "/dev/stdin" if path == "-" else path


@contextlib.contextmanager
def _to_write(path: str) -> Iterator[str]:
    """The standard output may be a file, which must be added to and not replaced."""
    if path != "-":
        yield path
        return
    with tempfile.TemporaryDirectory() as folder:
        yield f"{folder}/output"
        with open(f"{folder}/output", "rb") as file:
            shutil.copyfileobj(file, sys.stdout.buffer)


def _open(flags: argparse.Namespace) -> Model:
    where = {key: getattr(flags, key) for key in ("target", "threads", "isa", "device")}
    source = read_if_pipe(Path(flags.model))
    if not is_module(source):
        return postfuse.compile(
            source,
            fast_math=flags.fast_math,
            precision=flags.precision,
            entry=flags.entry,
            **where,
        )
    if flags.fast_math or flags.entry or flags.precision != "full":
        raise Error(
            f"{flags.model} is compiled: "
            "--precision, --fast-math and --entry do not apply"
        )
    return postfuse.load(source, **where)


def _open_specialized(flags: argparse.Namespace) -> Model:
    """An ONNX model with shapes among its inputs is compiled by its first call."""
    model = _open(flags)
    if flags.input or flags.shape:
        bound, inputs = _bind(model, flags)
        bound.run(inputs)
        return model if model.constants else bound
    return model


def _bind(model: Model, flags: argparse.Namespace) -> tuple[Model, list[Array]]:
    bound, calls = _bind_for_calls(model, flags)
    if len(calls) > 1:
        raise Error("a range in --shape is only for bench")
    return bound, calls[0]


def _bind_for_calls(
    model: Model, flags: argparse.Namespace
) -> tuple[Model, list[list[Array]]]:
    """Binds the constants, and returns each call's inputs: from files, or random."""
    wanted = model.inputs + model.constants
    defaults: dict[str, Array] = {}
    if flags.input:
        if flags.shape:
            raise Error("--shape is for random inputs, and --input gives others")
        given, defaults = read_inputs(flags.input, wanted, model.optional_inputs)
        calls = [given]
    else:
        calls = make_random_calls(flags.shape, wanted)
    count = len(model.inputs)
    return model.bind(*calls[0][count:], **defaults), [
        arrays[:count] for arrays in calls
    ]


def _format_shapes(arrays: Sequence[Array]) -> str:
    """Such as `[1, 8..128]`."""
    axes = zip(*(array.shape for array in arrays), strict=True)
    return format_shape(
        tuple(x[0] if min(x) == max(x) else f"{min(x)}..{max(x)}" for x in axes)
    )


def _summarize(array: Array) -> str:
    items = [str(item) for item in array.flat[:_PRINTED_ELEMENTS]]
    if array.size > _PRINTED_ELEMENTS:
        values = array.astype(np.float64)
        with np.errstate(invalid="ignore"):
            least, most, mean = values.min(), values.max(), values.mean()
        items.append(f"... (least {least:.6g}, most {most:.6g}, mean {mean:.6g})")
    return " ".join([f"{array.dtype}{format_shape(array.shape)}", *items])


def _time_calls(
    model: Model, inputs: Iterator[list[Array]], seconds: float, shapes: int = 1
) -> list[float]:
    """Takes each of so many `shapes` equally often."""
    times: list[float] = []
    end = time.perf_counter() + seconds
    while time.perf_counter() < end or len(times) < _LEAST_TIMED_CALLS:
        for arrays in itertools.islice(inputs, shapes):
            start = time.perf_counter()
            model.run(arrays)
            times.append(time.perf_counter() - start)
    return times


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Error(f"{message} (see {self.prog} --help)")


def _make_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="postfuse",
        description="Run, time and convert ONNX models, MLIR and module files.",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    version = f"postfuse {postfuse.__version__}"
    parser.add_argument("--version", action="version", version=version)
    commands = parser.add_subparsers(metavar="COMMAND", required=True)

    def add_command(
        name: str, command: Callable[[argparse.Namespace], None]
    ) -> argparse.ArgumentParser:
        about = command.__doc__
        subparser = commands.add_parser(name, help=about, description=about)
        subparser.set_defaults(command=command)
        _add_common_flags(subparser)
        return subparser

    add_command("run", _run).add_argument(
        "-o",
        "--output",
        action="append",
        default=[],
        metavar="[NAME=]R.npy",
        help="where an output goes; without any, all are printed in short",
    )
    add = add_command("bench", _bench).add_argument
    add("--seconds", type=float, default=1, help="how long to time (default: 1)")
    add("--profile", action="store_true", help="print the kernels by time")
    add("--trace", metavar="T.json", help="write the profile as a Chrome trace")
    add_command("convert", _convert).add_argument(
        "-o", "--output", required=True, metavar="M.pfm", help="the file to write"
    )
    add = add_command("explain", _explain).add_argument
    add("--explain-all", "--all", dest="all", action="store_true", help="list it all")
    add("--html", metavar="P.html", help="write a web page with the graph instead")
    add("--profile", action="store_true", help="run the model, and add the times")
    about = _generate.__doc__
    _add_generation_flags(
        commands.add_parser("generate", help=about, description=about)
    )
    return parser


def _add_generation_flags(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(command=_generate)
    add = parser.add_argument
    add("folder", help="as Optimum or ONNX Runtime GenAI exports it, or its .onnx file")
    add("--prompt", required=True, metavar="TEXT", help="or - for the standard input")
    add("--system", metavar="TEXT", help="the system's message, for a chat model")
    add("--raw", action="store_true", help="continue the text, with no chat template")
    add("--max-tokens", type=int, default=256, metavar="N", help="default: 256")
    add("--temperature", type=float, help="default: 0, or 1 with any of the next three")
    add("--top-k", type=int, metavar="K", help="sample among the K likeliest tokens")
    add("--top-p", type=float, metavar="P", help="or the fewest that add up to P")
    add("--seed", type=int, help="makes sampling repeatable")
    _add_target_flags(parser)


def _add_common_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=_to_read, help="an .onnx, .mlir or .pfm file, or -")
    add(
        "-i",
        "--input",
        action="append",
        default=[],
        metavar="[NAME=]A.npy",
        help="one for each input, an .npz file with several, or none for random data",
    )
    add(
        "--shape",
        action="append",
        default=[],
        metavar="[NAME=]1x128",
        help="of a random input, of all that it fits, or of a named extent as in "
        "batch=4; other dynamic extents are 1; "
        "for bench, a range such as 1x8..128 gives each call the next extent",
    )
    _add_target_flags(parser)
    add("--entry", help="MLIR: the function (default: main, or the only public one)")


def _add_target_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--target", choices=get_args(Target), default="cpu", help="default: cpu")
    add("--threads", type=int, help="CPU: the most threads (default: all cores)")
    add("--isa", help="CPU: the highest instruction set, such as avx2")
    add("--device", help="Vulkan: the number of a device, or a part of its name")
    add("--fast-math", action="store_true", help="let rewrites change rounding")
    add(
        "--precision",
        choices=get_args(Precision),
        default="full",
        help="what products may round their operands to (default: full)",
    )
