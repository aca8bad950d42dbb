"""Cuts a graph into as few segments as the ops that stay in PyTorch allow."""

import operator
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import torch
from torch.fx import Graph, GraphModule, Node

from postfuse import Remark

from .segment import Segment, Settings, log
from .translation import example_of, find_obstacle, is_number

_MAX_LISTED_OPS = 8


def _is_view(node: Node) -> bool:
    if node.target is operator.getitem:
        return _is_view(node.all_input_nodes[0])
    return isinstance(node.target, torch._ops.OpOverload) and node.target.is_view


def _views_behind(node: Node) -> list[Node]:
    """`node`, what it is a view of, and so on to the owner of the memory."""
    chain = [node]
    while _is_view(chain[-1]):
        chain.append(chain[-1].all_input_nodes[0])
    return chain


def _keep_aliases(graph: Graph) -> set[Node]:
    """Has results share memory with inputs and each other, as they do in PyTorch.

    Returns the views that do that, which cost nothing there. They are copies, so that
    the originals can still be fused.
    """
    end = graph.output_node()
    chains = list(map(_views_behind, end.all_input_nodes))
    owners = Counter(chain[-1] for chain in chains)
    kept = set()
    for *views, source in chains:
        if views and (source.op == "placeholder" or owners[source] > 1):
            for view in reversed(views):
                with graph.inserting_before(end):
                    copy = graph.node_copy(view)
                copy.replace_input_with(view.all_input_nodes[0], source)
                kept.add(source := copy)
            end.replace_input_with(views[0], source)
    graph.eliminate_dead_code()
    return kept


def _find_obstacles(graph: Graph, views: set[Node]) -> dict[Node, str]:
    """The nodes that stay in PyTorch, each with its reason if that needs a remark."""
    obstacles = dict.fromkeys(views, "")
    for node in graph.nodes:
        if node.op != "call_function" or node in obstacles:
            continue
        operands = node.all_input_nodes
        if node.target is operator.getitem:
            if operands[0] in obstacles:
                obstacles[node] = ""
        elif any(
            is_number(x)
            and (x in obstacles or x.op == "placeholder")
            and not isinstance(example_of(x), int | torch.SymInt)
            for x in operands
        ):
            obstacles[node] = "a number that varies, and is no integer"
        elif reason := find_obstacle(node):
            obstacles[node] = reason
            if "as_strided" in str(node.target):
                # It addresses the memory behind its operand.
                for view in _views_behind(operands[0])[:-1]:
                    obstacles.setdefault(view, "")
    return obstacles


def _assign_stages(graph: Graph, obstacles: dict[Node, str]) -> dict[Node, int]:
    """Odd stages are segments, and even ones are PyTorch's, whose order is kept."""
    stages: dict[Node, int] = {}
    last_in_pytorch = 0
    for node in graph.nodes:
        stage = max((stages[x] for x in node.all_input_nodes), default=0)
        if node in obstacles:
            stage = last_in_pytorch = max(stage + stage % 2, last_in_pytorch)
        elif node.op == "call_function":
            stage |= 1
        stages[node] = stage
    return stages


class Program:
    """A functional graph in Core ATen, which `run` computes with segments."""

    def __init__(self, module: GraphModule, settings: Settings):
        graph = module.graph
        graph.eliminate_dead_code()
        views = set() if settings.is_exported else _keep_aliases(graph)
        obstacles = _find_obstacles(graph, views)
        attributes = {
            node: operator.attrgetter(node.target)(module)
            for node in graph.find_nodes(op="get_attr")
        }
        stored = {n: x for n, x in attributes.items() if isinstance(x, torch.Tensor)}
        self._settings = replace(settings, stored=stored)
        self.segments: list[Segment] = []
        #: Takes the values of the placeholders, and returns the graph's results.
        self.run: Callable[..., Any]
        self._refusals = [
            Remark(
                "translate", False, node.name, f"{node.target} stays in PyTorch: {why}"
            )
            for node, why in obstacles.items()
            if why
        ]
        if ops := Counter(str(node.target) for node, why in obstacles.items() if why):
            log.warning(
                "postfuse: these ops stay in PyTorch: %s",
                ", ".join(f"{op} ({n})" for op, n in ops.most_common(_MAX_LISTED_OPS)),
            )

        #: For an exported graph that is one segment, that with the graph's signature.
        self.whole: Segment | None = None
        if settings.is_exported and not obstacles:
            inputs = graph.find_nodes(op="placeholder")
            nodes = [x for x in graph.nodes if x.op in ("get_attr", "call_function")]
            whole = Segment(nodes, inputs, graph.output_node().args[0], self._settings)
            places = list(map(inputs.index, whole.inputs))
            self.segments, self.whole = [whole], whole
            self.run = lambda *values: whole(*(values[at] for at in places))
        else:
            self.run = self._cut(module, obstacles)

    def _cut(
        self, module: GraphModule, obstacles: dict[Node, str]
    ) -> Callable[..., Any]:
        graph = module.graph
        stages: dict[int, list[Node]] = defaultdict(list)
        for node, stage in _assign_stages(graph, obstacles).items():
            if node.op != "output":
                stages[stage].append(node)
        self._graph = Graph()
        self._copies: dict[Node, Node] = {}
        for stage, nodes in sorted(stages.items()):
            if stage % 2:
                self._add_segment(nodes)
            else:
                for node in nodes:
                    self._copies[node] = self._graph.node_copy(node, self._copies.get)
        self._graph.node_copy(graph.output_node(), self._copies.get)
        return GraphModule(module, self._graph).forward

    def _add_segment(self, nodes: Sequence[Node]) -> None:
        members, stored = set(nodes), self._settings.stored or {}
        used = {x: None for n in nodes for x in n.all_input_nodes if x not in members}
        inputs = [node for node in used if node not in stored]
        outputs = [node for node in nodes if not members.issuperset(node.users)]
        constants = [node for node in used if node in stored]
        segment = Segment([*constants, *nodes], inputs, outputs, self._settings)
        self.segments.append(segment)

        def run_segment(*values: Any) -> list[Any]:
            return segment(*values)

        arguments = tuple(self._copies[node] for node in segment.inputs)
        results = self._graph.call_function(run_segment, arguments)
        for at, node in enumerate(outputs):
            self._copies[node] = self._graph.call_function(
                operator.getitem, (results, at)
            )

    @property
    def remarks(self) -> list[Remark]:
        return self._refusals + [x for part in self.segments for x in part.remarks]

    def explain(self, full: bool) -> str:
        left = [x for x in self.remarks if x.name == "translate"]
        parts = [
            part.module.explain(full=full) for part in self.segments if part.module
        ]
        return "\n".join([*parts, *(f"{x.location}: {x.reason}\n" for x in left)])
