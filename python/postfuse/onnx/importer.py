"""Walks a model's nodes, and inlines its functions and subgraphs."""

from __future__ import annotations

from collections import ChainMap, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice

from .elements import element_of
from .errors import ModelError, NeedsCallError, ReportedError, UnsupportedError
from .graph import Graph, Stored, Tensor
from .node import OPSETS, Node, TensorList, Value
from .operators import find_translator
from .protos import (
    AttributeProto,
    FunctionProto,
    GraphProto,
    NodeProto,
    OperatorSetIdProto,
    TensorProto,
)
from .scheduling import count_nodes, name_of, schedule
from .storage import ModelFile

#: Of functions and subgraphs. Only recursion, which ONNX forbids, comes near it.
_MAX_NESTING = 64
#: Nodes that inlining and unrolling may add, which could otherwise be any number.
_MAX_INLINED_NODES = 100_000
#: With these, a refusal fits a screen.
_MAX_LISTED_KINDS, _MAX_LISTED_NODES = 16, 3


def _domain_of(entry: NodeProto | FunctionProto | OperatorSetIdProto) -> str:
    return "" if entry.domain == "ai.onnx" else entry.domain


def _versions(imports: Iterable[OperatorSetIdProto]) -> dict[str, int]:
    return {_domain_of(entry): entry.version for entry in imports}


def _check_opset(domain: str, opsets: Mapping[str, int]) -> None:
    if domain not in opsets:
        raise ModelError(f"expected the model to import the domain {domain!r}")
    if opsets[domain] not in (known := OPSETS[domain]):
        raise UnsupportedError(
            f"expected an opset of {domain or 'ai.onnx'} from {known[0]} to "
            f"{known[-1]}, got {opsets[domain]}"
        )


def _list_unsupported(parts: Mapping[str, Collection[str]]) -> str:
    """A line for each kind, with the names of its first nodes."""
    lines = ["the model has unsupported parts:"]
    for what, names in islice(parts.items(), _MAX_LISTED_KINDS):
        first = ", ".join(map(repr, islice(names, _MAX_LISTED_NODES)))
        more = len(names) - _MAX_LISTED_NODES
        lines.append(f"{what}: {first}" + (f" and {more} more" if more > 0 else ""))
    if len(parts) > _MAX_LISTED_KINDS:
        lines.append(f"and {len(parts) - _MAX_LISTED_KINDS} more kinds")
    return "\n  ".join(lines)


@dataclass
class Import:
    """What all the scopes of one translation share."""

    file: ModelFile
    graph: Graph
    #: The names of nodes, by what is unsupported about them.
    unsupported: dict[str, dict[str, None]] = field(
        default_factory=lambda: defaultdict(dict)
    )
    #: Why some values are missing although nothing is unsupported.
    need: NeedsCallError | None = None
    inlined_nodes: int = 0

    def __post_init__(self) -> None:
        #: By the identity of a message, which lasts while the message is held.
        self._constants: dict[int, tuple[TensorProto, Tensor]] = {}
        self.functions = {
            (_domain_of(function), function.name, function.overload): function
            for function in self.file.model.functions
        }

    def read(self, proto: TensorProto) -> Tensor:
        """Gives one constant, however often the body that holds it is inlined."""
        if id(proto) not in self._constants:
            element = element_of(proto.data_type)
            try:
                data = self.file.read(proto, element)
            except ModelError as error:
                raise ModelError(f"tensor {proto.name!r}: {error}") from None
            tensor = self.graph.define(Stored(data), element, tuple(proto.dims))
            self._constants[id(proto)] = proto, tensor
        return self._constants[id(proto)][1]

    def run(self, inputs: Mapping[str, Tensor | None]) -> list[Tensor]:
        """The model's outputs. An input is None if it is listed as unsupported."""
        model = self.file.model
        opsets = _versions(model.opset_import)
        scope = Scope(self, self.graph, opsets, ChainMap(dict(inputs)))
        try:
            outputs = scope.run_graph(model.graph)
        except ReportedError:
            pass
        except ModelError:
            if not self.unsupported:
                raise
        if self.unsupported:
            raise UnsupportedError(_list_unsupported(self.unsupported))
        if self.need:
            raise self.need
        return outputs


