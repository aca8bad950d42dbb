// Ops in which an element of the result may depend on any element along one
// axis, so that no index map describes them. Each is a kernel of its own.

class Graph_AxisOp<string mnemonic>
    : Graph_Op<mnemonic, [Graph_AxisOpInterface], ["getAgreements"]>;

def Graph_ScanOp : Graph_AxisOp<"scan"> {
  let summary = "Combines each element with those before it on an axis";
  let description = [{
    Element `i` of the result is the `reduce` of the elements up to and
    including `i`, or with `reverse`, of those from `i` on.

    ```mlir
    // [1, 2, 3] gives [1, 3, 6]
    %y = postfuse.scan sum %x axis 0 : tensor<3xi32>
    ```
  }];
  let arguments = (ins Graph_ReduceKind:$kind, Graph_Tensor:$input,
                       I64Attr:$axis, UnitAttr:$reverse);
  let assemblyFormat = [{
    $kind $input `axis` $axis (`reverse` $reverse^)? attr-dict `:` type($input)
    `` custom<ResultType>(ref(type($input)), type($result))
  }];
}

def Graph_ScatterOp : Graph_AxisOp<"scatter"> {
  let summary = "Writes elements along an axis, at indices known at run time";
  let description = [{
    The result is `data` with `result[i, indices[i, j, k], k] = updates[i, j, k]`
    for `axis` 1, as in NumPy's `put_along_axis`. The operands have one rank.
    `updates` has the extents of `data` on every other axis, and `indices`, of
    any integer type, broadcasts to `updates` on those.

    The updates are applied in the order of `j`, so of several at one index the
    last wins. With `by`, each is combined with the element instead. Floats are
    then combined in `f32`, in that order, and rounded once.

    An index outside the axis fails the call, and with `drop` skips its update.

    ```mlir
    // [1, 1, 1], [2, 0, 2] and [10, 20, 30] give [21, 1, 41]
    %y = postfuse.scatter %data, %indices, %updates axis 0 by sum
        : tensor<3xi32>, tensor<3xi64>, tensor<3xi32> -> tensor<3xi32>
    ```
  }];
  let arguments = (ins Graph_Tensor:$data, Graph_Tensor:$indices,
    Graph_Tensor:$updates, I64Attr:$axis, OptionalAttr<Graph_ReduceKind>:$kind,
    UnitAttr:$drop);
  let assemblyFormat = [{
    operands `axis` $axis (`by` $kind^)? (`drop` $drop^)? attr-dict
    `:` type(operands) `->` type($result)
  }];
}

def Graph_ArgsortOp : Graph_AxisOp<"argsort"> {
  let summary = "Gives the indices that sort an axis, or the first of them";
  let description = [{
    The result holds `i64`, and a `gather` with it gives the sorted elements.
    Equal elements keep their order, also with `descending`. -0 equals +0, and
    NaN is greater than any number.

    If the result is shorter than the input on the axis, it has the first `k`
    indices, which is a top-k and costs little more than reading the input.
    `extents` holds one value for each dynamic extent of the result; without it,
    they are those of the input.

    ```mlir
    // [3.0, 9.0, 1.0, 9.0] gives [1, 3, 0]
    %y = postfuse.argsort %x axis 0 descending : tensor<4xf32> -> tensor<3xi64>
    ```
  }];
  let arguments = (ins Graph_Tensor:$input, I64Attr:$axis, UnitAttr:$descending,
                       Variadic<Index>:$extents);
  let assemblyFormat = [{
    $input `axis` $axis (`descending` $descending^)?
    (`extents` `(` $extents^ `)`)? attr-dict `:` type($input) `->` type($result)
  }];
}
