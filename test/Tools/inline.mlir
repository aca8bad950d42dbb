// Inputs and expected outputs on the command line, and in comments.

// RUN: postfuse-run %s | FileCheck %s
// RUN: postfuse-run %s --input='3xbf16=[0.5 inf nan]' --input=2xi8=-1 \
// RUN:   --expected-output='tensor<3xf32> = [0.5, inf, nan]' --expected-output=2xi8=254
// RUN: not postfuse-run %s --expected-output=3xf32=1,2,3.01 --expected-output=2xi8=2,4 2>&1 \
// RUN:   | FileCheck %s --check-prefix=WRONG
// RUN: postfuse-run %s --expected-output=3xf32=1,2,3.01 --expected-output=2xi8=2,4 --tolerance=0.01
// RUN: not postfuse-run %s --input=3xf32=0 --input=2xi8=0 2>&1 | FileCheck %s --check-prefix=TYPE
// RUN: not postfuse-run %s --input=3xbf16=1,2 --input=2xi8=0 2>&1 | FileCheck %s --check-prefix=COUNT
// RUN: not postfuse-run %s --input=3xbf16=0 --input=2xi8=256 2>&1 | FileCheck %s --check-prefix=RANGE

// CHECK: tensor<3xf32> = [1, 2, 3]
// WRONG: --expected-output of result 0: 1 of 3 elements are wrong; at [2] expected 3.01, got 3
// TYPE: argument 0 (3xf32=0): expected the element type bf16, got f32
// COUNT: expected 3 elements, or one for all, got 2
// RANGE: argument 1 (2xi8=256): expected a value of i8, got '256'

// --input=3xbf16=1,2,3
// --input=2xi8=1,2
// --expected-output=3xf32=1,2,3
// --expected-output=2xi8=2,4
func.func @main(%x: tensor<3xbf16>, %n: tensor<2xi8>) -> (tensor<3xf32>, tensor<2xi8>) {
  %0 = arith.extf %x : tensor<3xbf16> to tensor<3xf32>
  %1 = arith.addi %n, %n : tensor<2xi8>
  return %0, %1 : tensor<3xf32>, tensor<2xi8>
}
