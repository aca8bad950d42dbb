"""Profiles, and names for perf."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from samples import ADD

import postfuse

NAME = 'layer "0"\\é\n'


def layers():
    """Two equal layers, the first of which has an awkward name, and a softmax."""
    model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 21]>
    layers (float[n, 32] x) => (float[n, 32] y) {
      [first] a = MatMul(x, v)
      b = Relu(a)
      [second] c = MatMul(b, w)
      d = Relu(c)
      [last] y = Softmax(d)
    }""")
    model.graph.node[0].name = NAME
    for name, value in ("v", 1), ("w", 2):
        weights = np.eye(32, dtype=np.float32) + value
        model.graph.initializer.append(onnx.numpy_helper.from_array(weights, name))
    return model


@pytest.fixture(scope="module")
def profile():
    model = postfuse.compile(layers(), threads=1).bind()
    with postfuse.Profile() as profile:
        for rows in 4, 10, 10:
            np.testing.assert_allclose(model(np.ones((rows, 32), np.float32)), 1 / 32)
    return profile


def test_like_kernels_are_grouped_over_all_shapes(profile):
    kernels = {kernel["kind"]: kernel for kernel in profile.trace()["kernels"]}
    assert len(kernels) == len(profile.trace()["kernels"]) == 2
    product = kernels["contraction"]
    assert product["loops"] == "4..10x32 over 32"
    assert product["locations"] == [NAME, "second"]
    assert product["launches"] == 6
    assert product["operations"] == 2 * 2 * 24 * 32 * 32
    assert product["bytes"] == 2 * 4 * (2 * 24 * 32 + 3 * 32 * 32)
    assert product["limit_us"] > 0
    assert kernels["reduce"]["locations"] == ["last"]
    assert kernels["reduce"]["limit"] == "memory"


def test_all_the_time_is_accounted_for(profile):
    trace = profile.trace()
    parts = [x["us"] for x in trace["kernels"]] + [
        *trace["outside_kernels_us"].values()
    ]
    assert trace["calls"] == 3
    assert sum(parts) == pytest.approx(trace["us"])


def test_each_launch_lies_within_its_call(profile):
    events = profile.trace()["traceEvents"]
    calls = [event for event in events if event["name"] == "call"]
    assert len(calls) == 3
    for call in calls:
        inside = [
            event["name"]
            for event in events
            if event["cat"] != "runtime"
            and 0 <= event["ts"] - call["ts"] <= call["dur"]
        ]
        assert inside == [NAME, "second", "last"]


def test_the_summary_folds_what_does_not_fit(profile):
    assert 'layer "0"\\é  and 1 more: inner_product, eltwise relu\n' in str(profile)
    assert "more kernel" not in str(profile)
    assert "1 more kernel\n" in profile.summary(rows=1)


def test_misuse_is_an_error():
    with pytest.raises(postfuse.Error, match="recorded nothing"):
        postfuse.Profile().summary()
    with postfuse.Profile(), pytest.raises(postfuse.Error, match="already"):
        postfuse.Profile().__enter__()


@pytest.mark.parametrize("setting", ["0", "1"])
def test_perf_gets_names_on_request(setting):
    program = f"""
import os, postfuse
postfuse.compile({ADD!r})([[1, 2, 3]], [[4, 5, 6]])
print(f"/tmp/perf-{{os.getpid()}}.map", open("/proc/self/maps").read(), sep="\\n")"""
    environment = os.environ | {"POSTFUSE_PERF_MAP": setting}
    command = [sys.executable, "-c", program]
    name, *maps = subprocess.check_output(command, env=environment, text=True).split(
        "\n"
    )
    assert Path(name).exists() == (setting == "1")
    if setting == "1":
        start, _, label = Path(name).read_text().split(" ", 2)
        Path(name).unlink()
        assert label == "postfuse tile: map <source>:5:8\n"
        code = [line.split()[0].split("-") for line in maps if " r-xp " in line]
        assert any(int(a, 16) <= int(start, 16) < int(b, 16) for a, b in code)


def test_kernels_are_timed_on_vulkan(monkeypatch):
    (driver,) = Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json")
    monkeypatch.setenv("VK_ICD_FILENAMES", str(driver))
    model = postfuse.compile(layers(), target="vulkan", device="llvmpipe")
    x = np.ones((4, 32), np.float32)
    model(x)
    with postfuse.Profile() as profile:
        np.testing.assert_allclose(model(x), 1 / 32, rtol=1e-5)
        model(x)
    model(x)
    kernels = profile.trace()["kernels"]
    assert {x["kind"]: x["launches"] for x in kernels} == {
        "contraction": 4,
        "reduce": 2,
    }
    assert all(
        0 < x["us"] < profile.trace()["us"] and "limit" not in x for x in kernels
    )
