// The syntax, the folds and the constraints of gather, iota and concat.

// RUN: postfuse-opt %s --split-input-file --verify-diagnostics --canonicalize \
// RUN:   | postfuse-opt --split-input-file | FileCheck %s

// CHECK-LABEL: @syntax
// CHECK-NEXT: postfuse.iota axis 1 extents(%arg2) : tensor<1x?x1xui8>
// CHECK-NEXT: postfuse.gather %arg0, %0 axis 1 : tensor<2x9x4xf32>, tensor<1x?x1xui8> -> tensor<2x?x4xf32>
// CHECK-NEXT: postfuse.concat %1, %arg1, %1 axis 2 : tensor<2x?x4xf32>, tensor<?x3x1xf32>, tensor<2x?x4xf32> -> tensor<2x3x9xf32>
func.func @syntax(%x: tensor<2x9x4xf32>, %y: tensor<?x3x1xf32>, %n: index)
    -> tensor<2x3x9xf32> {
  %0 = postfuse.iota axis 1 extents(%n) : tensor<1x?x1xui8>
  %1 = postfuse.gather %x, %0 axis 1
      : tensor<2x9x4xf32>, tensor<1x?x1xui8> -> tensor<2x?x4xf32>
  %2 = postfuse.concat %1, %y, %1 axis 2
      : tensor<2x?x4xf32>, tensor<?x3x1xf32>, tensor<2x?x4xf32>
      -> tensor<2x3x9xf32>
  return %2 : tensor<2x3x9xf32>
}

// CHECK-LABEL: @identities
// CHECK-NEXT: return %arg0
func.func @identities(%x: tensor<2x8xf32>, %none: tensor<2x0xf32>)
    -> tensor<2x8xf32> {
  %count = postfuse.iota axis 1 : tensor<1x8xi4>
  %0 = postfuse.gather %x, %count axis 1
      : tensor<2x8xf32>, tensor<1x8xi4> -> tensor<2x8xf32>
  %1 = postfuse.concat %none, %0, %none axis 1
      : tensor<2x0xf32>, tensor<2x8xf32>, tensor<2x0xf32> -> tensor<2x8xf32>
  return %1 : tensor<2x8xf32>
}

// The ninth index wraps, the other iota counts along another axis, and the
// concatenation changes the layout.
// CHECK-LABEL: @not_identities
// CHECK-COUNT-2: postfuse.gather
// CHECK-NEXT: postfuse.concat
!square = tensor<9x9xf32>
!turned = tensor<9x9xf32, #postfuse.tag<"ba">>
func.func @not_identities(%x: !square) -> !turned {
  %wraps = postfuse.iota axis 1 : tensor<1x9xi4>
  %across = postfuse.iota axis 0 : tensor<9x9xi32>
  %0 = postfuse.gather %x, %wraps axis 1 : !square, tensor<1x9xi4> -> !square
  %1 = postfuse.gather %0, %across axis 1 : !square, tensor<9x9xi32> -> !square
  %2 = postfuse.concat %1 axis 0 : !square -> !turned
  return %2 : !turned
}

// CHECK-LABEL: @splats
// CHECK-DAG: %[[SEVENS:.*]] = arith.constant dense<7> : tensor<5xi8>
// CHECK-DAG: %[[ZEROS:.*]] = arith.constant dense<0> : tensor<3x1xui8>
// CHECK: return %[[SEVENS]], %[[ZEROS]]
func.func @splats(%i: tensor<5xi32>) -> (tensor<5xi8>, tensor<3x1xui8>) {
  %table = arith.constant dense<7> : tensor<2xi8>
  %0 = postfuse.gather %table, %i axis 0
      : tensor<2xi8>, tensor<5xi32> -> tensor<5xi8>
  %1 = postfuse.iota axis 1 : tensor<3x1xui8>
  return %0, %1 : tensor<5xi8>, tensor<3x1xui8>
}

// -----

func.func @gather_axis(%x: tensor<3xf32>, %i: tensor<2xi32>) {
  // expected-error @+1 {{expected an axis below the rank (1), got -1}}
  %0 = postfuse.gather %x, %i axis -1
      : tensor<3xf32>, tensor<2xi32> -> tensor<2xf32>
  return
}