@dataclass
class Scope:
    """The names of one graph or function body."""

    shared: Import
    graph: Graph
    opsets: Mapping[str, int]
    #: An initializer is read at its first use. None stands for a value that is
    #: missing because its node could not be translated.
    values: ChainMap[str, Value | TensorProto | None]
    #: Of the function that this is in.
    attributes: Mapping[str, AttributeProto] = field(default_factory=dict)
    absent: frozenset[str] = frozenset()
    depth: int = 0

    def read(self, tensor: TensorProto) -> Tensor:
        return self.shared.read(tensor)

    def inline(self, body: GraphProto, inputs: Sequence[Tensor]) -> list[Tensor]:
        names = [entry.name for entry in body.input]
        if len(names) != len(inputs):
            raise ModelError(
                f"expected a body with {len(inputs)} inputs, got {len(names)}"
            )
        values = self.values.new_child(dict(zip(names, inputs, strict=True)))
        with self._nested(body.node):
            return replace(self, values=values, depth=self.depth + 1).run_graph(body)

    def run_graph(self, graph: GraphProto) -> list[Tensor]:
        for tensor in graph.initializer:
            # For an input, it is only the default.
            self.values.maps[0].setdefault(tensor.name, tensor)
        for sparse in graph.sparse_initializer:
            self.shared.unsupported["sparse initializers"][sparse.values.name] = None
            self.values[sparse.values.name] = None
        values = self._run(graph.node, [output.name for output in graph.output])
        tensors = [value for value in values if isinstance(value, Tensor)]
        if len(tensors) != len(values):
            raise UnsupportedError("a sequence as the output of a graph")
        return tensors

    @contextmanager
    def _nested(self, nodes: Sequence[NodeProto]) -> Iterator[None]:
        self.shared.inlined_nodes += count_nodes(nodes) + 1
        if self.depth >= _MAX_NESTING:
            raise ModelError(f"expected bodies to nest at most {_MAX_NESTING} deep")
        if self.shared.inlined_nodes > _MAX_INLINED_NODES:
            raise ModelError(f"expected at most {_MAX_INLINED_NODES} inlined nodes")
        place = self.graph.location, self.graph.operator
        yield
        self.graph.location, self.graph.operator = place

    def _look_up(self, name: str) -> Value:
        try:
            value = self.values[name]
        except KeyError:
            raise ModelError(
                f"expected an input, initializer or node to define {name!r}"
            ) from None
        if value is None:
            raise ReportedError
        return self.read(value) if isinstance(value, TensorProto) else value

    def _run(self, nodes: Sequence[NodeProto], outputs: Sequence[str]) -> list[Value]:
        scheduled = schedule(nodes, outputs)
        # `Not` has one version, for which models import opset 1.
        built_in = (
            x for x in scheduled if x.op_type != "Not" and not self._find_function(x)
        )
        for domain in sorted(OPSETS.keys() & set(map(_domain_of, built_in))):
            _check_opset(domain, self.opsets)
        # All of these are listed even if translation cannot get as far.
        refused = [not self._admit(node) for node in scheduled]
        for node, is_refused in zip(scheduled, refused, strict=True):
            self.values.maps[0].update(dict.fromkeys(filter(None, node.output)))
            if not is_refused:
                self._run_node(node)
        return [self._look_up(name) for name in outputs]

    def _refuse(self, node: NodeProto, reason: str = "") -> None:
        what = ".".join(filter(None, map(str, [_domain_of(node), node.op_type])))
        what += f" with {reason}" if reason else ""
        self.shared.unsupported[what][name_of(node)] = None

    def _find_function(self, node: NodeProto) -> FunctionProto | None:
        if not (functions := self.shared.functions):
            return None
        return functions.get((_domain_of(node), node.op_type, node.overload))

    def _admit(self, node: NodeProto) -> bool:
        """Whether there is a translation for `node`, going by itself alone."""
        if self._find_function(node) or find_translator(_domain_of(node), node.op_type):
            return True
        self._refuse(node)
        return False

    def _run_node(self, node: NodeProto) -> None:
        self.graph.location, self.graph.operator = name_of(node), node.op_type
        try:
            results = self._translate(node)
            for index, name in enumerate(node.output):
                if name and (index >= len(results) or results[index] is None):
                    raise UnsupportedError(f"output {index}")
                if name:
                    self.values[name] = results[index]
        except ReportedError:
            pass
        except NeedsCallError as need:
            self.shared.need = self.shared.need or need
        except UnsupportedError as error:
            self._refuse(node, str(error))
        except (ModelError, ValueError, IndexError, ArithmeticError) as error:
            # The last three are how Python and NumPy report operands of the
            # wrong rank or size.
            raise ModelError(f"{node.op_type} {name_of(node)!r}: {error}") from None

    def _attributes_of(self, node: NodeProto) -> dict[str, AttributeProto]:
        attributes = {}
        for attribute in node.attribute:
            if not attribute.ref_attr_name:
                attributes[attribute.name] = attribute
            elif attribute.ref_attr_name in self.attributes:
                attributes[attribute.name] = copy = AttributeProto()
                copy.CopyFrom(self.attributes[attribute.ref_attr_name])
                copy.name = attribute.name
        return attributes

    def _translate(self, proto: NodeProto) -> Sequence[Value | None]:
        inputs = [
            self._look_up(name) if name and name not in self.absent else None
            for name in proto.input
        ]
        attributes = self._attributes_of(proto)
        if function := self._find_function(proto):
            return self._call(function, proto, inputs, attributes)
        domain = _domain_of(proto)
        node = Node(proto, self.opsets.get(domain, 1), inputs, attributes, self)
        translator = find_translator(domain, proto.op_type)
        assert translator
        results = translator(node)
        node.check_all_read()
        return [results] if isinstance(results, Tensor | TensorList) else results

    def _call(
        self,
        function: FunctionProto,
        node: NodeProto,
        inputs: Sequence[Value | None],
        attributes: Mapping[str, AttributeProto],
    ) -> list[Value | None]:
        if len(inputs) > len(function.input):
            raise ModelError(
                f"expected at most {len(function.input)} inputs, got {len(inputs)}"
            )
        defaults = {entry.name: entry for entry in function.attribute_proto}
        if unknown := attributes.keys() - {*function.attribute, *defaults}:
            raise UnsupportedError(f"the attribute {min(unknown)!r}")
        pairs = zip(function.input, inputs, strict=False)
        given = {name: tensor for name, tensor in pairs if tensor is not None}
        scope = Scope(
            self.shared,
            self.graph,
            {**self.opsets, **_versions(function.opset_import)},
            ChainMap(dict(given)),
            {**defaults, **attributes},
            frozenset(function.input) - given.keys(),
            self.depth + 1,
        )
        outputs = list(zip(function.output, node.output, strict=False))
        wanted = [name for name, outer in outputs if outer]
        with self._nested(function.node):
            results = iter(scope._run(function.node, wanted))
        return [next(results) if outer else None for _, outer in outputs]
