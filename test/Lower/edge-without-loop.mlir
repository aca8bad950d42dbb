// On an axis of one element, no loop tells which side of an edge that element
// is on. A reduced loop must not be left to stand in for one.

// RUN: postfuse-run %s --target=reference --entry=inputs --output=%t.none.npy --output=%t.some.npy
// DEFINE: %{entry} =
// DEFINE: %{run} = postfuse-run %s --no-fold --check --entry=%{entry}
// DEFINE: %{both} = %{run} --input=%t.none.npy && %{run} --input=%t.some.npy
// REDEFINE: %{entry} = after_whole_sum
// RUN: %{both}
// REDEFINE: %{entry} = after_sum_of_rows
// RUN: %{both}
// REDEFINE: %{entry} = after_dot
// RUN: %{both}
// REDEFINE: %{entry} = as_bias
// RUN: %{both}
// REDEFINE: %{entry} = sliced_product
// RUN: %{both}
// REDEFINE: %{entry} = beside_own_sum
// RUN: %{both}
// REDEFINE: %{entry} = beside_own_dot
// RUN: %{both}
// REDEFINE: %{entry} = beside_own_gather
// RUN: %{both}
// REDEFINE: %{entry} = sliced_product_of_nothing
// RUN: %{both}
// REDEFINE: %{entry} = padded_dot
// RUN: %{both}
// REDEFINE: %{entry} = padded_product
// RUN: %{both}

!list = tensor<?xi32>
!one = tensor<1xi32>

func.func @inputs() -> (tensor<0xi32>, tensor<3xi32>) {
  %none = arith.constant dense<> : tensor<0xi32>
  %some = arith.constant dense<[100, 200, 300]> : tensor<3xi32>
  return %none, %some : tensor<0xi32>, tensor<3xi32>
}

func.func private @first_or_seven(%x: !list) -> !one {
  %zero = arith.constant 0 : index
  %three = arith.constant 3 : index
  %seven = arith.constant dense<7> : tensor<i32>
  %n = tensor.dim %x, %zero : !list
  %more = arith.addi %n, %three : index
  %0 = postfuse.pad %x with %seven low [0] extents(%more)
      : !list, tensor<i32> -> !list
  %1 = postfuse.slice %0 offsets [0] steps [1] : !list -> !one
  return %1 : !one
}

func.func @after_whole_sum(%x: !list) -> !one {
  %first = call @first_or_seven(%x) : (!list) -> !one
  %0 = postfuse.iota axis 0 : tensor<8xi32>
  %1 = postfuse.reduce sum %0 axes [0] : tensor<8xi32> -> !one
  %2 = postfuse.binary add %1, %first : !one, !one -> !one
  return %2 : !one
}

func.func @after_sum_of_rows(%x: !list) -> tensor<4x1x1xi32> {
  %first = call @first_or_seven(%x) : (!list) -> !one
  %0 = postfuse.iota axis 0 : tensor<4x8x1xi32>
  %1 = postfuse.reduce sum %0 axes [1, 2] : tensor<4x8x1xi32> -> tensor<4x1x1xi32>
  %2 = postfuse.binary add %1, %first : tensor<4x1x1xi32>, !one -> tensor<4x1x1xi32>
  return %2 : tensor<4x1x1xi32>
}

func.func @after_dot(%x: !list) -> !one {
  %first = call @first_or_seven(%x) : (!list) -> !one
  %0 = postfuse.iota axis 0 : tensor<8xi32>
  %1 = postfuse.inner_product %0, %0 axes "k,k->"
      : tensor<8xi32>, tensor<8xi32> -> tensor<i32>
  %2 = postfuse.binary add %1, %first : tensor<i32>, !one -> !one
  return %2 : !one
}

func.func @as_bias(%x: !list) -> tensor<4x4xi32> {
  %first = call @first_or_seven(%x) : (!list) -> !one
  %0 = postfuse.iota axis 0 : tensor<4x1xi32>
  %1 = postfuse.inner_product %0, %0 bias(%first : !one)
      : tensor<4x1xi32>, tensor<4x1xi32> -> tensor<4x4xi32>
  return %1 : tensor<4x4xi32>
}

