// On random data the route gives the JIT's bits, and clean padding.
// RUN: split-file %s %t
// DEFINE: %{check} = --check --no-fold --target=linalg | FileCheck %s
// RUN: linalg-run %t/products.mlir %{check}
// RUN: linalg-run %t/layouts.mlir %{check}
// RUN: linalg-run %t/views.mlir %{check}
// CHECK: check: passed, identical

//--- products.mlir
func.func @main(%x: tensor<?x64xf32>, %w: tensor<12x64xui4>, %s: tensor<12x2xf16>, %z: tensor<12x2xui4>,
                %a: tensor<5x40xui8>, %b: tensor<40x6xi8>, %az: tensor<5x1xui8>, %bz: tensor<6xi8>, %bs: tensor<6xf32>)
    -> (tensor<?x12xbf16>, tensor<6x5xf8E4M3FN>) {
  %0 = postfuse.inner_product %x, %w weights_scale(%s : tensor<12x2xf16>) weights_zero_point(%z : tensor<12x2xui4>)
      : tensor<?x64xf32>, tensor<12x64xui4> -> tensor<?x12xf32>
  %1 = postfuse.eltwise gelu_erf %0 : tensor<?x12xf32>
  %2 = postfuse.shuffle %1 axis 1 groups 3 : tensor<?x12xf32>
  %3 = postfuse.reorder %2 : tensor<?x12xf32> -> tensor<?x12xbf16>

  %4 = postfuse.inner_product %a, %b axes "mk,kn->mn" source_zero_point(%az : tensor<5x1xui8>)
      weights_scale(%bs : tensor<6xf32>) weights_zero_point(%bz : tensor<6xi8>)
      : tensor<5x40xui8>, tensor<40x6xi8> -> tensor<5x6xf32>
  %5 = postfuse.eltwise linear %4 alpha 0.001 beta 0.3 : tensor<5x6xf32>
  %6 = postfuse.transpose %5 [1, 0] : tensor<5x6xf32> -> tensor<6x5xf32>
  %7 = postfuse.reorder %6 saturate : tensor<6x5xf32> -> tensor<6x5xf8E4M3FN>
  return %3, %7 : tensor<?x12xbf16>, tensor<6x5xf8E4M3FN>
}

//--- layouts.mlir
!in = tensor<?x?xf32, #postfuse.tag<"BA3a2b2a">>
!blocked = tensor<?x?xui8, #postfuse.tag<"aB5b">>
!rows = tensor<?x3xi4, #postfuse.strides<9, 2>>
!shuffled = tensor<2x10xf16, #postfuse.tag<"aB4b">>
func.func @main(%x: !in, %y: !rows, %z: !shuffled) -> (!blocked, !rows, !shuffled, !in, tensor<?xi8>) {
  %0 = postfuse.eltwise linear %x alpha 40.0 beta 9.0 : !in
  %1 = postfuse.reorder %0 : !in -> !blocked
  %2 = postfuse.eltwise negate %y : !rows
  %3 = postfuse.shuffle %z axis 1 groups 2 : !shuffled
  %4 = postfuse.quantize_weights %0 axes [1] rnn s8s8 appended "Ab3a" : !in -> tensor<?xi8>
  return %1, %2, %3, %x, %4 : !blocked, !rows, !shuffled, !in, tensor<?xi8>
}

//--- views.mlir
func.func @main(%x: tensor<?x?x6xui32>, %v: tensor<ui32>) -> (tensor<?x?x2xui32>, tensor<1x2xui32>, tensor<?x?xui32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %rows = tensor.dim %x, %c0 : tensor<?x?x6xui32>
  %columns = tensor.dim %x, %c1 : tensor<?x?x6xui32>
  %more = arith.addi %columns, %c3 : index
  %both = arith.muli %rows, %more : index
  %wide = arith.addi %more, %more : index

  %0 = postfuse.slice %x offsets [0, 0, 5] steps [1, 1, -3] extents(%rows, %columns) : tensor<?x?x6xui32> -> tensor<?x?x2xui32>
  %1 = postfuse.eltwise square %0 : tensor<?x?x2xui32>
  %2 = postfuse.pad %1 with %v low [0, 1, 0] extents(%rows, %more) : tensor<?x?x2xui32>, tensor<ui32> -> tensor<?x?x2xui32>
  %3 = postfuse.reshape %2 extents(%both) : tensor<?x?x2xui32> -> tensor<?x2xui32>
  %4 = postfuse.reduce min %3 axes [0] : tensor<?x2xui32> -> tensor<1x2xui32>
  %5 = postfuse.reshape %2 extents(%wide, %rows) : tensor<?x?x2xui32> -> tensor<?x?xui32>
  return %2, %4, %5 : tensor<?x?x2xui32>, tensor<1x2xui32>, tensor<?x?xui32>
}
