"""Prints a source of the kind KIND that grows with the number SIZE."""

import sys


def main(body="", attribute="unit", before=""):
    return f"""{before}
func.func @main(%x: tensor<2xf32>) -> tensor<2xf32>
    attributes {{test.value = {attribute}}} {{
  {body}
  return %x : tensor<2xf32>
}}"""


def aliased(size, value):
    lines = [f"#a{n + 1} = {value.replace('#', f'#a{n}')}" for n in range(size)]
    return main(attribute=f"#a{size}", before="\n".join(["#a0 = [1]", *lines]))


def affine(expression):
    return main(attribute=f"affine_map<(i, j) -> ({expression})>")


def regions(size):
    return main("scf.execute_region {\n" * size + "scf.yield }\n" * size)


def attributes(size):
    return main(attribute="[" * size + "]" * size)


def types(size):
    return main(attribute="tuple<() -> i1, " * size + "i1" + ">" * size)


def locations(size):
    return main(attribute="loc(" + '"a\\")"(' * size + "unknown" + ")" * (size + 1))


def sums(size):
    return affine("i" + " + j + i mod 3" * (size // 3))


def negations(size):
    return affine("-" * size + "i")


def alias_chain(size):
    return aliased(size, "[#]")


def alias_tree(size):
    return aliased(size, "[#, #]")


def digits(size):
    return main(attribute="9" * size + " : i16000000")


def flat(size):
    """Nothing here nests, however large it is."""
    constraints = ", ".join(f"i - {n} <= 0" for n in range(size))
    constants = [f"%c{n} = arith.constant -1 : i32 // ([{{<" for n in range(size)]
    text = "(" * size + "\\\\"
    return main(
        "\n".join(constants),
        f'[affine_set<(i) : ({constraints})>, "{text}", [{"-1, " * size}0]]',
    )


def calls(size):
    """Inlining doubles it `size` times."""
    signature = "(tensor<2xf32>) -> tensor<2xf32>"
    functions = [main().replace("@main", "private @f0")]
    for n in range(size):
        name = "@main" if n == size - 1 else f"private @f{n + 1}"
        functions.append(f"""
func.func {name}(%x: tensor<2xf32>) -> tensor<2xf32> {{
  %0 = call @f{n}(%x) : {signature}
  %1 = call @f{n}(%0) : {signature}
  return %1 : tensor<2xf32>
}}""")
    return "".join(functions)


def relu(tensor, value=None):
    argument = "" if value else f"%x: {tensor}"
    constant = f"%x = arith.constant {value} : {tensor}" if value else ""
    return f"""func.func @main({argument}) -> {tensor} {{
  {constant}
  %0 = postfuse.eltwise relu %x : {tensor}
  return %0 : {tensor}
}}"""


def rank(size):
    return relu(f"tensor<{'1x' * size}f32>")


def letters(size):
    """A product in i64, whose axes have that many letters in all."""
    rows, columns = size // 2, (size - 1) // 2
    left, right = "abcdef"[:rows], "uvwxyz"[:columns]
    x, w, y = (f"tensor<{'2x' * n}i64>" for n in (rows + 1, columns + 1, size - 1))
    axes = f"{left}k,{right}k->{left}{right}"
    return f"""func.func @main(%x: {x}, %w: {w}) -> {y} {{
  %0 = postfuse.inner_product %x, %w axes "{axes}" : {x}, {w} -> {y}
  return %0 : {y}
}}"""


def extent(size):
    return relu(f"tensor<{size}xf32>")


def splat(size):
    return relu(f"tensor<{size}xf32>", "dense<1.5>")


def sparse(size):
    return relu(f"tensor<{size}x2xf32>", "sparse<[[2, 0], [0, 1]], [1.5, 2.5]>")


def repeated(size):
    """All its rows lie in one place."""
    tensor = f"tensor<{size}x2xf32, #postfuse.strides<0, 1>>"
    return f"""func.func @main() -> tensor<{size}x2xf32> {{
  %x = arith.constant sparse<[[0, 0]], [1.5]> : {tensor}
  %0 = postfuse.reorder %x : {tensor} -> tensor<{size}x2xf32>
  return %0 : tensor<{size}x2xf32>
}}"""


def options(size):
    """A benchdnn list that stands for the square of that many problems."""
    numbers = [str(n + 1) for n in range(size)]
    post_ops = ",".join(f"relu:{number}" for number in numbers)
    return f"--ip --attr-post-ops={post_ops} --mb={','.join(numbers)} ic2oc3"


if __name__ == "__main__":
    print(globals()[sys.argv[1]](int(sys.argv[2])))
