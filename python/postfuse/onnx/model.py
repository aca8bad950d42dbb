"""A model that checks each call, and compiles again for one that needs it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from postfuse import DeviceTensor, Error, Model, Profile, Remark
from postfuse._compiled import CompiledModel
from postfuse._fork import ForkSafeLock, importing
from postfuse._mlir import compile_mlir
from postfuse._model import StrPath, Tensor, arrange
from postfuse._options import Options, Progress
from postfuse._progress import reporting
from postfuse._tensors import Port

from .errors import ModelError, NeedsCallError
from .extents import Sizes
from .folding import MAX_FOLDED_ELEMENTS
from .storage import ModelFile, Source
from .translation import (
    Call,
    Coverage,
    NameClashError,
    Translation,
    Translator,
    choose_outputs,
    infer_output_types,
)

#: Each has its own packed weights. Beyond these, the least recently used goes.
MAX_VARIANTS = 16


@dataclass(frozen=True, eq=False)
class _Variant:
    translator: Translator
    coverage: Coverage
    module: CompiledModel

    def serves(self, translator: Translator, call: Call) -> bool:
        return translator is self.translator and self.coverage.covers(call)


def _compile(
    translator: Translator, translation: Translation, options: Options
) -> _Variant:
    module = compile_mlir(
        translation.text, options, name="<onnx>", resources=translation.resources
    )
    return _Variant(translator, translation.coverage, module)


def compile_onnx(
    source: Source,
    options: Options,
    progress: Progress | bool = False,
    outputs: Sequence[str] | None = None,
) -> Model:
    """Compiles now, unless that takes the inputs of a call.

    `progress` and `outputs` are the keywords of `compile`. The first is for the
    compilations that calls cause.
    """
    if options.progress:
        options.progress("translating ONNX", 0)
    file = ModelFile(source)
    if outputs is not None:
        choose_outputs(file, outputs)
    return compile_file(file, options, progress)


def compile_file(
    file: ModelFile,
    options: Options,
    progress: Progress | bool = False,
    typical: Sizes | None = None,
) -> Model:
    translator = Translator(file, typical=typical)
    try:
        translation = translator.translate()
    except NeedsCallError as need:
        translator.look_for_unsupported()
        infer_output_types(file)
        return SpecializingModel(file, translator, options, progress, str(need))
    variant = _compile(translator, translation, options)
    if (
        translator.has_symbols
        or variant.coverage.value_symbols
        or translator.optional_inputs()
        # The module alone would take unsigned arrays for these.
        or any(info.dtype.name.startswith("int") for info in variant.module.inputs)
    ):
        return SpecializingModel(file, translator, options, progress, variant)
    return variant.module


def _unpickle(file: ModelFile, options: Options) -> Model:
    """Leaves compiling to the first call, which may need another variant anyway."""
    reason = "a model that was pickled is compiled by its first call"
    return SpecializingModel(file, Translator(file), options, False, reason)


class SpecializingModel(Model):
    """`save` and `explain` speak of the variant that the last call used."""

    def __init__(
        self,
        file: ModelFile,
        translator: Translator,
        options: Options,
        progress: Progress | bool,
        first: _Variant | str,
    ):
        """`first` is a variant, or the reason why there is none yet."""
        self.inputs, self.outputs = translator.signature()
        self.optional_inputs = translator.optional_inputs()
        self._file = file
        #: By the optional inputs that a call gives, and whether it heeds the names
        #: of extents.
        self._translators: dict[tuple[tuple[str, ...], bool], Translator] = {
            ((), True): translator
        }
        self._options = options
        self._progress = progress
        self._ports = {
            info.name: Port(info, "input")
            for info in (*self.inputs, *self.optional_inputs)
        }
        self._obstacle = first if isinstance(first, str) else ""
        #: The most recently used is the first. Replaced whole, never changed.
        self._variants: tuple[_Variant, ...] = (
            () if isinstance(first, str) else (first,)
        )
        self._compiling, self._reordering = ForkSafeLock(), ForkSafeLock()
        self.compilations = len(self._variants)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self._file, replace(self._options, progress=None))

    def run(
        self, inputs: Sequence[Tensor], outputs: Sequence[Tensor] | None = None
    ) -> list[Any]:
        tensors = arrange(self.inputs, inputs, {})
        results = self._run_as_last_time(tensors, outputs)
        return self._run(tensors, {}, outputs) if results is None else results

    def _run_as_last_time(
        self, inputs: Sequence[Tensor], outputs: Sequence[Tensor] | None
    ) -> list[Any] | None:
        """A module checks its own conditions, in far less time than Python takes."""
        for variant in self._variants[:1]:
            if variant.coverage.values or variant.coverage.value_symbols:
                return None
            try:
                return variant.module.run_if_plain(inputs, outputs)
            except Error:
                # A kernel that failed may have overwritten an input.
                if outputs is not None and self._suits(variant, inputs):
                    raise
        return None

    def _prepare(self, inputs: Sequence[Tensor]) -> None:
        for variant in self._variants[:1]:
            if not variant.coverage.values:
                variant.module._prepare(inputs)

    def _suits(self, variant: _Variant, inputs: Sequence[Any]) -> bool:
        arrays = dict(zip(self._ports, inputs, strict=False))
        try:
            return variant.coverage.covers(variant.translator.measure(arrays))
        except NameClashError:
            return False

    def _run_by_name(
        self, inputs: Sequence[Tensor], named: Mapping[str, Tensor]
    ) -> list[Any]:
        fed = {x.name: named[x.name] for x in self.optional_inputs if x.name in named}
        rest = {name: tensor for name, tensor in named.items() if name not in fed}
        tensors = arrange(self.inputs, inputs, rest)
        return self._run(tensors, fed, None) if fed else self.run(tensors)

    def _run(
        self,
        inputs: Sequence[Tensor],
        fed: Mapping[str, Tensor],
        outputs: Sequence[Tensor] | None,
    ) -> list[Any]:
        given = {**dict(zip(self._ports, inputs, strict=False)), **fed}
        arrays = {name: self._view(name, tensor) for name, tensor in given.items()}
        try:
            variant = self._find(arrays, tuple(fed), trusts_names=True)
        except NameClashError as clash:
            # Exporters reuse names, so only the ops can say what has to agree.
            try:
                variant = self._find(arrays, tuple(fed), trusts_names=False)
            except ModelError as error:
                raise ModelError(f"{clash}; {error}") from None
        constants = variant.coverage.values
        # The host reads the inputs whose elements are symbols.
        on_host = {symbol.input for symbol in variant.coverage.value_symbols}
        arrays |= {
            name: tensor
            for name, tensor in given.items()
            if isinstance(tensor, DeviceTensor) and name not in on_host
        }
        arguments = [array for name, array in arrays.items() if name not in constants]
        return variant.module.run(arguments, outputs)

    def _view(self, name: str, tensor: Tensor) -> Any:
        """A tensor that is too large for its values to matter stays where it is."""
        if isinstance(tensor, DeviceTensor) and tensor.size > MAX_FOLDED_ELEMENTS:
            return self._ports[name].check_on_device(tensor)
        return self._ports[name].view(tensor)

    def _find(
        self, arrays: Mapping[str, Any], fed: tuple[str, ...], trusts_names: bool
    ) -> _Variant:
        key = fed, trusts_names
        translator = self._translators.get(key) or self._translators.setdefault(
            key, Translator(self._file, *key)
        )
        call = translator.measure(arrays)

        def look_up() -> _Variant | None:
            return next((x for x in self._variants if x.serves(translator, call)), None)

        if found := look_up():
            return self._put_first(found)
        with self._compiling:
            if (found := look_up()) is None:
                with reporting(self._progress) as report:
                    options = replace(self._options, progress=report)
                    found = _compile(translator, translator.translate(call), options)
                self.compilations += 1
            return self._put_first(found)

    def _put_first(self, first: _Variant) -> _Variant:
        with self._reordering:
            others = (variant for variant in self._variants if variant is not first)
            self._variants = (first, *others)[:MAX_VARIANTS]
        return first

    def bind(self, /, *constants: Tensor, **named: Tensor) -> Model:
        defaults = [x.name for x in self.optional_inputs if x.name in named]
        super().bind(
            *constants, **{k: x for k, x in named.items() if k not in defaults}
        )
        if defaults:
            # The package is slow to import, and nothing else needs it.
            with importing:
                from onnx.numpy_helper import from_array

            file = self._file.copy()
            for tensor in file.model.graph.initializer:
                if (name := tensor.name) in defaults:
                    tensor.CopyFrom(
                        from_array(self._ports[name].view(named[name]), name)
                    )
            return compile_file(
                file, replace(self._options, progress=None), self._progress
            )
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

    def explain(self, *, full: bool = False) -> str:
        return self._current().explain(full=full)

    def explain_html(self, profile: Profile | None = None) -> str:
        return self._current().explain_html(profile)

    @property
    def remarks(self) -> tuple[Remark, ...]:
        return self._current().remarks
