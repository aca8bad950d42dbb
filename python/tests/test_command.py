"""The `postfuse` command."""

import json
import os
import re
import resource
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from numpy.testing import assert_array_equal
from samples import ADD, LAYER, WEIGHTS, dense_model, reorder

from postfuse import _sources
from postfuse._cli import main

X = np.arange(8, dtype=np.float32).reshape(2, 4) - 5


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    onnx.save(dense_model(), "dense.onnx")
    np.save("x.npy", X)


def succeeds(line):
    assert main(shlex.split(line)) == 0


def test_run_writes_outputs_by_name_or_in_order():
    succeeds("run dense.onnx -i x=x.npy -o active=second.npy -o first.npy")
    assert_array_equal(np.load("first.npy"), X @ WEIGHTS, strict=True)
    assert_array_equal(np.load("second.npy"), np.maximum(X @ WEIGHTS, 0))


def test_run_prints_outputs(capsys):
    succeeds("run dense.onnx -i x.npy")
    assert (
        "raw: float32[2, 3] 22.0 8.0 -6.0 14.0 16.0 18.0\n" in capsys.readouterr().out
    )
    succeeds("run dense.onnx --shape 7x4")
    assert re.search(r"active: float32\[7, 3\] .* mean ", capsys.readouterr().out)


def test_bench(capsys):
    succeeds("bench dense.onnx --shape x=5x4 --seconds 0 --threads 1")
    pattern = r"input x: float32\[5, 4\]\nready: [\d.]+ s.*\ntime: [\d.]+ us median"
    assert re.match(pattern, capsys.readouterr().out)


def test_bench_varies_the_shape_and_profiles(capsys):
    succeeds("bench dense.onnx --shape 3..9x4 --seconds 0 --profile --trace t.json")
    printed = capsys.readouterr().out
    assert "input x: float32[3..9, 4]" in printed
    assert "contraction 3..9x3 over 4, f32 x f32" in printed
    events = json.loads(Path("t.json").read_text())["traceEvents"]
    loops = [x["args"]["loops"] for x in events if x["cat"] == "contraction"]
    assert sorted(loops) == [f"{rows}x3 over 4" for rows in range(3, 10)]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run dense.onnx --shape 3..9x4", "only for bench"),
        ("bench dense.onnx --shape 9..3x4", "expected a range that rises"),
    ],
)
def test_a_range_is_refused(capsys, line, message):
    assert main(shlex.split(line)) == 1
    assert message in capsys.readouterr().err


def test_a_converted_model_keeps_its_names(capsys):
    succeeds("convert dense.onnx -o dense.pfm")
    succeeds("run dense.pfm -i x=x.npy -o raw=y.npy")
    assert_array_equal(np.load("y.npy"), X @ WEIGHTS)
    succeeds("explain dense.pfm")
    printed = capsys.readouterr().out
    assert "output active: float32[?, 3]" in printed
    assert "contraction" in printed


def test_constants_are_inputs():
    Path("layer.mlir").write_text(LAYER)
    np.save("x.npy", np.full((1, 4), 3, np.uint8))
    np.save("w.npy", np.full((5, 4), 2, np.int8))
    succeeds("run layer.mlir -i arg0=w.npy -i x.npy -o y.npy")
    assert_array_equal(np.load("y.npy"), [[6] * 5])


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("dtype", ["<f4", ">f4"])
def test_forms_of_npy(version, order, dtype):
    Path("dense.onnx").rename("le modèle.onnx")
    with open("une entrée.npy", "wb") as file:
        np.lib.format.write_array(file, X.astype(dtype, order), version)
    succeeds("run 'le modèle.onnx' -i 'une entrée.npy' -o 'raw=le résultat.npy'")
    assert_array_equal(np.load("le résultat.npy"), X @ WEIGHTS, strict=True)


@pytest.mark.parametrize(
    ("names", "flags"),
    [
        (["arg1", ""], "-i x.npy -i one.npy"),
        (["a", "a=b"], "-i a=b=one.npy -i a=x.npy"),
    ],
)
def test_each_input_gets_its_own_file(names, flags):
    text = ADD.replace("binary add", "binary sub").replace("?x3", "2x4")
    text = text.replace(
        ' {postfuse.name = "b"}',
        f' {{postfuse.name = "{names[1]}"}}' if names[1] else "",
    )
    Path("sub.mlir").write_text(text.replace('"a"', f'"{names[0]}"', 1))
    np.save("one.npy", np.ones_like(X))
    succeeds(f"run sub.mlir {flags} -o y.npy")
    assert_array_equal(np.load("y.npy"), X - 1)


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (X.T, "input 'x': expected shape [batch, 4], got [4, 2]"),
        (X.astype(np.float64), "input 'x': expected type float32, got float64"),
        (X.astype(object), "x.npy is not a valid .npy file"),
    ],
)
def test_a_wrong_array(capsys, array, message):
    np.save("x.npy", array)
    assert main(["run", "dense.onnx", "-i", "x.npy"]) == 1
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("rows", [3, -1, 1 << 50, 1 << 62, 1 << 70])
def test_a_header_that_the_data_does_not_match(capsys, rows):
    with open("x.npy", "wb") as file:
        header = {"descr": "<f4", "fortran_order": False, "shape": (rows, 4)}
        np.lib.format.write_array_header_1_0(file, header)
        file.write(X.tobytes()[:-4])
    assert main(["run", "dense.onnx", "-i", "x.npy"]) == 1
    assert re.search("not a valid .npy file|out of memory", capsys.readouterr().err)


