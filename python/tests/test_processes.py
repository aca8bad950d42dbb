"""Forks, exits and limits of the process, none of which may hang or abort."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

PREAMBLE = """
import itertools, os, resource, signal, sys, threading, time, traceback
import numpy as np
import postfuse
from samples import ADD

X = np.ones((200_000, 3), np.float32)

def in_child(action):
    if (child := os.fork()) == 0:
        signal.alarm(100)
        try:
            action()
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0

def in_background(action):
    began = threading.Event()
    def repeat():
        for number in itertools.count(1):
            began.set()
            action(number)
    threading.Thread(target=repeat, daemon=True).start()
    began.wait()

def check(model, rows=len(X)):
    assert (model(X[:rows], X[:rows]) == 2).all()
"""


def run(program, status=0, **environment):
    """Runs `program` in a process of its own, and returns what it printed."""
    path = os.pathsep.join([str(Path(__file__).parent), *sys.path])
    done = subprocess.run(
        [sys.executable, "-W", "ignore", "-c", PREAMBLE + program],
        env=os.environ | environment | {"PYTHONPATH": path},
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )
    assert done.returncode == status, done.stderr
    return done.stdout


def test_a_child_uses_and_releases_a_model_without_its_parents_threads():
    run("""
models = [postfuse.compile(ADD, threads=3)]
check(models[0])
in_child(models.clear)
in_child(lambda: (check(models[0]), models.clear()))
check(models[0])
""")


def test_a_fork_while_other_threads_meet_new_shapes_and_compile():
    run("""
model = postfuse.compile(ADD, threads=2)
in_background(lambda rows: check(model, rows))
in_background(lambda rows: check(postfuse.compile(ADD), rows))
for rows in range(5):
    in_child(lambda: (check(model, len(X) - rows), check(postfuse.compile(ADD))))
""")


def test_a_fork_while_another_thread_compiles_a_variant():
    run('''
import onnx.parser
inside, forked = threading.Event(), threading.Event()
def hold(stage, done):
    if threading.current_thread() is not threading.main_thread():
        inside.set()
        forked.wait()
model = postfuse.compile(onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 21]>
    fold (float[6] x, int64[n] shape) => (float[a, b] y) { y = Reshape(x, shape) }
    """), progress=hold)
x = np.arange(6, dtype=np.float32)
other = threading.Thread(target=model, args=(x, [2, 3]))
other.start()
inside.wait()
in_child(lambda: np.testing.assert_array_equal(model(x, [3, 2]), x.reshape(3, 2)))
forked.set()
other.join()
''')


@pytest.mark.parametrize(
    "action",
    ["check(model)", "postfuse.compile(ADD, progress=lambda *_: time.sleep(0.001))"],
)
def test_python_exits_under_a_daemon_thread(action):
    program = f"""
model = postfuse.compile(ADD, threads=2)
in_background(lambda _: {action})
time.sleep(0.05)
sys.exit(7)
"""
    run(program, status=7)


@pytest.mark.skipif(
    "asan" in os.environ.get("LD_PRELOAD", ""), reason="it needs the address space"
)
def test_a_call_makes_do_with_the_threads_that_can_start():
    run("""
model = postfuse.compile(ADD, threads=64).bind()
x = np.ones((4_000_000, 3), np.float32)
y = np.zeros_like(x)
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
limits = resource.getrlimit(resource.RLIMIT_AS)
before = len(os.listdir("/proc/self/task"))
resource.setrlimit(resource.RLIMIT_AS, (used + (20 << 20), limits[1]))
model.run([x, x], [y])
resource.setrlimit(resource.RLIMIT_AS, limits)
assert len(os.listdir("/proc/self/task")) - before < 63
assert (y == 2).all()
""")


def test_vulkan_works_in_a_child_only_if_its_parent_has_not_used_it():
    (driver,) = Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json")
    program = """
def make():
    return postfuse.compile(ADD, target="vulkan", device="llvmpipe")
def is_refused(action):
    with np.testing.assert_raises_regex(postfuse.Error, "in a forked child"):
        action()
models = [make()]
in_child(lambda: check(models[0], 5))
check(models[0], 5)
in_child(lambda: (is_refused(lambda: check(models[0], 5)), models.clear()))
in_child(lambda: is_refused(lambda: check(make(), 5)))
in_child(lambda: check(postfuse.compile(ADD)))
check(models[0], 5)
"""
    run(program, VK_ICD_FILENAMES=str(driver))
