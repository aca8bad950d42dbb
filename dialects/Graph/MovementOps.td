// Ops that move elements and keep their type, and the indices that move them.

def Graph_ShuffleOp : Graph_ViewOp<"shuffle"> {
  let summary = "Interleaves groups of elements along an axis";
  let description = [{
    Views the axis, of extent C, as `groups` rows and transposes them:
    `result[c] = input[c % groups * (C / groups) + c / groups]`. `inverse` undoes
    that. oneDNN's `group_size` is `C / groups`, and its backward is `inverse`.

    ```mlir
    // [0, 1, 2, 3, 4, 5] gives [0, 3, 1, 4, 2, 5]
    %y = postfuse.shuffle %x axis 0 groups 2 : tensor<6xi8>
    ```
  }];
  let arguments = (ins Graph_Tensor:$input, I64Attr:$axis, I64Attr:$groups,
                       UnitAttr:$inverse);
  let assemblyFormat = [{
    $input `axis` $axis `groups` $groups (`inverse` $inverse^)? attr-dict
    `:` type($input) `` custom<ResultType>(ref(type($input)), type($result))
  }];
  let hasFolder = 1;
}

def Graph_TransposeOp : Graph_ViewOp<"transpose"> {
  let summary = "Permutes the axes";
  let description = [{
    Axis `i` of the result is axis `permutation[i]` of the input.

    ```mlir
    // [[1, 2, 3], [4, 5, 6]] gives [[1, 4], [2, 5], [3, 6]]
    %y = postfuse.transpose %x [1, 0] : tensor<2x3xi8> -> tensor<3x2xi8>
    ```
  }];
  let arguments = (ins Graph_Tensor:$input, DenseI64ArrayAttr:$permutation);
  let builders = [OpBuilder<(ins "::mlir::Value":$input,
                                 "::llvm::ArrayRef<int64_t>":$permutation)>];
  let assemblyFormat = [{
    $input $permutation attr-dict `:` type($input) `->` type($result)
  }];
  let hasFolder = 1;
}

// `extents` holds one value for each dynamic extent of the result.
class Graph_ResizeOp<string mnemonic> : Graph_ViewOp<mnemonic> {
  let arguments = (ins Graph_Tensor:$input, Variadic<Index>:$extents);
  let assemblyFormat = [{
    $input (`extents` `(` $extents^ `)`)? attr-dict
    `:` type($input) `->` type($result)
  }];
}

def Graph_ReshapeOp : Graph_ResizeOp<"reshape"> {
  let summary = "Gives the elements, in row-major order, another shape";
  let description = [{
    ```mlir
    // [1, 2, 3, 4] and 2 give [[1, 2], [3, 4]]
    %y = postfuse.reshape %x extents(%rows) : tensor<?xi8> -> tensor<?x2xi8>
    ```
  }];
  let hasFolder = 1;
}

def Graph_BroadcastOp : Graph_ResizeOp<"broadcast"> {
  let summary = "Repeats a tensor to fill the result's shape";
  let description = [{
    ```mlir
    // [1, 2] gives [[1, 2], [1, 2], [1, 2]]
    %y = postfuse.broadcast %x : tensor<2xi8> -> tensor<3x2xi8>
    ```
  }];
  let hasFolder = 1;
}

def Graph_PadOp : Graph_IndexingOp<"pad"> {
  let summary = "Surrounds a tensor with a value";
  let description = [{
    Puts `low[i]` elements before the input on axis `i`, and as many after it as
    the result's extent needs. `value` has rank 0. `extents` holds one value for
    each dynamic extent of the result.

    ```mlir
    // [1, 2] and 9 give [9, 1, 2, 9, 9]
    %y = postfuse.pad %x with %v low [1]
        : tensor<2xi8>, tensor<i8> -> tensor<5xi8>
    ```
  }];
  let arguments = (ins Graph_Tensor:$input, Graph_Tensor:$value,
                       DenseI64ArrayAttr:$low, Variadic<Index>:$extents);
  let assemblyFormat = [{
    $input `with` $value `low` $low (`extents` `(` $extents^ `)`)? attr-dict
    `:` type($input) `,` type($value) `->` type($result)
  }];
  let hasFolder = 1;
}

