// RUN: postfuse-run %s --entry=sum --check | FileCheck %s --check-prefix=SUM
// SUM: check: passed, within {{[0-9.]+}}e-0{{[5-7]}} of the reference
func.func @sum(%x: tensor<9x300xf32>, %w: tensor<20x300xf32>) -> tensor<9x20xf32> {
  %0 = postfuse.inner_product %x, %w
      : tensor<9x300xf32>, tensor<20x300xf32> -> tensor<9x20xf32>
  return %0 : tensor<9x20xf32>
}

// A forced linear loses the low bits of a large value. The check sees that, and
// the output file is not written.
// RUN: rm -f %t.npy
// RUN: postfuse-run %s --entry=large --check
// RUN: not postfuse-run %s --entry=large --check --force-shift-to-linear \
// RUN:   --output=%t.npy 2>&1 | FileCheck %s --check-prefix=LARGE
// RUN: not ls %t.npy
// LARGE: error: check failed: result 0: {{[0-9]+}} of 50 elements are wrong; at [{{[0-9]+}}] expected
func.func @large(%x: tensor<50xi32>) -> tensor<50xi32> {
  %factor = arith.constant dense<1999993> : tensor<i32>
  %0 = postfuse.binary mul %x, %factor : tensor<50xi32>, tensor<i32> -> tensor<50xi32>
  %1 = postfuse.shift right %0 by 1 : tensor<50xi32>
  return %1 : tensor<50xi32>
}

// One huge element, such as that of a mask, does not hide errors in the others.
// RUN: postfuse-run %s --entry=masked --check
// RUN: not postfuse-run %s --entry=masked --check --force-shift-to-linear 2>&1 \
// RUN:   | FileCheck %s --check-prefix=MASKED
// MASKED: error: check failed: result 0: {{[1-3]}} of 4 elements are wrong
func.func @masked(%small: tensor<4xi32>) -> tensor<4xf32> {
  %x = arith.constant dense<[1073741826, 1073741828, 1073741830, 1073741832]> : tensor<4xi32>
  %low = arith.constant dense<7> : tensor<i32>
  %mask = arith.constant dense<[0.0, 0.0, 0.0, -1.0e9]> : tensor<4xf32>
  %same = postfuse.binary max %x, %small : tensor<4xi32>, tensor<4xi32> -> tensor<4xi32>
  %0 = postfuse.shift right %same by 1 : tensor<4xi32>
  %1 = postfuse.binary and %0, %low : tensor<4xi32>, tensor<i32> -> tensor<4xi32>
  %2 = postfuse.cast %1 : tensor<4xi32> -> tensor<4xf32>
  %3 = postfuse.eltwise tanh %2 : tensor<4xf32>
  %4 = postfuse.binary add %3, %mask : tensor<4xf32>, tensor<4xf32> -> tensor<4xf32>
  return %4 : tensor<4xf32>
}

// Random extents are chosen so that they fit.
// RUN: postfuse-run %s --entry=fitted --check | FileCheck %s --check-prefix=FITTED
// FITTED: result 0: tensor<7x2xi32>
func.func @fitted(%x: tensor<?x?xi8>, %w: tensor<2x33xi8>) -> tensor<?x2xi32> {
  %0 = postfuse.inner_product %x, %w
      : tensor<?x?xi8>, tensor<2x33xi8> -> tensor<?x2xi32>
  return %0 : tensor<?x2xi32>
}

// Layouts are applied on the way in and undone on the way out.
// RUN: postfuse-run %s --entry=layouts --check | FileCheck %s --check-prefix=LAYOUTS
// LAYOUTS: check: passed, identical to the reference
!repeated = tensor<3x5xi4, #postfuse.strides<0, 3>>
!blocked = tensor<3x5xf16, #postfuse.tag<"BA2a4b">>
func.func @layouts(%x: !repeated) -> !blocked {
  %0 = postfuse.reorder %x : !repeated -> !blocked
  return %0 : !blocked
}
