// Ops that slide a window over a tensor.

def Graph_WindowOp
    : Graph_ViewOp<"window", ["getExtentFormula", "getLeastExtents"]> {
  let summary = "Views a tensor as windows, which may overlap";
  let description = [{
    A window slides along each of as many axes, from `axis` on, as there are
    `sizes`. In the result those axes count the windows, and new axes after the
    last of them count the taps. For one axis,
    `result[i, j] = input[i * stride + j * dilation]`. `strides` and `dilations`
    are 1 unless given. At least one window has to fit.

    Like any view it copies nothing. A convolution is an inner product of
    windows, and a pooling is a reduction of them.

    ```mlir
    // [1, 2, 3, 4, 5, 6] gives [[1, 2, 3], [3, 4, 5]]
    %y = postfuse.window %x axis 0 sizes [3] strides [2]
        : tensor<6xi8> -> tensor<2x3xi8>
    ```
  }];
  let arguments = (ins Graph_Tensor:$input, I64Attr:$axis,
    DenseI64ArrayAttr:$sizes, OptionalAttr<DenseI64ArrayAttr>:$strides,
    OptionalAttr<DenseI64ArrayAttr>:$dilations);
  let builders = [OpBuilder<(ins "::mlir::Value":$input, "int64_t":$axis,
                                 "::llvm::ArrayRef<WindowAxis>":$windows)>];
  let extraClassDeclaration = [{ WindowAxes getWindows(); }];
  let assemblyFormat = [{
    $input `axis` $axis `sizes` $sizes
    oilist(`strides` custom<Integers>($strides)
      | `dilations` custom<Integers>($dilations))
    attr-dict `:` type($input) `->` type($result)
  }];
}

// The first operand and the result are `[N, C, ...]`, with 1 to 3 spatial axes.
class Graph_SpatialOp<string mnemonic, list<Trait> traits = []>
    : Graph_Op<mnemonic, traits,
               ["getAgreements", "getExtentFormula", "getLeastExtents"]> {
  dag geometry = (ins OptionalAttr<DenseI64ArrayAttr>:$strides,
    OptionalAttr<DenseI64ArrayAttr>:$dilations,
    OptionalAttr<DenseI64ArrayAttr>:$low, OptionalAttr<DenseI64ArrayAttr>:$high);
  string geometryFormat = [{
    `strides` custom<Integers>($strides)
    | `dilations` custom<Integers>($dilations)
    | `low` custom<Integers>($low) | `high` custom<Integers>($high)
  }];
  let extraClassDeclaration = [{ WindowAxes getWindows(); }];
}

def Graph_ConvolutionOp
    : Graph_SpatialOp<"convolution", [AttrSizedOperandSegments]> {
  let summary = "Sums products of weights and windows of a source";
  let description = [{
    The source is `[N, C, ...]` with one to three spatial axes, the weights are
    `[O, C / groups, ...]` and the result is `[N, O, ...]`. That is the order of
    the axes and not of memory, for which any tensor may have a layout. With as
    many `groups` as channels, the convolution is depthwise.

    `low` and `high` pad each spatial axis with zeros, or with the source's zero
    point. They are 0 unless given, and `strides` and `dilations` are 1. With
    `span = (size - 1) * dilation + 1`, an axis of extent `n` gives
    `(n + low + high - span) / stride + 1` results, and at least one.

    A `transposed` convolution has the weights `[C, O / groups, ...]`. Element
    `i` of the source adds to element `i * stride + j * dilation - low` of the
    result, whose extent is `(n - 1) * stride + span - low - high`. There `low`
    and `high` may be negative. Here too, the source is zero beyond its ends.

    The source's scale and zero point have rank 0. Those of the weights, and the
    bias, have one element or are `[O]`. Zero points are integers, and one that
    pads the source has its type. Types, sums and conversions are those of
    `postfuse.inner_product`, so integers are summed exactly.

    The spatial extents of the weights are static. So are the channels, if there
    are groups or the convolution is transposed.

    ```mlir
    // [[[1, 2, 3, 4]]] and [[[1, 10]]] give [[[10, 32]]]
    %y = postfuse.convolution %x, %w strides [2] low [1]
        : tensor<1x1x4xi8>, tensor<1x1x2xi8> -> tensor<1x1x2xi32>
    ```
  }];
  let arguments = !con((ins Graph_Tensor:$source, Graph_Tensor:$weights,
    Optional<Graph_Tensor>:$bias,
    Optional<Graph_Tensor>:$source_scale,
    Optional<Graph_Tensor>:$source_zero_point,
    Optional<Graph_Tensor>:$weights_scale,
    Optional<Graph_Tensor>:$weights_zero_point), geometry,
    (ins DefaultValuedAttr<I64Attr, "1">:$groups, UnitAttr:$transposed));
  let builders = [OpBuilder<(ins "::mlir::Type":$element,
    "::mlir::Value":$source, "::mlir::Value":$weights,
    "::llvm::ArrayRef<WindowAxis>":$windows, CArg<"int64_t", "1">:$groups,
    CArg<"bool", "false">:$transposed)>];
  let assemblyFormat = [{
    $source `,` $weights
    oilist(`transposed` $transposed | }] # geometryFormat # [{
      | `groups` $groups | `bias` `(` $bias `:` type($bias) `)`
      | `source_scale` `(` $source_scale `:` type($source_scale) `)`
      | `source_zero_point` `(` $source_zero_point `:` type($source_zero_point) `)`
      | `weights_scale` `(` $weights_scale `:` type($weights_scale) `)`
      | `weights_zero_point` `(` $weights_zero_point `:` type($weights_zero_point) `)`)
    attr-dict `:` type($source) `,` type($weights) `->` type($result)
  }];
}

def Graph_PoolKind : Graph_Enum<"PoolKind", "pooling",
  [["max", "Max"], ["min", "Min"], ["sum", "Sum"], ["average", "Average"]]>;

def Graph_PoolOp : Graph_SpatialOp<"pool"> {
  let summary = "Combines the elements in each window";
  let description = [{
    The input and the result are `[N, C, ...]` and have one element type. The
    windows have `sizes`, and slide as those of `postfuse.convolution` do.

    `max`, `min` and `sum` are those of `postfuse.reduce`, and ignore the
    padding. `average` sums in `f32`, divides by the number of elements that are
    not padding, and converts as `postfuse.reorder` does. With `count_padding`
    it divides by the size of the window.

    ```mlir
    // [[[1.0, 2.0, 6.0]]] gives [[[1.0, 4.0]]]
    %y = postfuse.pool average %x sizes [2] strides [2] low [1]
        : tensor<1x1x3xf32> -> tensor<1x1x2xf32>
    ```
  }];
  let arguments = !con((ins Graph_PoolKind:$kind, Graph_Tensor:$input,
    DenseI64ArrayAttr:$sizes), geometry, (ins UnitAttr:$count_padding));
  let builders = [OpBuilder<(ins "PoolKind":$kind, "::mlir::Value":$input,
                                 "::llvm::ArrayRef<WindowAxis>":$windows)>];
  let assemblyFormat = [{
    $kind $input `sizes` $sizes
    oilist(}] # geometryFormat # [{ | `count_padding` $count_padding)
    attr-dict `:` type($input) `->` type($result)
  }];
}
