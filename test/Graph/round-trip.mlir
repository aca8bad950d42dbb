// The custom syntax, the generic syntax and bytecode all keep every op as it is.

// RUN: postfuse-opt %s | postfuse-opt | FileCheck %s
// RUN: postfuse-opt %s --mlir-print-op-generic | postfuse-opt | FileCheck %s
// RUN: postfuse-opt %s --emit-bytecode | postfuse-opt | FileCheck %s

!floats = tensor<4xf32>
!integers = tensor<4xi32>

// CHECK-LABEL: @layouts(
// CHECK-SAME: tensor<1x17x3x3xf32, #postfuse.tag<"nChw16c">> {postfuse.constant}
// CHECK-SAME: tensor<?x5xui4, #postfuse.strides<8, 1>>
// CHECK-SAME: tensor<3x5xi8, #postfuse.strides<0, 1>>
// CHECK-SAME: tensor<f32, #postfuse.strides<>>
func.func private @layouts(
    tensor<1x17x3x3xf32, #postfuse.tag<"nChw16c">> {postfuse.constant},
    tensor<?x5xui4, #postfuse.strides<8, 1>>,
    tensor<3x5xi8, #postfuse.strides<0, 1>>,
    tensor<f32, #postfuse.strides<>>)

// CHECK-LABEL: @eltwise
func.func @eltwise(%x: !floats) {
  // CHECK-NEXT: eltwise relu %arg0 : tensor<4xf32>{{$}}
  %0 = postfuse.eltwise relu %x alpha 0.0 : !floats -> !floats
  // CHECK-NEXT: eltwise linear %arg0 alpha 0.5 beta -0.25 fast : tensor<4xf32>{{$}}
  %1 = postfuse.eltwise linear %x alpha 0.5 beta -0.25 fast : !floats
  // CHECK-NEXT: eltwise abs %arg0 : tensor<4xf32> -> tensor<4xf32, #postfuse.strides<2>>
  %2 = postfuse.eltwise abs %x : !floats -> tensor<4xf32, #postfuse.strides<2>>
  return
}

// CHECK-LABEL: @exact_floats
func.func @exact_floats(%x: !floats) {
  // CHECK-NEXT: alpha 3.0 beta -0.0 :
  %0 = postfuse.eltwise linear %x alpha 3.0 beta -0.0 : !floats
  // CHECK-NEXT: alpha -inf beta inf :
  %1 = postfuse.eltwise clip %x alpha 0xFF800000 beta inf : !floats
  // CHECK-NEXT: alpha 3.0517578e-05 beta 0.1 :
  %2 = postfuse.eltwise linear %x alpha 0x38000000 beta 0.1 : !floats
  // CHECK-NEXT: alpha 1.0e-45 beta 3.4028235e+38 :
  %3 = postfuse.eltwise linear %x alpha 0x00000001 beta 0x7F7FFFFF : !floats
  // Read through f64, 7.038531e-26 would come back as its neighbour.
  // CHECK-NEXT: alpha 7.038530691851209e-26 beta 0x7FC00001 :
  %4 = postfuse.eltwise linear %x alpha 0x15AE43FD beta 0x7FC00001 : !floats
  return
}

// CHECK-LABEL: @binary
func.func @binary(%x: tensor<?x1xf32>, %y: !floats) {
  // CHECK-NEXT: binary add %arg0, %arg1 fast : tensor<?x1xf32>, tensor<4xf32> -> tensor<3x4xf32>
  %0 = postfuse.binary add %x, %y fast : tensor<?x1xf32>, !floats -> tensor<3x4xf32>
  // CHECK-NEXT: binary lt %arg1, %arg1 : tensor<4xf32>, tensor<4xf32> -> tensor<4xi1>
  %1 = postfuse.binary lt %y, %y : !floats, !floats -> tensor<4xi1>
  // CHECK-NEXT: select %1, %arg0, %arg1 : tensor<4xi1>, tensor<?x1xf32>, tensor<4xf32> -> tensor<?x4xf32>
  %2 = postfuse.select %1, %x, %y : tensor<4xi1>, tensor<?x1xf32>, !floats -> tensor<?x4xf32>
  return
}

// CHECK-LABEL: @sum
func.func @sum(%x: !floats, %old: tensor<4xui8>) {
  // CHECK-NEXT: sum %arg0, %arg1 : tensor<4xf32>, tensor<4xui8>{{$}}
  %0 = postfuse.sum %x, %old scale 1.0 zero_point 0 : !floats, tensor<4xui8>
  // CHECK-NEXT: sum %arg0, %arg1 scale 0.5 zero_point -3 : tensor<4xf32>, tensor<4xui8>{{$}}
  %1 = postfuse.sum %x, %old scale 0.5 zero_point -3 : !floats, tensor<4xui8>
  return
}

// CHECK-LABEL: @shift
func.func @shift(%x: !integers, %n: tensor<2x1xi8>) {
  // CHECK-NEXT: shift right %arg0 by 15 : tensor<4xi32>{{$}}
  %0 = postfuse.shift right %x by 15 rounding floor : !integers
  // CHECK-NEXT: shift logical_right %arg0 by 0 rounding half_even : tensor<4xi32>{{$}}
  %1 = postfuse.shift logical_right %x by 0 rounding half_even : !integers
  // CHECK-NEXT: shift left %arg0 by %arg0 : tensor<4xi32>, tensor<4xi32>{{$}}
  %2 = postfuse.shift left %x by %x : !integers, !integers
  // CHECK-NEXT: shift right %arg0 by %arg1 rounding half_up : tensor<4xi32>, tensor<2x1xi8> -> tensor<2x4xi32>
  %3 = postfuse.shift right %x by %n rounding half_up : !integers, tensor<2x1xi8> -> tensor<2x4xi32>
  // CHECK-NEXT: fixed_point_multiply %arg0 by %0 shift %arg1 rounding double : tensor<4xi32>, tensor<4xi32>, tensor<2x1xi8> -> tensor<2x4xi32>
  %4 = postfuse.fixed_point_multiply %x by %0 shift %n rounding double
      : !integers, !integers, tensor<2x1xi8> -> tensor<2x4xi32>
  return
}

// CHECK-LABEL: @conversions
func.func @conversions(%x: !floats, %scale: tensor<2xf16>, %zero: tensor<i8>) {
  // CHECK-NEXT: reorder %arg0 saturate : tensor<4xf32> -> tensor<4xf8E5M2>
  %0 = postfuse.reorder %x saturate : !floats -> tensor<4xf8E5M2>
  // CHECK-NEXT: reorder %arg0 input_scale(%arg1 : tensor<2xf16>) input_zero_point(%arg2 : tensor<i8>)
  // CHECK-SAME: output_scale(%arg0 : tensor<4xf32>) output_zero_point(%arg2 : tensor<i8>)
  // CHECK-SAME: previous(%0 : tensor<4xf8E5M2>) beta 0.25 : tensor<4xf32> -> tensor<4xi4>
  %1 = postfuse.reorder %x beta 0.25 previous(%0 : tensor<4xf8E5M2>)
      output_zero_point(%zero : tensor<i8>) output_scale(%x : !floats)
      input_zero_point(%zero : tensor<i8>) input_scale(%scale : tensor<2xf16>)
      : !floats -> tensor<4xi4>
  // CHECK-NEXT: cast %arg0 : tensor<4xf32> -> tensor<4xui64>
  %2 = postfuse.cast %x : !floats -> tensor<4xui64>
  // CHECK-NEXT: bitcast %arg0 : tensor<4xf32> -> tensor<4xi32>
  %3 = postfuse.bitcast %x : !floats -> !integers
  return
}

// CHECK-LABEL: @movement
func.func @movement(%x: tensor<?x8xi8>, %value: tensor<i8>, %n: index) {
  // CHECK-NEXT: shuffle %arg0 axis 1 groups 4 : tensor<?x8xi8>{{$}}
  %0 = postfuse.shuffle %x axis 1 groups 4 : tensor<?x8xi8>
  // CHECK-NEXT: shuffle %arg0 axis 0 groups 3 inverse : tensor<?x8xi8> -> tensor<?x8xi8, #postfuse.tag<"ba">>
  %1 = postfuse.shuffle %x axis 0 groups 3 inverse : tensor<?x8xi8> -> tensor<?x8xi8, #postfuse.tag<"ba">>
  // CHECK-NEXT: transpose %arg0 [1, 0] : tensor<?x8xi8> -> tensor<8x?xi8>
  %2 = postfuse.transpose %x [1, 0] : tensor<?x8xi8> -> tensor<8x?xi8>
  // CHECK-NEXT: reshape %arg0 extents(%arg2) : tensor<?x8xi8> -> tensor<?xi8>
  %3 = postfuse.reshape %x extents(%n) : tensor<?x8xi8> -> tensor<?xi8>
  // CHECK-NEXT: broadcast %arg1 : tensor<i8> -> tensor<0x3xi8>
  %4 = postfuse.broadcast %value : tensor<i8> -> tensor<0x3xi8>
  // CHECK-NEXT: pad %arg0 with %arg1 low [1, 0] extents(%arg2) : tensor<?x8xi8>, tensor<i8> -> tensor<?x9xi8>
  %5 = postfuse.pad %x with %value low [1, 0] extents(%n) : tensor<?x8xi8>, tensor<i8> -> tensor<?x9xi8>
  // CHECK-NEXT: slice %arg0 offsets [0, 7] steps [1, -2] extents(%arg2) : tensor<?x8xi8> -> tensor<?x4xi8>
  %6 = postfuse.slice %x offsets [0, 7] steps [1, -2] extents(%n) : tensor<?x8xi8> -> tensor<?x4xi8>
  return
}

// CHECK-LABEL: @products
func.func @products(%x: tensor<2x3x8xui8>, %w: tensor<1x8x4xi4>, %scale: tensor<2x4xf32>, %zero: tensor<i32>) {
  // CHECK-NEXT: inner_product %arg0, %arg0 : tensor<2x3x8xui8>, tensor<2x3x8xui8> -> tensor<2x2xi32>
  %0 = postfuse.inner_product %x, %x : tensor<2x3x8xui8>, tensor<2x3x8xui8> -> tensor<2x2xi32>
  // CHECK-NEXT: inner_product %arg0, %arg1 axes "bmk,bkn->bmn" bias(%arg3 : tensor<i32>)
  // CHECK-SAME: source_zero_point(%arg3 : tensor<i32>) weights_scale(%arg2 : tensor<2x4xf32>) : tensor
  %1 = postfuse.inner_product %x, %w axes "bmk,bkn->bmn"
      weights_scale(%scale : tensor<2x4xf32>) source_zero_point(%zero : tensor<i32>) bias(%zero : tensor<i32>)
      : tensor<2x3x8xui8>, tensor<1x8x4xi4> -> tensor<2x3x4xbf16>
  // CHECK-NEXT: reduce max %arg0 axes [0, 2] : tensor<2x3x8xui8> -> tensor<1x3x1xui8>
  %2 = postfuse.reduce max %x axes [0, 2] : tensor<2x3x8xui8> -> tensor<1x3x1xui8>
  return
}

// CHECK-LABEL: @quantize_weights
func.func @quantize_weights(%w: tensor<100x70xf32>, %scale: tensor<70xf32>) {
  // CHECK-NEXT: quantize_weights %arg0 scale(%arg1 : tensor<70xf32>) axes [0] rnn zero_point
  // CHECK-SAME: -> tensor<100x70xi8>, tensor<70xf32>, tensor<70xi32>
  %0:3 = postfuse.quantize_weights %w scale(%scale : tensor<70xf32>) axes [0] zero_point rnn
      : tensor<100x70xf32> -> tensor<100x70xi8>, tensor<70xf32>, tensor<70xi32>
  // 128 x 128 bytes of weights, then 128 sums.
  // CHECK-NEXT: quantize_weights %arg0 axes [0] s8s8 appended "BA16a64b4a" : tensor<100x70xf32> -> tensor<16896xi8>
  %1 = postfuse.quantize_weights %w axes [0] s8s8 appended "BA16a64b4a" : tensor<100x70xf32> -> tensor<16896xi8>
  return
}

// CHECK-LABEL: @chain
func.func @chain(%x: !floats) {
  // CHECK-NEXT: %0:2 = postfuse.chain -> tensor<4xf32>, tensor<4xi32> {
  // CHECK-NEXT:   %1 = postfuse.eltwise exp %arg0
  // CHECK-NEXT:   %2 = postfuse.cast %1
  // CHECK-NEXT:   postfuse.yield %1, %2 : tensor<4xf32>, tensor<4xi32>
  %0:2 = postfuse.chain -> !floats, !integers {
    %1 = postfuse.eltwise exp %x : !floats
    %2 = postfuse.cast %1 : !floats -> !integers
    postfuse.yield %1, %2 : !floats, !integers
  }
  return
}
