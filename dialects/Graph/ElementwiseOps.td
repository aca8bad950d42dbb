// Ops whose result at an index depends only on their operands at that index.

def Graph_EltwiseOp : Graph_ElementwiseOp<"eltwise"> {
  let summary = "Applies a function to each element";
  let description = [{
    The algorithms have oneDNN's names and its use of `alpha` and `beta`. Each
    coefficient that an algorithm takes is written out, but for these, which are
    0 unless given: `alpha` of `relu` and `clip`, and `beta` of `linear`.

    `linear` is a multiply and an add, each rounded; with
    `fast` it may be one FMA, and may fold with its neighbours.

    On integers, `relu` (with `alpha` 0), `abs`, `negate`, `square` and
    `leading_zeros` are integer operations. Any other algorithm converts to
    `f32`, and rounds its result to even and saturates it.

    With `a` for `alpha` and `b` for `beta`:

    | Algorithm | Takes | Value |
    | --- | --- | --- |
    | `relu` | a | `x` if `x > 0`, else `a * x`; with `a` 0, `max(x, +0)` |
    | `elu` | a | `x` if `x > 0`, else `a * (e^x - 1)` |
    | `linear` | a, b | `a * x + b` |
    | `clip`, `clip_v2` | a <= b | `min(max(x, a), b)` |
    | `swish` | a | `x * logistic(a * x)` |
    | `soft_relu` | a, not 0 | `log(1 + e^(a * x)) / a` |
    | `hardsigmoid` | a, b | `a * x + b`, clamped to 0..1 |
    | `hardswish` | a, b | `x * hardsigmoid(x)` |
    | `pow` | a, b | `a * x^b` |
    | `logistic` | | `1 / (1 + e^-x)` |
    | `mish` | | `x * tanh(log(1 + e^x))` |
    | `gelu_erf` | | `x / 2 * (1 + erf(x / sqrt(2)))` |
    | `gelu_tanh` | | `x / 2 * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x^3)))` |
    | `round`, `round_away` | | The nearest integer; ties to even, or away from 0 |
    | `floor`, `ceil`, `trunc` | | The integer below, above, or toward 0 |
    | `abs`, `negate`, `square`, `sqrt`, `rsqrt`, `reciprocal` | | As named |
    | `exp`, `exp2`, `expm1`, `log`, `log2`, `log10`, `log1p`, `cbrt`, `erf`, `erfc` | | As in C |
    | `sin`, `cos`, `tan`, `asin`, `acos`, `atan` | | As in C |
    | `sinh`, `cosh`, `tanh`, `asinh`, `acosh`, `atanh` | | As in C |
    | `leading_zeros` | | The zero bits above the highest one; integers only |

    NaN gives NaN, and an infinity gives the function's limit.

    ```mlir
    // [1.0, 4.0] gives [0.25, 1.75]
    %y = postfuse.eltwise linear %x alpha 0.5 beta -0.25 : tensor<2xf32>
    ```
  }];
  let arguments = (ins Graph_Algorithm:$algorithm, Graph_Tensor:$input,
    DefaultValuedAttr<F32Attr, "0.0f">:$alpha,
    DefaultValuedAttr<F32Attr, "0.0f">:$beta, UnitAttr:$fast);
  let builders = [OpBuilder<(ins "Algorithm":$algorithm, "::mlir::Value":$input,
                                 CArg<"float", "0.0f">:$alpha,
                                 CArg<"float", "0.0f">:$beta)>];
  let assemblyFormat = [{
    $algorithm $input `` custom<Coefficients>(ref($algorithm), $alpha, $beta)
    (`fast` $fast^)? attr-dict `:` type($input)
    `` custom<ResultType>(ref(type($input)), type($result))
  }];
}

def Graph_BinaryOp : Graph_ElementwiseOp<"binary"> {
  let summary = "Combines two tensors, element by element";
  let description = [{
    The operands have one element type and broadcast. Comparisons give `i1`; of
    them only `ne` holds for a NaN. `min` and `max` give NaN if either side is,
    and take -0 as less than +0. `prelu` is `lhs >= 0 ? lhs : lhs * rhs`.

    `and`, `or` and `xor` take integers. `pow` and `atan2` take floats, and are
    as in C. `rem` has the sign of `lhs`; on floats it is C's `fmod`, which is
    exact. On integers `div` rounds toward zero, `x / 0` is 0, `x rem 0` is x,
    and the least value divided by -1 is itself.

    `fast` allows rewrites that change how the result is rounded.

    ```mlir
    // [[10], [20]] and [1, 2] give [[9, 8], [19, 18]]
    %y = postfuse.binary sub %a, %b
        : tensor<2x1xi32>, tensor<2xi32> -> tensor<2x2xi32>
    ```
  }];
  let arguments = (ins Graph_BinaryKind:$kind, Graph_Tensor:$lhs,
                       Graph_Tensor:$rhs, UnitAttr:$fast);
  let builders = [OpBuilder<(ins "BinaryKind":$kind, "::mlir::Value":$lhs,
                                 "::mlir::Value":$rhs)>];
  let assemblyFormat = [{
    $kind $lhs `,` $rhs (`fast` $fast^)? attr-dict
    `:` type($lhs) `,` type($rhs) `->` type($result)
  }];
}

