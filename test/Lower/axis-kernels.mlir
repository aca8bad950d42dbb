// RUN: postfuse-opt %s --split-input-file --verify-diagnostics --postfuse-lower \
// RUN:   | postfuse-opt --split-input-file | FileCheck %s

// The data is copied once, and both scatters write into that copy.
// CHECK-LABEL: @twice
// CHECK: kernel.map
// CHECK-NOT: kernel.map
// CHECK-COUNT-2: kernel.axis
func.func @twice(%x: tensor<9x4xf32>, %i: tensor<2x1xi64>, %u: tensor<2x4xf32>) -> tensor<9x4xf32> {
  %0 = postfuse.scatter %x, %i, %u axis 0 drop
      : tensor<9x4xf32>, tensor<2x1xi64>, tensor<2x4xf32> -> tensor<9x4xf32>
  %1 = postfuse.scatter %0, %i, %u axis 0 by max drop
      : tensor<9x4xf32>, tensor<2x1xi64>, tensor<2x4xf32> -> tensor<9x4xf32>
  return %1 : tensor<9x4xf32>
}

// -----

func.func @line_too_long(%u: tensor<2xf32>, %i: tensor<2xi64>) {
  // expected-error @+1 {{expected offsets into the 4 f32 elements of buffer 2, got 0 to 4}}
  %0 = kernel.axis (%u, %i) loops [1, 1] over [2, 5] "scatter"
      loads [#kernel.access<0 as f32 at "i2">, #kernel.access<1 as i64 at "i2">]
      store <2 as f32 at "i3">
      : (tensor<2xf32>, tensor<2xi64>) -> tensor<4xf32>
  return
}

// -----

func.func @no_stride(%x: tensor<2xi32>) {
  // expected-error @+1 {{expected one stride for each loop}}
  %0 = kernel.axis (%x) loops [1, 1] over [8, 8] "scan_sum"
      loads [#kernel.access<0 as i32 at "i2 % 2">]
      store <1 as i32 at "i3">
      : (tensor<2xi32>) -> tensor<8xi32>
  return
}

// -----

func.func @narrow_places(%x: tensor<2xi32>) {
  // expected-error @+1 {{expected types that sort takes, got s32 to s32}}
  %0 = kernel.axis (%x) loops [1, 1] over [2, 2] "sort"
      loads [#kernel.access<0 as i32 at "i2">]
      store <1 as i32 at "i3">
      : (tensor<2xi32>) -> tensor<2xi32>
  return
}
