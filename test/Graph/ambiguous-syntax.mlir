// Text that could be misread is an error, and what the error suggests is
// printed so that it reads back.

// RUN: postfuse-opt %s --split-input-file --verify-diagnostics \
// RUN:   | postfuse-opt --split-input-file | FileCheck %s

// CHECK-LABEL: @coefficients_of_zero
// CHECK-NEXT: eltwise swish %arg0 alpha 0.0 :
// CHECK-NEXT: eltwise hardsigmoid %arg0 alpha 0.25 beta 0.0 :
// CHECK-NEXT: eltwise clip %arg0 alpha -1.0 beta 0.0 :
// CHECK-NEXT: eltwise linear %arg0 alpha 2.0 :
func.func @coefficients_of_zero(%x: tensor<2xf32>) {
  %0 = postfuse.eltwise swish %x alpha 0.0 : tensor<2xf32>
  %1 = postfuse.eltwise hardsigmoid %x alpha 0.25 beta 0.0 : tensor<2xf32>
  %2 = postfuse.eltwise clip %x alpha -1.0 beta 0.0 : tensor<2xf32>
  %3 = postfuse.eltwise linear %x alpha 2.0 beta 0.0 : tensor<2xf32>
  return
}

// -----

// CHECK-LABEL: @alignments
// CHECK-NEXT: -> tensor<1x4xf32> trailing
// CHECK-NEXT: -> tensor<1x4xf32>{{$}}
// CHECK-NEXT: -> tensor<1x4xf32>{{$}}
// CHECK-NEXT: -> tensor<4x8xf32> trailing
// CHECK-NEXT: -> tensor<4x8xf32>{{$}}
func.func @alignments(%x: tensor<1x8xf32>, %w: tensor<4x8xi8>, %four: tensor<4xf32>,
                      %column: tensor<4x1xf32>, %eight: tensor<8xf32>) {
  %0 = postfuse.inner_product %x, %w weights_scale(%four : tensor<4xf32>)
      : tensor<1x8xf32>, tensor<4x8xi8> -> tensor<1x4xf32> trailing
  %1 = postfuse.inner_product %x, %w weights_scale(%column : tensor<4x1xf32>)
      bias(%four : tensor<4xf32>) : tensor<1x8xf32>, tensor<4x8xi8> -> tensor<1x4xf32>
  %2 = postfuse.inner_product %x, %w weights_scale(%eight : tensor<8xf32>)
      : tensor<1x8xf32>, tensor<4x8xi8> -> tensor<1x4xf32>
  %3 = postfuse.reorder %w input_scale(%four : tensor<4xf32>)
      : tensor<4x8xi8> -> tensor<4x8xf32> trailing
  %4 = postfuse.reorder %w input_scale(%eight : tensor<8xf32>)
      : tensor<4x8xi8> -> tensor<4x8xf32>
  return
}

// -----

func.func @swish(%x: tensor<2xf32>) {
  // expected-error @+1 {{expected alpha for swish, got none; write 'alpha 1.0' for SiLU, or 'alpha 0.0' if 0 is meant}}
  %0 = postfuse.eltwise swish %x : tensor<2xf32>
  return
}

// -----

func.func @offset_alone(%x: tensor<2xf32>) {
  // expected-error @+1 {{expected alpha for linear}}
  %0 = postfuse.eltwise linear %x beta 1.0 : tensor<2xf32>
  return
}

// -----

func.func @exponent_as_alpha(%x: tensor<2xf32>) {
  // expected-error @+1 {{expected beta for pow}}
  %0 = postfuse.eltwise pow %x alpha 2.0 : tensor<2xf32>
  return
}

// -----

func.func @lower_bound_alone(%x: tensor<2xf32>) {
  // expected-error @+1 {{expected beta for clip}}
  %0 = postfuse.eltwise clip %x alpha -1.0 : tensor<2xf32>
  return
}

// -----

func.func @scale_per_channel(%x: tensor<1x4xui8>, %w: tensor<4x4xi8>, %s: tensor<4xf32>) {
  // expected-error @+1 {{expected weights_scale to show which axis of [4, 4] it varies along, got [4]; write 'tensor<4x1xf32>' for axis 0, or 'trailing' after the result type for axis 1}}
  %0 = postfuse.inner_product %x, %w weights_scale(%s : tensor<4xf32>)
      : tensor<1x4xui8>, tensor<4x4xi8> -> tensor<1x4xf32>
  return
}

// -----

func.func @zero_point_per_row(%x: tensor<?x4xui8>, %w: tensor<3x4xi8>, %z: tensor<?xui8>) {
  // expected-error @+1 {{write 'tensor<?x1xui8>' for axis 0}}
  %0 = postfuse.inner_product %x, %w source_zero_point(%z : tensor<?xui8>)
      : tensor<?x4xui8>, tensor<3x4xi8> -> tensor<?x3xi32>
  return
}

// -----

func.func @bias_per_channel(%x: tensor<1x3x8xf32>, %w: tensor<8x3xf32>, %b: tensor<8xf32>) {
  // expected-error @+1 {{write 'tensor<1x8x1xf32>' for axis 1}}
  %0 = postfuse.inner_product %x, %w axes "bcw,oc->bow" bias(%b : tensor<8xf32>)
      : tensor<1x3x8xf32>, tensor<8x3xf32> -> tensor<1x8x8xf32>
  return
}

// -----

func.func @reorder_per_row(%x: tensor<2x8xi8>, %s: tensor<2xf32>) {
  // expected-error @+1 {{expected input_scale to show which axis of [2, 8]}}
  %0 = postfuse.reorder %x input_scale(%s : tensor<2xf32>) : tensor<2x8xi8> -> tensor<2x8xf32>
  return
}

// -----

func.func @quantize_per_channel(%w: tensor<4x4xf32>, %s: tensor<4xf32>) {
  // expected-error @+1 {{write 'tensor<4x1xf32>' for axis 0}}
  %0 = postfuse.quantize_weights %w scale(%s : tensor<4xf32>) axes [1]
      : tensor<4x4xf32> -> tensor<4x4xi8>
  return
}
