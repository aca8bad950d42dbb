"""Times the tokens of a language model on a GPU, and checks their logits."""

from __future__ import annotations

import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

from postfuse.generation import Decoder, Sampler

# The tokens of a prompt, and those that are generated after it.
PROMPTS, GENERATED = (16, 512), 128
# Relative to the largest logit.
TOLERANCE = 1e-3


def expected_logits(decoder: Decoder, tokens: Sequence[int]) -> np.ndarray:
    """After each token, by ONNX Runtime on the CPU, in one pass with no cache."""
    model = onnx.load(decoder.folder.model)
    for node in model.graph.node:
        for attribute in node.attribute:
            # It would let the oracle round its activations to 8 bits.
            if attribute.name == "accuracy_level":
                attribute.i = 1
    ids = np.array([tokens])
    feeds = {
        "input_ids": ids,
        "attention_mask": np.ones_like(ids),
        "position_ids": np.arange(ids.size)[None],
    }
    cache = decoder.model.inputs[-1]
    shape = [x if isinstance(x, int) else 0 for x in cache.shape or ()]
    empty = np.zeros(shape, cache.dtype)
    feeds = {port.name: feeds.get(port.name, empty) for port in model.graph.input}
    session = onnxruntime.InferenceSession(
        model.SerializeToString(), providers=["CPUExecutionProvider"]
    )
    return session.run(["logits"], feeds)[0][0]


def generate(decoder: Decoder, prompt: Sequence[int]) -> tuple[float, float]:
    """The seconds of the prompt and of the greedy tokens, as a completion has them."""
    sample, session = Sampler(), decoder.start()
    start = time.perf_counter()
    token = sample(session.feed(prompt))
    middle = time.perf_counter()
    for _ in range(GENERATED):
        token = sample(session.feed([token]))
    return middle - start, time.perf_counter() - middle


def is_right(decoder: Decoder, tokens: Sequence[int], prompt: int) -> bool:
    expected = expected_logits(decoder, tokens)[prompt - 1 :]
    session = decoder.start()
    found = [
        session.feed(tokens[session.length : end]).copy()
        for end in range(prompt, len(tokens) + 1)
    ]
    return bool(np.abs(found - expected).max() <= TOLERANCE * np.abs(expected).max())


def report(folder: Path, device: str, rounds: int) -> bool:
    """Prints a table in Markdown, and tells whether all results were right."""
    decoder = Decoder(folder, target="vulkan", device=device, progress=False)
    print("\n| Model | Prompt | Its milliseconds | Tokens a second after it |")
    print("| --- | --- | --- | --- |")
    all_right = True
    for length in PROMPTS:
        random = np.random.default_rng(length)
        tokens = random.integers(decoder.vocabulary, size=length + GENERATED).tolist()
        right = is_right(decoder, tokens, length)
        times = [generate(decoder, tokens[:length]) for _ in range(rounds)]
        prompt, steps = np.min(times, axis=0)
        name = folder.name + ("" if right else " WRONG: postfuse")
        print(f"| {name} | {length} | {prompt * 1e3:.1f} | {GENERATED / steps:.0f} |")
        all_right &= right
    return all_right
