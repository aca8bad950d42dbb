// Ops that read or write a part of a tensor at an offset that the call gives.

def Graph_DynamicSliceOp : Graph_IndexingOp<"dynamic_slice",
    [Graph_ViewOpInterface, Graph_OffsetOpInterface], ["getExtentOperands"]> {
  let summary = "Takes consecutive elements along an axis, from a dynamic offset";
  let description = [{
    `result[i, j] = whole[i, offset + j]` for `axis` 1. The other axes keep
    their extents. `extents` holds one value for each dynamic extent of the
    result. A call in which the part does not lie within the axis fails.

    ```mlir
    // [0, 1, 2, 3, 4] and 2 give [2, 3]
    %y = postfuse.dynamic_slice %x axis 0 at %position
        : tensor<5xi8> -> tensor<2xi8>
    ```
  }];
  let arguments = (ins Graph_Tensor:$whole, I64Attr:$axis, Index:$offset,
                       Variadic<Index>:$extents);
  let assemblyFormat = [{
    $whole `axis` $axis `at` $offset (`extents` `(` $extents^ `)`)? attr-dict
    `:` type($whole) `->` type($result)
  }];
  let extraClassDeclaration = [{
    ::mlir::TypedValue<::mlir::RankedTensorType> getPart() { return getResult(); }
  }];
}

def Graph_UpdateOp : Graph_IndexingOp<"update", [Graph_OffsetOpInterface],
                                      ["getExtentOperands"]> {
  let summary = "Replaces consecutive elements along an axis, from a dynamic offset";
  let description = [{
    The result is `whole`, with `part` in the place that a `dynamic_slice` would
    take it from. A call in which the part does not lie within the axis fails.

    The kernel that computes the part stores it into the memory of `whole`, or
    of a copy if something else uses that. An argument is copied, unless the
    call passes its memory for the result: then only the part is written.

    ```mlir
    // [8, 9], [0, 1, 2, 3, 4] and 2 give [0, 1, 8, 9, 4]
    %y = postfuse.update %new into %cache axis 0 at %position
        : tensor<2xi8>, tensor<5xi8>
    ```
  }];
  let arguments = (ins Graph_Tensor:$part, Graph_Tensor:$whole, I64Attr:$axis,
                       Index:$offset);
  let assemblyFormat = [{
    $part `into` $whole `axis` $axis `at` $offset attr-dict
    `:` type($part) `,` type($whole)
    `` custom<ResultType>(ref(type($whole)), type($result))
  }];
}
