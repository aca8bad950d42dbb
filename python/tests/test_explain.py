"""`explain` on one screen, and its page in a browser."""

import html
import io
import json
import re
import shutil
import subprocess
import sys
import time

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import postfuse
from postfuse import _compiled, _progress
from postfuse._cli import main

MARKUP = "</script><img src=x onerror=\"document.title='run'\"><!--&amp;\u2028é"
X = np.ones((2, 8), np.float32)

# Runs after the page's own script, and reports what a reader would see.
PROBE = """<script>
const all = (selector) => [...document.querySelectorAll(selector)];
const look = () => {
  const boxes = all(".box").map((box) => box.getBoundingClientRect());
  return {
    kernels: all(".kernel").length,
    edges: all("#edges .head").length,
    overlaps: boxes.filter((box, i) => i && box.top < boxes[i - 1].bottom).length,
    scrollsSideways: document.documentElement.scrollWidth > innerWidth,
    font: parseFloat(getComputedStyle(all(".op")[0]).fontSize),
  };
};
const seen = { title: document.title, images: all("img").length, folded: look() };
all("#fold")[0].click();
seen.whole = look();
seen.names = all(".kernel summary").map((x) => x.textContent);
seen.boundaries = all(".boundary").map((x) => x.textContent);
seen.times = all(".kernel .time").length;
all("#search")[0].value = "layer 7 <";
all("#search")[0].dispatchEvent(new Event("input"));
seen.found = look();
document.body.textContent = JSON.stringify(seen);
</script>"""


def tower(widths, name="layer {}"):
    """For each width, a product with a relu, and then a softmax."""
    nodes, weights, last = [], [], "x"
    for i, (before, after) in enumerate(zip([8, *widths], widths, strict=False)):
        values = np.full((before, after), i + 1, np.float32)
        weights.append(numpy_helper.from_array(values, f"w{i}"))
        for op, extra in (("MatMul", [f"w{i}"]), ("Relu", []), ("Softmax", [])):
            label = f"{name.format(i)} {op}"
            nodes.append(helper.make_node(op, [last, *extra], [f"{op}{i}"], label))
            last = f"{op}{i}"
    x = helper.make_tensor_value_info("x", TensorProto.FLOAT, X.shape)
    y = helper.make_tensor_value_info(last, TensorProto.FLOAT, [2, widths[-1]])
    graph = helper.make_graph(nodes, "tower", [x], [y], weights)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)])


@pytest.fixture(scope="module")
def deep():
    return postfuse.compile(tower([8] * 250, "layer {} " + MARKUP))


def test_a_screen_has_repeated_layers_once(deep):
    lines = deep.explain().splitlines()
    assert len(lines) <= 40
    assert max(map(len, lines)) <= 110
    assert lines[:2] == [
        "Kernels in each call: 500, of which 2 distinct",
        " 250x kernel 0: contraction 2x8 over 8: inner_product, eltwise relu",
    ]
    assert any(line.startswith(" 249x a contraction reads") for line in lines)
    assert len(re.findall(r"(?m)^  kernel \d+:", deep.explain(full=True))) == 500


def test_a_screen_joins_shapes_if_it_must():
    text = postfuse.compile(tower(list(range(9, 39)))).explain()
    assert text.count("\n") <= 40
    assert "60 distinct" in text
    assert "30x kernel 0: contraction of 30 shapes" in text


def test_a_name_stays_on_its_line():
    text = postfuse.compile(tower([8], "a\nb\x1b[2J")).explain()
    assert "a b [2J MatMul" in text


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_the_page_in_a_browser(deep, tmp_path, monkeypatch):
    # The browser hangs with a sanitizer's runtime in it.
    monkeypatch.delenv("LD_PRELOAD", raising=False)
    with postfuse.Profile() as profile:
        deep(X)
    page = tmp_path / "page.html"
    page.write_text(deep.explain_html(profile) + PROBE)
    flags = [
        "--headless",
        "--no-sandbox",  # It does not start as root otherwise.
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--window-size=1000,800",
        f"--user-data-dir={tmp_path}/browser",
        "--dump-dom",
    ]
    dom = subprocess.run(
        ["chromium", *flags, page.as_uri()], capture_output=True, text=True, check=True
    ).stdout
    seen = json.JSONDecoder().raw_decode(html.unescape(dom.split("<body>")[1]))[0]

    assert (seen["title"].split(":")[0], seen["images"]) == ("postfuse", 0)
    assert seen["names"][14] == f"layer 7 {MARKUP} MatMul"
    readable = {"overlaps": 0, "scrollsSideways": False, "font": 13}
    assert seen["folded"] == {"kernels": 2, "edges": 2, **readable}
    assert seen["whole"] == {"kernels": 500, "edges": 499, **readable}
    assert seen["found"] == {"kernels": 2, "edges": 1, **readable}
    assert seen["times"] == 500
    for number, text in enumerate(seen["boundaries"]):
        cause = "a contraction reads" if number % 2 else "one kernel cannot hold"
        assert text.startswith(f"From kernel {number}: ")
        assert cause in text


def test_the_command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    onnx.save(tower([8] * 20), "m.onnx")
    assert main(["explain", "m.onnx"]) == 0
    assert capsys.readouterr().out.count("\n") <= 42
    assert main(["explain", "m.onnx", "--all"]) == 0
    assert "kernel 39: reduce" in capsys.readouterr().out
    assert main(["explain", "m.onnx", "--html", "m.html", "--profile"]) == 0
    assert (tmp_path / "m.html").read_text().count('"us":') == 40
    assert main(["explain", "m.onnx", "--html", "m.onnx"]) == 1


def test_a_long_first_call_shows_its_progress(monkeypatch):
    model = postfuse.compile(tower([8]))
    stream = io.StringIO()
    stream.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(_progress, "_QUIET_SECONDS", 0)
    make_function = _compiled.CompiledModel._make_function

    def wait_for_the_line(*arguments):
        deadline = time.monotonic() + 10
        while "packing" not in stream.getvalue() and time.monotonic() < deadline:
            time.sleep(0.01)
        return make_function(*arguments)

    monkeypatch.setattr(_compiled.CompiledModel, "_make_function", wait_for_the_line)
    model(X)
    shown = stream.getvalue()
    assert re.search(r"first call \[\.+\] [\d.]+ s, packing the weights", shown)
    model(X)
    assert stream.getvalue() == shown
