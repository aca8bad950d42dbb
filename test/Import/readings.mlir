// Ops whose operands or loops could be read in more than one way. The values are
// those of upstream's lowering to loops.
// RUN: postfuse-opt %s --postfuse-import | not grep -E 'linalg\.|tosa\.|math\.'
// RUN: postfuse-run %s --target=reference | FileCheck %s
// RUN: postfuse-run %s --no-fold | FileCheck %s

// Of equal terms the first in the order of the loops wins, however the operand
// is laid out.
func.func private @first_maximum(%x: tensor<2x2xi32>) -> tensor<i32> {
  %zero = arith.constant dense<0> : tensor<i32>
  %0:2 = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> ()>, affine_map<(i, j) -> ()>],
      iterator_types = ["reduction", "reduction"]}
      ins(%x : tensor<2x2xi32>) outs(%zero, %zero : tensor<i32>, tensor<i32>) {
  ^bb0(%a: i32, %best: i32, %where: i32):
    %j = linalg.index 1 : index
    %here = arith.index_cast %j : index to i32
    %takes = arith.cmpi sgt, %a, %best : i32
    %value = arith.select %takes, %a, %best : i32
    %position = arith.select %takes, %here, %where : i32
    linalg.yield %value, %position : i32, i32
  } -> (tensor<i32>, tensor<i32>)
  return %0#1 : tensor<i32>
}

func.func @main() -> (tensor<i32>, tensor<2xi8>, tensor<2xi8>, tensor<2xf16>, tensor<2xi8>, tensor<2xui8>,
    tensor<2x1xf32>) {
  %ties = arith.constant dense<[[1, 5], [5, 1]]> : tensor<2x2xi32>
  // CHECK: result 0: tensor<i32> = [1]
  %0 = call @first_maximum(%ties) : (tensor<2x2xi32>) -> tensor<i32>

  %truths = arith.constant dense<[true, false]> : tensor<2xi1>
  // CHECK: result 1: tensor<2xi8> = [-1, 0]
  %signed = arith.index_cast %truths : tensor<2xi1> to tensor<2xindex>
  %1 = arith.index_cast %signed : tensor<2xindex> to tensor<2xi8>
  // CHECK: result 2: tensor<2xi8> = [1, 0]
  %unsigned = arith.index_castui %truths : tensor<2xi1> to tensor<2xindex>
  %2 = arith.index_cast %unsigned : tensor<2xindex> to tensor<2xi8>

  // The square of 512 is no f16, but its reciprocal is.
  // CHECK: result 3: tensor<2xf16> = [3.8146973e-06, 0.25]
  %bases = arith.constant dense<[512.0, -2.0]> : tensor<2xf16>
  %exponents = arith.constant dense<-2> : tensor<2xi32>
  %3 = math.fpowi %bases, %exponents : tensor<2xf16>, tensor<2xi32>

  // A rescale takes signedness from its attributes, and not from its types.
  %half = "tosa.const"() {values = dense<1073741824> : tensor<1xi32>} : () -> tensor<1xi32>
  %shift = "tosa.const"() {values = dense<31> : tensor<1xi8>} : () -> tensor<1xi8>
  %zero = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %unsigned_zero = "tosa.const"() {values = dense<0> : tensor<1xui8>} : () -> tensor<1xui8>
  %bytes = "tosa.const"() {values = dense<[200, 20]> : tensor<2xui8>} : () -> tensor<2xui8>
  // CHECK: result 4: tensor<2xi8> = [-28, 10]
  %4 = tosa.rescale %bytes, %half, %shift, %unsigned_zero, %zero
      {scale32 = true, rounding_mode = SINGLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false}
      : (tensor<2xui8>, tensor<1xi32>, tensor<1xi8>, tensor<1xui8>, tensor<1xi8>) -> tensor<2xi8>
  // CHECK: result 5: tensor<2xui8> = [242, 5]
  %5 = tosa.rescale %4, %half, %shift, %zero, %unsigned_zero
      {scale32 = true, rounding_mode = SINGLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false}
      : (tensor<2xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xui8>) -> tensor<2xui8>

  // CHECK: result 6: tensor<2x1xf32> = [-inf, 1]
  %column = arith.constant dense<[[0xFF800000], [1.0]]> : tensor<2x1xf32>
  %6 = tosa.reduce_max %column {axis = 1 : i32} : (tensor<2x1xf32>) -> tensor<2x1xf32>

  return %0, %1, %2, %3, %4, %5, %6
      : tensor<i32>, tensor<2xi8>, tensor<2xi8>, tensor<2xf16>, tensor<2xi8>, tensor<2xui8>, tensor<2x1xf32>
}
