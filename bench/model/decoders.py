"""Engines for a language model. Each keeps its cache in place.

A call with several tokens starts a sequence, and one with a single token goes on.
Both give the logits of the next.
"""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from engines import Array, Encoder, Engine, Inputs, start_session

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
#: Enough for each row.
_CACHE_TOKENS = 1024
_HEAD_SIZE = 64


def export(_: str, folder: Path) -> None:
    """Has ONNX Runtime GenAI's builder write the model with 4-bit weights."""
    from huggingface_hub import snapshot_download

    source = snapshot_download(REPOSITORY, ignore_patterns=["onnx/*", "runs/*"])
    flags = {
        "-i": source,
        "-o": folder,
        "-c": folder / "cache",
        "-p": "int4",
        "-e": "cpu",
    }
    command = [sys.executable, "-m", "onnxruntime_genai.models.builder"]
    command += [str(word) for flag in flags.items() for word in flag]
    subprocess.run(
        [*command, "--extra_options", "hf_token=false"],
        check=True,
        stdout=sys.stderr,
        env=os.environ | {"ORT_DISABLE_TELEMETRY": "1"},
    )


def open_postfuse(path: str, threads: int) -> Encoder:
    from postfuse.generation import Decoder

    decoder = Decoder(path, threads=threads, progress=False)
    session = decoder.start()

    def step(inputs: Inputs) -> Array:
        nonlocal session
        if inputs["input_ids"].size > 1:
            session = decoder.start()
        return session.feed(inputs["input_ids"][0].tolist())

    return step


def open_onnxruntime(path: str, threads: int) -> Encoder:
    """As ONNX Runtime GenAI does it, each past and its present share a buffer."""
    from onnxruntime import OrtValue

    session = start_session(path, threads)
    binding, length, caches = session.io_binding(), 0, []
    for port in session.get_inputs():
        if port.name.startswith("past"):
            shape = 1, port.shape[1], _CACHE_TOKENS, _HEAD_SIZE
            caches.append(OrtValue.ortvalue_from_numpy(np.zeros(shape, np.float32)))
            binding.bind_ortvalue_input(port.name, caches[-1])
            present = port.name.replace("past_key_values", "present")
            binding.bind_ortvalue_output(present, caches[-1])

    def step(inputs: Inputs) -> Array:
        nonlocal length
        ids = inputs["input_ids"]
        length = ids.size if ids.size > 1 else length + 1
        binding.bind_cpu_input("input_ids", ids)
        binding.bind_cpu_input("attention_mask", np.ones((1, length), np.int64))
        binding.bind_output("logits")
        session.run_with_iobinding(binding)
        return binding.get_outputs()[len(caches)].numpy()[0, -1]

    return step


DECODER_ENGINES = [
    Engine("postfuse", open_postfuse),
    Engine("ONNX Runtime", open_onnxruntime),
]