def test_a_source_that_is_too_long(capsys, monkeypatch):
    monkeypatch.setattr(_sources, "_MAX_STREAM_BYTES", 1 << 20)
    Path("long.mlir").touch()
    os.truncate("long.mlir", 17 << 30)
    for path in "long.mlir", "/dev/zero":
        assert main(["run", path]) == 1
        assert f"GiB in {path}, got more" in capsys.readouterr().err


@pytest.mark.parametrize("line", ["run -o x.npy --shape 99x4", "convert -o x.npy"])
def test_a_full_disk_leaves_the_old_file(capsys, line):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (200, limits[1]))
    try:
        status = main([*line.split(), "dense.onnx"])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert status == 1
    assert "x.npy" in capsys.readouterr().err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_types_that_npy_lacks(capsys):
    Path("narrow.mlir").write_text(reorder("2xbf16", "2xi4"))
    Path("widen.mlir").write_text(reorder("2xi4", "2xbf16"))
    bits = np.array([0x3F80, 0xC040], ">u2")
    np.save("x.npy", bits)
    succeeds("run narrow.mlir -i x.npy -o y.npy")
    assert_array_equal(np.load("y.npy"), np.array([1, -3], np.int8), strict=True)
    succeeds("run widen.mlir -i y.npy -o z.npy")
    assert_array_equal(np.load("z.npy"), bits)

    np.save("y.npy", np.array([1, 9], np.int8))
    assert main(["run", "widen.mlir", "-i", "y.npy"]) == 1
    assert "expected numbers of type int4, got 9" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "required: COMMAND"),
        ("run dense.onnx --target cuda", "invalid choice: 'cuda'"),
        ("run absent.onnx", "cannot read absent.onnx: No such file"),
        ("run .", "cannot read .: Is a directory"),
        ("run x.npy", "x.npy:1:1"),
        ("run dense.onnx -i absent.npy", "cannot read absent.npy"),
        ("run dense.onnx -i dense.onnx", "dense.onnx is not a valid .npy file"),
        ("run dense.onnx -i y=x.npy", "there is no input 'y': expected x"),
        ("run dense.onnx -i x.npy -i x.npy", "expected at most 1 --input, got 2"),
        ("run dense.onnx -i x.npy --shape 2x4", "--shape is for random inputs"),
        ("run dense.onnx --shape 2x5", "is for none of the inputs: x: float32["),
        ("run dense.onnx --shape x=2x5", "input 'x': expected shape"),
        ("run dense.onnx --shape big", "expected a shape such as 1x128, got 'big'"),
        (f"run dense.onnx --shape {2**62}x4", "is too large"),
        ("run dense.onnx -o x.npy -o ./x.npy", "two outputs go to the same file"),
        ("run dense.onnx -o x.npy -o absent/y.npy", "cannot write absent/y.npy"),
        ("run dense.onnx -o x.npy -o .", "cannot write .: Is a directory"),
        ("convert dense.onnx -o absent/dense.pfm", "absent/dense.pfm"),
        ("convert dense.onnx -o dense.onnx", "dense.onnx is the model itself"),
    ],
)
def test_a_failure_is_told_and_changes_no_file(capsys, line, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert main(shlex.split(line)) == 1
    error = capsys.readouterr().err
    assert error.startswith("postfuse: error: ")
    assert message in error
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_as_a_module_between_pipes():
    Path("round.mlir").write_text(reorder("2x4xf32", "2x4xi8"))
    line = "-m postfuse run round.mlir -i /dev/stdin -o /dev/stdout"
    command = [sys.executable, *line.split()]
    run = subprocess.run(command, input=Path("x.npy").read_bytes(), capture_output=True)
    assert (run.returncode, run.stderr) == (0, b"")
    assert run.stdout.endswith(X.astype(np.int8).tobytes())
    assert subprocess.run(command, input=b"", capture_output=True).returncode == 1


def test_a_dash_is_the_standard_input_or_output():
    def pipe(line, contents):
        command = [sys.executable, "-m", "postfuse", *line.split()]
        return subprocess.check_output(command, input=contents)

    module = pipe("convert - -o -", reorder("2x4xf32", "2x4xi8").encode())
    Path("round.pfm").write_bytes(module)
    rounded = X.astype(np.int8).tobytes()
    assert pipe("run - -i x.npy -o -", module).endswith(rounded)
    assert pipe("run round.pfm -i - -o -", Path("x.npy").read_bytes()).endswith(rounded)
