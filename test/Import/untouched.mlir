// Each op here has no exact translation: the pass says why and changes nothing.
// RUN: postfuse-opt %s -o %t.before
// RUN: postfuse-opt %s --postfuse-import --remarks-filter-missed=postfuse --verify-diagnostics -o %t.after
// RUN: diff %t.before %t.after

!t = tensor<4xf32>

func.func @convolution(%x: tensor<6xf32>, %w: tensor<3xf32>, %y: !t) -> !t {
  // expected-remark @below {{the index d0 + d1 slides a window}}
  %0 = linalg.conv_1d ins(%x, %w : tensor<6xf32>, tensor<3xf32>) outs(%y : !t) -> !t
  return %0 : !t
}

func.func @buffers(%x: memref<4xf32>, %y: memref<4xf32>) {
  // expected-remark @below {{expected a ranked tensor or a scalar, got memref<4xf32>}}
  linalg.copy ins(%x : memref<4xf32>) outs(%y : memref<4xf32>)
  return
}

func.func @double_on_the_way(%x: !t, %s: f32) -> !t {
  // expected-remark @below {{the element type f64 is not supported}}
  %0 = linalg.map ins(%x : !t) outs(%x : !t) (%a: f32, %out: f32) {
    %p = arith.mulf %a, %s : f32
    %wide = arith.extf %p : f32 to f64
    %r = arith.truncf %wide : f64 to f32
    linalg.yield %r : f32
  }
  return %0 : !t
}

func.func @gather(%positions: tensor<4xi32>, %table: !t) -> !t {
  // expected-remark @below {{is a gather}}
  %0 = linalg.map ins(%positions : tensor<4xi32>) outs(%table : !t) (%a: i32, %out: f32) {
    %i = arith.index_cast %a : i32 to index
    %r = tensor.extract %table[%i] : !t
    linalg.yield %r : f32
  }
  return %0 : !t
}

func.func @side_effect(%x: !t, %fine: i1) -> !t {
  // expected-remark @below {{cf.assert has no exact equivalent}}
  %0 = linalg.map ins(%x : !t) outs(%x : !t) (%a: f32, %out: f32) {
    cf.assert %fine, "not fine"
    linalg.yield %a : f32
  }
  return %0 : !t
}

func.func @recurrence(%x: !t, %start: tensor<f32>) -> tensor<f32> {
  // expected-remark @below {{terms that do not read it}}
  %0 = linalg.reduce ins(%x : !t) outs(%start : tensor<f32>) dimensions = [0] (%a: f32, %sum: f32) {
    %p = arith.mulf %a, %sum : f32
    %r = arith.addf %sum, %p : f32
    linalg.yield %r : f32
  }
  return %0 : tensor<f32>
}

func.func @diagonal(%x: tensor<4x4xf32>, %y: !t) -> !t {
  // expected-remark @below {{takes a diagonal}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i, i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<4x4xf32>) outs(%y : !t) {
  ^bb0(%a: f32, %out: f32):
    linalg.yield %a : f32
  } -> !t
  return %0 : !t
}

func.func @partial_write(%x: !t, %y: tensor<8xf32>) -> tensor<8xf32> {
  // expected-remark @below {{does not write its whole output}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i * 2)>], iterator_types = ["parallel"]}
      ins(%x : !t) outs(%y : tensor<8xf32>) {
  ^bb0(%a: f32, %out: f32):
    linalg.yield %a : f32
  } -> tensor<8xf32>
  return %0 : tensor<8xf32>
}

func.func @moving_slice(%x: tensor<8xf32>, %offset: index) -> !t {
  // expected-remark @below {{expected the offsets to be constant}}
  %0 = tensor.extract_slice %x[%offset] [4] [1] : tensor<8xf32> to !t
  return %0 : !t
}

func.func @other_rounding(%x: !t) -> tensor<4xf16> {
  // expected-remark @below {{math.fma has no exact equivalent}}
  %0 = math.fma %x, %x, %x : !t
  // expected-remark @below {{round to nearest even}}
  %1 = arith.truncf %0 toward_zero : !t to tensor<4xf16>
  return %1 : tensor<4xf16>
}

func.func @foreign_encoding(%x: tensor<4xf32, "sparse">) -> tensor<4xf32, "sparse"> {
  // expected-remark @below {{is not a layout}}
  %0 = math.exp %x : tensor<4xf32, "sparse">
  return %0 : tensor<4xf32, "sparse">
}
