// Ops that sum or otherwise combine the elements along some axes.

def Graph_InnerProductOp
    : Graph_Op<"inner_product", [AttrSizedOperandSegments], ["getAgreements"]> {
  let summary = "Sums products of a source and weights";
  let description = [{
    `axes` names each axis of the source, the weights and the result with a
    letter, as in `"bmk,nk->bmn"`. Letters that the result lacks are summed
    over, and both operands have them. A batch axis, which all three have, may
    have the static extent 1 in one operand. Without `axes`, the source is
    `[M, K...]`, the weights are `[N, K...]` and the result is `[M, N]`.

    Each scale and zero point is a parameter of its operand, so a scale for
    each output channel of `[N, K]` weights is `[N, 1]`. Scales are floats.
    Zero points are integers, or may be floats if either operand is.

    - If both operands are integers and no scale varies along a summed axis, the
      sum of `(x - source_zero_point) * (w - weights_zero_point)` is taken in
      `i32` (in `i64` if the result is). With scales or a float result, it is
      converted to `f32` and multiplied by `source_scale`, then by
      `weights_scale`.
    - Otherwise each operand becomes `(f32(x) - f32(zero_point)) * f32(scale)`
      and the products are summed in `f32`, in any order.

    Then `bias`, which broadcasts to the result, is converted to the type of the
    sum and added, and the value is converted as by `postfuse.reorder`.

    The attribute `{postfuse.precision = "int8"}`, or `"bf16"`, permits a float
    sum to be [less accurate](numerics.md#less-precision) where that is faster.

    ```mlir
    // [[1, 2]], [[3, 4], [5, 6]] and [100, 200] give [[111, 217]]
    %y = postfuse.inner_product %x, %w bias(%b : tensor<2xi32>)
        : tensor<1x2xui8>, tensor<2x2xi8> -> tensor<1x2xi32>
    ```
  }];
  let arguments = (ins Graph_Tensor:$source, Graph_Tensor:$weights,
    Optional<Graph_Tensor>:$bias,
    Optional<Graph_Tensor>:$source_scale,
    Optional<Graph_Tensor>:$source_zero_point,
    Optional<Graph_Tensor>:$weights_scale,
    Optional<Graph_Tensor>:$weights_zero_point,
    OptionalAttr<StrAttr>:$axes);
  let builders = [OpBuilder<(ins "::mlir::Type":$type, "::mlir::Value":$source,
                                 "::mlir::Value":$weights,
                                 "const ProductAxes &":$axes)>];
  let extraClassDeclaration = [{
    /// The letters of `axes`, or of its default.
    ProductAxes getProductAxes();
  }];
  let assemblyFormat = [{
    $source `,` $weights (`axes` $axes^)?
    oilist(`bias` `(` $bias `:` type($bias) `)`
      | `source_scale` `(` $source_scale `:` type($source_scale) `)`
      | `source_zero_point` `(` $source_zero_point `:` type($source_zero_point) `)`
      | `weights_scale` `(` $weights_scale `:` type($weights_scale) `)`
      | `weights_zero_point` `(` $weights_zero_point `:` type($weights_zero_point) `)`)
    attr-dict `:` type($source) `,` type($weights) `->` type($result)
    `` custom<ProductAlignment>(ref($axes), ref(type($source)),
      ref(type($weights)), ref(type($result)), ref(type($bias)),
      ref(type($source_scale)), ref(type($source_zero_point)),
      ref(type($weights_scale)), ref(type($weights_zero_point)))
  }];
}

def Graph_ReduceOp : Graph_Op<"reduce", [], ["getAgreements"]> {
  let summary = "Combines the elements along some axes";
  let description = [{
    The result has the input's element type and rank, with extent 1 on each of
    `axes`, which are in increasing order. Floats are combined in `f32`, in any
    order, and rounded once. No elements give the identity.

    ```mlir
    // [[1, 2], [3, 4]] gives [[3], [7]]
    %y = postfuse.reduce sum %x axes [1] : tensor<2x2xi32> -> tensor<2x1xi32>
    ```
  }];
  let arguments = (ins Graph_ReduceKind:$kind, Graph_Tensor:$input,
                       DenseI64ArrayAttr:$axes);
  let assemblyFormat = [{
    $kind $input `axes` $axes attr-dict `:` type($input) `->` type($result)
  }];
}

def Graph_QuantizeWeightsOp : Graph_IndexingOp<"quantize_weights", [],
    ["getAgreements", "getExtentFormula"]> {
  let summary = "Reorders weights to `i8` and sums them for compensation";
  let description = [{
    Each weight becomes `q = saturate(round(f32(w) * scale))`, where `scale` is
    an optional parameter. Each requested compensation is made from the sum of
    `q` over `axes`, and has the input's shape without those axes:

    | Keyword | Value | Type |
    | --- | --- | --- |
    | `rnn` | the sum | `f32` |
    | `s8s8` | -128 times the sum | `i32` |
    | `zero_point` | minus the sum | `i32` |

    The results are the weights and then the compensations, in that order.

    With `appended`, the one result is a `tensor<Nxi8>` of bytes: the weights in
    the layout that this tag names, zeros up to a multiple of 4 bytes, and the
    compensations, row-major over the padded extents.

    ```mlir
    // [[0.25], [0.75], [100.0]] and 2.0 give [[0], [2], [127]] and [129.0]
    %q, %sum = postfuse.quantize_weights %w scale(%s : tensor<f32>) axes [0] rnn
        : tensor<3x1xf32> -> tensor<3x1xi8>, tensor<1xf32>
    ```
  }];
  let arguments = (ins Graph_Tensor:$input, Optional<Graph_Tensor>:$scale,
    DenseI64ArrayAttr:$axes, UnitAttr:$rnn, UnitAttr:$s8s8,
    UnitAttr:$zero_point, OptionalAttr<StrAttr>:$appended);
  let results = (outs Variadic<Graph_Tensor>:$results);
  let assemblyFormat = [{
    $input (`scale` `(` $scale^ `:` type($scale) `)`)? `axes` $axes
    oilist(`rnn` $rnn | `s8s8` $s8s8 | `zero_point` $zero_point
      | `appended` $appended)
    attr-dict `:` type($input) `->` type($results)
    `` custom<QuantizeAlignment>(ref($axes), ref(type($input)), ref(type($scale)))
  }];
}
