// Only upstream's programs see the output.
// RUN: postfuse-opt %s --postfuse-fuse --postfuse-to-linalg \
// RUN:   | mlir-opt --one-shot-bufferize=bufferize-function-boundaries \
// RUN:       --convert-linalg-to-loops --expand-strided-metadata --lower-affine \
// RUN:       --convert-scf-to-cf --convert-to-llvm --reconcile-unrealized-casts \
// RUN:   | mlir-runner --entry-point-result=void --shared-libs=%host_libraries \
// RUN:   | FileCheck %s

func.func private @printMemrefI32(tensor<*xi32> {bufferization.access = "read"})

func.func @print(%x: tensor<?xi32>) {
  %any = tensor.cast %x : tensor<?xi32> to tensor<*xi32>
  call @printMemrefI32(%any) : (tensor<*xi32>) -> ()
  return
}

func.func @main() {
  %c4 = arith.constant 4 : index

  // CHECK: [0, 0, 127, 127]
  %x = arith.constant dense<[[1, 2], [200, 255]]> : tensor<2x2xui8>
  %w = arith.constant dense<[[-3, 1], [7, -4]]> : tensor<2x2xi8>
  %0 = postfuse.inner_product %x, %w : tensor<2x2xui8>, tensor<2x2xi8> -> tensor<2x2xi32>
  %1 = postfuse.eltwise square %0 : tensor<2x2xi32>
  %2 = postfuse.shift right %1 by 1 : tensor<2x2xi32>
  %3 = postfuse.reorder %2 : tensor<2x2xi32> -> tensor<2x2xi8>
  %4 = postfuse.cast %3 : tensor<2x2xi8> -> tensor<2x2xi32>
  %5 = postfuse.reshape %4 extents(%c4) : tensor<2x2xi32> -> tensor<?xi32>
  call @print(%5) : (tensor<?xi32>) -> ()

  // Each of these would trap or be poison in arith.
  // CHECK: [0, -2147483648, 2147483647, 0]
  %a = arith.constant dense<[7, -2147483648]> : tensor<2xi32>
  %b = arith.constant dense<[0, -1]> : tensor<2xi32>
  %f = arith.constant dense<[1.0e20, 0x7FC00000]> : tensor<2xf32>
  %6 = postfuse.binary div %a, %b : tensor<2xi32>, tensor<2xi32> -> tensor<2xi32>
  %7 = postfuse.cast %f : tensor<2xf32> -> tensor<2xi32>
  %8 = postfuse.concat %6, %7 axis 0 : tensor<2xi32>, tensor<2xi32> -> tensor<4xi32>
  %9 = tensor.cast %8 : tensor<4xi32> to tensor<?xi32>
  call @print(%9) : (tensor<?xi32>) -> ()

  // CHECK: [448, -2, -2, 448]
  %table = arith.constant dense<[448.0, 1.0, -2.0]> : tensor<3xf8E4M3FN>
  %ids = arith.constant dense<[-5, 2, 99, 0]> : tensor<4xi64>
  %10 = postfuse.gather %table, %ids axis 0 : tensor<3xf8E4M3FN>, tensor<4xi64> -> tensor<4xf8E4M3FN>
  %11 = postfuse.cast %10 : tensor<4xf8E4M3FN> -> tensor<4xi32>
  %12 = tensor.cast %11 : tensor<4xi32> to tensor<?xi32>
  call @print(%12) : (tensor<?xi32>) -> ()
  return
}
