// RUN: postfuse-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{expected a layout with 2 axes, got 'nhwc' with 4}}
func.func private @tag_rank(tensor<2x2xf32, #postfuse.tag<"nhwc">>)

// -----

// expected-error @+1 {{expected a layout that names each axis once}}
func.func private @tag_letters(tensor<2x2xf32, #postfuse.tag<"aa">>)

// -----

// expected-error @+1 {{expected upper case for just the axes that have blocks}}
func.func private @tag_block(tensor<2x2xf32, #postfuse.tag<"ab4b">>)

// -----

// expected-error @+1 {{expected a tensor to span at most 2^56 elements, got more for the shape [1073741824, 1]}}
func.func private @padded_size(tensor<1073741824x1xf32, #postfuse.tag<"aB1073741824b">>)

// -----

// expected-error @+1 {{expected one stride per axis (2), got 1}}
func.func private @stride_count(tensor<2x2xf32, #postfuse.strides<1>>)

// -----

// expected-error @+1 {{expected strides of at least 0, got -1}}
func.func private @stride_sign(tensor<2xf32, #postfuse.strides<-1>>)

// -----

// expected-error @+1 {{expected a tensor to span at most 2^56 elements}}
func.func private @stride_span(tensor<5xf32, #postfuse.strides<4611686018427387904>>)

// -----

// expected-error @+1 {{expected postfuse.constant on argument 0 to have no value, got false}}
func.func private @constant_value(tensor<2xf32> {postfuse.constant = false})

// -----

// expected-error @+1 {{expected the attribute of argument 0 to be postfuse.constant or postfuse.name, got postfuse.const}}
func.func private @constant_name(tensor<2xf32> {postfuse.const})

// -----

// expected-error @+1 {{expected postfuse.name on argument 0 to be a string, got 3 : i64}}
func.func private @argument_name(tensor<2xf32> {postfuse.name = 3})

// -----

// expected-error @+1 {{expected postfuse.name on result 0 to be a string, got 3 : i64}}
func.func private @result_name() -> (tensor<2xf32> {postfuse.name = 3})

// -----

// expected-error @+1 {{expected the attribute of result 0 to be postfuse.name, got postfuse.constant}}
func.func private @constant_result() -> (tensor<2xf32> {postfuse.constant})

// -----

// expected-error @+1 {{on a loop, a branch or a slice, got postfuse.require}}
func.func private @misspelled() attributes {postfuse.require = {}}

// -----

func.func @element_type(%x: tensor<2xf80>) {
  // expected-error @+1 {{must be ranked tensor of supported element values, but got 'tensor<2xf80>'}}
  %0 = postfuse.eltwise abs %x : tensor<2xf80>
  return
}

// -----

func.func @formula_in_f64(%x: tensor<2xf64>) {
  // expected-error @+1 {{expected floats of at most 32 bits, got f64}}
  %0 = postfuse.eltwise exp %x : tensor<2xf64>
  return
}

// -----

func.func @foreign_encoding(%x: tensor<2xf32, "packed">) {
  // expected-error @+1 {{expected a tensor's encoding to be #postfuse.tag or #postfuse.strides, got "packed"}}
  %0 = postfuse.eltwise abs %x : tensor<2xf32, "packed">
  return
}

// -----

func.func @rank(%x: tensor<1x1x1x1x1x1x1x1x1x1x1x1x1xf32>) {
  // expected-error @+1 {{expected a rank of at most 12, got 13}}
  %0 = postfuse.eltwise abs %x : tensor<1x1x1x1x1x1x1x1x1x1x1x1x1xf32>
  return
}

// -----

func.func @size(%x: tensor<4294967296x?x4294967296xi8>) {
  // expected-error @+1 {{expected a tensor to span at most 2^56 elements, got more for the shape [4294967296, ?, 4294967296]}}
  %0 = postfuse.eltwise abs %x : tensor<4294967296x?x4294967296xi8>
  return
}

// -----

func.func @overlapping_result(%x: tensor<2x4xf32>) {
  // expected-error @+1 {{expected the elements of a result not to overlap, which needs a stride of at least 4, got 3}}
  %0 = postfuse.reorder %x : tensor<2x4xf32> -> tensor<2x4xf32, #postfuse.strides<3, 1>>
  return
}

// -----

func.func @unused_alpha(%x: tensor<2xf32>) {
  // expected-error @+1 {{expected no alpha for tanh, got 2.0}}
  %0 = postfuse.eltwise tanh %x alpha 2.0 : tensor<2xf32>
  return
}

// -----

func.func @unused_beta(%x: tensor<2xf32>) {
  // expected-error @+1 {{expected no beta for relu, got 2.0}}
  %0 = postfuse.eltwise relu %x beta 2.0 : tensor<2xf32>
  return
}

// -----

func.func @clip_order(%x: tensor<2xf32>) {
  // expected-error @+1 {{expected alpha <= beta for clip, got 2.0}}
  %0 = postfuse.eltwise clip %x alpha 2.0 beta 1.0 : tensor<2xf32>
  return
}

// -----

func.func @soft_relu_alpha(%x: tensor<2xf32>) {
  // expected-error @+1 {{expected an alpha for soft_relu to divide by (1 for softplus), got 0}}
  %0 = postfuse.eltwise soft_relu %x : tensor<2xf32>
  return
}

// -----

func.func @leading_zeros(%x: tensor<2xf32>) {
  // expected-error @+1 {{expected the input of leading_zeros to hold integers, got 'f32'}}
  %0 = postfuse.eltwise leading_zeros %x : tensor<2xf32>
  return
}

// -----

func.func @eltwise_element(%x: tensor<2xf32>) {
  // expected-error @+1 {{expected the result to hold 'f32', got 'f16'}}
  %0 = postfuse.eltwise abs %x : tensor<2xf32> -> tensor<2xf16>
  return
}

// -----

func.func @eltwise_shape(%x: tensor<2xf32>) {
  // expected-error @+1 {{expected the result to have the shape [2], got [3]}}
  %0 = postfuse.eltwise abs %x : tensor<2xf32> -> tensor<3xf32>
  return
}

// -----

func.func @binary_elements(%x: tensor<2xi8>, %y: tensor<2xui8>) {
  // expected-error @+1 {{expected the right operand to hold 'i8', got 'ui8'}}
  %0 = postfuse.binary add %x, %y : tensor<2xi8>, tensor<2xui8> -> tensor<2xi8>
  return
}

// -----

func.func @binary_integers(%x: tensor<2xf32>, %y: tensor<2xf32>) {
  // expected-error @+1 {{expected the operands of xor to hold integers, got 'f32'}}
  %0 = postfuse.binary xor %x, %y : tensor<2xf32>, tensor<2xf32> -> tensor<2xf32>
  return
}

// -----

func.func @binary_floats(%x: tensor<2xi8>, %y: tensor<2xi8>) {
  // expected-error @+1 {{expected the operands of pow to hold floats, got 'i8'}}
  %0 = postfuse.binary pow %x, %y : tensor<2xi8>, tensor<2xi8> -> tensor<2xi8>
  return
}

// -----

func.func @comparison_result(%x: tensor<2xi8>, %y: tensor<2xi8>) {
  // expected-error @+1 {{expected the result to hold 'i1', got 'i8'}}
  %0 = postfuse.binary lt %x, %y : tensor<2xi8>, tensor<2xi8> -> tensor<2xi8>
  return
}

// -----

func.func @binary_broadcast(%x: tensor<2x3xi8>, %y: tensor<2xi8>) {
  // expected-error @+1 {{expected operands that broadcast, got the shapes [2, 3] and [2]}}
  %0 = postfuse.binary add %x, %y : tensor<2x3xi8>, tensor<2xi8> -> tensor<2x3xi8>
  return
}

// -----

func.func @binary_shape(%x: tensor<2x?xi8>, %y: tensor<3xi8>) {
  // expected-error @+1 {{expected the result to have the shape [2, 3], got [2, 4]}}
  %0 = postfuse.binary add %x, %y : tensor<2x?xi8>, tensor<3xi8> -> tensor<2x4xi8>
  return
}

// -----

func.func @select_condition(%x: tensor<2xi8>, %y: tensor<2xf32>, %z: tensor<2xf32>) {
  // expected-error @+1 {{expected the condition to hold 'i1', got 'i8'}}
  %0 = postfuse.select %x, %y, %z : tensor<2xi8>, tensor<2xf32>, tensor<2xf32> -> tensor<2xf32>
  return
}

// -----

func.func @select_choices(%x: tensor<2xi1>, %y: tensor<2xf32>, %z: tensor<2xf16>) {
  // expected-error @+1 {{expected both choices to hold 'f32', got 'f16'}}
  %0 = postfuse.select %x, %y, %z : tensor<2xi1>, tensor<2xf32>, tensor<2xf16> -> tensor<2xf32>
  return
}

// -----

func.func @select_result(%x: tensor<2xi1>, %y: tensor<2xf32>, %z: tensor<2xf32>) {
  // expected-error @+1 {{expected the result to hold 'f32', got 'f16'}}
  %0 = postfuse.select %x, %y, %z : tensor<2xi1>, tensor<2xf32>, tensor<2xf32> -> tensor<2xf16>
  return
}

// -----

func.func @select_broadcast(%x: tensor<2xi1>, %y: tensor<f32>, %z: tensor<3xf32>) {
  // expected-error @+1 {{got the shapes [2] and [] and [3]}}
  %0 = postfuse.select %x, %y, %z : tensor<2xi1>, tensor<f32>, tensor<3xf32> -> tensor<2xf32>
  return
}

// -----

func.func @sum_scale(%x: tensor<2xi32>, %y: tensor<2xi8>) {
  // expected-error @+1 {{expected a scale of 1 on integers, got 2.0}}
  %0 = postfuse.sum %x, %y scale 2.0 : tensor<2xi32>, tensor<2xi8>
  return
}

// -----

func.func @sum_floats(%x: tensor<2xi32>, %y: tensor<2xf32>) {
  // expected-error @+1 {{expected previous, like the input, to hold integers, got 'f32'}}
  %0 = postfuse.sum %x, %y : tensor<2xi32>, tensor<2xf32>
  return
}

// -----

func.func @sum_shape(%x: tensor<2xf32>, %y: tensor<1xf32>) {
  // expected-error @+1 {{expected previous to have the shape [2], got [1]}}
  %0 = postfuse.sum %x, %y : tensor<2xf32>, tensor<1xf32>
  return
}

// -----

func.func @sum_result(%x: tensor<2xf32>, %y: tensor<2xi8>) {
  // expected-error @+1 {{expected the result to hold 'f32', got 'i8'}}
  %0 = postfuse.sum %x, %y : tensor<2xf32>, tensor<2xi8> -> tensor<2xi8>
  return
}

// -----

func.func @shift_past_width(%x: tensor<2xi8>) {
  // expected-error @+1 {{expected an amount from 0 to 7 for 'i8', got 8}}
  %0 = postfuse.shift left %x by 8 : tensor<2xi8>
  return
}

// -----

func.func @shift_negative(%x: tensor<2xi32>) {
  // expected-error @+1 {{expected an amount from 0 to 31 for 'i32', got -1}}
  %0 = postfuse.shift right %x by -1 : tensor<2xi32>
  return
}

// -----

func.func @shift_float_amount(%x: tensor<2xf32>) {
  // expected-error @+1 {{expected an amount from 0 to 126 for 'f32', got 127}}
  %0 = postfuse.shift right %x by 127 : tensor<2xf32>
  return
}

// -----

func.func @shift_no_amount(%x: tensor<2xi32>) {
  // expected-error @+1 {{expected a number or a tensor to shift by, got neither}}
  %0 = "postfuse.shift"(%x) <{kind = 0 : i32}> : (tensor<2xi32>) -> tensor<2xi32>
  return
}

// -----

func.func @shift_float_bits(%x: tensor<2xf32>) {
  // expected-error @+1 {{expected the input of logical_right to hold integers, got 'f32'}}
  %0 = postfuse.shift logical_right %x by 1 : tensor<2xf32>
  return
}

// -----

func.func @shift_left_rounding(%x: tensor<2xi32>) {
  // expected-error @+1 {{expected no rounding on a left shift or on floats, got half_up}}
  %0 = postfuse.shift left %x by 1 rounding half_up : tensor<2xi32>
  return
}

// -----

func.func @shift_by_floats(%x: tensor<2xi32>, %y: tensor<2xf32>) {
  // expected-error @+1 {{expected the amounts to hold integers, got 'f32'}}
  %0 = postfuse.shift left %x by %y : tensor<2xi32>, tensor<2xf32>
  return
}

// -----

func.func @shift_floats_by_tensor(%x: tensor<2xf32>, %y: tensor<2xi32>) {
  // expected-error @+1 {{expected the input of a shift by a tensor to hold integers, got 'f32'}}
  %0 = postfuse.shift left %x by %y : tensor<2xf32>, tensor<2xi32>
  return
}

// -----

func.func @shift_broadcast(%x: tensor<2xi32>, %y: tensor<3xi32>) {
  // expected-error @+1 {{expected operands that broadcast, got the shapes [2] and [3]}}
  %0 = postfuse.shift left %x by %y : tensor<2xi32>, tensor<3xi32>
  return
}

// -----

func.func @fixed_point_input(%x: tensor<2xi8>, %y: tensor<i32>, %z: tensor<i8>) {
  // expected-error @+1 {{expected the input to hold 'i32', got 'i8'}}
  %0 = postfuse.fixed_point_multiply %x by %y shift %z rounding single : tensor<2xi8>, tensor<i32>, tensor<i8> -> tensor<2xi32>
  return
}

// -----

func.func @fixed_point_multiplier(%x: tensor<2xi32>, %y: tensor<i16>, %z: tensor<i8>) {
  // expected-error @+1 {{expected the multiplier to hold 'i32', got 'i16'}}
  %0 = postfuse.fixed_point_multiply %x by %y shift %z rounding single : tensor<2xi32>, tensor<i16>, tensor<i8> -> tensor<2xi32>
  return
}

// -----

func.func @fixed_point_shift(%x: tensor<2xi32>, %y: tensor<i32>, %z: tensor<f32>) {
  // expected-error @+1 {{expected the shift to hold integers, got 'f32'}}
  %0 = postfuse.fixed_point_multiply %x by %y shift %z rounding single : tensor<2xi32>, tensor<i32>, tensor<f32> -> tensor<2xi32>
  return
}

// -----

func.func @fixed_point_result(%x: tensor<2xi32>, %y: tensor<i32>, %z: tensor<i8>) {
  // expected-error @+1 {{expected the result to hold 'i32', got 'i8'}}
  %0 = postfuse.fixed_point_multiply %x by %y shift %z rounding single : tensor<2xi32>, tensor<i32>, tensor<i8> -> tensor<2xi8>
  return
}

// -----

func.func @reorder_shape(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{expected the result to have the shape [2, 3], got [3, 2]}}
  %0 = postfuse.reorder %x : tensor<2x3xf32> -> tensor<3x2xf32>
  return
}

// -----

func.func @reorder_beta(%x: tensor<2xf32>) {
  // expected-error @+1 {{expected no beta without previous, got 2.0}}
  %0 = postfuse.reorder %x beta 2.0 : tensor<2xf32> -> tensor<2xf32>
  return
}

// -----

func.func @reorder_scale_type(%x: tensor<4x6xi8>, %y: tensor<i8>) {
  // expected-error @+1 {{expected input_scale to hold floats, got 'i8'}}
  %0 = postfuse.reorder %x input_scale(%y : tensor<i8>) : tensor<4x6xi8> -> tensor<4x6xf32>
  return
}

// -----

func.func @reorder_groups(%x: tensor<4x6xi8>, %y: tensor<4xf32>) {
  // expected-error @+1 {{expected the extents of output_scale to divide [4, 6], got [4]}}
  %0 = postfuse.reorder %x output_scale(%y : tensor<4xf32>) : tensor<4x6xi8> -> tensor<4x6xf32> trailing
  return
}

// -----

func.func @reorder_parameter_rank(%x: tensor<4x6xi8>, %y: tensor<1x1x1xi8>) {
  // expected-error @+1 {{expected the extents of input_zero_point to divide [4, 6], got [1, 1, 1]}}
  %0 = postfuse.reorder %x input_zero_point(%y : tensor<1x1x1xi8>) : tensor<4x6xi8> -> tensor<4x6xf32>
  return
}

// -----

func.func @reorder_empty_parameter(%x: tensor<4x6xi8>, %y: tensor<0xf32>) {
  // expected-error @+1 {{expected the extents of input_scale to divide [4, 6], got [0]}}
  %0 = postfuse.reorder %x input_scale(%y : tensor<0xf32>) : tensor<4x6xi8> -> tensor<4x6xf32>
  return
}

// -----

func.func @reorder_zero_point_type(%x: tensor<4x6xi8>, %y: tensor<f32>) {
  // expected-error @+1 {{expected output_zero_point to hold integers, got 'f32'}}
  %0 = postfuse.reorder %x output_zero_point(%y : tensor<f32>) : tensor<4x6xi8> -> tensor<4x6xf32>
  return
}

// -----

func.func @reorder_previous(%x: tensor<4x6xi8>, %y: tensor<6xf32>) {
  // expected-error @+1 {{expected previous to have the shape [4, 6], got [6]}}
  %0 = postfuse.reorder %x previous(%y : tensor<6xf32>) : tensor<4x6xi8> -> tensor<4x6xf32>
  return
}

// -----

func.func @cast_shape(%x: tensor<2xf32>) {
  // expected-error @+1 {{expected the result to have the shape [2], got []}}
  %0 = postfuse.cast %x : tensor<2xf32> -> tensor<i8>
  return
}

// -----

func.func @bitcast_width(%x: tensor<2xf32>) {
  // expected-error @+1 {{expected the result's elements to have 32 bits, got 16}}
  %0 = postfuse.bitcast %x : tensor<2xf32> -> tensor<2xi16>
  return
}

// -----

func.func @shuffle_axis(%x: tensor<6xf32>) {
  // expected-error @+1 {{expected an axis below the rank (1), got 1}}
  %0 = postfuse.shuffle %x axis 1 groups 2 : tensor<6xf32>
  return
}

// -----

func.func @shuffle_no_groups(%x: tensor<6xf32>) {
  // expected-error @+1 {{expected at least 1 group, got 0}}
  %0 = postfuse.shuffle %x axis 0 groups 0 : tensor<6xf32>
  return
}

// -----

func.func @shuffle_groups(%x: tensor<1x116xf32>) {
  // expected-error @+1 {{expected groups to divide the extent of axis 1 (116), got 3}}
  %0 = postfuse.shuffle %x axis 1 groups 3 : tensor<1x116xf32>
  return
}

// -----

func.func @transpose_permutation(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{expected a permutation of [0, 1], got [1, 1]}}
  %0 = postfuse.transpose %x [1, 1] : tensor<2x3xf32> -> tensor<3x3xf32>
  return
}

// -----

func.func @transpose_shape(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{expected the result to have the shape [3, 2], got [2, 3]}}
  %0 = postfuse.transpose %x [1, 0] : tensor<2x3xf32> -> tensor<2x3xf32>
  return
}

// -----

func.func @reshape_count(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{expected the result to have 6 elements, got 5}}
  %0 = postfuse.reshape %x : tensor<2x3xf32> -> tensor<5xf32>
  return
}

// -----

func.func @reshape_extents(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{expected one value per dynamic extent of the result (1), got 0}}
  %0 = postfuse.reshape %x : tensor<2x3xf32> -> tensor<?xf32>
  return
}

// -----

func.func @reshape_element(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{expected the result to hold 'f32', got 'i32'}}
  %0 = postfuse.reshape %x : tensor<2x3xf32> -> tensor<6xi32>
  return
}

// -----

func.func @broadcast_shape(%x: tensor<2xf32>) {
  // expected-error @+1 {{expected the input to broadcast to [2, 3], got [2]}}
  %0 = postfuse.broadcast %x : tensor<2xf32> -> tensor<2x3xf32>
  return
}

// -----

func.func @pad_value_type(%x: tensor<2xf32>, %y: tensor<i8>) {
  // expected-error @+1 {{expected the value to hold 'f32', got 'i8'}}
  %0 = postfuse.pad %x with %y low [0] : tensor<2xf32>, tensor<i8> -> tensor<3xf32>
  return
}

// -----

func.func @pad_value_rank(%x: tensor<2xf32>, %y: tensor<1xf32>) {
  // expected-error @+1 {{expected the value to have the shape [], got [1]}}
  %0 = postfuse.pad %x with %y low [0] : tensor<2xf32>, tensor<1xf32> -> tensor<3xf32>
  return
}

// -----

func.func @pad_low_count(%x: tensor<2xf32>, %y: tensor<f32>) {
  // expected-error @+1 {{expected one low padding per axis of the input (1), got 2}}
  %0 = postfuse.pad %x with %y low [0, 0] : tensor<2xf32>, tensor<f32> -> tensor<3xf32>
  return
}

// -----

func.func @pad_rank(%x: tensor<2xf32>, %y: tensor<f32>) {
  // expected-error @+1 {{expected one result axis per axis of the input (1), got 2}}
  %0 = postfuse.pad %x with %y low [0] : tensor<2xf32>, tensor<f32> -> tensor<3x1xf32>
  return
}

// -----

func.func @pad_negative(%x: tensor<2xf32>, %y: tensor<f32>) {
  // expected-error @+1 {{expected low padding from 0 to 72057594037927936, got -1}}
  %0 = postfuse.pad %x with %y low [-1] : tensor<2xf32>, tensor<f32> -> tensor<3xf32>
  return
}

// -----

func.func @pad_too_small(%x: tensor<2xf32>, %y: tensor<f32>) {
  // expected-error @+1 {{expected an extent of at least 4 on axis 0 of the result, got 3}}
  %0 = postfuse.pad %x with %y low [2] : tensor<2xf32>, tensor<f32> -> tensor<3xf32>
  return
}

// -----

func.func @slice_offset_count(%x: tensor<5xf32>) {
  // expected-error @+1 {{expected one offset per axis of the input (1), got 0}}
  %0 = postfuse.slice %x offsets [] steps [1] : tensor<5xf32> -> tensor<2xf32>
  return
}

// -----

func.func @slice_step_count(%x: tensor<5xf32>) {
  // expected-error @+1 {{expected one step per axis of the input (1), got 2}}
  %0 = postfuse.slice %x offsets [0] steps [1, 1] : tensor<5xf32> -> tensor<2xf32>
  return
}

// -----

func.func @slice_step(%x: tensor<5xf32>) {
  // expected-error @+1 {{expected a step of magnitude 1 to 72057594037927936, got 0}}
  %0 = postfuse.slice %x offsets [0] steps [0] : tensor<5xf32> -> tensor<2xf32>
  return
}

// -----

func.func @slice_offset(%x: tensor<5xf32>) {
  // expected-error @+1 {{expected an offset from 0 to 72057594037927936, got -1}}
  %0 = postfuse.slice %x offsets [-1] steps [1] : tensor<5xf32> -> tensor<2xf32>
  return
}

// -----

func.func @slice_past_end(%x: tensor<5xf32>) {
  // expected-error @+1 {{expected the slice to stay within axis 0 of [5], got 3 elements from 1 in steps of 2}}
  %0 = postfuse.slice %x offsets [1] steps [2] : tensor<5xf32> -> tensor<3xf32>
  return
}

// -----

func.func @slice_before_start(%x: tensor<?xf32>) {
  // expected-error @+1 {{expected the slice to stay within axis 0 of [?], got 3 elements from 1 in steps of -1}}
  %0 = postfuse.slice %x offsets [1] steps [-1] : tensor<?xf32> -> tensor<3xf32>
  return
}

// -----

func.func @product_default_rank(%x: tensor<3xf32>, %y: tensor<3x4xf32>) {
  // expected-error @+1 {{expected axes, or a source of rank at least 2, got rank 1}}
  %0 = postfuse.inner_product %x, %y : tensor<3xf32>, tensor<3x4xf32> -> tensor<2x4xf32>
  return
}

// -----

func.func @product_form(%x: tensor<2x3xf32>, %y: tensor<3x4xf32>) {
  // expected-error @+1 {{expected axes in the form "mk,kn->mn", got "mk,kn"}}
  %0 = postfuse.inner_product %x, %y axes "mk,kn" : tensor<2x3xf32>, tensor<3x4xf32> -> tensor<2x4xf32>
  return
}

// -----

func.func @product_rank(%x: tensor<2x3xf32>, %y: tensor<3x4xf32>) {
  // expected-error @+1 {{expected the weights to have rank 3 for the axes "bkn", got 2}}
  %0 = postfuse.inner_product %x, %y axes "mk,bkn->mn" : tensor<2x3xf32>, tensor<3x4xf32> -> tensor<2x4xf32>
  return
}

// -----

func.func @product_repeated_letter(%x: tensor<2x3xf32>, %y: tensor<3x4xf32>) {
  // expected-error @+1 {{expected a different letter for each axis of the source, got "kk"}}
  %0 = postfuse.inner_product %x, %y axes "kk,kn->mn" : tensor<2x3xf32>, tensor<3x4xf32> -> tensor<2x4xf32>
  return
}

// -----

func.func @product_digit(%x: tensor<2x3xf32>, %y: tensor<3x4xf32>) {
  // expected-error @+1 {{expected a different letter for each axis of the source, got "m1"}}
  %0 = postfuse.inner_product %x, %y axes "m1,1n->mn" : tensor<2x3xf32>, tensor<3x4xf32> -> tensor<2x4xf32>
  return
}

// -----

func.func @product_lone_sum(%x: tensor<2x3xf32>, %y: tensor<3x4xf32>) {
  // expected-error @+1 {{expected the summed axis 'k' in both operands, got "mk,jn->mn"}}
  %0 = postfuse.inner_product %x, %y axes "mk,jn->mn" : tensor<2x3xf32>, tensor<3x4xf32> -> tensor<2x4xf32>
  return
}

// -----

func.func @product_summed_extent(%x: tensor<2x3xf32>, %y: tensor<3x4xf32>) {
  // expected-error @+1 {{expected the weights to have the source's extent (3) on the summed axis 'k', got 4}}
  %0 = postfuse.inner_product %x, %y : tensor<2x3xf32>, tensor<3x4xf32> -> tensor<2x4xf32>
  return
}

// -----

func.func @product_unknown_letter(%x: tensor<2x3xf32>, %y: tensor<3x4xf32>) {
  // expected-error @+1 {{expected the result's axis 'p' in an operand, got "mk,kn->mnp"}}
  %0 = postfuse.inner_product %x, %y axes "mk,kn->mnp" : tensor<2x3xf32>, tensor<3x4xf32> -> tensor<2x4x1xf32>
  return
}

// -----

func.func @product_batch(%x: tensor<2x3xf32>, %y: tensor<3x4xf32>) {
  // expected-error @+1 {{expected the extents of the batch axis 'b' to be equal or 1, got 2 and 4}}
  %0 = postfuse.inner_product %x, %y axes "bk,kb->b" : tensor<2x3xf32>, tensor<3x4xf32> -> tensor<2xf32>
  return
}

// -----

func.func @product_shape(%x: tensor<2x3xf32>, %y: tensor<3x4xf32>) {
  // expected-error @+1 {{expected the result to have the shape [4, 2], got [2, 4]}}
  %0 = postfuse.inner_product %x, %y axes "mk,kn->nm" : tensor<2x3xf32>, tensor<3x4xf32> -> tensor<2x4xf32>
  return
}

// -----

func.func @product_bias(%x: tensor<2x6xui8>, %y: tensor<4x6xi8>, %z: tensor<2xf32>) {
  // expected-error @+1 {{expected the bias to broadcast to [2, 4], got [2]}}
  %0 = postfuse.inner_product %x, %y bias(%z : tensor<2xf32>)
      : tensor<2x6xui8>, tensor<4x6xi8> -> tensor<2x4xf32> trailing
  return
}

// -----

func.func @product_scale_type(%x: tensor<2x6xui8>, %y: tensor<4x6xi8>, %z: tensor<i32>) {
  // expected-error @+1 {{expected source_scale to hold floats, got 'i32'}}
  %0 = postfuse.inner_product %x, %y source_scale(%z : tensor<i32>)
      : tensor<2x6xui8>, tensor<4x6xi8> -> tensor<2x4xf32>
  return
}

// -----

func.func @product_scale_groups(%x: tensor<2x6xui8>, %y: tensor<4x6xi8>, %z: tensor<4xf32>) {
  // expected-error @+1 {{expected the extents of weights_scale to divide [4, 6], got [4]}}
  %0 = postfuse.inner_product %x, %y weights_scale(%z : tensor<4xf32>)
      : tensor<2x6xui8>, tensor<4x6xi8> -> tensor<2x4xf32> trailing
  return
}

// -----

func.func @product_zero_point_type(%x: tensor<2x6xui8>, %y: tensor<4x6xi8>, %z: tensor<f32>) {
  // expected-error @+1 {{expected source_zero_point to hold integers, got 'f32'}}
  %0 = postfuse.inner_product %x, %y source_zero_point(%z : tensor<f32>)
      : tensor<2x6xui8>, tensor<4x6xi8> -> tensor<2x4xf32>
  return
}

// -----

func.func @product_zero_point_groups(%x: tensor<2x6xui8>, %y: tensor<4x6xi8>, %z: tensor<3x1xi8>) {
  // expected-error @+1 {{expected the extents of weights_zero_point to divide [4, 6], got [3, 1]}}
  %0 = postfuse.inner_product %x, %y weights_zero_point(%z : tensor<3x1xi8>)
      : tensor<2x6xui8>, tensor<4x6xi8> -> tensor<2x4xf32>
  return
}

// -----

func.func @reduce_order(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{expected increasing axes below the rank (2), got [1, 0]}}
  %0 = postfuse.reduce sum %x axes [1, 0] : tensor<2x3xf32> -> tensor<1x1xf32>
  return
}

