"""Text as tokens and back, by way of `tokenizers`, and chat templates by Jinja."""

import json
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NoReturn, TypeAlias

from postfuse import Error

from .folder import Folder

#: Each has a "role" and a "content".
Messages: TypeAlias = Sequence[Mapping[str, Any]]

#: A token's text may depend on those before it, as its leading space does.
_CONTEXT_TOKENS = 4
_INCOMPLETE = "\N{REPLACEMENT CHARACTER}"


def _refuse(message: str) -> NoReturn:
    raise Error(f"the chat template refuses the messages: {message}")


class Text:
    """The tokenizer and the chat template in a folder."""

    def __init__(self, folder: Folder):
        try:
            import jinja2.sandbox
            import tokenizers
        except ImportError as error:
            raise Error(
                f"text needs the package {error.name}: pip install 'postfuse[generate]'"
            ) from None

        if not (description := folder.read("tokenizer.json")):
            raise Error(f"expected a tokenizer.json in {folder.path}")
        # A file may have been saved with the limits of some training run.
        description |= {"truncation": None, "padding": None}
        try:
            tokenizer = tokenizers.Tokenizer.from_str(json.dumps(description))
        except Exception as error:  # The library has no class for its errors.
            raise Error(
                f"cannot read {folder.path / 'tokenizer.json'}: {error}"
            ) from None
        # `transformers` needs a release before 1, which has no such step.
        self._tokenizer: Any = getattr(tokenizer, "compile", lambda: tokenizer)()

        config = folder.read("tokenizer_config.json")
        self._special = {
            name: token["content"] if isinstance(token, dict) else token
            for name, token in config.items()
            if name.endswith("_token") and isinstance(token, str | dict)
        }
        end = self._tokenizer.token_to_id(self._special.get("eos_token", ""))
        self.stop_tokens = folder.stop_tokens | ({end} - {None})

        template = folder.read_text("chat_template.jinja") or config.get(
            "chat_template"
        )
        if isinstance(template, list):
            template = {x["name"]: x["template"] for x in template}.get("default")
        self._template: str | None = template
        self._jinja = jinja2.sandbox.ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        self._jinja.globals.update(raise_exception=_refuse, strftime_now=time.strftime)

    def encode(self, prompt: str | Messages, is_raw: bool) -> list[int]:
        """Unless `is_raw`, a string is a user's message to a model that can chat."""
        is_plain = isinstance(prompt, str) and (is_raw or self._template is None)
        if isinstance(prompt, str) and not is_plain:
            prompt = [{"role": "user", "content": prompt}]
        text = prompt if isinstance(prompt, str) else self._render(prompt)
        try:
            text.encode()
        except UnicodeError:
            raise Error("expected a prompt in UTF-8") from None
        # A template writes the special tokens itself.
        return list(self._tokenizer.encode(text, add_special_tokens=is_plain).ids)

    def _render(self, messages: Messages) -> str:
        from jinja2 import TemplateError

        if self._template is None:
            raise Error("expected a string, as the model has no chat template")
        try:
            return self._jinja.from_string(self._template).render(
                messages=messages, add_generation_prompt=True, **self._special
            )
        except TemplateError as error:
            raise Error(f"cannot apply the chat template: {error}") from None

    def decode(self, prompt: Sequence[int], tokens: Iterable[int]) -> Iterator[str]:
        """The text of `tokens`, in pieces that end with whole characters."""
        decode = self._tokenizer.decode
        before, pending = list(prompt[-_CONTEXT_TOKENS:]), list[int]()

        def find_new_text() -> str:
            return decode(before + pending)[len(decode(before)) :]

        for token in tokens:
            pending.append(token)
            if (piece := find_new_text()) and not piece.endswith(_INCOMPLETE):
                before, pending = pending, []
                yield piece
        if piece := find_new_text():
            yield piece