// It keeps one row or none.
func.func @sliced_product(%x: !list) -> tensor<?x16xi32> {
  %zero = arith.constant 0 : index
  %three = arith.constant 3 : index
  %n = tensor.dim %x, %zero : !list
  %rows = arith.divui %n, %three : index
  %0 = postfuse.iota axis 0 : tensor<4x1xi32>
  %1 = postfuse.inner_product %0, %0
      : tensor<4x1xi32>, tensor<4x1xi32> -> tensor<4x4xi32>
  %2 = postfuse.reshape %1 : tensor<4x4xi32> -> tensor<1x16xi32>
  %3 = postfuse.slice %2 offsets [0, 0] steps [1, 1] extents(%rows)
      : tensor<1x16xi32> -> tensor<?x16xi32>
  return %3 : tensor<?x16xi32>
}

// A loop over %x does not show that %x has a first element.
func.func @beside_own_sum(%x: !list) -> !one {
  %first = call @first_or_seven(%x) : (!list) -> !one
  %0 = postfuse.reduce sum %x axes [0] : !list -> !one
  %1 = postfuse.binary add %0, %first : !one, !one -> !one
  return %1 : !one
}

func.func @beside_own_dot(%x: !list) -> !one {
  %first = call @first_or_seven(%x) : (!list) -> !one
  %0 = postfuse.inner_product %x, %x axes "k,k->" : !list, !list -> tensor<i32>
  %1 = postfuse.binary add %0, %first : tensor<i32>, !one -> !one
  return %1 : !one
}

func.func @beside_own_gather(%x: !list) -> !one {
  %first = call @first_or_seven(%x) : (!list) -> !one
  %0 = postfuse.iota axis 0 : !one
  %1 = postfuse.gather %x, %0 axis 0 : !list, !one -> !one
  %2 = postfuse.binary add %1, %first : !one, !one -> !one
  return %2 : !one
}

// The only loop is empty, and so could not even carry the edge.
func.func @sliced_product_of_nothing(%x: !list) -> !list {
  %zero = arith.constant 0 : index
  %three = arith.constant 3 : index
  %n = tensor.dim %x, %zero : !list
  %rest = arith.subi %three, %n : index
  %kept = arith.divui %rest, %three : index
  %0 = postfuse.iota axis 0 : tensor<0xi32>
  %1 = postfuse.reduce product %0 axes [0] : tensor<0xi32> -> !one
  %2 = postfuse.slice %1 offsets [0] steps [1] extents(%kept) : !one -> !list
  return %2 : !list
}

// The first 3 - n of [0, y, 0, 0], whose store could skip the zeros.
func.func private @among_zeros(%x: !list, %y: !one) -> !list {
  %zero = arith.constant 0 : index
  %three = arith.constant 3 : index
  %fill = arith.constant dense<0> : tensor<i32>
  %n = tensor.dim %x, %zero : !list
  %kept = arith.subi %three, %n : index
  %0 = postfuse.pad %y with %fill low [1] : !one, tensor<i32> -> tensor<4xi32>
  %1 = postfuse.slice %0 offsets [0] steps [1] extents(%kept)
      : tensor<4xi32> -> !list
  return %1 : !list
}

func.func @padded_dot(%x: !list) -> !list {
  %0 = postfuse.iota axis 0 : tensor<8xi32>
  %1 = postfuse.inner_product %0, %0 axes "k,k->"
      : tensor<8xi32>, tensor<8xi32> -> tensor<i32>
  %2 = postfuse.reshape %1 : tensor<i32> -> !one
  %3 = call @among_zeros(%x, %2) : (!list, !one) -> !list
  return %3 : !list
}

func.func @padded_product(%x: !list) -> !list {
  %0 = postfuse.reduce product %x axes [0] : !list -> !one
  %1 = call @among_zeros(%x, %0) : (!list, !one) -> !list
  return %1 : !list
}
