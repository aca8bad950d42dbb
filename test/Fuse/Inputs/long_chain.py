"""Prints an inner product followed by two thousand ops, half of them views."""

TYPE = "tensor<4x4xf32>"
LENGTH = 2000
STEPS = [
    "binary add {x}, %side : {t}, {t} -> {t}",
    "transpose {x} [1, 0] : {t} -> {t}",
    "eltwise abs {x} : {t}",
    "shuffle {x} axis 1 groups 2 : {t}",
]

print(f"func.func @main(%side: {TYPE}) -> {TYPE} {{")
print(f"%0 = postfuse.inner_product %side, %side : {TYPE}, {TYPE} -> {TYPE}")
for i in range(LENGTH):
    print(f"%{i + 1} = postfuse." + STEPS[i % len(STEPS)].format(x=f"%{i}", t=TYPE))
print(f"return %{LENGTH} : {TYPE}\n}}")
