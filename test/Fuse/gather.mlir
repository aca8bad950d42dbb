// Gathers and iota share kernels with their neighbours. Random indices of 8 bits
// fall on both sides of these tables.

// RUN: postfuse-opt %s --postfuse-fuse --postfuse-lower | FileCheck %s
// RUN: postfuse-run %s --entry=embedding --check
// RUN: postfuse-run %s --entry=quantized --check
// RUN: postfuse-run %s --entry=lanes --check
// RUN: postfuse-run %s --entry=layouts --check
// RUN: postfuse-run %s --entry=counting --check
// RUN: postfuse-run %s --entry=constants --check
// RUN: postfuse-run %s --entry=one_token --check

!ids = tensor<2x5x1xi64>
!t = tensor<2x5x48xf32>
!rows = tensor<2x5x1xf32>

// CHECK-LABEL: @embedding(
// CHECK: kernel.reduce
// CHECK-COUNT-3: kernel.gather {{.*}} at "i2"> stride "48"
// CHECK-NOT: loops
// CHECK: return
func.func @embedding(%words: tensor<1x100x48xf32>, %types: tensor<1x2x48xf32>,
                     %places: tensor<1x16x48xf32>, %narrow: tensor<2x5x1xi8>,
                     %kinds: !ids) -> !t {
  %zero = arith.constant dense<0> : tensor<i64>
  %count = arith.constant dense<100> : tensor<i64>
  %ids = postfuse.cast %narrow : tensor<2x5x1xi8> -> !ids
  %negative = postfuse.binary lt %ids, %zero : !ids, tensor<i64> -> tensor<2x5x1xi1>
  %moved = postfuse.binary add %ids, %count : !ids, tensor<i64> -> !ids
  %wrapped = postfuse.select %negative, %moved, %ids : tensor<2x5x1xi1>, !ids, !ids -> !ids
  %order = postfuse.iota axis 1 : tensor<1x5x1xi64>
  %0 = postfuse.gather %words, %wrapped axis 1 : tensor<1x100x48xf32>, !ids -> !t
  %1 = postfuse.gather %types, %kinds axis 1 : tensor<1x2x48xf32>, !ids -> !t
  %2 = postfuse.gather %places, %order axis 1
      : tensor<1x16x48xf32>, tensor<1x5x1xi64> -> tensor<1x5x48xf32>
  %3 = postfuse.binary add %0, %1 : !t, !t -> !t
  %4 = postfuse.binary add %3, %2 : !t, tensor<1x5x48xf32> -> !t
  %5 = postfuse.reduce max %4 axes [2] : !t -> !rows
  %6 = postfuse.binary sub %4, %5 : !t, !rows -> !t
  return %6 : !t
}

// A table is never expanded, whether its scales are by row or in groups of rows.
// CHECK-LABEL: @quantized(
// CHECK-NOT: tensor<96x40xf32>
// CHECK: return
func.func @quantized(%bytes: tensor<96x40xui8> {postfuse.constant},
                     %nibbles: tensor<96x40xi4> {postfuse.constant},
                     %scales: tensor<96x1xf32> {postfuse.constant},
                     %groups: tensor<12x5xf32> {postfuse.constant},
                     %ids: tensor<21x1xi8>) -> (tensor<21x40xf32>, tensor<21x40xf32>) {
  %0 = postfuse.reorder %bytes input_scale(%scales : tensor<96x1xf32>)
      : tensor<96x40xui8> -> tensor<96x40xf32>
  %1 = postfuse.reorder %nibbles input_scale(%groups : tensor<12x5xf32>)
      : tensor<96x40xi4> -> tensor<96x40xf32>
  %2 = postfuse.gather %0, %ids axis 0 : tensor<96x40xf32>, tensor<21x1xi8> -> tensor<21x40xf32>
  %3 = postfuse.gather %1, %ids axis 0 : tensor<96x40xf32>, tensor<21x1xi8> -> tensor<21x40xf32>
  return %2, %3 : tensor<21x40xf32>, tensor<21x40xf32>
}

// An index for each element; a look-up table joins the product before it.
// CHECK-LABEL: @lanes(
// CHECK: kernel.contraction {{.*}} loops
// CHECK-NOT: loops
// CHECK: kernel.gather {{.*}} stride "1" extent "256"
func.func @lanes(%x: tensor<7x16xi8>, %w: tensor<37x16xi8>, %table: tensor<1x256xi16>,
                 %data: tensor<7x90xi64>, %ids: tensor<7x37xui32>, %near: tensor<7x37xi8>)
    -> (tensor<7x37xi16>, tensor<7x37xi64>, tensor<7x37xi64>) {
  %0 = postfuse.inner_product %x, %w : tensor<7x16xi8>, tensor<37x16xi8> -> tensor<7x37xi32>
  %1 = postfuse.cast %0 : tensor<7x37xi32> -> tensor<7x37xui8>
  %2 = postfuse.gather %table, %1 axis 1 : tensor<1x256xi16>, tensor<7x37xui8> -> tensor<7x37xi16>
  %3 = postfuse.gather %data, %ids axis 1 : tensor<7x90xi64>, tensor<7x37xui32> -> tensor<7x37xi64>
  %4 = postfuse.gather %data, %near axis 1 : tensor<7x90xi64>, tensor<7x37xi8> -> tensor<7x37xi64>
  return %2, %3, %4 : tensor<7x37xi16>, tensor<7x37xi64>, tensor<7x37xi64>
}

