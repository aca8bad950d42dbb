"""A model that checks each call, and compiles again for one that needs it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from postfuse import Error, Model, Remark
from postfuse._compiled import CompiledModel
from postfuse._fork import ForkSafeLock
from postfuse._mlir import compile_mlir
from postfuse._model import StrPath, Tensor, arrange
from postfuse._options import Options, Progress
from postfuse._progress import reporting
from postfuse._tensors import Port

from .errors import NeedsCallError
from .storage import Source
from .translation import Call, Coverage, Translation, Translator

#: Each has its own packed weights. Beyond these, the least recently used goes.
MAX_VARIANTS = 16


@dataclass(frozen=True, eq=False)
class _Variant:
    coverage: Coverage
    module: CompiledModel


def _compile(translation: Translation, options: Options) -> _Variant:
    module = compile_mlir(
        translation.text, options, name="<onnx>", resources=translation.resources
    )
    return _Variant(translation.coverage, module)


def compile_onnx(
    source: Source, options: Options, progress: Progress | bool = False
) -> Model:
    """Compiles now, unless that takes the inputs of a call.

    `progress` is the keyword of `compile`, for the compilations that calls cause.
    """
    if options.progress:
        options.progress("translating ONNX", 0)
    translator = Translator(source)
    try:
        translation = translator.translate()
    except NeedsCallError as need:
        return SpecializingModel(translator, options, progress, str(need))
    variant = _compile(translation, options)
    if translator.has_symbols or variant.coverage.value_symbols:
        return SpecializingModel(translator, options, progress, variant)
    return variant.module


class SpecializingModel(Model):
    """`save` and `explain` speak of the variant that the last call used."""

    def __init__(
        self,
        translator: Translator,
        options: Options,
        progress: Progress | bool,
        first: _Variant | str,
    ):
        """`first` is a variant, or the reason why there is none yet."""
        self.inputs, self.outputs = translator.signature()
        self._translator = translator
        self._options = options
        self._progress = progress
        self._ports = [Port(info, "input") for info in self.inputs]
        self._obstacle = first if isinstance(first, str) else ""
        #: The most recently used is the first. Replaced whole, never changed.
        self._variants: tuple[_Variant, ...] = (
            () if isinstance(first, str) else (first,)
        )
        self._lock = ForkSafeLock()
        self.compilations = len(self._variants)

    def run(
        self, inputs: Sequence[Tensor], outputs: Sequence[Tensor] | None = None
    ) -> list[Any]:
        given = zip(self._ports, arrange(self.inputs, inputs, {}), strict=True)
        arrays = {port.info.name: port.view(tensor) for port, tensor in given}
        call = self._translator.measure(arrays)
        variant = next(iter(self._variants), None)
        if variant is None or not variant.coverage.covers(call):
            variant = self._switch(call)
        constants = variant.coverage.values
        arguments = [array for name, array in arrays.items() if name not in constants]
        return variant.module.run(arguments, outputs)

    def _switch(self, call: Call) -> _Variant:
        with self._lock:
            found = next((x for x in self._variants if x.coverage.covers(call)), None)
            if found is None:
                with reporting(self._progress) as report:
                    options = replace(self._options, progress=report)
                    found = _compile(self._translator.translate(call), options)
                self.compilations += 1
            others = (variant for variant in self._variants if variant is not found)
            self._variants = (found, *others)[:MAX_VARIANTS]
            return found

    def bind(self, /, *constants: Tensor, **named: Tensor) -> Model:
        super().bind(*constants, **named)
        for variant in self._variants[:1]:
            variant.module.bind()
        return self

    def _current(self) -> CompiledModel:
        if not self._variants:
            raise Error(
                "call the model first (on the command line, give --shape or --input): "
                f"{self._obstacle}"
            )
        return self._variants[0].module

    def save(self, path: StrPath) -> None:
        self._current().save(path)

    def explain(self) -> str:
        return self._current().explain()

    @property
    def remarks(self) -> tuple[Remark, ...]:
        return self._current().remarks
