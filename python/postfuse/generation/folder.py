"""The files of an exported decoder."""

import json
from pathlib import Path
from typing import Any

from postfuse import Error
from postfuse._model import StrPath
from postfuse._sources import refuse_gguf

#: Where exporters put the model that has a cache, in the order of preference.
_MODEL_NAMES = (
    "model.onnx",
    "onnx/model.onnx",
    "decoder_model_merged.onnx",
    "onnx/decoder_model_merged.onnx",
)


class Folder:
    """What `genai_config.json`, or else Hugging Face's files, say of a model."""

    def __init__(self, path: StrPath):
        """`path` is the folder, or the .onnx file in it or in its `onnx` folder."""
        given = Path(path)
        if not given.exists():
            raise Error(f"cannot read {given}: No such file or directory")
        self.path = given if given.is_dir() else given.parent
        if not given.is_dir():
            with given.open("rb") as file:
                refuse_gguf(file.peek())
        if self.path.name == "onnx" and not (self.path / "tokenizer.json").exists():
            self.path = self.path.parent

        genai = self.read("genai_config.json").get("model", {})
        decoder, config = genai.get("decoder", {}), self.read("config.json")
        config |= config.get("text_config", {})
        self.model = (
            self._find_model(decoder.get("filename")) if given.is_dir() else given
        )

        def first(*values: Any) -> Any:
            return next(filter(None, values), None)

        #: The most tokens of a prompt and its completion together, if there is a limit.
        self.context: int | None = first(
            genai.get("context_length"),
            config.get("max_position_embeddings"),
            config.get("n_positions"),
        )
        self.vocabulary: int | None = genai.get("vocab_size") or config.get(
            "vocab_size"
        )
        heads = config.get("num_attention_heads") or config.get("n_head")
        width = config.get("hidden_size") or config.get("n_embd")
        #: Of the cache, for a model that leaves them open.
        self.heads: int | None = first(
            decoder.get("num_key_value_heads"), config.get("num_key_value_heads"), heads
        )
        self.head_size: int | None = first(
            decoder.get("head_size"),
            config.get("head_dim"),
            heads and width and width // heads,
        )
        #: The tokens that end a completion.
        self.stop_tokens: set[int] = set()
        for settings in genai, config, self.read("generation_config.json"):
            ends = settings.get("eos_token_id")
            self.stop_tokens.update([ends] if isinstance(ends, int) else ends or ())

    def read_text(self, name: str) -> str | None:
        try:
            return (self.path / name).read_text("utf-8-sig")
        except FileNotFoundError:
            return None
        except (OSError, UnicodeError) as error:
            raise Error(f"cannot read {self.path / name}: {error}") from None

    def read(self, name: str) -> dict[str, Any]:
        """A file of JSON, which counts as empty if it is missing."""
        try:
            settings = json.loads(self.read_text(name) or "{}")
        except ValueError as error:
            raise Error(f"expected JSON in {self.path / name}: {error}") from None
        if not isinstance(settings, dict):
            raise Error(f"expected an object in {self.path / name}")
        return settings

    def _find_model(self, stated: str | None) -> Path:
        for name in [stated] if stated else _MODEL_NAMES:
            if (self.path / name).is_file():
                return self.path / name
        found = sorted([*self.path.glob("*.onnx"), *self.path.glob("onnx/*.onnx")])
        if len(found) == 1:
            return found[0]
        if found:
            names = ", ".join(path.name for path in found)
            raise Error(
                f"{self.path} has several models, so give the path of one: {names}"
            )
        if any(self.path.glob("*.gguf")):
            refuse_gguf(b"GGUF")
        raise Error(
            f"expected an .onnx file in {self.path}, as Optimum or ONNX Runtime GenAI "
            "exports it"
        )
