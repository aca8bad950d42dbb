// A failed assertion is heard, also through a pipe.

// RUN: not postfuse-run %s 2>%t | FileCheck %s
// RUN: FileCheck %s --check-prefix=ERROR < %t

// CHECK: the batch is empty
// ERROR: error: the program faulted
func.func @main() {
  %false = arith.constant false
  cf.assert %false, "the batch is empty"
  return
}
