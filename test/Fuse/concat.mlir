// A concat is part of one kernel, or is filled in place by several.

// RUN: postfuse-opt %s --postfuse-fuse --postfuse-lower | FileCheck %s
// RUN: postfuse-run %s --entry=rotate --check
// RUN: postfuse-run %s --entry=products --check
// RUN: postfuse-run %s --entry=weights --check
// RUN: postfuse-run %s --entry=layouts --check
// RUN: postfuse-run %s --entry=normalized --check

!t = tensor<6x40x64xf32>
!half = tensor<6x40x32xf32>
!angles = tensor<40x64xf32>

// CHECK-LABEL: @rotate(
// CHECK: kernel.map {{.*}} loops
// CHECK-NOT: loops
// CHECK: return
func.func @rotate(%x: !t, %cos: !angles, %sin: !angles) -> !t {
  %low = postfuse.slice %x offsets [0, 0, 0] steps [1, 1, 1] : !t -> !half
  %high = postfuse.slice %x offsets [0, 0, 32] steps [1, 1, 1] : !t -> !half
  %negated = postfuse.eltwise negate %high : !half
  %rotated = postfuse.concat %negated, %low axis 2 : !half, !half -> !t
  %0 = postfuse.binary mul %x, %cos : !t, !angles -> !t
  %1 = postfuse.binary mul %rotated, %sin : !t, !angles -> !t
  %2 = postfuse.binary add %0, %1 : !t, !t -> !t
  return %2 : !t
}

// Only the argument is copied. A part that others need is stored twice.
// CHECK-LABEL: @products(
// CHECK: %[[FIRST:.*]]:2 = kernel.contraction
// CHECK: kernel.store {{.*}} at "40*i0 + i1">
// CHECK: %[[SECOND:.*]] = kernel.reduce ({{.*}}, %[[FIRST]]#1)
// CHECK: continues [1]
// CHECK: kernel.store {{.*}} at "39 + 40*i0">
// CHECK: %[[THIRD:.*]] = kernel.map ({{.*}}, %[[SECOND]])
// CHECK: kernel.store {{.*}} at "23 + 40*i0 + i1">
// CHECK-NOT: loops
// CHECK: return %[[THIRD]], %[[FIRST]]#0
func.func @products(%x: tensor<5x16xi32>, %w: tensor<23x16xi32>)
    -> (tensor<5x40xi32>, tensor<5x23xi32>) {
  %0 = postfuse.inner_product %x, %w : tensor<5x16xi32>, tensor<23x16xi32> -> tensor<5x23xi32>
  %1 = postfuse.reduce max %x axes [1] : tensor<5x16xi32> -> tensor<5x1xi32>
  %2 = postfuse.concat %0, %x, %1 axis 1
      : tensor<5x23xi32>, tensor<5x16xi32>, tensor<5x1xi32> -> tensor<5x40xi32>
  return %2, %0 : tensor<5x40xi32>, tensor<5x23xi32>
}

!w = tensor<16x16xf32>
!part = tensor<5x16xf32>
!heads = tensor<5x2x8xf32>
!turned = tensor<2x5x8xf32>

// Constants are joined once, and slices of the result are read in place.
// CHECK-LABEL: @weights(
// CHECK-COUNT-2: kernel.map once
// CHECK-NOT: kernel.map
// CHECK: %[[BOTH:.*]] = kernel.contraction
// CHECK-NOT: kernel.map
// CHECK: kernel.contraction (%[[BOTH]]) loops
// CHECK-NOT: loops
// CHECK: return
func.func @weights(%x: !part, %q: !w {postfuse.constant}, %k: !w {postfuse.constant})
    -> tensor<2x5x5xf32> {
  %w = postfuse.concat %q, %k axis 0 : !w, !w -> tensor<32x16xf32>
  %both = postfuse.inner_product %x, %w : !part, tensor<32x16xf32> -> tensor<5x32xf32>
  %0 = postfuse.slice %both offsets [0, 0] steps [1, 1] : tensor<5x32xf32> -> !part
  %1 = postfuse.slice %both offsets [0, 16] steps [1, 1] : tensor<5x32xf32> -> !part
  %2 = postfuse.reshape %0 : !part -> !heads
  %3 = postfuse.reshape %1 : !part -> !heads
  %4 = postfuse.transpose %2 [1, 0, 2] : !heads -> !turned
  %5 = postfuse.transpose %3 [1, 0, 2] : !heads -> !turned
  %6 = postfuse.inner_product %4, %5 axes "hmk,hnk->hmn" : !turned, !turned -> tensor<2x5x5xf32>
  return %6 : tensor<2x5x5xf32>
}

!n = tensor<3x7xi4>
!blocked = tensor<3x35xi4, #postfuse.tag<"aB16b">>

// The first kernel clears the padding. Parts may end within a byte.
// CHECK-LABEL: @layouts(
// CHECK: cleared [#kernel.cleared<1 from "0" count "72">]
// CHECK-NOT: cleared
// CHECK: return
func.func @layouts(%a: !n, %b: !n) -> !blocked {
  %0 = postfuse.concat %a, %b, %a, %b, %b axis 1 : !n, !n, !n, !n, !n -> !blocked
  return %0 : !blocked
}

// CHECK-LABEL: @nested(
// CHECK-COUNT-3: kernel.map {{.*}} loops
// CHECK-NOT: loops
// CHECK: return
func.func @nested(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  %0 = postfuse.concat %a, %b axis 0 : tensor<?xf32>, tensor<?xf32> -> tensor<?xf32>
  %1 = postfuse.concat %0, %a axis 0 : tensor<?xf32>, tensor<?xf32> -> tensor<?xf32>
  return %1 : tensor<?xf32>
}

// A norm reads its input twice.
// CHECK-LABEL: func @normalized
// CHECK-NOT:     kernel.map
// CHECK:         kernel.reduce
// CHECK-NOT:     kernel.map
// CHECK:         return
func.func @normalized(%a: tensor<?x40xf32>, %b: tensor<?x24xf32>) -> tensor<?x64xf32> {
  %0 = postfuse.concat %a, %b axis 1 : tensor<?x40xf32>, tensor<?x24xf32> -> tensor<?x64xf32>
  %1 = postfuse.reduce max %0 axes [1] : tensor<?x64xf32> -> tensor<?x1xf32>
  %2 = postfuse.binary sub %0, %1 : tensor<?x64xf32>, tensor<?x1xf32> -> tensor<?x64xf32>
  return %2 : tensor<?x64xf32>
}