def Graph_FmaOp : Graph_ElementwiseOp<"fma"> {
  let summary = "Multiplies and adds, with one rounding";
  let description = [{
    `lhs * rhs + addend`, on floats of one type. All three broadcast. With
    `fast`, the product may be rounded too.

    ```mlir
    // [2.0, 3.0], [4.0, 5.0] and 1.0 give [9.0, 16.0]
    %y = postfuse.fma %a, %b, %c
        : tensor<2xf32>, tensor<2xf32>, tensor<f32> -> tensor<2xf32>
    ```
  }];
  let arguments = (ins Graph_Tensor:$lhs, Graph_Tensor:$rhs,
                       Graph_Tensor:$addend, UnitAttr:$fast);
  let builders = [OpBuilder<(ins "::mlir::ValueRange":$inputs, "bool":$fast)>];
  let assemblyFormat = [{
    operands (`fast` $fast^)? attr-dict `:` type(operands) `->` type($result)
  }];
}

def Graph_SelectOp : Graph_ElementwiseOp<"select"> {
  let summary = "Picks each element from one of two tensors";
  let description = [{
    `condition` holds `i1`. All three operands broadcast.

    ```mlir
    // [true, false], [1, 2] and 7 give [1, 7]
    %y = postfuse.select %mask, %a, %b
        : tensor<2xi1>, tensor<2xi8>, tensor<i8> -> tensor<2xi8>
    ```
  }];
  let arguments = (ins Graph_Tensor:$condition, Graph_Tensor:$on_true,
                       Graph_Tensor:$on_false);
  let builders = [OpBuilder<(ins "::mlir::Value":$condition,
                                 "::mlir::Value":$onTrue,
                                 "::mlir::Value":$onFalse)>];
  let assemblyFormat = [{
    operands attr-dict `:` type(operands) `->` type($result)
  }];
}

def Graph_SumOp : Graph_ElementwiseOp<"sum"> {
  let summary = "Accumulates into an earlier output";
  let description = [{
    `input + scale * (f32(previous) - zero_point)` in `f32`, each step rounded.
    `previous` has the input's shape and any element type. The result has the
    input's element type; if that is an integer, `previous` is too, `scale` is 1
    and the arithmetic is on integers.

    A call may pass the same memory for `previous` and for the result.

    ```mlir
    // [1.0, 2.0] and [7, 1] give [3.0, 1.0]
    %y = postfuse.sum %x, %old scale 0.5 zero_point 3
        : tensor<2xf32>, tensor<2xui8>
    ```
  }];
  let arguments = (ins Graph_Tensor:$input, Graph_Tensor:$previous,
    DefaultValuedAttr<F32Attr, "1.0f">:$scale,
    DefaultValuedAttr<I32Attr, "0">:$zero_point);
  let assemblyFormat = [{
    $input `,` $previous (`scale` custom<Float>($scale)^)?
    (`zero_point` $zero_point^)? attr-dict `:` type($input) `,` type($previous)
    `` custom<ResultType>(ref(type($input)), type($result))
  }];
}

def Graph_ShiftOp : Graph_ElementwiseOp<"shift"> {
  let summary = "Multiplies or divides by a power of two";
  let description = [{
    The amount is a number from 0 to the width less one, or a tensor of any
    integer type that broadcasts and is clamped to that range. `left` wraps.
    `right` divides the value, and `logical_right` its bits taken as unsigned;
    both round as `rounding` says, with no overflow on the way.

    On floats, `left` and `right` by a number up to 126 scale by that power.

    ```mlir
    // [-6, 6, 10] gives [-1, 2, 3]
    %y = postfuse.shift right %x by 2 rounding half_up : tensor<3xi32>
    // [-6, 6, 10] and [0, 1, 2] give [-6, 12, 40]
    %z = postfuse.shift left %x by %n : tensor<3xi32>, tensor<3xi8>
    ```
  }];
  let arguments = (ins Graph_ShiftKind:$kind, Graph_Tensor:$input,
    Optional<Graph_Tensor>:$amounts, OptionalAttr<I64Attr>:$amount,
    DefaultValuedAttr<Graph_Rounding, "Rounding::Floor">:$rounding);
  let builders = [
    OpBuilder<(ins "ShiftKind":$kind, "::mlir::Value":$input, "int64_t":$amount,
                   CArg<"Rounding", "Rounding::Floor">:$rounding)>,
    OpBuilder<(ins "ShiftKind":$kind, "::mlir::Value":$input,
                   "::mlir::Value":$amounts,
                   CArg<"Rounding", "Rounding::Floor">:$rounding)>];
  let assemblyFormat = [{
    $kind $input `by` ($amounts^):($amount)? (`rounding` $rounding^)? attr-dict
    `:` type($input) (`,` type($amounts)^)?
    `` custom<ResultType>(ref(type($input)), type($result))
  }];
}

