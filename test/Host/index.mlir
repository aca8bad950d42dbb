// An index of a host op that is out of range stops the program.

// RUN: not postfuse-run %s 2>/dev/null | FileCheck %s
// CHECK: index.mlir:[[@LINE+2]]:{{.*}}tensor.extract: out-of-bounds access
func.func @main(%x: tensor<4xf64>, %i: index) -> f64 {
  %0 = tensor.extract %x[%i] : tensor<4xf64>
  return %0 : f64
}
