// RUN: postfuse-opt %s --postfuse-lower --split-input-file --verify-diagnostics

func.func @extent_is_opaque(%x: tensor<f32>, %a: index, %b: index) -> tensor<?xf32> {
  // expected-error @below {{expected extents and offsets that follow from the function's arguments}}
  %count = arith.xori %a, %b : index
  %0 = postfuse.broadcast %x extents(%count) : tensor<f32> -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// -----

func.func @extents_never_agree(%x: tensor<?xf32>, %a: tensor<4xf32>, %b: tensor<5xf32>)
    -> (tensor<4xf32>, tensor<5xf32>) {
  %0 = postfuse.binary add %x, %a : tensor<?xf32>, tensor<4xf32> -> tensor<4xf32>
  // expected-error @below {{binary add needs axis 0 of its operand 0 to match the other tensors, but got 4 and 5}}
  %1 = postfuse.binary add %x, %b : tensor<?xf32>, tensor<5xf32> -> tensor<5xf32>
  return %0, %1 : tensor<4xf32>, tensor<5xf32>
}

// -----

func.func @slice_never_fits(%x: tensor<4xf32>) -> tensor<?xf32> {
  %five = arith.constant 5 : index
  // expected-error @below {{slice needs to stay within axis 0, but 5 exceeds 4}}
  %0 = postfuse.slice %x offsets [0] steps [1] extents(%five) : tensor<4xf32> -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// -----

// expected-error @below {{expected requirement 'long' to be an affine set with no dimensions and a symbol for each of 1 dynamic extents}}
func.func @bad_requirement(%x: tensor<?xf32>) -> tensor<?xf32>
    attributes {postfuse.requires = {long = affine_set<()[s0, s1] : (s1 - 4 >= 0)>}} {
  return %x : tensor<?xf32>
}
