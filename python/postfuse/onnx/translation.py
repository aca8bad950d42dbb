"""A model's signature, and its translation for all calls that are like one."""

import contextlib
import copy
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from postfuse import TensorInfo
from postfuse._fork import importing

from . import values
from .assumptions import Assumptions, Condition
from .elements import F64, Array, Element, element_of
from .errors import ModelError, NeedsCallError, NeedsUnrollingError, UnsupportedError
from .extents import Extent, Formula, Sizes, Symbol, ValueSymbol, evaluate, fixed_shape
from .folding import MAX_FOLDED_ELEMENTS
from .graph import Argument, Graph, Tensor
from .importer import Import
from .printer import Printer
from .protos import ValueInfoProto
from .storage import ModelFile

#: What exporters write for an extent that has no name.
_ANONYMOUS = ("", "?", "*", "None", "-1")
#: Each guess at the sizes takes a translation, and a second is seldom wrong.
_MAX_GUESSES = 3
#: Each loop or branch that has to be unrolled takes a translation to find. Past
#: this many, all are.
_MAX_UNROLLED = 16

#: The inputs whose elements are symbols, by name.
_Variables = dict[str, list[ValueSymbol]]


class NameClashError(ModelError):
    """A call gives two sizes to extents that have one name."""


@dataclass(frozen=True)
class Call:
    """The inputs of one call, and the size that they give each symbol."""

    arrays: Mapping[str, Array]
    sizes: Sizes


@dataclass(frozen=True)
class Coverage:
    """The calls that a translation is right for."""

    conditions: tuple[Condition, ...]
    #: Of the inputs whose rank the model does not give, or whose elements are symbols.
    shapes: Mapping[str, tuple[int, ...]]
    #: The bytes of the inputs that became constants.
    values: Mapping[str, bytes]
    #: The elements of inputs that the conditions may name.
    value_symbols: tuple[ValueSymbol, ...]

    def covers(self, call: Call) -> bool:
        arrays = call.arrays
        if any(arrays[name].shape != shape for name, shape in self.shapes.items()):
            return False
        sizes = {**call.sizes, **values.read(self.value_symbols, arrays)}
        return all(condition.holds(sizes) for condition in self.conditions) and all(
            arrays[name].tobytes() == data for name, data in self.values.items()
        )


@dataclass(frozen=True)
class Translation:
    """MLIR text with the function `main`, and its `dense_resource` constants."""

    text: str
    resources: Mapping[str, Array]
    coverage: Coverage


def _element_of(port: ValueInfoProto) -> Element:
    kind = port.type.WhichOneof("value")
    if kind is None:
        raise ModelError(f"expected a type for {port.name!r}, got none")
    if kind != "tensor_type":
        raise UnsupportedError(f"values of {kind.removesuffix('_type')} type")
    if (element := element_of(port.type.tensor_type.elem_type)) is F64:
        raise UnsupportedError("elements of type double")
    return element


def _shape_of(port: ValueInfoProto) -> tuple[int | str | None, ...] | None:
    if not port.type.tensor_type.HasField("shape"):
        return None
    return tuple(
        extent.dim_value
        if extent.HasField("dim_value") and extent.dim_value >= 0
        else None
        if extent.dim_param in _ANONYMOUS
        else str(extent.dim_param)
        for extent in port.type.tensor_type.shape.dim
    )


def _describe(port: ValueInfoProto) -> TensorInfo:
    return TensorInfo(port.name, _element_of(port).dtype, _shape_of(port))


def _lacks_type(port: ValueInfoProto) -> bool:
    kind = port.type.WhichOneof("value")
    return not kind or (kind == "tensor_type" and not port.type.tensor_type.elem_type)


def infer_output_types(file: ModelFile) -> None:
    """Asks ONNX for the types that the file lacks, and no translation has found."""
    outputs = file.model.graph.output
    if not any(map(_lacks_type, outputs)):
        return
    # The package is slow to import, and few models need it.
    with importing:
        from onnx.shape_inference import InferenceError, infer_shapes

    with contextlib.suppress(InferenceError):
        inferred = infer_shapes(file.model).graph
        types = {x.name: x.type for x in (*inferred.output, *inferred.value_info)}
        for port in filter(_lacks_type, outputs):
            port.type.tensor_type.elem_type = types[port.name].tensor_type.elem_type


def choose_outputs(file: ModelFile, names: Sequence[str]) -> None:
    """Makes the values `names` the outputs. Translation finds any missing type."""
    graph = file.model.graph
    known = {port.name: port for port in (*graph.value_info, *graph.output)}
    made = {name for node in graph.node for name in node.output}
    if isinstance(names, str) or not names:
        raise ModelError(f"expected a list of the names of outputs, got {names!r}")
    for name in names:
        if name not in known and name not in made:
            declared = ", ".join(port.name for port in graph.output)
            raise ModelError(
                f"there is no output {name!r}: expected {declared}, or that of a node"
            )
    chosen = [copy.copy(known.get(name, ValueInfoProto(name=name))) for name in names]
    del graph.output[:]
    graph.output.extend(chosen)