// -----

func.func @gather_indices(%x: tensor<3xf32>) {
  // expected-error @+1 {{expected the indices to hold integers, got 'f32'}}
  %0 = postfuse.gather %x, %x axis 0
      : tensor<3xf32>, tensor<3xf32> -> tensor<3xf32>
  return
}

// -----

func.func @gather_rank(%x: tensor<3x2xf32>, %i: tensor<2xi32>) {
  // expected-error @+1 {{expected data and indices of one rank that broadcast on every axis but 0, got the shapes [3, 2] and [2]}}
  %0 = postfuse.gather %x, %i axis 0
      : tensor<3x2xf32>, tensor<2xi32> -> tensor<2x2xf32>
  return
}

// -----

func.func @gather_extents(%x: tensor<3x2xf32>, %i: tensor<4x5xi32>) {
  // expected-error @+1 {{got the shapes [3, 2] and [4, 5]}}
  %0 = postfuse.gather %x, %i axis 0
      : tensor<3x2xf32>, tensor<4x5xi32> -> tensor<4x5xf32>
  return
}

// -----

func.func @gather_result(%x: tensor<3x2xf32>, %i: tensor<1x1xi32>) {
  // expected-error @+1 {{expected the result to have the shape [1, 2], got [3, 2]}}
  %0 = postfuse.gather %x, %i axis 0
      : tensor<3x2xf32>, tensor<1x1xi32> -> tensor<3x2xf32>
  return
}

// -----

func.func @gather_element(%x: tensor<3xf32>, %i: tensor<2xi32>) {
  // expected-error @+1 {{expected the result to hold 'f32', got 'i32'}}
  %0 = postfuse.gather %x, %i axis 0
      : tensor<3xf32>, tensor<2xi32> -> tensor<2xi32>
  return
}

// -----

func.func @iota_axis() {
  // expected-error @+1 {{expected an axis below the rank (0), got 0}}
  %0 = postfuse.iota axis 0 : tensor<i32>
  return
}

// -----

func.func @iota_element() {
  // expected-error @+1 {{expected the result to hold integers, got 'f32'}}
  %0 = postfuse.iota axis 0 : tensor<3xf32>
  return
}

// -----

func.func @iota_extents() {
  // expected-error @+1 {{expected one value per dynamic extent of the result (1), got 0}}
  %0 = postfuse.iota axis 0 : tensor<?xi32>
  return
}

// -----

func.func @concat_nothing() {
  // expected-error @+1 {{expected at least one input, got none}}
  %0 = "postfuse.concat"() {axis = 0} : () -> tensor<0xf32>
  return
}

// -----

func.func @concat_axis(%x: tensor<3xf32>) {
  // expected-error @+1 {{expected an axis below the rank (1), got 1}}
  %0 = postfuse.concat %x axis 1 : tensor<3xf32> -> tensor<3xf32>
  return
}

// -----

func.func @concat_elements(%x: tensor<3xf32>, %y: tensor<3xf16>) {
  // expected-error @+1 {{expected every input to hold 'f32', got 'f16'}}
  %0 = postfuse.concat %x, %y axis 0
      : tensor<3xf32>, tensor<3xf16> -> tensor<6xf32>
  return
}

// -----

func.func @concat_broadcast(%x: tensor<3x2xf32>, %y: tensor<3x1xf32>) {
  // expected-error @+1 {{expected inputs that differ only on axis 0, got the shapes [3, 2] and [3, 1]}}
  %0 = postfuse.concat %x, %y axis 0
      : tensor<3x2xf32>, tensor<3x1xf32> -> tensor<6x2xf32>
  return
}

// -----

func.func @concat_result(%x: tensor<3xf32>) {
  // expected-error @+1 {{expected the result to have the shape [6], got [5]}}
  %0 = postfuse.concat %x, %x axis 0
      : tensor<3xf32>, tensor<3xf32> -> tensor<5xf32>
  return
}
