"""Prints a function of the kind and about the number of ops that it is given."""

import sys

ROW = "tensor<?xf32>"
SQUARE = "tensor<4x4xf32>"


def add(result: str, left: str, right: str, tensor: str) -> str:
    types = f"{tensor}, {tensor} -> {tensor}"
    return f"{result} = postfuse.binary add {left}, {right} : {types}"


def tapped_views(count: int) -> tuple[list[str], list[str], str]:
    """A row of views, each of which has a reader."""
    ops = []
    for i in range(count // 2):
        ops.append(
            f"%v{i + 1} = postfuse.transpose %v{i} [1, 0] : {SQUARE} -> {SQUARE}"
        )
        ops.append(add(f"%y{i + 1}", f"%y{i}", f"%v{i + 1}", SQUARE))
    return ["%v0", "%y0"], ops, SQUARE


def equal_extents(count: int) -> tuple[list[str], list[str], str]:
    """Arguments whose extents turn out to be equal, from the last to the first."""
    ops = [add(f"%y{i + 1}", f"%y{i}", f"%x{i}", ROW) for i in range(count)]
    return [*(f"%x{i}" for i in reversed(range(count))), "%y0"], ops, ROW


def dynamic_parts(count: int) -> tuple[list[str], list[str], str]:
    """A concatenation of arguments, each with an extent of its own."""
    parts = [f"%x{i}" for i in range(count)]
    types = ", ".join([ROW] * count)
    return (
        parts,
        [f"%y = postfuse.concat {', '.join(parts)} axis 0 : {types} -> {ROW}"],
        ROW,
    )


def squared_extent(count: int) -> tuple[list[str], list[str], str]:
    """An extent whose polynomial doubles its degree with each op."""
    ops = ["%zero = arith.constant 0 : index", f"%n0 = tensor.dim %x, %zero : {ROW}"]
    ops += [f"%n{i + 1} = arith.muli %n{i}, %n{i} : index" for i in range(count)]
    ops.append(f"%y = postfuse.reshape %x extents(%n{count}) : {ROW} -> {ROW}")
    return ["%x"], ops, ROW


KINDS = {
    kind.__name__: kind
    for kind in (tapped_views, equal_extents, dynamic_parts, squared_extent)
}
arguments, body, type_ = KINDS[sys.argv[1]](int(sys.argv[2]))
signature = ", ".join(f"{name}: {type_}" for name in arguments)
print(f"func.func @main({signature}) -> {type_} {{", *body, sep="\n")
print(f"return {body[-1].split()[0]} : {type_}\n}}")