class Translator:
    """Translates one model, as often as its calls need."""

    def __init__(
        self,
        file: ModelFile,
        fed: Collection[str] = (),
        trusts_names: bool = True,
        typical: Sizes | None = None,
    ):
        """`fed` are the inputs that have a default, and are given all the same.

        With `trusts_names`, the extents of one name are one symbol. Without a call, a
        translation is for the `typical` sizes.
        """
        self._file, self._typical = file, typical or {}
        self._unrolled: set[str] = set()
        graph = self._file.model.graph
        for port in (*graph.input, *graph.output):
            # Protobuf gives bytes for what is not UTF-8, and C ends a name at a NUL.
            if not isinstance(port.name, str) or "\0" in port.name:
                raise ModelError(
                    f"expected a name in UTF-8 with no NUL, got {port.name!r}"
                )
        constants = {tensor.name for tensor in graph.initializer}
        self._ports = [port for port in graph.input if port.name not in constants]
        # Before IR version 4, every initializer had to be listed as an input.
        optional = graph.input if file.model.ir_version >= 4 else ()
        self._optional = [port for port in optional if port.name in constants]
        self._ports += [port for port in self._optional if port.name in fed]
        self._shapes = {port.name: _shape_of(port) for port in self._ports}
        if len(self._shapes) != len(self._ports):
            raise ModelError("expected a different name for each input")
        self._symbols = {
            (name, axis): Symbol(
                extent if extent and trusts_names else f"{name}.shape[{axis}]",
                name,
                axis,
            )
            for name, shape in self._shapes.items()
            for axis, extent in enumerate(shape or ())
            if not isinstance(extent, int)
        }

    @property
    def has_symbols(self) -> bool:
        return bool(self._symbols)

    def signature(self) -> tuple[tuple[TensorInfo, ...], tuple[TensorInfo, ...]]:
        """The inputs and the outputs. Translate first, for the better error."""
        outputs = self._file.model.graph.output
        return tuple(map(_describe, self._ports)), tuple(map(_describe, outputs))

    def optional_inputs(self) -> tuple[TensorInfo, ...]:
        """Those that have a default, and a type that a call can give."""
        found = []
        for port in self._optional:
            with contextlib.suppress(ModelError, UnsupportedError):
                found.append(_describe(port))
        return tuple(found)

    def look_for_unsupported(self) -> None:
        """Translates made-up calls, to reach the nodes that need a real one.

        A refusal counts only if inputs of zeros and of ones both meet it.
        """
        if None in self._shapes.values():
            return
        with contextlib.suppress(ModelError, NeedsCallError):
            try:
                self.translate(self._make_up_call(0))
            except UnsupportedError:
                self.translate(self._make_up_call(1))

    def _make_up_call(self, filler: int) -> Call:
        arrays = {}
        for port in self._ports:
            shape = [evaluate(extent, {}) for extent in self._shape(port.name, {})]
            element = np.array(filler, _element_of(port).dtype)
            arrays[port.name] = np.broadcast_to(element, shape)
        return self.measure(arrays)

    def measure(self, arrays: Mapping[str, Array]) -> Call:
        """`arrays` have the ranks and the static extents of the signature."""
        sizes: dict[str, int] = {}
        for symbol in self._symbols.values():
            size = arrays[symbol.input].shape[symbol.axis]
            if sizes.setdefault(symbol.name, size) != size:
                first = next(x for x in self._symbols.values() if x == symbol)
                raise NameClashError(
                    f"input {symbol.input!r}: expected axis {symbol.axis} ({symbol}) "
                    f"to be {sizes[symbol.name]} as in {first.input!r}, got {size}"
                )
        return Call(arrays, sizes)

    def translate(self, call: Call | None = None) -> Translation:
        """Without a call, this is for typical sizes, or raises `NeedsCallError`."""
        while True:
            try:
                return (
                    self._translate_ahead()
                    if call is None
                    else self._translate_for(call)
                )
            except NeedsUnrollingError as need:
                self._unrolled.add(need.node)

    def _is_unrolled(self, node: str) -> bool:
        return node in self._unrolled or len(self._unrolled) >= _MAX_UNROLLED

    def _translate_ahead(self) -> Translation:
        """Takes inputs as symbols only if that needs no guess at their values."""
        variables: _Variables = {}
        while True:
            try:
                return self._guess(variables)
            except NeedsCallError as need:
                found = {name: self._find_symbols(name) for name in need.inputs}
                if variables and not need.inputs - variables.keys():
                    raise NeedsCallError(inputs=variables) from None
                if not found or need.symbols or None in found.values():
                    raise
                variables |= {name: x for name, x in found.items() if x}

    def _find_symbols(self, name: str) -> list[ValueSymbol] | None:
        shape = self._shapes[name]
        if shape is None or not all(isinstance(extent, int) for extent in shape):
            return None
        (port,) = (port for port in self._ports if port.name == name)
        zero = np.zeros((), _element_of(port).dtype)
        return values.find_symbols(
            name, np.broadcast_to(zero, fixed_shape(self._shape(name, {})))
        )

    def _guess(self, variables: _Variables) -> Translation:
        guess = self._typical
        named = {symbol.name for found in variables.values() for symbol in found}
        for _ in range(_MAX_GUESSES):
            assume = Assumptions(guess, is_call=False)
            translation = self._attempt(assume, None, set(), set(), variables)
            if named & assume.guessed_symbols():
                break
            if (better := assume.find_better_guess()) is None:
                return translation
            guess = better
        raise NeedsCallError(symbol.name for symbol in self._symbols.values())

    def _translate_for(self, call: Call) -> Translation:
        """Fixes as few of the extents and inputs of `call` as it can.

        An input whose values are needed becomes symbols, and failing that a constant.
        """
        symbols: set[str] = set()
        inputs: set[str] = set()
        variables: _Variables = {}
        while True:
            elements = [symbol for found in variables.values() for symbol in found]
            try:
                sizes = {**call.sizes, **values.read(elements, call.arrays)}
                assume = Assumptions(sizes, is_call=True)
                return self._attempt(assume, call, symbols, inputs, variables)
            except NeedsCallError as need:
                assert not (need.symbols <= symbols and need.inputs <= inputs)
                symbols |= need.symbols & call.sizes.keys()
                fixed = {x.input for x in elements if x.name in need.symbols}
                for name in need.inputs | fixed:
                    if call.arrays[name].size > MAX_FOLDED_ELEMENTS:
                        raise UnsupportedError(
                            f"the shapes depend on the data in {name!r}"
                        ) from None
                    found = values.find_symbols(name, call.arrays[name])
                    if variables.pop(name, None) or name in inputs or not found:
                        inputs.add(name)
                    else:
                        variables[name] = found
                symbols |= {
                    x.name for x in self._symbols.values() if x.input in need.inputs
                }

    def _attempt(
        self,
        assume: Assumptions,
        call: Call | None,
        symbols: set[str],
        inputs: set[str],
        variables: _Variables,
    ) -> Translation:
        graph = Graph(assume, self._is_unrolled)
        arrays, sizes = (call.arrays, call.sizes) if call else ({}, {})
        fixed = {name: sizes[name] for name in sorted(symbols)}
        elements = [symbol for found in variables.values() for symbol in found]
        graph.value_symbols = {symbol.name for symbol in elements}
        signs = tuple(map(values.keeps_sign, elements))
        job = Import(self._file, graph)
        tensors: dict[str, Tensor | None] = {}
        unranked = [name for name, shape in self._shapes.items() if shape is None]
        for port in self._ports:
            graph.location = name = port.name
            try:
                element = _element_of(port)
            except UnsupportedError as error:
                job.unsupported[f"inputs with {error}"][name] = tensors[name] = None
                continue
            if name in inputs:
                tensors[name] = graph.constant(arrays[name], element)
            elif call is None and name in unranked:
                job.need, tensors[name] = NeedsCallError(inputs=unranked), None
            else:
                shape = (
                    self._shape(name, fixed)
                    if name not in unranked
                    else arrays[name].shape
                )
                tensors[name] = graph.define(Argument(name), element, shape)
                if name in variables:
                    known = values.formulas(variables[name], fixed_shape(shape))
                    tensors[name] = graph.constant(known, element)

        try:
            outputs = job.run(tensors)
        except ModelError as error:
            if call is not None or not assume.has_guessed:
                raise
            # Other sizes than the typical ones may suit the model.
            need = NeedsCallError(symbol.name for symbol in self._symbols.values())
            raise need from error
        results = list(zip(self._file.model.graph.output, outputs, strict=True))
        for port, tensor in results:
            if _lacks_type(port):
                port.type.tensor_type.elem_type = tensor.element.code
            if tensor.element is not _element_of(port):
                raise ModelError(
                    f"expected the output {port.name!r} to be of {_element_of(port)} "
                    f"as declared, got {tensor.element}"
                )
        printer = Printer()
        named = [(port.name, x) for port, x in results]
        text = printer.print_function(graph, named, signs)
        by_name = {symbol.name: symbol for symbol in self._symbols.values()}
        coverage = Coverage(
            conditions=(
                *(Condition(Formula.of(by_name[x]), "==", n) for x, n in fixed.items()),
                *signs,
                *assume.conditions,
            ),
            shapes={
                name: arrays[name].shape for name in (*unranked, *variables) if call
            },
            values={name: arrays[name].tobytes() for name in inputs},
            value_symbols=tuple(elements),
        )
        return Translation(text, printer.resources, coverage)

    def _shape(self, name: str, fixed: Sizes) -> tuple[Extent, ...]:
        shape: list[Extent] = []
        for axis, extent in enumerate(self._shapes[name] or ()):
            if isinstance(extent, int):
                shape.append(extent)
            else:
                symbol = self._symbols[name, axis]
                shape.append(fixed.get(symbol.name, Formula.of(symbol)))
        return tuple(shape)