def Graph_FixedPointMultiplyOp : Graph_ElementwiseOp<"fixed_point_multiply"> {
  let summary = "Multiplies by `multiplier / 2^shift`, as requantization does";
  let description = [{
    The input, the multiplier and the result hold `i32`. `shift` holds any
    integer type and is clamped to 0..62. All three broadcast. With `p` the
    64-bit product, the result is the low 32 bits of:

    | Rounding | Value |
    | --- | --- |
    | `single` | `p` shifted right, rounding half up |
    | `double` | The same, but if `shift > 31`, 2^30 is first added to `p`, or subtracted if the input is negative. This is TOSA's `DOUBLE_ROUND` |
    | `twice` | `p` shifted right by `min(shift, 31)` rounding half up, then by the rest rounding half away. This is TFLite's default |

    ```mlir
    // [5, -5], 2^30 and 31 give [3, -2]
    %y = postfuse.fixed_point_multiply %x by %m shift %n rounding single
        : tensor<2xi32>, tensor<i32>, tensor<i8> -> tensor<2xi32>
    ```
  }];
  let arguments = (ins Graph_Tensor:$input, Graph_Tensor:$multiplier,
    Graph_Tensor:$shift, Graph_FixedPointRounding:$rounding);
  let assemblyFormat = [{
    $input `by` $multiplier `shift` $shift `rounding` $rounding attr-dict
    `:` type(operands) `->` type($result)
  }];
}

def Graph_ReorderOp : Graph_IndexingOp<"reorder",
    [AttrSizedOperandSegments, Graph_ElementwiseOpInterface]> {
  let summary = "Changes the layout, the element type and the quantization";
  let description = [{
    With no parameters, each value is converted with one rounding, to even. An
    integer result saturates, and NaN gives 0. An `i1` result is `x != 0`. A
    float result overflows as IEEE says (to NaN for e4m3) unless the op says
    `saturate`, which clamps it, infinities too, to the finite range.

    With parameters, the value that is converted is
    ```
    ((x - input_zero_point) * input_scale + beta * previous) / output_scale
        + output_zero_point
    ```
    without the parts that are absent, in `f32` with each step rounded. If the
    input and the result are integers and there are only zero points, the
    arithmetic is exact. Zero points are integers and scales are floats.

    ```mlir
    // [[1.25, 100.0]] and 0.5 give [[2, 127]], padded to 16 columns
    %y = postfuse.reorder %x output_scale(%s : tensor<f32>)
        : tensor<1x2xf32> -> tensor<1x2xi8, #postfuse.tag<"aB16b">>
    ```
  }];
  let arguments = (ins Graph_Tensor:$input,
    Optional<Graph_Tensor>:$input_scale,
    Optional<Graph_Tensor>:$input_zero_point,
    Optional<Graph_Tensor>:$output_scale,
    Optional<Graph_Tensor>:$output_zero_point,
    Optional<Graph_Tensor>:$previous,
    DefaultValuedAttr<F32Attr, "1.0f">:$beta, UnitAttr:$saturate);
  let builders = [OpBuilder<(ins "::mlir::Type":$type, "::mlir::Value":$input)>];
  let extraClassDeclaration = [{
    bool hasParameters() { return getNumOperands() > 1; }
  }];
  let assemblyFormat = [{
    $input
    oilist(`input_scale` `(` $input_scale `:` type($input_scale) `)`
      | `input_zero_point` `(` $input_zero_point `:` type($input_zero_point) `)`
      | `output_scale` `(` $output_scale `:` type($output_scale) `)`
      | `output_zero_point` `(` $output_zero_point `:` type($output_zero_point) `)`
      | `previous` `(` $previous `:` type($previous) `)`
      | `beta` custom<Float>($beta) | `saturate` $saturate)
    attr-dict `:` type($input) `->` type($result)
    `` custom<ReorderAlignment>(ref(type($input)), ref(type($input_scale)),
      ref(type($input_zero_point)), ref(type($output_scale)),
      ref(type($output_zero_point)))
  }];
  let hasFolder = 1;
}

class Graph_RetypeOp<string mnemonic> : Graph_ElementwiseOp<mnemonic> {
  let arguments = (ins Graph_Tensor:$input);
  let assemblyFormat = "$input attr-dict `:` type($input) `->` type($result)";
}

def Graph_CastOp : Graph_RetypeOp<"cast"> {
  let summary = "Converts the element type as C does";
  let description = [{
    Integers wrap, so `i1` takes the low bit. A float becomes an integer by
    rounding toward zero; it saturates, and NaN gives 0. Conversions to a float
    type are those of `postfuse.reorder`.

    ```mlir
    // [300, -1] gives [44, 255]
    %y = postfuse.cast %x : tensor<2xi32> -> tensor<2xui8>
    ```
  }];
  let hasFolder = 1;
}

def Graph_BitcastOp : Graph_RetypeOp<"bitcast"> {
  let summary = "Reads each element's bits as another type of the same width";
  let description = [{
    ```mlir
    // [1.0] gives [0x3F800000]
    %y = postfuse.bitcast %x : tensor<1xf32> -> tensor<1xi32>
    ```
  }];
  let hasFolder = 1;
}
