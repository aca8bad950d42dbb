// What front ends emit is a module with no host op, and gives the right values.

// RUN: postfuse-run %s --split-input-file --check 2>&1 | FileCheck %s --implicit-check-not='host op'
// RUN: postfuse-run %s --split-input-file --target=reference
// CHECK-COUNT-13: check: passed

// torch-mlir's batch extent is a maximum.
// --input=2x2xi32=1,2,3,4
// --input=2x2xi32=10,20,30,40
// --expected-output=2x2xi32=11,22,33,44
func.func @main(%a: tensor<?x2xi32>, %b: tensor<?x2xi32>) -> tensor<?x2xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %m = tensor.dim %a, %c0 : tensor<?x2xi32>
  %n = tensor.dim %b, %c0 : tensor<?x2xi32>
  %unit = arith.cmpi eq, %m, %c1 : index
  %same = arith.cmpi eq, %m, %n : index
  %fits = arith.ori %unit, %same : i1
  cf.assert %fits, "the batches do not broadcast"
  %some = arith.cmpi ne, %n, %c0 : index
  cf.assert %some, "the batch is empty"
  %batch = arith.maxui %m, %n : index
  %count = arith.muli %batch, %c2 : index
  %rows = arith.divsi %count, %c2 : index
  %0 = arith.addi %a, %b : tensor<?x2xi32>
  %1 = tensor.collapse_shape %0 [[0, 1]] : tensor<?x2xi32> into tensor<?xi32>
  %2 = tensor.expand_shape %1 [[0, 1]] output_shape [%rows, 2] : tensor<?xi32> into tensor<?x2xi32>
  return %2 : tensor<?x2xi32>
}

// -----

// A shape that passes through tensors: [n, 2] * [2, 1] with -1 replaced by 1.
// --input=2x2xi8=1,2,3,4
// --expected-output=4x1xi8=1,2,3,4
func.func @main(%x: tensor<?x2xi8>) -> tensor<?x?xi8> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : tensor<?x2xi8>
  %wide = arith.index_cast %n : index to i64
  %rows = tensor.from_elements %wide : tensor<1xi64>
  %open = arith.constant dense<-1> : tensor<1xi64>
  %both = tensor.concat dim(0) %rows, %open : (tensor<1xi64>, tensor<1xi64>) -> tensor<2xi64>
  %factors = arith.constant dense<[2, 1]> : tensor<2xi64>
  %scaled = arith.muli %both, %factors : tensor<2xi64>
  %zeros = arith.constant dense<0> : tensor<2xi64>
  %ones = arith.constant dense<1> : tensor<2xi64>
  %negative = arith.cmpi slt, %scaled, %zeros : tensor<2xi64>
  %shape = arith.select %negative, %ones, %scaled : tensor<2xi1>, tensor<2xi64>
  %first = tensor.extract %shape[%c0] : tensor<2xi64>
  %count = arith.index_cast %first : i64 to index
  %0 = tensor.reshape %x(%shape) : (tensor<?x2xi8>, tensor<2xi64>) -> tensor<?x?xi8>
  %1 = tensor.extract_slice %0[0, 0] [%count, 1] [1, 1] : tensor<?x?xi8> to tensor<?x1xi8>
  %2 = tensor.cast %1 : tensor<?x1xi8> to tensor<?x?xi8>
  return %2 : tensor<?x?xi8>
}

// -----

// Each TOSA operand has an axis that is 1 only at run time.
// --input=1x3xi32=1,2,3
// --input=2x1xi32=10,20
// --expected-output=2x3xi32=11,12,13,21,22,23
func.func @main(%a: tensor<?x?xi32>, %b: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %0 = tosa.add %a, %b : (tensor<?x?xi32>, tensor<?x?xi32>) -> tensor<?x?xi32>
  return %0 : tensor<?x?xi32>
}

// -----

// The same against a static extent.
// --input=1x2xi1=true,false
// --input=2x2xf32=1,2,3,4
// --input=1x1xf32=-1
// --expected-output=2x2xf32=1,-1,3,-1
func.func @main(%c: tensor<?x2xi1>, %a: tensor<2x2xf32>, %b: tensor<1x?xf32>) -> tensor<2x2xf32> {
  %0 = tosa.select %c, %a, %b : (tensor<?x2xi1>, tensor<2x2xf32>, tensor<1x?xf32>) -> tensor<2x2xf32>
  return %0 : tensor<2x2xf32>
}

