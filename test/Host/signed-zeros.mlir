// The host orders -0 before +0, as kernels do.
// RUN: postfuse-run %s | FileCheck %s

// CHECK: = [-0]
// CHECK: = [0]
func.func @main(%x: f64) -> (f64, f64) {
  %zero = arith.subf %x, %x : f64
  %negative = arith.negf %zero : f64
  %least = arith.minimumf %negative, %zero : f64
  %greatest = arith.maximumf %zero, %negative : f64
  return %least, %greatest : f64, f64
}
