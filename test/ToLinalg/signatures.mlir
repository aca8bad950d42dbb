// RUN: postfuse-opt %s --split-input-file --verify-diagnostics --postfuse-to-linalg \
// RUN:   | mlir-opt --split-input-file | FileCheck %s --implicit-check-not=postfuse

// CHECK-LABEL: func.func private @declared(
// CHECK-SAME: tensor<2x5x3xf32> {host.kept}, tensor<2x2x16xi8>, tensor<2x?x16xf32>, index, tensor<4xi4> {host.last})
// CHECK-SAME: -> (tensor<21xf32>, tensor<?xf32>, index)
func.func private @declared(tensor<2x3x5xf32, #postfuse.tag<"acb">> {host.kept, postfuse.constant},
                            tensor<2x19xui8, #postfuse.tag<"aB16b">>,
                            tensor<2x?xf32, #postfuse.tag<"aB16b">>,
                            tensor<4xui4, #postfuse.tag<"a">> {host.last})
    -> (tensor<3x5xf32, #postfuse.strides<8, 1>>, tensor<?x5xf32, #postfuse.strides<8, 1>> {postfuse.name = "y"})
    attributes {postfuse.requires = {}}

// -----

// Both layouts go into the one generic.
// CHECK: affine_map<(d0, d1, d2) -> (d1, d2, d0)>
// CHECK-LABEL: @fused(%arg0: tensor<32x3xf32>) -> tensor<3x2x16xf32>
// CHECK: %[[Y:.*]] = linalg.generic
// CHECK-NOT: linalg.generic
// CHECK: return %[[Y]]
func.func @fused(%x: tensor<3x32xf32, #postfuse.tag<"ba">>) -> tensor<3x32xf32, #postfuse.tag<"aB16b">> {
  %0 = postfuse.eltwise relu %x : tensor<3x32xf32, #postfuse.tag<"ba">> -> tensor<3x32xf32, #postfuse.tag<"aB16b">>
  return %0 : tensor<3x32xf32, #postfuse.tag<"aB16b">>
}

// -----

!blocked = tensor<?xf32, #postfuse.tag<"A8a">>
func.func private @callee(!blocked) -> !blocked

// CHECK-LABEL: @caller(%arg0: tensor<?x8xf32>, %arg1: index) -> index
// CHECK: %[[PARTS:.*]]:2 = call @callee(%{{.*}}, %arg1) : (tensor<?x8xf32>, index) -> (tensor<?x8xf32>, index)
// CHECK-NEXT: return %[[PARTS]]#1
func.func @caller(%x: !blocked) -> index {
  %0 = call @callee(%x) : (!blocked) -> !blocked
  %c0 = arith.constant 0 : index
  %1 = tensor.dim %0, %c0 : !blocked
  return %1 : index
}

// -----

// CHECK-LABEL: @other_dialects
// CHECK: arith.constant dense<[1, -1]> : tensor<2xi8>
// CHECK: scf.for {{.*}} -> (tensor<2xi8>)
// CHECK: linalg.generic
// CHECK: scf.yield
// CHECK: arith.addi %arg0, %arg0
// CHECK: %[[UNSIGNED:.*]] = builtin.unrealized_conversion_cast %{{.*}} : tensor<2xi8> to tensor<2xui8>
// CHECK: tosa.cast %[[UNSIGNED]]
func.func @other_dialects(%n: index) -> tensor<2xf32> {
  %start = arith.constant dense<[1, 255]> : tensor<2xui8>
  %0 = scf.for %i = %n to %n step %n iter_args(%x = %start) -> tensor<2xui8> {
    %y = postfuse.eltwise square %x : tensor<2xui8>
    scf.yield %y : tensor<2xui8>
  }
  %unused = arith.addi %n, %n : index
  %1 = tosa.cast %0 : (tensor<2xui8>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}

// -----

// CHECK-LABEL: @blocks_out_of_order
// CHECK: arith.muli
// CHECK: arith.subi
func.func @blocks_out_of_order(%x: tensor<?xui8>) -> tensor<?xui8> {
  cf.br ^first
^second:
  %1 = postfuse.eltwise square %0 : tensor<?xui8>
  return %1 : tensor<?xui8>
^first:
  %0 = postfuse.eltwise negate %x : tensor<?xui8>
  cf.br ^second
}

// -----

// expected-error @below {{expected a supported element type in a tensor with a layout, got 'tensor<2x2xf80}}
func.func private @extended(tensor<2x2xf80, #postfuse.tag<"ba">>)

// -----

func.func private @callee(tensor<2x2xf32, #postfuse.tag<"ba">>)
func.func @indirect() {
  // expected-error @below {{expected only direct calls of a function with layouts}}
  %0 = func.constant @callee : (tensor<2x2xf32, #postfuse.tag<"ba">>) -> ()
  return
}
