"""An `ExportedProgram` as a model."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any, NoReturn

import numpy as np
import torch
from torch.export import ExportedProgram
from torch.export.graph_signature import InputKind, OutputKind
from torch.fx import GraphModule, Node

from postfuse import Error, Model, Profile, Remark, TensorInfo
from postfuse._model import Array, StrPath, Tensor, arrange
from postfuse._options import Options
from postfuse._tensors import Port

from .decompositions import find_decompositions
from .guards import Guards
from .partition import Program
from .segment import Segment, Settings
from .tensors import numpy_type, to_array, to_tensor
from .translation import example_of, is_number, symbol_name


def _describe(name: str, node: Node) -> TensorInfo:
    if is_number(node):
        return TensorInfo(name, np.dtype(np.int64), ())
    example = example_of(node)
    shape = tuple(symbol_name(extent) or int(extent) for extent in example.shape)
    return TensorInfo(name, numpy_type(example.dtype), shape)


def _freeze(exported: ExportedProgram) -> GraphModule:
    """Its graph, with a copy of each weight, and only the inputs that can vary."""
    signature = exported.graph_signature
    for spec in signature.output_specs:
        if spec.kind != OutputKind.USER_OUTPUT:
            raise Error(
                f"expected a program that changes no tensor, but it changes "
                f"{spec.target!r}: torch.compile can run that"
            )
    module, graph = exported.graph_module, exported.graph
    tensors = {**exported.state_dict, **exported.constants}
    copies: dict[int, torch.Tensor] = {}
    inputs = graph.find_nodes(op="placeholder")
    for node, spec in zip(inputs, signature.input_specs, strict=True):
        if spec.kind != InputKind.USER_INPUT:
            if not isinstance(tensor := tensors.get(spec.target), torch.Tensor):
                raise Error(f"expected a tensor as {node.name!r}, got {spec.kind.name}")
            if id(tensor) not in copies:
                copies[id(tensor)] = tensor.detach().clone()
            module.register_buffer(node.name, copies[id(tensor)])
            with graph.inserting_after(inputs[-1]):
                stored = graph.get_attr(node.name)
            node.replace_all_uses_with(stored, propagate_meta=True)
    for node in graph.find_nodes(op="placeholder"):
        is_given = node.name in signature.user_inputs
        if not is_given or not isinstance(
            example_of(node), torch.Tensor | torch.SymInt
        ):
            graph.erase_node(node)
    for node in graph.find_nodes(
        op="call_function", target=torch.ops.aten.view.default
    ):
        # Arrays are row-major, whatever the strides of the examples were.
        node.target = torch.ops.aten.reshape.default
    end = graph.output_node()
    end.args = (tuple(x for x in end.args[0] if isinstance(x, Node)),)
    return module


class ExportedModel(Model):
    """Its inputs and outputs are the program's tensors, with containers flattened."""

    def __init__(self, exported: ExportedProgram, options: Options):
        if options.progress:
            options.progress("translating PyTorch", 0)
        guards = Guards(exported)
        exported = exported.run_decompositions(dict(find_decompositions()))
        self._ranges = {
            str(symbol): bounds for symbol, bounds in exported.range_constraints.items()
        }
        module = _freeze(exported)
        inputs = module.graph.find_nodes(op="placeholder")
        outputs = list(module.graph.output_node().args[0])
        self._check_guards = lru_cache(guards.check)
        self._impose_guards = partial(guards.impose, inputs)
        self.inputs = tuple(_describe(node.name, node) for node in inputs)
        self.outputs = tuple(_describe(node.name, node) for node in outputs)
        self._ports = [Port(info, "input") for info in self.inputs]
        self._is_number = list(map(is_number, inputs))
        self._program = Program(module, Settings(options, is_exported=True))
        self._whole = (
            None if any(map(is_number, inputs + outputs)) else self._program.whole
        )

    def run(
        self, inputs: Sequence[Tensor], outputs: Sequence[Tensor] | None = None
    ) -> list[Any]:
        given = zip(self._ports, arrange(self.inputs, inputs, {}), strict=True)
        arrays = [port.view_to_read(tensor) for port, tensor in given]
        self._check_extents(arrays)
        kinds = zip(arrays, self._is_number, strict=True)
        self._check_guards(
            tuple(x.item() if scalar else x.shape for x, scalar in kinds)
        )
        results = self._whole.run_arrays(arrays, outputs) if self._whole else None
        if results is not None:
            return results
        values = [
            # A result may be a view of an input.
            array.item() if is_scalar else to_tensor(array.copy())
            for array, is_scalar in zip(arrays, self._is_number, strict=True)
        ]
        with torch.no_grad():
            results = [
                np.asarray(to_array(torch.as_tensor(x).resolve_conj()), order="C")
                for x in self._program.run(*values)
            ]
        if outputs is None:
            return results
        targets = arrange(self.outputs, outputs, {}, "output")
        for info, target, result in zip(self.outputs, targets, results, strict=True):
            port = Port(TensorInfo(info.name, info.dtype, result.shape), "output")
            port.view_to_write(target)[...] = result
        return targets

    def _check_extents(self, arrays: Sequence[Array]) -> None:
        """The program is right only for the sizes that it was exported for."""
        sizes: dict[str, int] = {}
        for info, array in zip(self.inputs, arrays, strict=True):
            for axis, name in enumerate(info.shape or ()):
                if not isinstance(name, str):
                    continue
                size, bounds = array.shape[axis], self._ranges.get(name)
                if sizes.setdefault(name, size) != size:
                    expected = f"{sizes[name]} as elsewhere"
                # PyTorch traces with at least 2, and lets 0 and 1 pass.
                elif bounds and (size > bounds.upper or 2 < bounds.lower > size):
                    expected = f"from {bounds.lower} to {bounds.upper}"
                else:
                    continue
                raise Error(
                    f"input {info.name!r}: expected axis {axis} ({name}) to be "
                    f"{expected}, got {size}"
                )

    def _only_module(self, find: Callable[[Segment], Model | None]) -> Model:
        """What `find` gives for the one segment that is the whole program."""
        if not (module := self._whole and find(self._whole)):
            reasons = [x.reason for x in self.remarks if x.name == "translate"]
            raise Error(
                "expected a program that is one module, of tensors alone"
                + "".join(f", but {reason}" for reason in reasons[:1])
            )
        return module

    def save(self, path: StrPath) -> None:
        self._only_module(lambda x: x.compile_with(self._impose_guards)).save(path)

    def __reduce__(self) -> NoReturn:
        raise Error("expected no ExportedProgram in a pickle: save it, and load that")

    def explain(self, *, full: bool = False) -> str:
        return self._program.explain(full)

    def explain_html(self, profile: Profile | None = None) -> str:
        return self._only_module(lambda x: x.module).explain_html(profile)

    @property
    def remarks(self) -> tuple[Remark, ...]:
        return tuple(self._program.remarks)
