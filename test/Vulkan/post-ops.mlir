// Chains of post-ops behind matrix units. A driver that has the units takes the
// first variant that fits it.

// RUN: postfuse-opt %s --postfuse-optimize --postfuse-lower \
// RUN:   --postfuse-to-spirv=variant=matrix_8x8x8 \
// RUN:   | FileCheck %s --implicit-check-not=spirv.module
// RUN: %check_on_each_driver --entry=floats
// RUN: %check_on_each_driver --entry=quantized

!wide = tensor<37x41xf32>
!half = tensor<37x41xf16>

// CHECK: spirv.module @floats_0_matrix_8x8x8
func.func @floats(%x: tensor<37x48xf16>, %w: tensor<41x48xf16> {postfuse.constant},
    %bias: tensor<41xf32> {postfuse.constant}, %gate: tensor<37x1xf32>,
    %residual: !half) -> (!wide, tensor<41x37xf32>) {
  %0 = postfuse.inner_product %x, %w bias(%bias : tensor<41xf32>)
      : tensor<37x48xf16>, tensor<41x48xf16> -> !wide
  %1 = postfuse.eltwise gelu_erf %0 : !wide
  %2 = postfuse.binary mul %1, %gate : !wide, tensor<37x1xf32> -> !wide
  %3 = postfuse.reorder %residual : !half -> !wide
  %4 = postfuse.binary add %2, %3 : !wide, !wide -> !wide
  %5 = postfuse.transpose %4 [1, 0] : !wide -> tensor<41x37xf32>
  return %1, %5 : !wide, tensor<41x37xf32>
}

!sums = tensor<35x44xi32>
!bytes = tensor<35x44xi8, #postfuse.tag<"aB8b">>

// The rescale computes in 64 bits.
// CHECK: spirv.module @quantized_0_matrix_8x8x8
func.func @quantized(%x: tensor<35x50xui8>, %w: tensor<44x50xi8>,
    %zero: tensor<1x1xui8>, %bias: tensor<44xi32>) -> !bytes {
  %multiplier = arith.constant dense<1518500250> : tensor<i32>
  %amount = arith.constant dense<41> : tensor<i8>
  %0 = postfuse.inner_product %x, %w bias(%bias : tensor<44xi32>)
      source_zero_point(%zero : tensor<1x1xui8>)
      : tensor<35x50xui8>, tensor<44x50xi8> -> !sums
  %1 = postfuse.fixed_point_multiply %0 by %multiplier shift %amount
      rounding double : !sums, tensor<i32>, tensor<i8> -> !sums
  %2 = postfuse.shuffle %1 axis 1 groups 4 : !sums
  %3 = postfuse.reorder %2 : !sums -> !bytes
  return %3 : !bytes
}
