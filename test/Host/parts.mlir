// RUN: postfuse-opt %s --split-input-file --postfuse-to-runtime-calls \
// RUN:   --mlir-elide-elementsattrs-if-larger=8 | FileCheck %s

// Our ops gather past a host op that has no effects.
// CHECK-LABEL: @gathers
// CHECK-NEXT:    %[[HOST:.*]] = math.atan %arg0
// CHECK-NEXT:    %[[OURS:.*]] = call @postfuse_part_0(%arg0, %[[HOST]])
// CHECK-NEXT:    return %[[OURS]]
// CHECK:       memref.global "private" constant @postfuse_part_0_module
func.func @gathers(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = postfuse.eltwise relu %x : tensor<4xf32>
  %1 = math.atan %x : tensor<4xf32>
  %2 = postfuse.binary add %0, %1
      : tensor<4xf32>, tensor<4xf32> -> tensor<4xf32>
  return %2 : tensor<4xf32>
}

// -----

func.func private @tick()

// They do not move past one that has.
// CHECK-LABEL: @stays_apart
// CHECK-NEXT:    call @postfuse_part
// CHECK-NEXT:    call @tick
// CHECK-NEXT:    call @postfuse_part
func.func @stays_apart(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = postfuse.eltwise relu %x : tensor<4xf32>
  call @tick() : () -> ()
  %1 = postfuse.eltwise sqrt %0 : tensor<4xf32>
  return %1 : tensor<4xf32>
}

// -----

// CHECK-LABEL: @has_none
// CHECK-NOT:     postfuse
func.func @has_none(%x: tensor<4xf64>) -> tensor<4xf64> {
  %0 = math.atan %x : tensor<4xf64>
  return %0 : tensor<4xf64>
}
