// f64 keeps digits that f32 lacks, in each kind of op that takes it.

// RUN: postfuse-run %s --target=reference | FileCheck %s
// RUN: postfuse-run %s --no-fold | FileCheck %s
// RUN: postfuse-run %s --no-fold --isa=avx2 | FileCheck %s
// RUN: postfuse-run %s --entry=variance --check

!t = tensor<3xf64>

func.func @main() -> (!t, !t, tensor<3xi1>, tensor<1xf64>, tensor<3xi32>, tensor<3xi64>, !t, tensor<2xf16>) {
  %x = arith.constant dense<[1.0000000001, 2.0, 1.0e300]> : !t
  %y = arith.constant dense<[1.0, 3.0, 1.0e299]> : !t
  // CHECK: = [1.0000000001, 0.6666666666666666, 10]
  %0 = postfuse.binary div %x, %y : !t, !t -> !t
  // CHECK: = [1.00000000005, 1.4142135623730951, 1e+150]
  %1 = postfuse.eltwise sqrt %x : !t
  // CHECK: = [1, 0, 1]
  %2 = postfuse.binary gt %x, %y : !t, !t -> tensor<3xi1>
  %z = arith.constant dense<[4294967296.0, 0.25, -4294967295.0]> : !t
  // CHECK: = [1.25]
  %3 = postfuse.reduce sum %z axes [0] : !t -> tensor<1xf64>
  %edges = arith.constant dense<[2147483647.7, 16777217.5, -2147483647.5]> : !t
  // CHECK: = [2147483647, 16777218, -2147483648]
  %4 = postfuse.reorder %edges : !t -> tensor<3xi32>
  // CHECK: = [4294967296, 0, -4294967295]
  %5 = postfuse.cast %z : !t -> tensor<3xi64>
  %counts = arith.constant dense<[9007199254740991, -16777217, 3]> : tensor<3xi64>
  // CHECK: = [9007199254740991, -16777217, 3]
  %6 = postfuse.cast %counts : tensor<3xi64> -> !t
  // By way of f32, both would be ties.
  %near = arith.constant dense<[2049.0000001, 2050.9999999]> : tensor<2xf64>
  // CHECK: = [2050, 2050]
  %7 = postfuse.cast %near : tensor<2xf64> -> tensor<2xf16>
  return %0, %1, %2, %3, %4, %5, %6, %7 : !t, !t, tensor<3xi1>, tensor<1xf64>, tensor<3xi32>, tensor<3xi64>, !t, tensor<2xf16>
}

func.func @variance(%x: tensor<?x77xf32>) -> tensor<?x1xf32> {
  %count = arith.constant dense<77.0> : tensor<f64>
  %0 = postfuse.cast %x : tensor<?x77xf32> -> tensor<?x77xf64>
  %1 = postfuse.reduce sum %0 axes [1] : tensor<?x77xf64> -> tensor<?x1xf64>
  %2 = postfuse.binary div %1, %count : tensor<?x1xf64>, tensor<f64> -> tensor<?x1xf64>
  %3 = postfuse.binary sub %0, %2 : tensor<?x77xf64>, tensor<?x1xf64> -> tensor<?x77xf64>
  %4 = postfuse.eltwise square %3 : tensor<?x77xf64>
  %5 = postfuse.reduce sum %4 axes [1] : tensor<?x77xf64> -> tensor<?x1xf64>
  %6 = postfuse.cast %5 : tensor<?x1xf64> -> tensor<?x1xf32>
  return %6 : tensor<?x1xf32>
}
