// RUN: postfuse-translate --to-onednn %s --entry=rounds | FileCheck %s --check-prefix=ROUNDS
// RUN: postfuse-translate --to-onednn %s --entry=mirrors | FileCheck %s --check-prefix=MIRRORS
// RUN: not postfuse-translate --to-onednn %s --entry=wide 2>&1 | FileCheck %s --check-prefix=WIDE
// RUN: not postfuse-translate --to-onednn %s --entry=wraps 2>&1 | FileCheck %s --check-prefix=WRAPS
// RUN: not postfuse-translate --to-onednn %s --entry=twice 2>&1 | FileCheck %s --check-prefix=TWICE
// RUN: not postfuse-translate --to-onednn %s --entry=angle 2>&1 | FileCheck %s --check-prefix=ANGLE
// RUN: not postfuse-translate --to-onednn %s --entry=counts --no-fold 2>&1 | FileCheck %s --check-prefix=COUNTS
// RUN: not postfuse-translate --to-onednn %s --entry=slopes 2>&1 | FileCheck %s --check-prefix=SLOPES
// RUN: postfuse-translate --to-onednn %s --entry=slopes_last | FileCheck %s --check-prefix=SLOPES-LAST
// RUN: echo "--matmul --attr-post-ops=prelu:6 2x3x8:2x8x4" | postfuse-translate --from-onednn - \
// RUN:   | FileCheck %s --check-prefix=SLOPES-BACK
// RUN: postfuse-translate --to-onednn %s --entry=nothing | FileCheck %s --check-prefix=NOTHING
// RUN: postfuse-translate --to-onednn %s --entry=two_sums | FileCheck %s --check-prefix=TWO-SUMS
// RUN: not postfuse-translate --to-onednn %s --entry=turned_sum 2>&1 | FileCheck %s --check-prefix=TURNED-SUM

!f = tensor<4x8xf32>
!i = tensor<4x8xi32>
!b = tensor<4x8xi8>

// ROUNDS: --attr-post-ops=linear:0.25:-0.375+round+mul:f32:2{{$}}
func.func @rounds(%x: !b, %w: tensor<8x8xi8>, %scale: tensor<8xf32>) -> !f {
  %0 = postfuse.inner_product %x, %w : !b, tensor<8x8xi8> -> !i
  %1 = postfuse.shift right %0 by 2 : !i
  %2 = postfuse.reorder %1 : !i -> !f
  %3 = postfuse.binary mul %2, %scale : !f, tensor<8xf32> -> !f
  return %3 : !f
}

// MIRRORS: --attr-post-ops=tanh+linear:-1:-0+add:f32:1{{$}}
func.func @mirrors(%x: !f, %row: tensor<4x1xf32>) -> !f {
  %0 = postfuse.eltwise tanh %x : !f
  %1 = postfuse.binary sub %row, %0 : tensor<4x1xf32>, !f -> !f
  return %1 : !f
}

// WIDE: cannot express shift right: it has no shift, and no linear is exact
func.func @wide(%x: !i) -> !i {
  %0 = postfuse.shift right %x by 3 : !i
  return %0 : !i
}

// WRAPS: cannot express binary add: its value lies in [-256, 254] and wraps to s8
func.func @wraps(%x: !b, %y: !b) -> !b {
  %0 = postfuse.binary add %x, %y : !b, !b -> !b
  return %0 : !b
}

// TWICE: it reads a value that is used 2 times
func.func @twice(%x: !f) -> !f {
  %0 = postfuse.eltwise exp %x : !f
  %1 = postfuse.binary add %0, %x : !f, !f -> !f
  return %1 : !f
}

// ANGLE: cannot express binary atan2: it has no such algorithm
func.func @angle(%x: !f, %y: !f) -> !f {
  %0 = postfuse.binary atan2 %x, %y : !f, !f -> !f
  return %0 : !f
}

// COUNTS: cannot express iota
func.func @counts() -> !i {
  %0 = postfuse.iota axis 1 : !i
  return %0 : !i
}

// NOTHING: --attr-post-ops={{$}}
func.func @nothing(%x: !f) -> !f {
  %0 = postfuse.chain -> !f {
    postfuse.yield %x : !f
  }
  return %0 : !f
}

// The destination holds only one of the two.
// TWO-SUMS: --attr-post-ops=sum:0.5+add:f32:3{{$}}
func.func @two_sums(%x: !f, %first: !f, %second: !f) -> !f {
  %0 = postfuse.sum %x, %first scale 0.5 : !f, !f
  %1 = postfuse.sum %0, %second : !f, !f
  return %1 : !f
}

// TURNED-SUM: a sum reads the destination, and this one reads a tensor in another layout
func.func @turned_sum(%x: !f, %old: tensor<4x8xf32, #postfuse.tag<"ba">>) -> !f {
  %0 = postfuse.sum %x, %old scale 0.5 : !f, tensor<4x8xf32, #postfuse.tag<"ba">>
  return %0 : !f
}

// oneDNN reads the weights of a prelu with channels last.
// SLOPES: they need the layout #postfuse.tag<"acb">
// SLOPES-LAST: --attr-post-ops=prelu:6{{$}}
// SLOPES-BACK: %post_op0: tensor<1x3x4xf32, #postfuse.tag<"acb">>
!cube = tensor<2x3x4xf32>
!last = tensor<1x3x4xf32, #postfuse.tag<"acb">>
func.func @slopes(%x: !cube, %slopes: tensor<3x4xf32>) -> !cube {
  %0 = postfuse.binary prelu %x, %slopes : !cube, tensor<3x4xf32> -> !cube
  return %0 : !cube
}

func.func @slopes_last(%x: !cube, %slopes: !last) -> !cube {
  %0 = postfuse.binary prelu %x, %slopes : !cube, !last -> !cube
  return %0 : !cube
}