// -----

func.func @reduce_axis(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{expected increasing axes below the rank (2), got [2]}}
  %0 = postfuse.reduce sum %x axes [2] : tensor<2x3xf32> -> tensor<2x3xf32>
  return
}

// -----

func.func @reduce_shape(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{expected the result to have the shape [2, 1], got [2]}}
  %0 = postfuse.reduce sum %x axes [1] : tensor<2x3xf32> -> tensor<2xf32>
  return
}

// -----

func.func @weights_axes(%x: tensor<3x2xf32>) {
  // expected-error @+1 {{expected increasing axes below the rank (2), got [-1]}}
  %0 = postfuse.quantize_weights %x axes [-1] : tensor<3x2xf32> -> tensor<3x2xi8>
  return
}

// -----

func.func @weights_result_count(%x: tensor<3x2xf32>) {
  // expected-error @+1 {{expected 2 results, got 1}}
  %0 = postfuse.quantize_weights %x axes [0] rnn : tensor<3x2xf32> -> tensor<3x2xi8>
  return
}

// -----

func.func @weights_element(%x: tensor<3x2xf32>) {
  // expected-error @+1 {{expected result 0 to hold 'i8', got 'ui8'}}
  %0 = postfuse.quantize_weights %x axes [0] : tensor<3x2xf32> -> tensor<3x2xui8>
  return
}

