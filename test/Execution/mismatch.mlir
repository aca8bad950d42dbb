// Dynamic extents that do not agree are errors, which the reference explains.

// DEFINE: %{refuses} = not postfuse-run %s --target=reference
// RUN: %{refuses} --entry=broadcast 2>&1 | FileCheck %s --check-prefix=BROADCAST
// RUN: %{refuses} --entry=product 2>&1 | FileCheck %s --check-prefix=PRODUCT
// RUN: %{refuses} --entry=groups 2>&1 | FileCheck %s --check-prefix=GROUPS
// RUN: %{refuses} --entry=shuffle 2>&1 | FileCheck %s --check-prefix=SHUFFLE
// RUN: %{refuses} --entry=reshape 2>&1 | FileCheck %s --check-prefix=RESHAPE
// RUN: %{refuses} --entry=pad 2>&1 | FileCheck %s --check-prefix=PAD
// RUN: %{refuses} --entry=slice 2>&1 | FileCheck %s --check-prefix=SLICE
// RUN: %{refuses} --entry=result 2>&1 | FileCheck %s --check-prefix=RESULT

// postfuse-run gives a free extent a small value, which suits none of these.

func.func @broadcast(%x: tensor<?xi8>, %y: tensor<1000xi8>) -> tensor<1000xi8> {
  // BROADCAST: mismatch.mlir:[[@LINE+1]]:8: postfuse.binary: expected an operand that broadcasts to [1000], got {{\[[0-9]+]}}
  %0 = postfuse.binary add %x, %y : tensor<?xi8>, tensor<1000xi8> -> tensor<1000xi8>
  return %0 : tensor<1000xi8>
}

func.func @product(%x: tensor<2x1000xi8>, %w: tensor<2x?xi8>) -> tensor<2x2xi32> {
  // PRODUCT: expected the weights to have the source's extent (1000) on the axis 'k', got
  %0 = postfuse.inner_product %x, %w : tensor<2x1000xi8>, tensor<2x?xi8> -> tensor<2x2xi32>
  return %0 : tensor<2x2xi32>
}

func.func @groups(%x: tensor<?xi8>, %scale: tensor<1000xf32>) -> tensor<?xf32> {
  // GROUPS: expected the extents of a parameter to divide {{\[[0-9]+]}}, got [1000]
  %0 = postfuse.reorder %x input_scale(%scale : tensor<1000xf32>) : tensor<?xi8> -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

func.func @shuffle(%x: tensor<?xi8>) -> tensor<?xi8> {
  // SHUFFLE: expected groups to divide the extent of axis 0 ([[#]]), got 1000
  %0 = postfuse.shuffle %x axis 0 groups 1000 : tensor<?xi8>
  return %0 : tensor<?xi8>
}

func.func @reshape(%x: tensor<?xi8>) -> tensor<10x100xi8> {
  // RESHAPE: expected a shape of [[#]] elements, got [10, 100]
  %0 = postfuse.reshape %x : tensor<?xi8> -> tensor<10x100xi8>
  return %0 : tensor<10x100xi8>
}

func.func @pad(%x: tensor<?xi8>, %value: tensor<i8>) -> tensor<3xi8> {
  // PAD: expected an extent of at least [[#]] on axis 0 of the result, got 3
  %0 = postfuse.pad %x with %value low [3] : tensor<?xi8>, tensor<i8> -> tensor<3xi8>
  return %0 : tensor<3xi8>
}

func.func @slice(%x: tensor<?xi8>) -> tensor<2xi8> {
  // SLICE: expected the slice to stay within axis 0 of {{\[[0-9]+]}}, got the coordinate 1000
  %0 = postfuse.slice %x offsets [0] steps [1000] : tensor<?xi8> -> tensor<2xi8>
  return %0 : tensor<2xi8>
}

func.func @result(%x: tensor<?xi8>) -> tensor<1000xi8> {
  // RESULT: expected the shape [1000], got {{\[[0-9]+]}}
  %0 = postfuse.eltwise abs %x : tensor<?xi8> -> tensor<1000xi8>
  return %0 : tensor<1000xi8>
}