def Graph_SliceOp : Graph_ViewOp<"slice"> {
  let summary = "Takes a strided part of a tensor";
  let description = [{
    `result[i] = input[offsets + i * steps]` on each axis. A step may be
    negative. `extents` holds one value for each dynamic extent of the result.

    ```mlir
    // [0, 1, 2, 3, 4] gives [4, 2]
    %y = postfuse.slice %x offsets [4] steps [-2] : tensor<5xi8> -> tensor<2xi8>
    ```
  }];
  let arguments = (ins Graph_Tensor:$input, DenseI64ArrayAttr:$offsets,
                       DenseI64ArrayAttr:$steps, Variadic<Index>:$extents);
  let assemblyFormat = [{
    $input `offsets` $offsets `steps` $steps (`extents` `(` $extents^ `)`)?
    attr-dict `:` type($input) `->` type($result)
  }];
  let hasFolder = 1;
}

def Graph_ConcatOp : Graph_IndexingOp<"concat", [], ["getExtentFormula"]> {
  let summary = "Joins tensors along an axis";
  let description = [{
    There is at least one input. All have one element type and one rank, and
    their extents agree on every axis but `axis`; nothing broadcasts.

    ```mlir
    // [[1], [2]] and [[3, 4], [5, 6]] give [[1, 3, 4], [2, 5, 6]]
    %y = postfuse.concat %a, %b axis 1
        : tensor<2x1xi8>, tensor<2x2xi8> -> tensor<2x3xi8>
    ```
  }];
  let arguments = (ins Variadic<Graph_Tensor>:$inputs, I64Attr:$axis);
  let builders = [OpBuilder<(ins "::mlir::ValueRange":$inputs,
                                 "int64_t":$axis)>];
  let assemblyFormat = [{
    $inputs `axis` $axis attr-dict `:` type($inputs) `->` type($result)
  }];
  let hasFolder = 1;
}

def Graph_GatherOp : Graph_IndexingOp<"gather"> {
  let summary = "Picks elements along an axis, by indices known at run time";
  let description = [{
    `result[i, j, k] = data[i, indices[i, j, k], k]` for `axis` 1, as in NumPy's
    `take_along_axis`. The operands have one rank and broadcast on every axis
    but `axis`, where the result has the extent of `indices`.

    `indices` holds any integer type. Each index is clamped to the axis, so
    nothing is read out of bounds. If the axis is empty, the result is all zero
    bits.

    ```mlir
    // [[1, 2], [3, 4], [5, 6]] and [[2], [-1]] give [[5, 6], [1, 2]]
    %y = postfuse.gather %table, %rows axis 0
        : tensor<3x2xi8>, tensor<2x1xi64> -> tensor<2x2xi8>
    ```
  }];
  let arguments = (ins Graph_Tensor:$data, Graph_Tensor:$indices,
                       I64Attr:$axis);
  let builders = [OpBuilder<(ins "::mlir::Value":$data,
                                 "::mlir::Value":$indices, "int64_t":$axis)>];
  let assemblyFormat = [{
    $data `,` $indices `axis` $axis attr-dict
    `:` type($data) `,` type($indices) `->` type($result)
  }];
  let hasFolder = 1;
}

def Graph_IotaOp : Graph_Op<"iota", [], ["getAgreements"]> {
  let summary = "Gives each element its index along an axis";
  let description = [{
    The result holds integers, which wrap. `extents` holds one value for each
    of its dynamic extents.

    ```mlir
    // 3 gives [[0, 1, 2], [0, 1, 2]]
    %y = postfuse.iota axis 1 extents(%n) : tensor<2x?xi64>
    ```
  }];
  let arguments = (ins I64Attr:$axis, Variadic<Index>:$extents);
  let assemblyFormat = [{
    `axis` $axis (`extents` `(` $extents^ `)`)? attr-dict `:` type($result)
  }];
  let hasFolder = 1;
}
