// A dynamic extent may be 0 in a call whose loops are not empty: in 5 - n, or in
// n + 1. No index map may rest on its being positive.

// RUN: postfuse-run %s --target=reference --entry=inputs --output=%t.none.npy --output=%t.some.npy
// DEFINE: %{entry} =
// DEFINE: %{run} = postfuse-run %s --no-fold --check --entry=%{entry}
// DEFINE: %{both} = %{run} --input=%t.none.npy && %{run} --input=%t.some.npy
// REDEFINE: %{entry} = transposed
// RUN: %{both}
// REDEFINE: %{entry} = shuffled
// RUN: %{both}
// REDEFINE: %{entry} = blocked
// RUN: %{both}
// REDEFINE: %{entry} = rows
// RUN: %{both}
// REDEFINE: %{entry} = stored_beside_pad
// RUN: %{both}
// RUN: postfuse-run %s --no-fold --check --entry=empty_scale --input=%t.none.npy

!list = tensor<?xi32>

func.func @inputs() -> (tensor<0xi32>, tensor<2xi32>) {
  %none = arith.constant dense<> : tensor<0xi32>
  %some = arith.constant dense<[100, 200]> : tensor<2xi32>
  return %none, %some : tensor<0xi32>, tensor<2xi32>
}

// The first 5 - n elements of %y.
func.func private @head(%x: !list, %y: tensor<16xi32>) -> !list {
  %zero = arith.constant 0 : index
  %five = arith.constant 5 : index
  %n = tensor.dim %x, %zero : !list
  %kept = arith.subi %five, %n : index
  %0 = postfuse.slice %y offsets [0] steps [1] extents(%kept)
      : tensor<16xi32> -> !list
  return %0 : !list
}

func.func @transposed(%x: !list) -> !list {
  %0 = postfuse.iota axis 1 : tensor<4x4xi32>
  %1 = postfuse.transpose %0 [1, 0] : tensor<4x4xi32> -> tensor<4x4xi32>
  %2 = postfuse.reshape %1 : tensor<4x4xi32> -> tensor<16xi32>
  %3 = call @head(%x, %2) : (!list, tensor<16xi32>) -> !list
  return %3 : !list
}

func.func @shuffled(%x: !list) -> !list {
  %0 = postfuse.iota axis 0 : tensor<16xi32>
  %1 = postfuse.shuffle %0 axis 0 groups 4 : tensor<16xi32>
  %2 = call @head(%x, %1) : (!list, tensor<16xi32>) -> !list
  return %2 : !list
}

// These 11 - n elements fill no outer block, but more than an inner one.
func.func @blocked(%x: !list) -> tensor<?xi32, #postfuse.tag<"A8a8a">> {
  %zero = arith.constant 0 : index
  %eleven = arith.constant 11 : index
  %n = tensor.dim %x, %zero : !list
  %count = arith.subi %eleven, %n : index
  %0 = postfuse.iota axis 0 extents(%count) : !list
  %1 = postfuse.reorder %0 : !list -> tensor<?xi32, #postfuse.tag<"A8a8a">>
  return %1 : tensor<?xi32, #postfuse.tag<"A8a8a">>
}

// The first two elements of three rows of n + 1.
func.func @rows(%x: !list) -> tensor<2xi32> {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %three = arith.constant 3 : index
  %n = tensor.dim %x, %zero : !list
  %length = arith.addi %n, %one : index
  %count = arith.muli %length, %three : index
  %0 = postfuse.iota axis 0 extents(%length) : tensor<3x?xi32>
  %1 = postfuse.reshape %0 extents(%count) : tensor<3x?xi32> -> !list
  %2 = postfuse.slice %1 offsets [0] steps [1] : !list -> tensor<2xi32>
  return %2 : tensor<2xi32>
}

// The loops of the pad also store what it surrounds, whose strides may be 0.
func.func @stored_beside_pad(%x: !list)
    -> (tensor<16x?xi32>, tensor<16x?xi32>) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %seven = arith.constant dense<7> : tensor<i32>
  %n = tensor.dim %x, %zero : !list
  %more = arith.addi %n, %one : index
  %0 = postfuse.broadcast %x extents(%n) : !list -> tensor<16x?xi32>
  %1 = postfuse.pad %0 with %seven low [0, 1] extents(%more)
      : tensor<16x?xi32>, tensor<i32> -> tensor<16x?xi32>
  return %0, %1 : tensor<16x?xi32>, tensor<16x?xi32>
}

// Nothing but the call shows that n * n is the scale's 0.
func.func @empty_scale(%x: !list) -> tensor<4x?xf32> {
  %zero = arith.constant 0 : index
  %scale = arith.constant dense<> : tensor<0xf32>
  %n = tensor.dim %x, %zero : !list
  %square = arith.muli %n, %n : index
  %0 = postfuse.iota axis 0 extents(%square) : tensor<?xi8>
  %1 = postfuse.iota axis 0 : tensor<4xi8>
  %2 = postfuse.inner_product %0, %1 axes "a,n->na"
      source_scale(%scale : tensor<0xf32>)
      : tensor<?xi8>, tensor<4xi8> -> tensor<4x?xf32>
  return %2 : tensor<4x?xf32>
}
