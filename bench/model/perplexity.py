"""Measures what int8 activations cost a decoder: its perplexity on a text.

The folder is one that ONNX Runtime GenAI's builder wrote. The model runs as it is,
and again without `accuracy_level`, which leaves its activations in f32.
"""

import argparse
import math
from pathlib import Path

import numpy as np
import onnx
from tokenizers import Tokenizer

import postfuse
from postfuse.generation.folder import Folder

#: The tokens of one call. Each piece of the text starts with an empty cache.
_CONTEXT = 512


def without_int8_activations(path: Path) -> onnx.ModelProto:
    model = onnx.load(path)
    for node in model.graph.node:
        for attribute in list(node.attribute):
            if attribute.name == "accuracy_level":
                node.attribute.remove(attribute)
    return model


def measure(model: postfuse.Model, tokens: list[int], head_size: int) -> float:
    """The exponential of the mean surprise at each token but a piece's first."""
    caches = {}
    for port in model.inputs:
        if port.name.startswith("past") and port.shape:
            heads = int(port.shape[1] or 1)
            caches[port.name] = np.zeros((1, heads, 0, head_size), port.dtype)
    surprises = []
    for start in range(0, len(tokens) - 1, _CONTEXT):
        ids = np.array([tokens[start : start + _CONTEXT]])
        outputs = model(input_ids=ids, attention_mask=np.ones_like(ids), **caches)
        for logits, token in zip(outputs["logits"][0], ids[0, 1:], strict=False):
            shifted = logits - logits.max()
            surprises.append(math.log(np.exp(shifted).sum()) - float(shifted[token]))
    return math.exp(math.fsum(surprises) / len(surprises))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("text", type=Path, help="a file of prose, in UTF-8")
    parser.add_argument("--tokens", type=int, default=2048, help="the most to take")
    parser.add_argument("--threads", type=int)
    flags = parser.parse_args()

    folder = Folder(flags.folder)
    tokenizer = Tokenizer.from_file(str(flags.folder / "tokenizer.json"))
    tokens = tokenizer.encode(flags.text.read_text("utf-8-sig")).ids[: flags.tokens]
    if len(tokens) < 2:
        parser.error(f"expected at least 2 tokens, got {len(tokens)}")
    if folder.head_size is None:
        parser.error("expected genai_config.json to give the size of a head")
    sources = {"int8": folder.model, "f32": without_int8_activations(folder.model)}
    found = {}
    for name, source in sources.items():
        model = postfuse.compile(source, threads=flags.threads)
        found[name] = measure(model, tokens, folder.head_size)
        print(f"{name} activations: {found[name]:.3f}")
    print(f"{found['int8'] / found['f32'] - 1:+.2%} on {len(tokens)} tokens")


if __name__ == "__main__":
    main()
