"""A language model from tokens to logits, with a cache for each sequence."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import numpy as np
from onnx import GraphProto, TensorProto, ValueInfoProto, helper

from postfuse import Error, Model
from postfuse._model import Array, StrPath
from postfuse._options import Options, Progress
from postfuse._progress import reporting
from postfuse.onnx.model import compile_file
from postfuse.onnx.storage import ModelFile

from .caches import DeviceCaches, HostCaches
from .folder import Folder
from .rewrite import Rewriter, declare_shape

_IDS, _MASK, _POSITIONS = "input_ids", "attention_mask", "position_ids"
_HAS_PAST, _KEPT_LOGITS = "use_cache_branch", "num_logits_to_keep"
#: A longer prompt goes in pieces, which bounds the memory of intermediates.
_MAX_STEP_TOKENS = 512
#: A cache starts with room for so many tokens, and doubles when it is full.
_FIRST_CAPACITY = 256
#: Its thread, which starts on demand, prepares the next length while a GPU is busy.
_ahead = ThreadPoolExecutor(1, "postfuse")


def _fixed_extent(port: ValueInfoProto, axis: int, default: int | None) -> int:
    extents = port.type.tensor_type.shape.dim
    if extent := (extents[axis].dim_value if extents else 0) or default:
        return extent
    raise Error(
        f"expected the model, config.json or genai_config.json to give axis {axis} of "
        f"{port.name!r}"
    )


def _pair_caches(graph: GraphProto) -> list[tuple[ValueInfoProto, ValueInfoProto]]:
    """Each input of the cache, with the output that follows it."""
    outputs = {port.name: port for port in graph.output}
    known = {_IDS, _MASK, _POSITIONS, _HAS_PAST, _KEPT_LOGITS}
    known.update(tensor.name for tensor in graph.initializer)
    pairs = []
    for port in graph.input:
        name = port.name.replace("past_key_values", "past").replace("past", "present")
        if name != port.name and name in outputs:
            if len(port.type.tensor_type.shape.dim) != 4:
                raise Error(f"expected [batch, heads, tokens, size] in {port.name!r}")
            pairs.append((port, outputs[name]))
        elif port.name not in known:
            raise Error(
                f"expected a decoder of text alone, got the input {port.name!r}"
            )
    if (
        not pairs
        or "logits" not in outputs
        or _IDS not in (x.name for x in graph.input)
    ):
        raise Error(
            f"expected a decoder with {_IDS!r}, 'logits' and a cache, as Optimum "
            "exports it for the task text-generation-with-past"
        )
    return pairs


class Decoder:
    """A compiled decoder. Any number of sessions may share it.

    The keywords are those of `postfuse.compile`.
    """

    def __init__(self, path: StrPath, progress: Progress | bool = True, **options: Any):
        self.folder = folder = Folder(path)
        file = ModelFile(folder.model)
        graph = file.model.graph
        caches = _pair_caches(graph)
        if _MASK not in (port.name for port in graph.input):
            graph.input.append(
                helper.make_tensor_value_info(_MASK, TensorProto.INT64, [])
            )
        (logits,) = (port for port in graph.output if port.name == "logits")
        self.vocabulary = _fixed_extent(logits, -1, folder.vocabulary)

        rewriter = Rewriter(graph)
        rewriter.keep_last_logits(logits)
        self._has_room = rewriter.write_caches_in_place(caches, _IDS, _MASK)
        #: If not, each step returns a copy of the cache.
        self.is_in_place = self._has_room
        lengths = {_IDS: "length", _POSITIONS: "length", _MASK: "total"}
        for port in graph.input:
            if port.name in lengths:
                declare_shape(port, [1, lengths[port.name]])
        for past, _ in caches:
            heads = _fixed_extent(past, 1, folder.heads)
            size = _fixed_extent(past, 3, folder.head_size)
            declare_shape(past, [1, heads, "room", size])
        # A step's tensors are then one list, with the cache at its end.
        pasts = [past for past, _ in caches]
        inputs = [port for port in graph.input if port not in pasts] + pasts
        outputs = [logits, *(present for _, present in caches)]
        graph.MergeFrom(GraphProto(input=inputs, output=outputs))
        del graph.input[: -len(inputs)], graph.output[: -len(outputs)]

        with reporting(progress) as report:
            chosen = Options(**options, progress=report)
            typical = {"length": 8, "total": 24, "room": 32 if self._has_room else 16}
            self.model: Model = compile_file(file, chosen, progress, typical).bind()
        self._step_inputs = self.model.inputs[: -len(caches)]
        infos = self.model.inputs[-len(caches) :]
        is_on_host = chosen.target == "cpu"
        self._caches = HostCaches(infos) if is_on_host else DeviceCaches(infos, chosen)
        self._prepares_ahead = not is_on_host

    def start(self) -> "Session":
        """A sequence with no tokens yet."""
        return Session(self)


class Session:
    """One sequence, and its cache, which lies where the model runs."""

    def __init__(self, decoder: Decoder):
        self._decoder = decoder
        #: How many tokens it has been fed.
        self.length = 0
        self._caches = decoder._caches.empty()
        self._logits = np.empty(
            (1, 1, decoder.vocabulary), decoder.model.outputs[0].dtype
        )

    def feed(self, tokens: Sequence[int]) -> Array:
        """Adds `tokens`, and returns the logits of the next, which last until then."""
        context, total = self._decoder.folder.context, self.length + len(tokens)
        if len(tokens) == 0:
            raise Error("expected at least one token, got none")
        if context is not None and total > context:
            raise Error(
                f"expected at most {context} tokens, the model's context, got {total}"
            )
        # A cache that is exactly full might need a module of its own.
        if self._decoder._has_room and total >= self._caches[0].shape[2]:
            room = max(_FIRST_CAPACITY, 1 << total.bit_length())
            self._decoder._caches.grow(self._caches, self.length, room)
        for start in range(0, len(tokens), _MAX_STEP_TOKENS):
            self._step(tokens[start : start + _MAX_STEP_TOKENS])
        return self._logits.reshape(-1)

    def _step(self, tokens: Sequence[int]) -> None:
        decoder, total = self._decoder, self.length + len(tokens)
        inputs = self._inputs_for(tokens, self.length)
        if decoder._prepares_ahead and decoder.is_in_place:
            # A step does for itself whatever fails here, as all does at the exit.
            with suppress(RuntimeError):
                _ahead.submit(decoder.model._prepare, self._inputs_for([0], total))
        logits, *self._caches = self._run(inputs)
        self._logits = np.asarray(logits)
        self.length = total

    def _inputs_for(self, tokens: Sequence[int], start: int) -> list[Any]:
        inputs, total = [], start + len(tokens)
        for info in self._decoder._step_inputs:
            if info.name == _IDS:
                inputs.append(np.array([tokens], info.dtype))
            elif info.name == _MASK:
                inputs.append(np.ones((1, total), info.dtype))
            elif info.name == _POSITIONS:
                inputs.append(np.arange(start, total, dtype=info.dtype)[None])
            else:
                value = start > 0 if info.name == _HAS_PAST else 1
                inputs.append(np.full([1] * len(info.shape or ()), value, info.dtype))
        return inputs + self._caches

    def _run(self, inputs: list[Any]) -> list[Any]:
        decoder = self._decoder
        if not decoder.is_in_place:
            return decoder.model.run(inputs)
        try:
            return decoder.model.run(inputs, [self._logits, *self._caches])
        except Error:
            # The runtime refuses at once if a kernel still needs the old cache.
            # Any other error comes again.
            results = decoder.model.run(inputs)
            decoder.is_in_place = False
            return results
