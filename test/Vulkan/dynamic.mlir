// One function at extents that choose different variants: few rows or tiles,
// with 16-byte accesses or without.

// RUN: postfuse-run %s --target=reference --entry=few --output=%t.x.npy --output=%t.w.npy
// RUN: %check_on_each_driver --input=%t.x.npy --input=%t.w.npy
// RUN: postfuse-run %s --target=reference --entry=aligned --output=%t.x.npy --output=%t.w.npy
// RUN: %check_on_each_driver --input=%t.x.npy --input=%t.w.npy
// RUN: postfuse-run %s --target=reference --entry=unaligned --output=%t.x.npy --output=%t.w.npy
// RUN: %check_on_each_driver --input=%t.x.npy --input=%t.w.npy

func.func @main(%x: tensor<?x?xi8>, %w: tensor<?x?xi8>)
    -> (tensor<?x?xi32>, tensor<?x?xi8>, tensor<?x1xi8>) {
  %product = postfuse.inner_product %x, %w
      : tensor<?x?xi8>, tensor<?x?xi8> -> tensor<?x?xi32>
  %turned = postfuse.transpose %w [1, 0] : tensor<?x?xi8> -> tensor<?x?xi8>
  %largest = postfuse.reduce max %x axes [1] : tensor<?x?xi8> -> tensor<?x1xi8>
  return %product, %turned, %largest
      : tensor<?x?xi32>, tensor<?x?xi8>, tensor<?x1xi8>
}

// These only make random inputs.

func.func @few(%x: tensor<3x32xi8>, %w: tensor<20x32xi8>)
    -> (tensor<3x32xi8>, tensor<20x32xi8>) {
  return %x, %w : tensor<3x32xi8>, tensor<20x32xi8>
}

func.func @aligned(%x: tensor<48x80xi8>, %w: tensor<64x80xi8>)
    -> (tensor<48x80xi8>, tensor<64x80xi8>) {
  return %x, %w : tensor<48x80xi8>, tensor<64x80xi8>
}

func.func @unaligned(%x: tensor<35x77xi8>, %w: tensor<67x77xi8>)
    -> (tensor<35x77xi8>, tensor<67x77xi8>) {
  return %x, %w : tensor<35x77xi8>, tensor<67x77xi8>
}
