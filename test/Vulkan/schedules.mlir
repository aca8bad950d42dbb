// A product for each schedule of the matrix units, and the kernels around a
// convolution, which store into one padded image without a barrier.

// RUN: %check_on_each_driver --entry=products
// RUN: %check_on_each_driver --entry=convolutions
// RUN: postfuse-opt %s --postfuse-optimize --postfuse-lower \
// RUN:   --postfuse-to-spirv=variant=matrix_8x8x8 | FileCheck %s

// CHECK-DAG: @products_0_matrix_8x8x8_64x64x8
// CHECK-DAG: @products_1_matrix_8x8x8_32x32x4
// CHECK-DAG: @products_2_matrix_8x8x8_32x32x8
// CHECK-DAG: @products_3_matrix_8x8x8_16x16x8
// CHECK-DAG: @products_4_matrix_8x8x8_16x16x4
func.func @products(%x0: tensor<150x20xf16>, %w0: tensor<170x20xf16>,
    %x1: tensor<90x37xui8>, %w1: tensor<100x37xi8>, %x2: tensor<60x170xui8>,
    %w2: tensor<70x170xui8>, %x3: tensor<19x300xf16>, %w3: tensor<21x300xf16>,
    %x4: tensor<19x9xf16>, %w4: tensor<21x9xf16>) -> (tensor<150x170xf32>,
    tensor<90x100xi32>, tensor<60x70xi32>, tensor<19x21xf32>,
    tensor<19x21xf32>) {
  %0 = postfuse.inner_product %x0, %w0
      : tensor<150x20xf16>, tensor<170x20xf16> -> tensor<150x170xf32>
  %1 = postfuse.inner_product %x1, %w1
      : tensor<90x37xui8>, tensor<100x37xi8> -> tensor<90x100xi32>
  %2 = postfuse.inner_product %x2, %w2
      : tensor<60x170xui8>, tensor<70x170xui8> -> tensor<60x70xi32>
  %3 = postfuse.inner_product %x3, %w3
      : tensor<19x300xf16>, tensor<21x300xf16> -> tensor<19x21xf32>
  %4 = postfuse.inner_product %x4, %w4
      : tensor<19x9xf16>, tensor<21x9xf16> -> tensor<19x21xf32>
  return %0, %1, %2, %3, %4 : tensor<150x170xf32>, tensor<90x100xi32>,
      tensor<60x70xi32>, tensor<19x21xf32>, tensor<19x21xf32>
}

!image = tensor<2x18x7x6xf16>

func.func @convolutions(%x: tensor<2x3x7x6xf16>,
    %w: tensor<18x3x3x3xf16> {postfuse.constant},
    %filters: tensor<18x1x3x3xf16> {postfuse.constant}) -> tensor<2x18x4x3xf16> {
  %0 = postfuse.convolution %x, %w low [1, 1] high [1, 1]
      : tensor<2x3x7x6xf16>, tensor<18x3x3x3xf16> -> !image
  %1 = postfuse.convolution %0, %filters low [1, 1] high [1, 1] groups 18
      : !image, tensor<18x1x3x3xf16> -> !image
  %2 = postfuse.pool max %1 sizes [3, 3] strides [2, 2] low [1, 1] high [1, 1]
      : !image -> tensor<2x18x4x3xf16>
  return %2 : tensor<2x18x4x3xf16>
}
