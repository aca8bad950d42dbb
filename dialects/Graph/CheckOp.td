def Graph_CheckOp : Op<Graph_Dialect, "check",
    [MemoryEffects<[MemWrite]>, Graph_AddressableTensors,
     DeclareOpInterfaceMethods<Graph_ShapeOpInterface>,
     DeclareOpInterfaceMethods<Graph_IndexingOpInterface>,
     Graph_ElementwiseOpInterface]> {
  let summary = "Passes a tensor on, and fails the call where a condition is false";
  let description = [{
    `condition` holds `i1` and has the shape of the input. If any element of it
    is false, the call fails with the message and with the input's element at
    such an index, unless that is an `i1`. The contents of the call's results
    are then unspecified.

    A check is made even if nothing uses its result. It runs in the kernel of
    the op that does, and is left out of a call in which that kernel has no
    elements to compute.

    ```mlir
    // [1, 7] and [true, false] fail with "expected a row below 3, got 7"
    %rows = postfuse.check %ids where %ok else "expected a row below 3"
        : tensor<2xi64>, tensor<2xi1>
    ```
  }];
  let arguments = (ins Graph_Tensor:$input, Graph_Tensor:$condition,
                       StrAttr:$message);
  let results = (outs Graph_Tensor:$result);
  let assemblyFormat = [{
    $input `where` $condition `else` $message attr-dict
    `:` type($input) `,` type($condition)
    `` custom<ResultType>(ref(type($input)), type($result))
  }];
  let hasVerifier = 1;
  let hasFolder = 1;
}
