// A check shares the kernel of the op that reads through it, as long as that
// visits each element.

// RUN: postfuse-opt %s --postfuse-fuse --postfuse-lower | FileCheck %s
// RUN: postfuse-run %s --entry=rows --check
// RUN: postfuse-run %s --entry=after_product --check
// RUN: not postfuse-run %s --entry=sliced --no-fold 2>&1 | FileCheck %s --check-prefix=SLICED
// RUN: not postfuse-run %s --entry=sliced 2>&1 | FileCheck %s --check-prefix=SLICED
// RUN: not postfuse-run %s --entry=sliced --target=reference 2>&1 | FileCheck %s --check-prefix=SLICED
// RUN: not postfuse-run %s --entry=unused 2>&1 | FileCheck %s --check-prefix=UNUSED

!ids = tensor<5x1xi64>
!ok = tensor<5x1xi1>

// CHECK-LABEL: @rows(
// CHECK: kernel.reduce
// CHECK: kernel.raise %{{.*}} in <3 as i64 at "i0">
// CHECK-NOT: loops
// CHECK: kernel.check %{{.*}}#1 of i64 else "expected a row"
// CHECK-NEXT: return
func.func @rows(%table: tensor<9x48xf32>, %ids: !ids) -> tensor<5x1xf32> {
  %count = arith.constant dense<9> : tensor<i64>
  %ok = postfuse.binary lt %ids, %count : !ids, tensor<i64> -> !ok
  %rows = postfuse.check %ids where %ok else "expected a row" : !ids, !ok
  %0 = postfuse.gather %table, %rows axis 0 : tensor<9x48xf32>, !ids -> tensor<5x48xf32>
  %1 = postfuse.reduce max %0 axes [1] : tensor<5x48xf32> -> tensor<5x1xf32>
  return %1 : tensor<5x1xf32>
}

// The padding of the result is not checked.
// CHECK-LABEL: @after_product(
// CHECK: kernel.contraction
// CHECK: kernel.raise
// CHECK-NOT: loops
// CHECK: return
!sums = tensor<7x19xf32>
!blocked = tensor<7x19xf32, #postfuse.tag<"aB16b">>
func.func @after_product(%x: tensor<7x8xf32>, %w: tensor<19x8xf32>) -> !blocked {
  %zero = arith.constant dense<0.0> : tensor<f32>
  %0 = postfuse.inner_product %x, %w : tensor<7x8xf32>, tensor<19x8xf32> -> !sums
  %ok = postfuse.binary ne %0, %zero : !sums, tensor<f32> -> tensor<7x19xi1>
  %1 = postfuse.check %0 where %ok else "expected no zero" : !sums, tensor<7x19xi1>
  %2 = postfuse.reorder %1 : !sums -> !blocked
  return %2 : !blocked
}

// SLICED: expected less than 4, got 6
func.func @sliced() -> tensor<2xi8> {
  %x = arith.constant dense<[0, 1, 2, 3, 6]> : tensor<5xi8>
  %four = arith.constant dense<4> : tensor<i8>
  %ok = postfuse.binary lt %x, %four : tensor<5xi8>, tensor<i8> -> tensor<5xi1>
  %0 = postfuse.check %x where %ok else "expected less than 4" : tensor<5xi8>, tensor<5xi1>
  %1 = postfuse.slice %0 offsets [0] steps [2] : tensor<5xi8> -> tensor<2xi8>
  %2 = postfuse.eltwise negate %1 : tensor<2xi8>
  return %2 : tensor<2xi8>
}

// CHECK-LABEL: @unused(
// CHECK: kernel.check
// UNUSED: checks.mlir:[[#@LINE+4]]:8: expected less than -2, got
func.func @unused(%x: tensor<40xf16>) -> tensor<40xf16> {
  %limit = arith.constant dense<-2.0> : tensor<f16>
  %ok = postfuse.binary lt %x, %limit : tensor<40xf16>, tensor<f16> -> tensor<40xi1>
  %0 = postfuse.check %x where %ok else "expected less than -2" : tensor<40xf16>, tensor<40xi1>
  return %x : tensor<40xf16>
}
