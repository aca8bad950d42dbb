// RUN: not postfuse-run %s 2>&1 | FileCheck %s
// CHECK: expected at most {{[0-9]+}} elements, got 'tensor<4611686018427387904x8xf32>'
func.func @main() -> tensor<4611686018427387904x8xf32> {
  %0 = tensor.empty() : tensor<4611686018427387904x8xf32>
  return %0 : tensor<4611686018427387904x8xf32>
}