!blocked = tensor<70x24xf16, #postfuse.tag<"AB16a8b">>

// Blocks and reversals are read in place. Padding is stored first.
// CHECK-LABEL: @layouts(
// CHECK-COUNT-4: kernel.map
// CHECK-NOT: kernel.map
// CHECK: return
func.func @layouts(%blocked: !blocked, %x: tensor<24x70xf16>, %value: tensor<f16>,
                   %ids: tensor<33x1xi8>)
    -> (tensor<33x24xf16>, tensor<33x24xf16>, tensor<33x70xf16>) {
  %0 = postfuse.gather %blocked, %ids axis 0 : !blocked, tensor<33x1xi8> -> tensor<33x24xf16>
  %turned = postfuse.transpose %x [1, 0] : tensor<24x70xf16> -> tensor<70x24xf16>
  %reversed = postfuse.slice %turned offsets [69, 0] steps [-1, 1] : tensor<70x24xf16> -> tensor<70x24xf16>
  %1 = postfuse.gather %reversed, %ids axis 0 : tensor<70x24xf16>, tensor<33x1xi8> -> tensor<33x24xf16>
  %padded = postfuse.pad %x with %value low [9, 0] : tensor<24x70xf16>, tensor<f16> -> tensor<60x70xf16>
  %2 = postfuse.gather %padded, %ids axis 0 : tensor<60x70xf16>, tensor<33x1xi8> -> tensor<33x70xf16>
  return %0, %1, %2 : tensor<33x24xf16>, tensor<33x24xf16>, tensor<33x70xf16>
}

// CHECK-LABEL: @counting(
// CHECK-DAG: kernel.offset "i0" : i64
// CHECK-DAG: kernel.offset "i1" : i64
// CHECK-NOT: loops
// CHECK: kernel.store
func.func @counting() -> (tensor<19x21xi1>, tensor<300xi8>) {
  %rows = postfuse.iota axis 0 : tensor<19x1xi64>
  %columns = postfuse.iota axis 1 : tensor<1x21xi64>
  %causal = postfuse.binary le %columns, %rows : tensor<1x21xi64>, tensor<19x1xi64> -> tensor<19x21xi1>
  %wrapping = postfuse.iota axis 0 : tensor<300xi8>
  return %causal, %wrapping : tensor<19x21xi1>, tensor<300xi8>
}

// CHECK-LABEL: @constants(
// CHECK: kernel.map once
// CHECK: kernel.gather
// CHECK: kernel.map (
// CHECK-NOT: kernel.gather
// CHECK: return
func.func @constants(%table: tensor<3x8xf32> {postfuse.constant},
                     %ids: tensor<20x1xi4> {postfuse.constant},
                     %x: tensor<20x8xf32>) -> tensor<20x8xf32> {
  %0 = postfuse.gather %table, %ids axis 0 : tensor<3x8xf32>, tensor<20x1xi4> -> tensor<20x8xf32>
  %1 = postfuse.binary add %0, %x : tensor<20x8xf32>, tensor<20x8xf32> -> tensor<20x8xf32>
  return %1 : tensor<20x8xf32>
}

// Only the row that is picked is computed, however many there turn out to be.
// CHECK-LABEL: @one_token(
// CHECK: kernel.map {{.*}} loops
// CHECK-NOT: loops
// CHECK: return
func.func @one_token(%x: tensor<?x?x64xf32>) -> tensor<?x1x64xf32> {
  %index = arith.constant dense<3> : tensor<1x1x1xi64>
  %0 = postfuse.eltwise tanh %x : tensor<?x?x64xf32>
  %1 = postfuse.gather %0, %index axis 1
      : tensor<?x?x64xf32>, tensor<1x1x1xi64> -> tensor<?x1x64xf32>
  return %1 : tensor<?x1x64xf32>
}

// Each of the 100 matrices would compute the same indices again.
// CHECK-LABEL: @revisited(
// CHECK: kernel.map {{.*}} loops [1, 5, 1]
// CHECK: kernel.map {{.*}} loops [100, 5, 3]
func.func @revisited(%x: tensor<100x9x3xf32>, %at: tensor<1x5x1xi64>)
    -> tensor<100x5x3xf32> {
  %twice = postfuse.binary add %at, %at
      : tensor<1x5x1xi64>, tensor<1x5x1xi64> -> tensor<1x5x1xi64>
  %0 = postfuse.gather %x, %twice axis 1
      : tensor<100x9x3xf32>, tensor<1x5x1xi64> -> tensor<100x5x3xf32>
  return %0 : tensor<100x5x3xf32>
}
