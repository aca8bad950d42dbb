// argmax and argmin, as exporters spell them. Each has its own ties and NaN.
// RUN: postfuse-opt %s --postfuse-import | FileCheck %s --check-prefix=OPS --implicit-check-not=linalg. --implicit-check-not=tosa.
// RUN: postfuse-run %s --target=reference | FileCheck %s
// RUN: postfuse-run %s --no-fold --check

!rows = tensor<5x4xf32>
!values = tensor<5xf32>
!positions = tensor<5xi32>
#rows = {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i)>],
         iterator_types = ["parallel", "reduction"]}

// OPS-LABEL: @two_reductions(
// OPS: postfuse.iota axis 1 : tensor<1x9xi32>
// OPS: postfuse.reduce max %arg0 axes [1]
// OPS: postfuse.reduce min
// OPS-NOT: postfuse.reduce
// OPS: return
func.func @two_reductions(%x: tensor<?x9xi8>) -> tensor<?xi32> {
  %0 = tosa.argmax %x {axis = 1 : i32} : (tensor<?x9xi8>) -> tensor<?xi32>
  return %0 : tensor<?xi32>
}

// The value takes a NaN, and the position does not move again.
func.func private @maximum(%x: !rows, %v: !values, %p: !positions) -> (!values, !positions) {
  %0:2 = linalg.generic #rows ins(%x : !rows) outs(%v, %p : !values, !positions) {
  ^bb0(%a: f32, %best: f32, %where: i32):
    %i = linalg.index 1 : index
    %here = arith.index_cast %i : index to i32
    %value = arith.maximumf %a, %best : f32
    %takes = arith.cmpf ogt, %a, %best : f32
    %position = arith.select %takes, %here, %where : i32
    linalg.yield %value, %position : f32, i32
  } -> (!values, !positions)
  return %0#0, %0#1 : !values, !positions
}

// The last of the least numbers.
func.func private @last_minimum(%x: !rows, %v: !values, %p: !positions) -> (!values, !positions) {
  %0:2 = linalg.generic #rows ins(%x : !rows) outs(%v, %p : !values, !positions) {
  ^bb0(%a: f32, %best: f32, %where: i32):
    %i = linalg.index 1 : index
    %here = arith.index_cast %i : index to i32
    %keeps = arith.cmpf ugt, %a, %best : f32
    %value = arith.select %keeps, %best, %a : f32
    %position = arith.select %keeps, %where, %here : i32
    linalg.yield %value, %position : f32, i32
  } -> (!values, !positions)
  return %0#0, %0#1 : !values, !positions
}

// Equal numbers go by position, but the last NaN wins.
func.func private @by_position(%x: !rows, %v: !values, %p: !positions) -> (!values, !positions) {
  %0:2 = linalg.generic #rows ins(%x : !rows) outs(%v, %p : !values, !positions) {
  ^bb0(%a: f32, %best: f32, %where: i32):
    %i = linalg.index 1 : index
    %here = arith.index_cast %i : index to i32
    %greater = arith.cmpf ogt, %a, %best : f32
    %nan = arith.cmpf une, %a, %a : f32
    %better = arith.ori %greater, %nan : i1
    %equal = arith.cmpf oeq, %a, %best : f32
    %lower = arith.cmpi slt, %here, %where : i32
    %tie = arith.andi %equal, %lower : i1
    %takes = arith.ori %better, %tie : i1
    %value = arith.select %better, %a, %best : f32
    %position = arith.select %takes, %here, %where : i32
    linalg.yield %value, %position : f32, i32
  } -> (!values, !positions)
  return %0#0, %0#1 : !values, !positions
}

// Over two loops, as unsigned, with positions that are data.
func.func private @labelled(%x: tensor<2x3xi8>, %labels: tensor<2x3xi32>) -> tensor<i32> {
  %v = arith.constant dense<0> : tensor<i8>
  %p = arith.constant dense<-1> : tensor<i32>
  %0:2 = linalg.reduce ins(%x, %labels : tensor<2x3xi8>, tensor<2x3xi32>) outs(%v, %p : tensor<i8>, tensor<i32>) dimensions = [0, 1]
      (%a: i8, %here: i32, %best: i8, %where: i32) {
    %takes = arith.cmpi ult, %best, %a : i8
    %value = arith.select %takes, %a, %best : i8
    %position = arith.select %takes, %here, %where : i32
    linalg.yield %value, %position : i8, i32
  }
  return %0#1 : tensor<i32>
}

func.func @main() -> (!values, !positions, !values, !positions, !values, !positions, !positions, !positions, tensor<i32>) {
  %x = arith.constant dense<[[1.0, 3.0, 3.0, 1.0],
                             [2.0, 0x7FC00000, 5.0, 0x7FC00000],
                             [0xFF800000, 0xFF800000, 0xFF800000, 0xFF800000],
                             [4.0, 2.0, 4.0, 3.0],
                             [0x7FC00000, 0x7FC00000, 0x7FC00000, 0x7FC00000]]> : !rows
  %low = arith.constant dense<[0.0, 0.0, 0xFF800000, 4.0, 0.0]> : !values
  %high = arith.constant dense<0x7F800000> : !values
  %p = arith.constant dense<9> : !positions
  // CHECK: = [3, nan, -inf, 4, nan]
  // CHECK: = [1, 0, 9, 9, 9]
  %0:2 = call @maximum(%x, %low, %p) : (!rows, !values, !positions) -> (!values, !positions)
  // CHECK: = [1, 2, -inf, 2, inf]
  // CHECK: = [3, 0, 3, 1, 9]
  %1:2 = call @last_minimum(%x, %high, %p) : (!rows, !values, !positions) -> (!values, !positions)
  // CHECK: = [3, nan, -inf, 4, nan]
  // CHECK: = [1, 3, 0, 0, 3]
  %2:2 = call @by_position(%x, %low, %p) : (!rows, !values, !positions) -> (!values, !positions)
  // CHECK: = [1, 1, 0, 0, 0]
  %3 = tosa.argmax %x {axis = 1 : i32} : (!rows) -> !positions
  // CHECK: = [1, 2, 0, 0, 0]
  %4 = tosa.argmax %x {axis = 1 : i32, nan_mode = IGNORE} : (!rows) -> !positions
  %bytes = arith.constant dense<[[1, 127, -2], [-2, 0, -3]]> : tensor<2x3xi8>
  %labels = arith.constant dense<[[10, 20, 30], [5, 50, 60]]> : tensor<2x3xi32>
  // CHECK: = [30]
  %5 = call @labelled(%bytes, %labels) : (tensor<2x3xi8>, tensor<2x3xi32>) -> tensor<i32>
  return %0#0, %0#1, %1#0, %1#1, %2#0, %2#1, %3, %4, %5
      : !values, !positions, !values, !positions, !values, !positions, !positions, !positions, tensor<i32>
}
