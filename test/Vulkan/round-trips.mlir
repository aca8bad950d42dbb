// Lavapipe shortens conversions there and back, unless it cannot see that they
// are that.

// RUN: postfuse-run %s --target=reference --entry=inputs --output=%t.n.npy --output=%t.h.npy
// RUN: %check_on_each_driver --input=%t.n.npy --input=%t.h.npy

!integers = tensor<4xi32>
!floats = tensor<4xf32>
!halves = tensor<4xf16>

func.func @inputs() -> (!integers, !halves) {
  %n = arith.constant dense<[-1, 2049, 70000, -3]> : !integers
  %h = arith.constant dense<[1.001, 33.03, -7.3, 0.3]> : !halves
  return %n, %h : !integers, !halves
}

func.func @main(%n: !integers, %h: !halves)
    -> (!integers, !integers, tensor<4xi16>) {
  // An integer has no -0.
  %float = postfuse.cast %n : !integers -> !floats
  %small = postfuse.eltwise linear %float alpha 0.125 beta -0.0 : !floats
  %byte = postfuse.reorder %small : !floats -> tensor<4xi8>
  %whole = postfuse.cast %byte : tensor<4xi8> -> !floats
  %0 = postfuse.bitcast %whole : !floats -> !integers

  // An f16 rounds and overflows.
  %half = postfuse.cast %n : !integers -> !halves
  %wide = postfuse.cast %half : !halves -> !floats
  %1 = postfuse.bitcast %wide : !floats -> !integers

  // The product is rounded before the difference.
  %square = postfuse.binary mul %h, %h : !halves, !halves -> !halves
  %difference = postfuse.binary sub %square, %h : !halves, !halves -> !halves
  %2 = postfuse.bitcast %difference : !halves -> tensor<4xi16>
  return %0, %1, %2 : !integers, !integers, tensor<4xi16>
}