// -----

func.func @weights_scale(%x: tensor<3x2xf32>, %y: tensor<3xf32>) {
  // expected-error @+1 {{expected the extents of the scale to divide [3, 2], got [3]}}
  %0 = postfuse.quantize_weights %x scale(%y : tensor<3xf32>) axes [0]
      : tensor<3x2xf32> -> tensor<3x2xi8> trailing
  return
}

// -----

func.func @compensation_type(%x: tensor<3x2xf32>) {
  // expected-error @+1 {{expected result 1 to hold 'i32', got 'f32'}}
  %0:2 = postfuse.quantize_weights %x axes [0] s8s8
      : tensor<3x2xf32> -> tensor<3x2xi8>, tensor<2xf32>
  return
}

// -----

func.func @compensation_shape(%x: tensor<3x2xf32>) {
  // expected-error @+1 {{expected result 1 to have the shape [2], got [1, 2]}}
  %0:2 = postfuse.quantize_weights %x axes [0] rnn
      : tensor<3x2xf32> -> tensor<3x2xi8>, tensor<1x2xf32>
  return
}

// -----

func.func @appended_tag(%x: tensor<3x2xf32>) {
  // expected-error @+1 {{expected a layout with 2 axes, got 'ldigo' with 5}}
  %0 = postfuse.quantize_weights %x axes [0] rnn appended "ldigo" : tensor<3x2xf32> -> tensor<16xi8>
  return
}