// -----

// Twice the size, with half-pixel centres.
// --input=1x1x2x1xf32=0,8
// --input=1x2x1x1xi8=-4,4
// --expected-output=1x2x4x1xf32=0,2,6,8,0,2,6,8
// --expected-output=1x2x4x1xf32=0,0,8,8,0,0,8,8
// --expected-output=1x4x2x1xi32=-64,-64,-32,-32,32,32,64,64
func.func @main(%x: tensor<1x1x2x1xf32>, %q: tensor<1x2x1x1xi8>) -> (tensor<1x2x4x1xf32>, tensor<1x2x4x1xf32>, tensor<1x4x2x1xi32>) {
  %s = tosa.const_shape {values = dense<[4, 2, 4, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %o = tosa.const_shape {values = dense<-1> : tensor<2xindex>} : () -> !tosa.shape<2>
  %b = tosa.const_shape {values = dense<1> : tensor<2xindex>} : () -> !tosa.shape<2>
  %0 = tosa.resize %x, %s, %o, %b {mode = BILINEAR} : (tensor<1x1x2x1xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x2x4x1xf32>
  %1 = tosa.resize %x, %s, %o, %b {mode = NEAREST_NEIGHBOR} : (tensor<1x1x2x1xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x2x4x1xf32>
  %2 = tosa.resize %q, %s, %o, %b {mode = BILINEAR} : (tensor<1x2x1x1xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x4x2x1xi32>
  return %0, %1, %2 : tensor<1x2x4x1xf32>, tensor<1x2x4x1xf32>, tensor<1x4x2x1xi32>
}

// -----

// TFLite's quantized types stand for what is stored.
// --input=3xi8=-100,0,100
// --expected-output=3xi8=-5,0,9
!q = !quant.uniform<i8:f32, 0.5:-5>
func.func @main(%x: tensor<3x!q>) -> tensor<3x!q> {
  %0 = tosa.clamp %x {min_val = -5 : i8, max_val = 9 : i8} : (tensor<3x!q>) -> tensor<3x!q>
  return %0 : tensor<3x!q>
}

// -----

// torch-mlir's update of a cache.
// --input=2x2xf32=0
// --input=2x2xi64=1,0,0,1
// --input=2x1x1xf32=5,7
// --expected-output=2x2xf32=0,7,5,0
func.func @main(%cache: tensor<2x2xf32>, %at: tensor<2x2xi64>, %new: tensor<2x1x1xf32>) -> tensor<2x2xf32> {
  %0 = tm_tensor.scatter {dimension_map = array<i64: 0, 1>} unique_indices(true)
      ins(%new, %at : tensor<2x1x1xf32>, tensor<2x2xi64>) outs(%cache : tensor<2x2xf32>) {
  ^bb0(%update: f32, %old: f32):
    tm_tensor.yield %update : f32
  } -> tensor<2x2xf32>
  return %0 : tensor<2x2xf32>
}

// -----

// IREE's function, which adds rows.
// --input=2x2xi32=1
// --input=2x1xi32=1,1
// --input=2x2xi32=1,2,10,20
// --expected-output=2x2xi32=1,1,12,23
util.func public @main(%data: tensor<2x2xi32>, %at: tensor<2x1xi32>, %rows: tensor<2x2xi32>) -> tensor<2x2xi32>
    attributes {inlining_policy = #util.inline.never} {
  %0 = iree_linalg_ext.scatter dimension_map = [0] unique_indices(false)
      ins(%rows, %at : tensor<2x2xi32>, tensor<2x1xi32>) outs(%data : tensor<2x2xi32>) {
  ^bb0(%update: i32, %old: i32):
    %sum = arith.addi %old, %update : i32
    iree_linalg_ext.yield %sum : i32
  } -> tensor<2x2xi32>
  util.return %0 : tensor<2x2xi32>
}

// -----

// --input=2xi32=3,4
// --expected-output=2xi32=9,16
ml_program.func public @main(%x: tensor<2xi32>) -> tensor<2xi32> {
  %0 = arith.muli %x, %x : tensor<2xi32>
  ml_program.return %0 : tensor<2xi32>
}

// -----

// StableHLO's lowering leaves scalars in tensors.
// --input=3xi32=1,7,2
// --input=i32=0
// --expected-output=i32=7
func.func @main(%x: tensor<3xi32>, %start: tensor<i32>) -> tensor<i32> {
  %0 = linalg.reduce ins(%x : tensor<3xi32>) outs(%start : tensor<i32>) dimensions = [0] (%a: i32, %best: i32) {
    %wrapped = tensor.from_elements %a : tensor<i32>
    %term = tensor.extract %wrapped[] : tensor<i32>
    %next = arith.maxsi %best, %term : i32
    linalg.yield %next : i32
  }
  return %0 : tensor<i32>
}

// -----

// A product in f64, whose terms f32 would lose.
// --input=1x2xf64=1e10,0.125
// --input=2x1xf64=1
// --input=1x1xf64=-1e10
// --expected-output=1x1xf64=0.125
func.func @main(%a: tensor<1x2xf64>, %b: tensor<2x1xf64>, %c: tensor<1x1xf64>) -> tensor<1x1xf64> {
  %0 = linalg.matmul ins(%a, %b : tensor<1x2xf64>, tensor<2x1xf64>) outs(%c : tensor<1x1xf64>) -> tensor<1x1xf64>
  return %0 : tensor<1x1xf64>
}

// -----

// A zero point so large that the sums need their 64 bits.
// --input=1x2xi8=255,1
// --input=i32=2000000000
// --input=2x1xi8=100,-3
// --expected-output=1x1xi64=-193999974503
func.func @main(%x: tensor<1x2xi8>, %z: tensor<i32>, %w: tensor<2x1xi8>) -> tensor<1x1xi64> {
  %zeros = arith.constant dense<0> : tensor<1x1xi64>
  %a = arith.extui %x : tensor<1x2xi8> to tensor<1x2xi32>
  %all = linalg.broadcast ins(%z : tensor<i32>) outs(%a : tensor<1x2xi32>) dimensions = [0, 1]
  %centred = arith.subi %a, %all : tensor<1x2xi32>
  %b = arith.extsi %w : tensor<2x1xi8> to tensor<2x1xi32>
  %0 = linalg.matmul ins(%centred, %b : tensor<1x2xi32>, tensor<2x1xi32>) outs(%zeros : tensor<1x1xi64>) -> tensor<1x1xi64>
  return %0 : tensor<1x1xi64>
}

// -----

// JAX's scan counts in i32, and clamps the row that it reads and writes.
// --input=3x2xf32=1,2,3,4,5,6
// --expected-output=3x2xf32=1,2,5,7,12,15
func.func @main(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %first = arith.constant 0 : i32
  %end = arith.constant 3 : i32
  %step = arith.constant 1 : i32
  %start = arith.constant dense<0.0> : tensor<1x2xf32>
  %zeros = arith.constant dense<0.0> : tensor<3x2xf32>
  %0:2 = scf.for %i = %first to %end step %step iter_args(%state = %start, %all = %zeros) -> (tensor<1x2xf32>, tensor<3x2xf32>) : i32 {
    %index = arith.index_cast %i : i32 to index
    %above = arith.maxsi %index, %c0 : index
    %at = arith.minsi %above, %c2 : index
    %row = tensor.extract_slice %x[%at, 0] [1, 2] [1, 1] : tensor<3x2xf32> to tensor<1x2xf32>
    %time = arith.sitofp %i : i32 to f32
    %times = tensor.splat %time : tensor<1x2xf32>
    %sum = arith.addf %state, %row : tensor<1x2xf32>
    %next = arith.addf %sum, %times : tensor<1x2xf32>
    %more = tensor.insert_slice %next into %all[%at, 0] [1, 2] [1, 1] : tensor<1x2xf32> into tensor<3x2xf32>
    scf.yield %next, %more : tensor<1x2xf32>, tensor<3x2xf32>
  }
  return %0#1 : tensor<3x2xf32>
}
