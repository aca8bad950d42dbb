// Gather, iota and concat at extents that arrive with the call, 0 among them.

// RUN: postfuse-run %s --target=reference --entry=some --output=%t.x.npy --output=%t.y.npy --output=%t.i.npy
// RUN: postfuse-run %s --check --input=%t.x.npy --input=%t.y.npy --input=%t.i.npy
// RUN: postfuse-run %s --target=reference --entry=none --output=%t.x.npy --output=%t.y.npy --output=%t.i.npy
// RUN: postfuse-run %s --check --input=%t.x.npy --input=%t.y.npy --input=%t.i.npy

// RUN: postfuse-compile %s -o %t.pfm
// RUN: postfuse-exec %t.pfm --input=%t.x.npy --input=%t.y.npy --input=%t.i.npy

!t = tensor<?x?xf32>
!ids = tensor<?x1xi8>

func.func @main(%x: !t, %y: !t, %ids: !ids) -> (!t, !t, !t, tensor<?xi32>) {
  %shifted = postfuse.eltwise linear %x alpha 2.0 beta 1.0 : !t
  %picked = postfuse.gather %shifted, %ids axis 0 : !t, !ids -> !t
  %plain = postfuse.gather %x, %ids axis 0 : !t, !ids -> !t
  %negated = postfuse.eltwise negate %y : !t
  %joined = postfuse.concat %x, %negated, %x axis 0 : !t, !t, !t -> !t
  %first = arith.constant 0 : index
  %rows = tensor.dim %joined, %first : !t
  %order = postfuse.iota axis 0 extents(%rows) : tensor<?xi32>
  return %picked, %plain, %joined, %order : !t, !t, !t, tensor<?xi32>
}

func.func @some(%x: tensor<70x36xf32>, %y: tensor<3x36xf32>, %ids: tensor<19x1xi8>)
    -> (tensor<70x36xf32>, tensor<3x36xf32>, tensor<19x1xi8>) {
  return %x, %y, %ids : tensor<70x36xf32>, tensor<3x36xf32>, tensor<19x1xi8>
}

func.func @none(%x: tensor<0x5xf32>, %y: tensor<1x5xf32>, %ids: tensor<4x1xi8>)
    -> (tensor<0x5xf32>, tensor<1x5xf32>, tensor<4x1xi8>) {
  return %x, %y, %ids : tensor<0x5xf32>, tensor<1x5xf32>, tensor<4x1xi8>
}
