// Each op here has no exact translation: the pass says why and changes nothing.
// RUN: postfuse-opt %s -o %t.before
// RUN: postfuse-opt %s --postfuse-import --remarks-filter-missed=postfuse --verify-diagnostics -o %t.after
// RUN: diff %t.before %t.after

!t = tensor<4xf32>

func.func @buffers(%x: memref<4xf32>, %y: memref<4xf32>) {
  // expected-remark @below {{expected a ranked tensor or a scalar, got memref<4xf32>}}
  linalg.copy ins(%x : memref<4xf32>) outs(%y : memref<4xf32>)
  return
}

func.func @double_on_the_way(%x: !t, %s: f32) -> !t {
  // expected-remark @below {{expected floats of at most 32 bits, got f64}}
  %0 = linalg.map ins(%x : !t) outs(%x : !t) (%a: f32, %out: f32) {
    %p = arith.mulf %a, %s : f32
    %wide = arith.extf %p : f32 to f64
    %power = math.exp %wide : f64
    %r = arith.truncf %power : f64 to f32
    linalg.yield %r : f32
  }
  return %0 : !t
}

// The position follows the least value while the value follows the greatest.
func.func @no_search(%x: !t, %v: tensor<f32>, %p: tensor<i32>) -> tensor<i32> {
  // expected-remark @below {{or the position of one}}
  %0:2 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>, affine_map<(i) -> ()>], iterator_types = ["reduction"]}
      ins(%x : !t) outs(%v, %p : tensor<f32>, tensor<i32>) {
  ^bb0(%a: f32, %best: f32, %where: i32):
    %i = linalg.index 0 : index
    %here = arith.index_cast %i : index to i32
    %greater = arith.maximumf %a, %best : f32
    %less = arith.cmpf olt, %a, %best : f32
    %next = arith.select %less, %here, %where : i32
    linalg.yield %greater, %next : f32, i32
  } -> (tensor<f32>, tensor<i32>)
  return %0#1 : tensor<i32>
}

func.func @side_effect(%x: !t, %last: memref<f32>) -> !t {
  // expected-remark @below {{memref.store has no exact equivalent}}
  %0 = linalg.map ins(%x : !t) outs(%x : !t) (%a: f32, %out: f32) {
    memref.store %a, %last[] : memref<f32>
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

func.func @diagonal(%x: !t, %y: tensor<4x4xf32>) -> tensor<4x4xf32> {
  // expected-remark @below {{scatters its output}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i, i)>], iterator_types = ["parallel"]}
      ins(%x : !t) outs(%y : tensor<4x4xf32>) {
  ^bb0(%a: f32, %out: f32):
    linalg.yield %a : f32
  } -> tensor<4x4xf32>
  return %0 : tensor<4x4xf32>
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

func.func @update_in_loop(%x: !t, %y: tensor<8xf32>, %from: index, %to: index, %step: index) -> tensor<8xf32> {
  // expected-remark @below {{scf.for stays}}
  %0 = scf.for %offset = %from to %to step %step iter_args(%whole = %y) -> tensor<8xf32> {
    // expected-remark @below {{a loop updates its tensor in place}}
    %1 = tensor.insert_slice %x into %whole[%offset] [4] [1] : !t into tensor<8xf32>
    scf.yield %1 : tensor<8xf32>
  }
  return %0 : tensor<8xf32>
}

func.func @other_rounding(%x: !t) -> tensor<4xf16> {
  // expected-remark @below {{round to nearest even}}
  %1 = arith.truncf %x toward_zero : !t to tensor<4xf16>
  return %1 : tensor<4xf16>
}

func.func @foreign_encoding(%x: tensor<4xf32, "sparse">) -> tensor<4xf32, "sparse"> {
  // expected-remark @below {{is not a layout}}
  %0 = math.exp %x : tensor<4xf32, "sparse">
  return %0 : tensor<4xf32, "sparse">
}

func.func @unsigned_table(%x: tensor<4xui8>, %table: tensor<256xui8>) -> tensor<4xui8> {
  // expected-remark @below {{expected a table's input to hold i8 or i16, got ui8}}
  %0 = tosa.table %x, %table : (tensor<4xui8>, tensor<256xui8>) -> tensor<4xui8>
  return %0 : tensor<4xui8>
}
