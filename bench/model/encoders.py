"""The models that are timed, and the text that they read."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
from engines import Inputs
from onnx import helper, numpy_helper
from tokenizers import Tokenizer

REPOSITORY = "Xenova/all-MiniLM-L6-v2"

Fetch = Callable[[str], str]
"""Gives the path of a file of the repository."""


class Cosines(NamedTuple):
    """The least over the sentences: each run alone, and all in one batch."""

    alone: float
    batched: float


class Model(NamedTuple):
    name: str
    make: Callable[[Fetch, str], str]
    """Gives the path of its .onnx file, which it may write in the folder."""
    least_cosines: Cosines
    inputs: tuple[str, ...] = ("input_ids", "attention_mask", "token_type_ids")

    def select(self, inputs: Inputs) -> Inputs:
        return {name: inputs[name] for name in self.inputs}


def write_lstm(_: Fetch, folder: str) -> str:
    """An embedding of 256 and two layers of 512, with seeded random weights."""
    vocabulary, widths = 30522, [256, 512, 512]
    random = np.random.default_rng(0)
    weights = [numpy_helper.from_array(np.array([1]), "direction_axis")]

    def add_weights(name: str, *shape: int) -> str:
        values = random.standard_normal(shape, np.float32) / np.float32(
            shape[-1] ** 0.5
        )
        weights.append(numpy_helper.from_array(values, name))
        return name

    table = add_weights("table", vocabulary, widths[0])
    nodes = [
        helper.make_node("Transpose", ["input_ids"], ["steps"]),
        helper.make_node("Gather", [table, "steps"], ["x0"]),
    ]
    for layer, hidden in enumerate(widths[1:]):
        operands = [
            f"x{layer}",
            add_weights(f"w{layer}", 1, 4 * hidden, widths[layer]),
            add_weights(f"r{layer}", 1, 4 * hidden, hidden),
            add_weights(f"b{layer}", 1, 8 * hidden),
        ]
        states, output = f"y{layer}", f"x{layer + 1}"
        nodes += [
            helper.make_node("LSTM", operands, [states], hidden_size=hidden),
            helper.make_node("Squeeze", [states, "direction_axis"], [output]),
        ]
    nodes.append(helper.make_node("Transpose", [output], ["tokens"], perm=[1, 0, 2]))

    shape: list[str | int] = ["batch", "length"]
    ids = helper.make_tensor_value_info("input_ids", onnx.TensorProto.INT64, shape)
    tokens = helper.make_tensor_value_info(
        "tokens", onnx.TensorProto.FLOAT, [*shape, widths[-1]]
    )
    graph = helper.make_graph(nodes, "lstm", [ids], [tokens], weights)
    path = f"{folder}/lstm.onnx"
    onnx.save(
        helper.make_model_gen_version(
            graph, opset_imports=[helper.make_opsetid("", 17)]
        ),
        path,
    )
    return path


MODELS = [
    Model(
        "MiniLM f32", lambda fetch, _: fetch("onnx/model.onnx"), Cosines(0.9999, 0.9999)
    ),
    # A batch shares its scales, so one rounding that falls the other way moves all
    # its sentences. ONNX Runtime's own two forms agree to only 0.97 there.
    Model(
        "MiniLM int8",
        lambda fetch, _: fetch("onnx/model_quantized.onnx"),
        Cosines(0.99, 0.95),
    ),
    Model("LSTM", write_lstm, Cosines(0.9999, 0.9999), ("input_ids",)),
]


class Texts:
    """Real sentences, as a model's inputs."""

    def __init__(self, tokenizer: str) -> None:
        self._tokenizer = Tokenizer.from_file(tokenizer)
        self._tokenizer.enable_padding()
        file = Path(__file__).with_name("sentences.txt")
        self._sentences = file.read_text(encoding="utf-8").splitlines()

    def of_length(self, tokens: int) -> Inputs:
        """One text that fills `tokens`."""
        return self._encode([" ".join(self._sentences * tokens)], tokens)

    def batches(self) -> list[Inputs]:
        """Each sentence alone, and then all in one padded batch."""
        groups = [[sentence] for sentence in self._sentences] + [self._sentences]
        return [self._encode(group) for group in groups]

    def _encode(self, texts: list[str], limit: int | None = None) -> Inputs:
        self._tokenizer.no_truncation()
        if limit:
            self._tokenizer.enable_truncation(limit)
        batch = self._tokenizer.encode_batch(texts)
        return {
            "input_ids": np.array([text.ids for text in batch]),
            "attention_mask": np.array([text.attention_mask for text in batch]),
            "token_type_ids": np.array([text.type_ids for text in batch]),
        }
