"""Unmodified networks from transformers and torchvision, and PyTorch as an engine.

Their weights are seeded random numbers, which take as long as trained ones.
"""

import os
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from engines import Array, Encoder, Engine, Inputs


class Network(NamedTuple):
    build: Callable[[], Any]
    #: The argument of `forward`, and its shape.
    input: str
    shape: tuple[int, ...]

    def make_inputs(self) -> Inputs:
        random = np.random.default_rng(0)
        if self.input == "input_ids":
            return {self.input: random.integers(1000, 20000, self.shape)}
        return {self.input: random.standard_normal(self.shape, np.float32)}

    def make(self) -> Any:
        import torch

        torch.manual_seed(0)
        model = self.build()
        norms = [x for x in model.modules() if isinstance(x, torch.nn.BatchNorm2d)]
        for norm in norms:
            norm.momentum = None
        if norms:
            # Without true statistics, activations fade into subnormal numbers.
            with torch.no_grad():
                model(torch.randn(2, *self.shape[1:]))
        return model.eval().requires_grad_(False)


def _transformer(name: str, **config: Any) -> Any:
    import transformers

    model = getattr(transformers, name)
    return model(model.config_class(**config))


def _vision(name: str) -> Network:
    def build() -> Any:
        import torchvision

        return torchvision.models.get_model(name)

    return Network(build, "x", (1, 3, 224, 224))


def _whisper_encoder() -> Any:
    return _transformer("WhisperModel").encoder


_MINILM = {
    "hidden_size": 384,
    "num_hidden_layers": 6,
    "num_attention_heads": 12,
    "intermediate_size": 1536,
}
_SMALL_VIT = {"hidden_size": 384, "num_attention_heads": 6}
_IMAGE = "pixel_values", (1, 3, 224, 224)

NETWORKS = {
    "minilm": Network(
        partial(_transformer, "BertModel", **_MINILM), "input_ids", (1, 128)
    ),
    "minilm-512": Network(
        partial(_transformer, "BertModel", **_MINILM), "input_ids", (1, 512)
    ),
    "distilbert": Network(
        partial(_transformer, "DistilBertModel"), "input_ids", (1, 128)
    ),
    "distilgpt2": Network(
        partial(_transformer, "GPT2LMHeadModel", n_layer=6), "input_ids", (1, 64)
    ),
    "vit-small": Network(
        partial(_transformer, "ViTModel", intermediate_size=1536, **_SMALL_VIT), *_IMAGE
    ),
    "dinov2-small": Network(
        partial(_transformer, "Dinov2Model", **_SMALL_VIT), *_IMAGE
    ),
    "whisper-tiny-encoder": Network(_whisper_encoder, "input_features", (1, 80, 3000)),
    "resnet18": _vision("resnet18"),
    "resnet50": _vision("resnet50"),
    "mobilenet_v2": _vision("mobilenet_v2"),
    "shufflenet_v2": _vision("shufflenet_v2_x1_0"),
}


def export(name: str, folder: Path) -> None:
    """Writes model.onnx and inputs.npz. A name that ends in -qdq is quantized."""
    import torch

    network = NETWORKS[name.removesuffix("-qdq")]
    inputs, path = network.make_inputs(), folder / "model.onnx"
    tensors = {key: torch.from_numpy(array) for key, array in inputs.items()}
    torch.onnx.export(
        network.make(), (), path, kwargs=tensors, external_data=False, verbose=False
    )
    np.savez(folder / "inputs.npz", allow_pickle=False, **inputs)
    if name.endswith("-qdq"):
        from onnxruntime import quantization

        class Samples:
            get_next = staticmethod(partial(next, iter([inputs]), None))

        unsigned = quantization.QuantType.QUInt8
        quantization.quantize_static(
            path,
            path,
            Samples(),
            per_channel=True,
            reduce_range=True,
            activation_type=unsigned,
        )


def _open_pytorch(backend: str | None, name: str, threads: int) -> Encoder:
    # An empty cache makes the first result the very first.
    os.environ.update(TORCHINDUCTOR_CACHE_DIR=tempfile.mkdtemp())
    os.environ.update(TORCHINDUCTOR_FREEZING=str(int(backend == "inductor")))
    import torch

    torch.set_num_threads(threads)
    torch.set_grad_enabled(False)
    model = NETWORKS[name].make()
    if backend == "postfuse":
        import postfuse.torch  # noqa: F401 (registers the name)
    if backend:
        model = torch.compile(model, backend=backend)

    def run(inputs: Inputs) -> Array:
        y = model(**{key: torch.from_numpy(array) for key, array in inputs.items()})
        return (y if isinstance(y, torch.Tensor) else y[0]).numpy()

    return run


TORCH_ENGINES = [
    Engine("postfuse", partial(_open_pytorch, "postfuse"), is_lazy=True),
    Engine("Eager", partial(_open_pytorch, None), is_lazy=True),
    Engine("Inductor, frozen", partial(_open_pytorch, "inductor"), is_lazy=True),
]
