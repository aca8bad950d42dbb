"""Generates text with a decoder that Optimum or ONNX Runtime GenAI has exported.

    for piece in Generator("smollm2").stream("Why is the sky blue?"):
        print(piece, end="", flush=True)

folder     finds the model and its settings
rewrite    has the model write its cache in place, and compute one row of logits
decoder    compiles that, and feeds it tokens
sampling   chooses the next one
text       turns text into tokens and back
generator  does all that in a loop
"""

from .decoder import Decoder, Session
from .generator import Completion, Generator
from .sampling import Sampler

__all__ = ["Completion", "Decoder", "Generator", "Sampler", "Session"]
