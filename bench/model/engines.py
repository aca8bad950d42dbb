"""The engines, each at its best settings. None is imported until it is used."""

import sys
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

Array = np.ndarray[Any, Any]
Inputs = Mapping[str, Array]
Encoder = Callable[[Inputs], Array]


class Engine(NamedTuple):
    name: str
    open: Callable[[str, int], Encoder]
    """Takes an .onnx file or what `save` wrote, and the number of threads."""
    save: Callable[[str, str], str] | None = None
    """Does ahead of time what can be done to an .onnx file. It takes that and a path
    without a suffix, and gives the path of what it wrote."""
    is_lazy: bool = False
    """Whether `open` only builds the model, and the first call does the compiling."""


def open_postfuse(path: str, threads: int) -> Encoder:
    import postfuse

    if path.endswith(".pfm"):
        model = postfuse.load(path, threads=threads)
    else:
        model = postfuse.compile(path, threads=threads, progress=False)
    names = [info.name for info in model.inputs]
    return lambda inputs: model.run([inputs[name] for name in names])[0]


def save_postfuse(source: str, stem: str) -> str:
    import postfuse

    destination = f"{stem}.pfm"
    postfuse.compile(source).save(destination)
    return destination


def start_session(path: str, threads: int) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "1")
    return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])


def open_onnxruntime(path: str, threads: int) -> Encoder:
    session = start_session(path, threads)
    return lambda inputs: np.asarray(session.run(None, inputs)[0])


def save_onnxruntime(source: str, stem: str) -> str:
    """Its optimizer for transformers fuses more than a session does by itself."""
    import onnxruntime
    from onnxruntime.transformers.optimizer import optimize_model

    destination = f"{stem}.onnx"
    # The optimizer would take this first step itself, but imports PyTorch for it.
    levels = onnxruntime.GraphOptimizationLevel
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = levels.ORT_ENABLE_BASIC
    options.optimized_model_filepath = destination
    onnxruntime.InferenceSession(source, options, ["CPUExecutionProvider"])
    optimize_model(destination, "bert", opt_level=0).save_model_to_file(destination)
    return destination


def open_openvino(path: str, threads: int) -> Encoder:
    # Its import would otherwise send usage data.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino

    # Without the hint, it computes in bf16 on a processor that can.
    settings = {"INFERENCE_NUM_THREADS": threads, "INFERENCE_PRECISION_HINT": "f32"}
    request = (
        openvino.Core().compile_model(path, "CPU", settings).create_infer_request()
    )
    return lambda inputs: np.asarray(request.infer(inputs, share_inputs=True)[0])


ENGINES = [
    Engine("postfuse", open_postfuse, save_postfuse),
    Engine("ONNX Runtime", open_onnxruntime, save_onnxruntime),
    Engine("OpenVINO", open_openvino),
]
