// A bias along a dynamic axis.

!x = tensor<?x?xf32>
!bias = tensor<?xf32>
#each = affine_map<(i, j) -> (i, j)>

func.func @plain(%x: !x, %bias: !bias) -> !x {
  %y = postfuse.binary add %x, %bias : !x, !bias -> !x
  return %y : !x
}

// As torch-mlir reads an axis that may turn out to be 1. Here it is the bias's
// own, so nothing proves that it is as long as the loop.
func.func @select_on_another_extent(%x: !x, %bias: !bias) -> !x {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = tensor.dim %bias, %c0 : !bias
  %y = linalg.generic {indexing_maps = [#each, #each],
                       iterator_types = ["parallel", "parallel"]}
      ins(%x : !x) outs(%x : !x) {
  ^bb0(%element: f32, %unused: f32):
    %j = linalg.index 1 : index
    %repeats = arith.cmpi eq, %n, %c1 : index
    %at = arith.select %repeats, %c0, %j : index
    %term = tensor.extract %bias[%at] : !bias
    %sum = arith.addf %element, %term : f32
    linalg.yield %sum : f32
  } -> !x
  return %y : !x
}

// The same as an op of its own, whose loops are those of what it reads.
func.func @select_on_its_own_extents(%x: !x, %bias: !bias) -> !x {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = tensor.dim %x, %c0 : !x
  %n = tensor.dim %x, %c1 : !x
  %empty = tensor.empty(%m, %n) : !x
  %spread = linalg.generic {indexing_maps = [#each],
                            iterator_types = ["parallel", "parallel"]}
      outs(%empty : !x) {
  ^bb0(%unused: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %one_row = arith.cmpi eq, %m, %c1 : index
    %one_column = arith.cmpi eq, %n, %c1 : index
    %row = arith.select %one_row, %c0, %i : index
    %column = arith.select %one_column, %c0, %j : index
    %element = tensor.extract %x[%row, %column] : !x
    linalg.yield %element : f32
  } -> !x
  %y = postfuse.binary add %spread, %bias : !x, !bias -> !x
  return %y : !x
}
