"""Orders the nodes of a graph, which a file may list in any order."""

from collections.abc import Iterable, Iterator, Sequence

from .errors import ModelError
from .protos import AttributeProto, GraphProto, NodeProto


def _subgraphs(node: NodeProto) -> list[GraphProto]:
    return [entry.g for entry in node.attribute if entry.type == AttributeProto.GRAPH]


def count_nodes(nodes: Iterable[NodeProto]) -> int:
    """With those of their subgraphs, which `schedule` reads whether or not they run."""
    return sum(1 + sum(count_nodes(body.node) for body in _subgraphs(x)) for x in nodes)


def _names_used(node: NodeProto) -> Iterator[str]:
    """Its inputs, and what its subgraphs take from outside."""
    yield from node.input
    for body in _subgraphs(node):
        used = {output.name for output in body.output}
        own = {entry.name for entry in (*body.input, *body.initializer)}
        for inner in body.node:
            used.update(_names_used(inner))
            own.update(inner.output)
        yield from used - own


def schedule(nodes: Sequence[NodeProto], outputs: Sequence[str]) -> list[NodeProto]:
    """The nodes that `outputs` need, each after those that it needs."""
    producers: dict[str, int] = {}
    for index, node in enumerate(nodes):
        for name in filter(None, node.output):
            if producers.setdefault(name, index) != index:
                raise ModelError(f"expected one node to define {name!r}, got two")

    def needs(names: Iterable[str]) -> Iterator[int]:
        return iter(sorted({producers[name] for name in names if name in producers}))

    order: list[int] = []
    is_done: dict[int, bool] = {}
    in_file_order = True
    stack = [(len(nodes), needs(outputs))]
    while stack:
        user, pending = stack[-1]
        if (needed := next(pending, None)) is None:
            is_done[user] = True
            order.append(stack.pop()[0])
            continue
        in_file_order &= needed < user
        if needed not in is_done:
            is_done[needed] = False
            stack.append((needed, needs(_names_used(nodes[needed]))))
        elif not is_done[needed]:
            name = name_of(nodes[needed])
            raise ModelError(f"expected no cycle, got one through the node {name!r}")
    order.pop()
    return [nodes[index] for index in (sorted(order) if in_file_order else order)]


def name_of(node: NodeProto) -> str:
    return str(node.name or next(filter(None, node.output), node.op_type))
