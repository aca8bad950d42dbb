// Attention with few rows is one shader on every device, in f32 too.

// RUN: %check_on_each_driver --entry=grouped
// RUN: %check_on_each_driver --entry=long
// RUN: %check_on_each_driver --entry=dynamic
// RUN: rm -rf %t && postfuse-translate %s --entry=grouped --to-spirv -o %t
// RUN: postfuse-translate %s --entry=long --to-spirv -o %t/long
// RUN: postfuse-translate %s --entry=dynamic --to-spirv -o %t/dynamic
// RUN: ls %t | grep attention_rows
// RUN: ls %t/long | grep attention_rows
// RUN: ls %t/dynamic | grep attention_rows

!scores = tensor<2x3x1300xf32>
!one = tensor<2x3x1xf32>

// Three heads share each key, and workgroups share the keys. No extent fills its
// tiles. The mask hides whole parts, and all of the first head, whose NaN then
// become zeros.
func.func @grouped(%q: tensor<2x3x21xf32>, %k: tensor<2x1300x21xf32>,
    %v: tensor<2x1300x5xf32>) -> tensor<3x2x5xf32> {
  %0 = postfuse.inner_product %q, %k axes "bhd,bkd->bhk"
      : tensor<2x3x21xf32>, tensor<2x1300x21xf32> -> !scores
  %key = postfuse.iota axis 2 : tensor<1x1x1300xi32>
  %first = arith.constant dense<[[[1300], [700], [0]]]> : tensor<1x3x1xi32>
  %seen = postfuse.binary ge %key, %first
      : tensor<1x1x1300xi32>, tensor<1x3x1xi32> -> tensor<1x3x1300xi1>
  %never = arith.constant dense<0xFF800000> : tensor<f32>
  %1 = postfuse.select %seen, %0, %never
      : tensor<1x3x1300xi1>, !scores, tensor<f32> -> !scores
  %2 = postfuse.reduce max %1 axes [2] : !scores -> !one
  %3 = postfuse.binary sub %1, %2 : !scores, !one -> !scores
  %4 = postfuse.eltwise exp %3 : !scores
  %5 = postfuse.reduce sum %4 axes [2] : !scores -> !one
  %6 = postfuse.binary div %4, %5 : !scores, !one -> !scores
  %nan = postfuse.binary ne %6, %6 : !scores, !scores -> tensor<2x3x1300xi1>
  %zero = arith.constant dense<0.0> : tensor<f32>
  %7 = postfuse.select %nan, %zero, %6
      : tensor<2x3x1300xi1>, tensor<f32>, !scores -> !scores
  %8 = postfuse.inner_product %7, %v axes "bhk,bkd->hbd"
      : !scores, tensor<2x1300x5xf32> -> tensor<3x2x5xf32>
  %y = postfuse.eltwise linear %8 alpha 2.0 beta 1.0 : tensor<3x2x5xf32>
  return %y : tensor<3x2x5xf32>
}

!row = tensor<1x4500xf32>
!total = tensor<1x1xf32>

// There are more parts than slots, and two tiles of columns.
func.func @long(%q: tensor<1x64xf16>, %k: tensor<4500x64xf16>,
    %v: tensor<4500x136xf16>) -> tensor<1x136xf16> {
  %0 = postfuse.inner_product %q, %k
      : tensor<1x64xf16>, tensor<4500x64xf16> -> !row
  %1 = postfuse.reduce max %0 axes [1] : !row -> !total
  %2 = postfuse.binary sub %0, %1 : !row, !total -> !row
  %3 = postfuse.eltwise exp %2 : !row
  %4 = postfuse.reduce sum %3 axes [1] : !row -> !total
  %5 = postfuse.binary div %3, %4 : !row, !total -> !row
  %6 = postfuse.reorder %5 : !row -> tensor<1x4500xf16>
  %y = postfuse.inner_product %6, %v axes "qk,kd->qd"
      : tensor<1x4500xf16>, tensor<4500x136xf16> -> tensor<1x136xf16>
  return %y : tensor<1x136xf16>
}

!any = tensor<?x?x?xf32>
!each = tensor<?x?x1xf32>
!heads = tensor<?x?x8xf32>

func.func @dynamic(%q: !heads, %k: !heads, %v: !any) -> !any {
  %0 = postfuse.inner_product %k, %q axes "hkd,hqd->hqk"
      : !heads, !heads -> !any
  %1 = postfuse.reduce max %0 axes [2] : !any -> !each
  %2 = postfuse.binary sub %0, %1 : !any, !each -> !any
  %3 = postfuse.eltwise exp %2 : !any
  %4 = postfuse.reduce sum %3 axes [2] : !any -> !each
  %5 = postfuse.binary div %3, %4 : !any, !each -> !any
  %y = postfuse.inner_product %5, %v axes "hqk,hkd->hqd" : !any, !any -> !any
  return %y : !any
}
