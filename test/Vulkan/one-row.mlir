// A product of one row also computes the norm before it, and the other half of a
// gate.

// RUN: sed 's/<?x/<1x/' %s > %t.mlir
// RUN: %check_file_on_each_driver %t.mlir --entry=gated
// RUN: %check_on_each_driver --entry=gated
// RUN: %check_on_each_driver --entry=centred
// RUN: rm -rf %t && postfuse-translate %s --entry=gated --to-spirv -o %t
// RUN: postfuse-translate %s --entry=centred --to-spirv -o %t/centred
// RUN: postfuse-translate %s --entry=returned --to-spirv -o %t/returned
// RUN: ls %t | grep one_row_norm_pair
// RUN: ls %t/centred | grep one_row_norm
// RUN: ls %t/returned | not grep one_row

!x = tensor<?x576xf32>
!one = tensor<?x1xf32>
!w = tensor<40x576xi4>
!scale = tensor<40x18xf16>
!y = tensor<?x40xf32>

func.func @gated(%x: !x, %gain: tensor<576xf32> {postfuse.constant},
    %up: !w {postfuse.constant}, %upScale: !scale {postfuse.constant},
    %gate: !w {postfuse.constant}, %gateScale: !scale {postfuse.constant}) -> !y {
  %0 = postfuse.eltwise square %x : !x
  %1 = postfuse.reduce sum %0 axes [1] : !x -> !one
  %2 = postfuse.eltwise rsqrt %1 : !one
  %3 = postfuse.binary mul %x, %2 : !x, !one -> !x
  %4 = postfuse.binary mul %3, %gain : !x, tensor<576xf32> -> !x
  %5 = postfuse.inner_product %4, %up weights_scale(%upScale : !scale)
      : !x, !w -> !y
  %6 = postfuse.inner_product %4, %gate weights_scale(%gateScale : !scale)
      : !x, !w -> !y
  %7 = postfuse.eltwise tanh %6 : !y
  %y = postfuse.binary mul %7, %5 : !y, !y -> !y
  return %y : !y
}

!row = tensor<1x1101xf32>
!total = tensor<1x1xf32>
!half = tensor<1x1101xf16>

// Two passes, a narrow source, and a depth of several steps that fills none.
func.func @centred(%x: !row, %w: tensor<19x1101xf16>) -> tensor<1x19xf16> {
  %0 = postfuse.reduce max %x axes [1] : !row -> !total
  %1 = postfuse.binary sub %x, %0 : !row, !total -> !row
  %2 = postfuse.reduce min %1 axes [1] : !row -> !total
  %3 = postfuse.binary div %1, %2 : !row, !total -> !row
  %4 = postfuse.reorder %3 : !row -> !half
  %y = postfuse.inner_product %4, %w
      : !half, tensor<19x1101xf16> -> tensor<1x19xf16>
  return %y : tensor<1x19xf16>
}

// The caller wants the norm too, so it is stored.
func.func @returned(%x: !row, %w: tensor<19x1101xf32>)
    -> (!row, tensor<1x19xf32>) {
  %0 = postfuse.reduce max %x axes [1] : !row -> !total
  %1 = postfuse.binary sub %x, %0 : !row, !total -> !row
  %y = postfuse.inner_product %1, %w
      : !row, tensor<19x1101xf32> -> tensor<1x19xf32>
  return %1, %y : !row, tensor<1x19xf32>
}
