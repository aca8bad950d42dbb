// Gathers whose data has an extent that is not plainly the result's.

// RUN: postfuse-run %s --target=reference --entry=inputs --output=%t.x.npy --output=%t.y.npy
// RUN: postfuse-run %s --entry=joined --input=%t.x.npy --input=%t.y.npy | FileCheck %s
// RUN: postfuse-run %s --entry=empty --check

func.func @inputs() -> (tensor<1x2xi8>, tensor<2x2xi8>) {
  %x = arith.constant dense<[[1, 2]]> : tensor<1x2xi8>
  %y = arith.constant dense<[[3, 4], [5, 6]]> : tensor<2x2xi8>
  return %x, %y : tensor<1x2xi8>, tensor<2x2xi8>
}

// Only the call shows that the rows add up to 3.
// CHECK: result 0: tensor<3x1xi8> = [2, 3, 6]
func.func @joined(%x: tensor<?x2xi8>, %y: tensor<?x2xi8>) -> tensor<3x1xi8> {
  %data = postfuse.concat %x, %y axis 0
      : tensor<?x2xi8>, tensor<?x2xi8> -> tensor<?x2xi8>
  %picks = arith.constant dense<[[1], [0], [1]]> : tensor<3x1xi32>
  %0 = postfuse.gather %data, %picks axis 1
      : tensor<?x2xi8>, tensor<3x1xi32> -> tensor<3x1xi8>
  return %0 : tensor<3x1xi8>
}

// The data is empty, but its scales are not.
func.func @empty(%none: tensor<2x0xi32>, %scales: tensor<2x1xf32>,
    %picks: tensor<4x0xi64>) -> tensor<4x0xbf16> {
  %scaled = postfuse.reorder %none output_scale(%scales : tensor<2x1xf32>)
      : tensor<2x0xi32> -> tensor<2x0xi8>
  %wide = postfuse.reorder %scaled : tensor<2x0xi8> -> tensor<2x0xbf16>
  %0 = postfuse.gather %wide, %picks axis 0
      : tensor<2x0xbf16>, tensor<4x0xi64> -> tensor<4x0xbf16>
  return %0 : tensor<4x0xbf16>
}