// -----

func.func @appended_size(%x: tensor<3x2xf32>) {
  // expected-error @+1 {{expected result 0 to have the shape [16], got [14]}}
  %0 = postfuse.quantize_weights %x axes [0] rnn appended "ab" : tensor<3x2xf32> -> tensor<14xi8>
  return
}

// -----

func.func @appended_layout(%x: tensor<3x2xf32>) {
  // expected-error @+1 {{expected appended bytes to have no layout, got #postfuse.strides<2>}}
  %0 = postfuse.quantize_weights %x axes [0] rnn appended "ab" : tensor<3x2xf32> -> tensor<16xi8, #postfuse.strides<2>>
  return
}

// -----

func.func @chain_types(%x: tensor<2x2xf32>) {
  // expected-error @+1 {{expected the body to yield 'tensor<4xf32>', got 'tensor<2x2xf32>'}}
  %0 = postfuse.chain -> tensor<4xf32> {
    %1 = postfuse.eltwise abs %x : tensor<2x2xf32>
    postfuse.yield %1 : tensor<2x2xf32>
  }
  return
}

// -----

func.func @chain_foreign_op(%x: tensor<2x2xf32>) {
  // expected-error @+1 {{expected the body to hold only graph ops other than chains, got arith.negf}}
  %0 = postfuse.chain -> tensor<2x2xf32> {
    %1 = arith.negf %x : tensor<2x2xf32>
    postfuse.yield %1 : tensor<2x2xf32>
  }
  return
}

