// Each spelling compiles to the kernels of its plain equivalent.

// RUN: postfuse-run %s --entry=broadcast --explain-all --check | FileCheck %s --check-prefix=BROADCAST
// RUN: postfuse-run %s --entry=horner --explain-all --check | FileCheck %s --check-prefix=HORNER
// RUN: postfuse-run %s --entry=wide_sum --explain-all --check | FileCheck %s --check-prefix=WIDE
// RUN: postfuse-run %s --entry=dequantized --explain-all --check | FileCheck %s --check-prefix=DEQUANTIZED
// RUN: postfuse-run %s --entry=masked --explain-all --check | FileCheck %s --check-prefix=MASKED
// RUN: postfuse-opt %s --postfuse-optimize --postfuse-to-linalg -o %t.mlir
// RUN: postfuse-run %t.mlir --entry=layer --explain-all --check | FileCheck %s --check-prefix=LAYER

// BROADCAST-NOT: gather
// BROADCAST: Kernels in each call: 1
// BROADCAST: absorbed eltwise exp{{$}}
func.func @broadcast(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = tensor.dim %x, %c0 : tensor<?x?xf32>
  %n = tensor.dim %x, %c1 : tensor<?x?xf32>
  %count = arith.muli %m, %n : index
  %inferred = arith.divsi %count, %m : index
  %0 = tensor.generate %m, %inferred {
  ^bb0(%i: index, %j: index):
    %oneRow = arith.cmpi eq, %m, %c1 : index
    %row = arith.select %oneRow, %c0, %i : index
    %oneColumn = arith.cmpi eq, %n, %c1 : index
    %column = arith.select %oneColumn, %c0, %j : index
    %element = tensor.extract %x[%row, %column] : tensor<?x?xf32>
    tensor.yield %element : f32
  } : tensor<?x?xf32>
  %1 = math.exp %0 : tensor<?x?xf32>
  return %1 : tensor<?x?xf32>
}

// HORNER: Kernels in each call: 1
// HORNER: absorbed inner_product, fma, fma{{$}}
func.func @horner(%x: tensor<4x8xf32>, %w: tensor<16x8xf32> {postfuse.constant}) -> tensor<4x16xf32> {
  %0 = postfuse.inner_product %x, %w : tensor<4x8xf32>, tensor<16x8xf32> -> tensor<4x16xf32>
  %c = arith.constant dense<0.3> : tensor<4x16xf32>
  %1 = math.fma %0, %c, %c : tensor<4x16xf32>
  %2 = math.fma %0, %1, %c : tensor<4x16xf32>
  return %2 : tensor<4x16xf32>
}

// WIDE: Kernels in each call: 1
// WIDE-NEXT: kernel 0: contraction 4x16 over 8
// WIDE: reads argument 0 (4x8xi8), argument 1 (i32), argument 2 (8x16xi8)
func.func @wide_sum(%x: tensor<4x8xi8>, %z: tensor<i32>, %w: tensor<8x16xi8> {postfuse.constant}) -> tensor<4x16xi64> {
  %zeros = arith.constant dense<0> : tensor<4x16xi64>
  %a = arith.extui %x : tensor<4x8xi8> to tensor<4x8xi32>
  %all = linalg.broadcast ins(%z : tensor<i32>) outs(%a : tensor<4x8xi32>) dimensions = [0, 1]
  %centred = arith.subi %a, %all : tensor<4x8xi32>
  %b = arith.extsi %w : tensor<8x16xi8> to tensor<8x16xi32>
  %0 = linalg.matmul ins(%centred, %b : tensor<4x8xi32>, tensor<8x16xi32>) outs(%zeros : tensor<4x16xi64>) -> tensor<4x16xi64>
  return %0 : tensor<4x16xi64>
}

// DEQUANTIZED: Kernels in each call: 1
// DEQUANTIZED: reads argument 0 (1x2x8xf32), argument 1 (16x8xi8)
func.func @dequantized(%x: tensor<1x2x8xf32>, %w: tensor<16x8xi8> {postfuse.constant}, %scales: tensor<16x1xf32> {postfuse.constant}) -> tensor<1x2x16xf32> {
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %shape = tosa.const_shape {values = dense<[1, 8, 16]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %0 = tosa.cast %w : (tensor<16x8xi8>) -> tensor<16x8xf32>
  %1 = tosa.mul %0, %scales, %shift : (tensor<16x8xf32>, tensor<16x1xf32>, tensor<1xi8>) -> tensor<16x8xf32>
  %2 = tosa.transpose %1 {perms = array<i32: 1, 0>} : (tensor<16x8xf32>) -> tensor<8x16xf32>
  %3 = tosa.reshape %2, %shape : (tensor<8x16xf32>, !tosa.shape<3>) -> tensor<1x8x16xf32>
  %4 = tosa.matmul %x, %3, %zero, %zero : (tensor<1x2x8xf32>, tensor<1x8x16xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x16xf32>
  return %4 : tensor<1x2x16xf32>
}

// MASKED: Kernels in each call: 1
// MASKED: absorbed binary eq{{$}}
func.func @masked(%x: tensor<8xf32>) -> tensor<8xi1> {
  %lowest = arith.constant dense<0xFFF0000000000000> : tensor<8xf64>
  %0 = arith.extf %x : tensor<8xf32> to tensor<8xf64>
  %1 = arith.cmpf oeq, %0, %lowest : tensor<8xf64>
  return %1 : tensor<8xi1>
}

// Its linalg form sums in f64, and has the polynomial of the GELU written out.
// LAYER: Kernels in each call: 1
// LAYER: kernel 0: contraction
func.func @layer(%x: tensor<4x?xf32>, %w: tensor<16x?xf32>) -> tensor<4x16xf32> {
  %0 = postfuse.inner_product %x, %w : tensor<4x?xf32>, tensor<16x?xf32> -> tensor<4x16xf32>
  %1 = postfuse.eltwise gelu_erf %0 : tensor<4x16xf32>
  return %1 : tensor<4x16xf32>
}
