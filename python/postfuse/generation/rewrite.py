"""Changes a decoder's graph so that a step does only the work for its new tokens."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from onnx import (
    GraphProto,
    NodeProto,
    TensorProto,
    ValueInfoProto,
    helper,
    numpy_helper,
)

from postfuse.onnx.scheduling import schedule

_PRODUCTS = ("MatMul", "MatMulNBits")
#: What may follow the last product: a bias, a scale or a soft cap.
_ELEMENTWISE = ("Add", "Cast", "Div", "Identity", "Mul", "Tanh")
_END = np.iinfo(np.int64).max


def declare_shape(port: ValueInfoProto, shape: Sequence[int | str]) -> None:
    port.type.CopyFrom(
        helper.make_tensor_type_proto(port.type.tensor_type.elem_type, shape)
    )


class Rewriter:
    """The nodes that it adds go last, as the importer puts them in order."""

    def __init__(self, graph: GraphProto):
        self._graph = graph
        self._producers = {name: node for node in graph.node for name in node.output}

    def _add(self, op_type: str, *inputs: str | int, **attributes: Any) -> str:
        """A number among `inputs` stands for a list of one."""
        names = []
        for value in inputs:
            if isinstance(value, int):
                name = f"postfuse/{len(self._graph.initializer)}"
                self._graph.initializer.append(
                    numpy_helper.from_array(np.array([value]), name)
                )
            names.append(value if isinstance(value, str) else name)
        result = f"postfuse/{op_type}_{len(self._graph.node)}"
        self._graph.node.append(
            helper.make_node(op_type, names, [result], **attributes)
        )
        return result

    def _source_of(self, name: str) -> str:
        """Looks through the nodes that only pass a value on."""
        while (node := self._producers.get(name)) and (
            node.op_type in ("Identity", "Concat") and len(node.input) == 1
        ):
            name = node.input[0]
        return name

    def keep_last_logits(self, logits: ValueInfoProto) -> None:
        """Cuts off the other positions, before the last product if there is one."""
        varying = {port.name for port in self._graph.input}
        for each in schedule(self._graph.node, [logits.name]):
            if not varying.isdisjoint(each.input) or each.op_type in ("If", "Loop"):
                varying.update(filter(None, each.output))
        name = logits.name
        while node := self._producers.get(name):
            sources = [source for source in node.input if source in varying]
            if node.op_type in _PRODUCTS and sources == node.input[:1]:
                # Its rows are the positions, whether or not it has a batch.
                node.input[0] = self._add("Slice", sources[0], -1, _END, -2)
                return
            if node.op_type not in _ELEMENTWISE or len(sources) != 1:
                break
            (name,) = sources
        logits.name = self._add("Slice", logits.name, -1, _END, -2)

    def _find_appending(self, past: str, present: str) -> NodeProto | None:
        """The node that makes `present` by adding to `past`, if it can in place."""
        node = self._producers.get(self._source_of(present))
        if node is None:
            return None
        if node.op_type == "GroupQueryAttention":
            readers = [x for x in self._graph.node if past in x.input]
            return node if readers == [node] else None
        is_joined = node.op_type == "Concat" and len(node.input) == 2
        if is_joined and self._source_of(node.input[0]) == past:
            return node if node.attribute[0].i in (2, -2) else None
        return None

    def write_caches_in_place(
        self,
        caches: Sequence[tuple[ValueInfoProto, ValueInfoProto]],
        ids: str,
        mask: str,
    ) -> bool:
        """Gives each past and its present room to spare, if that works for them all.

        The length of `mask` then says how much of it is in use.
        """
        found = [self._find_appending(past.name, now.name) for past, now in caches]
        nodes = [node for node in found if node is not None]
        if len(nodes) < len(caches):
            return False
        total = self._add("Shape", mask, start=1)
        start = self._add("Sub", total, self._add("Shape", ids, start=1))
        last = self._add("Cast", self._add("Sub", total, 1), to=TensorProto.INT32)
        for (past, present), node in zip(caches, nodes, strict=True):
            if node.op_type == "GroupQueryAttention":
                # A length that is an extent, and not a sum of the mask, lets the
                # step write just its own tokens.
                node.input[5] = last
            else:
                used, past.name = past.name, f"{past.name}/whole"
                present.name = self._add(
                    "TensorScatter", past.name, node.input[1], start
                )
                self._add("Slice", past.name, 0, start, 2)
                self._graph.node[-1].output[0] = used
                joined = self._add("Slice", present.name, 0, total, 2)
                node.CopyFrom(
                    helper.make_node("Identity", [joined], node.output, node.name)
                )
        return True
