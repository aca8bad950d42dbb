// Two products with a softmax between them are one shader on matrix units, and
// three elsewhere.

// RUN: %check_on_each_driver --entry=causal
// RUN: %check_on_each_driver --entry=decode
// RUN: %check_on_each_driver --entry=dynamic
// RUN: rm -rf %t && postfuse-translate %s --entry=causal --to-spirv -o %t
// RUN: postfuse-translate %s --entry=decode --to-spirv -o %t/decode
// RUN: postfuse-translate %s --entry=dynamic --to-spirv -o %t/dynamic
// RUN: postfuse-translate %s --entry=returned --to-spirv -o %t/returned
// RUN: ls %t | grep attention_8x8x8
// RUN: ls %t/decode | grep attention_8x8x8
// RUN: ls %t/dynamic | grep attention_8x8x8
// RUN: ls %t/returned | not grep attention

!scores = tensor<2x37x75xf32>
!column = tensor<2x37x1xf32>

// No extent fills its tiles. The scores grow along the keys, so that the
// reference has to be raised, and the values come from a kernel in between.
func.func @causal(%q: tensor<2x37x20xf16>, %k: tensor<2x20x75xf16>,
    %v: tensor<2x75x12xf16>) -> tensor<37x2x12xf16> {
  %0 = postfuse.inner_product %q, %k axes "hqd,hdk->hqk"
      : tensor<2x37x20xf16>, tensor<2x20x75xf16> -> !scores
  %key = postfuse.iota axis 2 : tensor<1x1x75xi32>
  %query = postfuse.iota axis 1 : tensor<1x37x1xi32>
  %last = postfuse.shift left %query by 1 : tensor<1x37x1xi32>
  %seen = postfuse.binary le %key, %last
      : tensor<1x1x75xi32>, tensor<1x37x1xi32> -> tensor<1x37x75xi1>
  %place = postfuse.reorder %key : tensor<1x1x75xi32> -> tensor<1x1x75xf32>
  %slope = postfuse.eltwise linear %place alpha 0.25 : tensor<1x1x75xf32>
  %1 = postfuse.binary add %0, %slope : !scores, tensor<1x1x75xf32> -> !scores
  %never = arith.constant dense<0xFF800000> : tensor<f32>
  %2 = postfuse.select %seen, %1, %never
      : tensor<1x37x75xi1>, !scores, tensor<f32> -> !scores
  %3 = postfuse.reduce max %2 axes [2] : !scores -> !column
  %4 = postfuse.binary sub %2, %3 : !scores, !column -> !scores
  %5 = postfuse.eltwise exp %4 : !scores
  %6 = postfuse.reduce sum %5 axes [2] : !scores -> !column
  %7 = postfuse.binary div %5, %6 : !scores, !column -> !scores
  %8 = postfuse.reorder %7 : !scores -> tensor<2x37x75xf16>
  %values = postfuse.eltwise abs %v : tensor<2x75x12xf16>
  %9 = postfuse.inner_product %8, %values axes "hqk,hkd->qhd"
      : tensor<2x37x75xf16>, tensor<2x75x12xf16> -> tensor<37x2x12xf16>
  %y = postfuse.eltwise linear %9 alpha 2.0 beta 1.0 : tensor<37x2x12xf16>
  return %y : tensor<37x2x12xf16>
}

!long = tensor<2x3x700xf16>
!one = tensor<2x3x1xf16>

// Three heads share each key, which lies across memory, and workgroups share the
// keys. The mask hides whole parts, and all of the first head, whose NaN then
// become zeros.
func.func @decode(%q: tensor<2x3x16xf16>, %k: tensor<2x16x700xf16>,
    %v: tensor<2x700x16xf16>) -> tensor<2x3x16xf32> {
  %0 = postfuse.inner_product %q, %k axes "bhd,bdk->bhk"
      : tensor<2x3x16xf16>, tensor<2x16x700xf16> -> !long
  %key = postfuse.iota axis 2 : tensor<1x1x700xi32>
  %first = arith.constant dense<[[[700], [400], [0]]]> : tensor<1x3x1xi32>
  %seen = postfuse.binary ge %key, %first
      : tensor<1x1x700xi32>, tensor<1x3x1xi32> -> tensor<1x3x700xi1>
  %never = arith.constant dense<0xFC00> : tensor<f16>
  %1 = postfuse.select %seen, %0, %never
      : tensor<1x3x700xi1>, !long, tensor<f16> -> !long
  %2 = postfuse.reduce max %1 axes [2] : !long -> !one
  %3 = postfuse.binary sub %1, %2 : !long, !one -> !long
  %4 = postfuse.eltwise exp %3 : !long
  %5 = postfuse.reduce sum %4 axes [2] : !long -> !one
  %6 = postfuse.binary div %4, %5 : !long, !one -> !long
  %nan = postfuse.binary ne %6, %6 : !long, !long -> tensor<2x3x700xi1>
  %zero = arith.constant dense<0.0> : tensor<f16>
  %7 = postfuse.select %nan, %zero, %6
      : tensor<2x3x700xi1>, tensor<f16>, !long -> !long
  %y = postfuse.inner_product %7, %v axes "bhk,bkd->bhd"
      : !long, tensor<2x700x16xf16> -> tensor<2x3x16xf32>
  return %y : tensor<2x3x16xf32>
}

!any = tensor<?x?x?xf16>
!each = tensor<?x?x1xf16>
!heads = tensor<?x?x8xf16>

func.func @dynamic(%q: !heads, %k: !heads, %v: !heads,
    %mask: tensor<?x1x?xf16>) -> !heads {
  %0 = postfuse.inner_product %k, %q axes "hkd,hqd->hqk"
      : !heads, !heads -> !any
  %1 = postfuse.binary add %0, %mask : !any, tensor<?x1x?xf16> -> !any
  %2 = postfuse.reduce max %1 axes [2] : !any -> !each
  %3 = postfuse.binary sub %1, %2 : !any, !each -> !any
  %4 = postfuse.eltwise exp %3 : !any
  %5 = postfuse.reduce sum %4 axes [2] : !any -> !each
  %6 = postfuse.binary div %4, %5 : !any, !each -> !any
  %y = postfuse.inner_product %6, %v axes "hqk,hkd->hqd"
      : !any, !heads -> !heads
  return %y : !heads
}

// The caller wants the softmax too, so it is stored.
func.func @returned(%q: !heads, %k: !heads, %v: !heads) -> (!heads, !any) {
  %0 = postfuse.inner_product %q, %k axes "hqd,hkd->hqk"
      : !heads, !heads -> !any
  %1 = postfuse.reduce max %0 axes [2] : !any -> !each
  %2 = postfuse.binary sub %0, %1 : !any, !each -> !any
  %3 = postfuse.eltwise exp %2 : !any
  %4 = postfuse.reduce sum %3 axes [2] : !any -> !each
  %5 = postfuse.binary div %3, %4 : !any, !each -> !any
  %y = postfuse.inner_product %5, %v axes "hqk,hkd->hqd"
      : !any, !heads -> !heads
  return %y, %5 : !heads, !any
}
