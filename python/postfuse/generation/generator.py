"""The loop that turns a prompt into text."""

import time
from collections.abc import Iterator
from typing import Any

from postfuse import Error
from postfuse._model import StrPath

from .decoder import Decoder
from .folder import Folder
from .sampling import Sampler
from .text import Messages, Text


class Completion:
    """Iterating over it generates pieces of text. Its attributes grow meanwhile."""

    def __init__(
        self,
        decoder: Decoder,
        text: Text,
        prompt: list[int],
        sampler: Sampler,
        most: int | None,
    ):
        self.prompt_tokens = prompt
        self.tokens: list[int] = []
        self.text = ""
        #: "end" if the model ended it, "max_tokens" or "context". None while it runs.
        self.stop_reason: str | None = None
        #: Until the logits after the prompt, and for each step after that.
        self.prompt_seconds = 0.0
        self.step_seconds: list[float] = []
        self._pieces = text.decode(
            prompt, self._run(decoder, text.stop_tokens, sampler, most)
        )

    def _run(
        self, decoder: Decoder, ends: set[int], sampler: Sampler, most: int | None
    ) -> Iterator[int]:
        session, start = decoder.start(), time.perf_counter()
        token = sampler(session.feed(self.prompt_tokens))
        self.prompt_seconds = time.perf_counter() - start
        while token not in ends:
            self.tokens.append(token)
            yield token
            if len(self.tokens) == most or session.length == decoder.folder.context:
                self.stop_reason = (
                    "max_tokens" if len(self.tokens) == most else "context"
                )
                return
            start = time.perf_counter()
            token = sampler(session.feed([token]))
            self.step_seconds.append(time.perf_counter() - start)
        self.stop_reason = "end"

    def __iter__(self) -> Iterator[str]:
        return self

    def __next__(self) -> str:
        piece = next(self._pieces)
        self.text += piece
        return piece

    @property
    def tokens_per_second(self) -> float:
        """After the prompt, or 0 if there has been no such step."""
        return len(self.step_seconds) / (sum(self.step_seconds) or 1)


class Generator:
    """A decoder with its tokenizer. Any number of threads may use it at once.

    `path` is a folder, or an .onnx file in it. The keywords are those of
    `postfuse.compile`, such as `target` and `threads`.
    """

    def __init__(self, path: StrPath, **options: Any):
        # A missing tokenizer is reported before the time to compile is spent.
        self._text = Text(Folder(path))
        self.decoder = Decoder(path, **options)

    def stream(
        self,
        prompt: str | Messages,
        *,
        max_tokens: int | None = 256,
        temperature: float | None = None,
        top_k: int | None = None,
        top_p: float | None = None,
        seed: int | None = None,
        raw: bool = False,
    ) -> Completion:
        """Starts a completion, which is computed as it is iterated over.

        A string is a user's message if the model has a chat template, and with `raw`
        or without a template it is text to continue. `Sampler` describes the rest.
        """
        if max_tokens is not None and max_tokens < 1:
            raise Error(f"expected to generate at least 1 token, got {max_tokens}")
        sampler = Sampler(temperature, top_k, top_p, seed)
        tokens, context = self._text.encode(prompt, raw), self.decoder.folder.context
        if not tokens:
            raise Error("expected a prompt, got no tokens")
        if context is not None and len(tokens) > context:
            raise Error(
                f"expected a prompt within the model's context of {context} tokens, "
                f"got {len(tokens)}"
            )
        return Completion(self.decoder, self._text, tokens, sampler, max_tokens)

    def generate(self, prompt: str | Messages, **settings: Any) -> str:
        """The whole text that `stream` gives."""
        return "".join(self.stream(prompt, **settings))