// -----

func.func @nested_chain(%x: tensor<2x2xf32>) {
  // expected-error @+1 {{expected the body to hold only graph ops other than chains, got postfuse.chain}}
  %0 = postfuse.chain -> tensor<2x2xf32> {
    %1 = postfuse.chain -> tensor<2x2xf32> {
      postfuse.yield %x : tensor<2x2xf32>
    }
    postfuse.yield %1 : tensor<2x2xf32>
  }
  return
}

// -----

func.func @chain_two_products(%x: tensor<2x2xf32>) {
  // expected-error @+1 {{expected at most one inner product, got 2}}
  %0 = postfuse.chain -> tensor<2x2xf32> {
    %1 = postfuse.inner_product %x, %x : tensor<2x2xf32>, tensor<2x2xf32> -> tensor<2x2xf32>
    %2 = postfuse.inner_product %x, %x : tensor<2x2xf32>, tensor<2x2xf32> -> tensor<2x2xf32>
    postfuse.yield %1 : tensor<2x2xf32>
  }
  return
}

// -----

func.func @chain_terminator(%x: tensor<2x2xf32>) {
  // expected-error @+1 {{expected the body to end in postfuse.yield, got llvm.unreachable}}
  %0 = postfuse.chain -> tensor<2x2xf32> {
    llvm.unreachable
  }
  return
}

// -----

func.func @atan2_of_integers(%x: tensor<3xi32>) {
  // expected-error @+1 {{expected the operands of atan2 to hold floats, got 'i32'}}
  %0 = postfuse.binary atan2 %x, %x
      : tensor<3xi32>, tensor<3xi32> -> tensor<3xi32>
  return
}
