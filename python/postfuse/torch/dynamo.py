"""Compiles the graphs that `torch.compile` captures."""

import itertools
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch._dynamo.backends.common import aot_autograd
from torch._functorch.aot_autograd import make_boxed_func
from torch._guards import TracingContext
from torch._subclasses.fake_tensor import unset_fake_temporarily
from torch.fx import GraphModule

from postfuse import Error, Remark
from postfuse._options import Options

from .decompositions import find_decompositions
from .partition import Program
from .segment import Settings, log

_NEEDS_GRADIENTS = (
    "the graph stays in PyTorch, as it needs gradients: for inference, call the model "
    "under torch.no_grad()"
)


class _Untouched:
    """A graph that PyTorch runs as it is, because it needs gradients."""

    remarks = (Remark("translate", False, "", _NEEDS_GRADIENTS),)

    def __init__(self, module: GraphModule):
        log.warning("postfuse: %s", _NEEDS_GRADIENTS)
        self.run = module.forward

    def explain(self, full: bool) -> str:
        return f"{_NEEDS_GRADIENTS}\n"


#: The graphs that `torch.compile` still holds, in the order in which it made them.
_graphs = weakref.WeakValueDictionary[int, Program | _Untouched]()
_numbers = itertools.count()


def _register(graph: Program | _Untouched) -> Callable[..., Any]:
    _graphs[next(_numbers)] = graph
    return lambda *values: graph.run(*values)


def remarks() -> tuple[Remark, ...]:
    """Of all compiled graphs. Those named "translate" say what stays in PyTorch."""
    return tuple(remark for graph in _graphs.values() for remark in graph.remarks)


def explain(*, full: bool = False) -> str:
    """Describes the kernels of all compiled graphs, and what stays in PyTorch."""
    return "\n".join(graph.explain(full) for graph in _graphs.values())


def _find_weights(module: GraphModule) -> set[torch.fx.Node]:
    """The parameters and buffers that the graph does not change."""
    metadata = TracingContext.get().fw_metadata
    places = set(metadata.static_input_indices)
    places -= set(metadata.mutated_inp_runtime_indices)
    inputs = module.graph.find_nodes(op="placeholder")
    return {inputs[at] for at in places}


def backend(
    module: GraphModule,
    examples: Sequence[Any],
    options: Mapping[str, Any] | None = None,
    mode: str | None = None,
) -> Callable[..., Any]:
    """The `backend` of `torch.compile`.

    Its `options` are keywords of `postfuse.compile`, such as `fast_math`. Its `mode`
    concerns only Inductor.
    """
    try:
        chosen = Options(**(options or {}))
    except TypeError as error:
        raise Error(f"expected options of postfuse.compile: {error}") from None
    if torch.is_grad_enabled() and any(
        isinstance(x, torch.Tensor) and x.requires_grad for x in examples
    ):
        return _register(_Untouched(module))

    def compile_inference(graph: GraphModule, _: object) -> Any:
        with unset_fake_temporarily():
            program = Program(graph, Settings(chosen, _find_weights(graph)))
        return make_boxed_func(_register(program))

    def leave(graph: GraphModule, _: object) -> Any:
        return make_boxed_func(_register(_Untouched(graph)))

    return aot_autograd(
        inference_compiler=compile_inference,
        fw_compiler=leave,
        decompositions=find_decompositions(),
    )(module, examples)
