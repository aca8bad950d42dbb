// REQUIRES: plugin
// DEFINE: %{vendor} = %build/lib/libpostfuse-test-plugin.so

// RUN: not postfuse-opt %s 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: unregistered dialect

// The plugin's pass finds our ops, and our passes fuse the op that it makes.
// RUN: postfuse-opt %s --load-dialect-plugin=%{vendor} --load-pass-plugin=%{vendor} \
// RUN:   --pass-pipeline='builtin.module(vendor-cap-relus,postfuse-optimize)' | FileCheck %s
// CHECK: postfuse.chain
// CHECK-NEXT: postfuse.inner_product
// CHECK-NEXT: postfuse.eltwise clip {{.*}}beta 6.0
// CHECK: "vendor.show"

// It does no harm to load postfuse's own plugin too.
// RUN: postfuse-opt %s --load-dialect-plugin=%plugin --load-dialect-plugin=%{vendor} \
// RUN:   --load-pass-plugin=%{vendor} \
// RUN:   --pass-pipeline='builtin.module(vendor-cap-relus,postfuse-optimize)' | FileCheck %s

func.func @main(%x: tensor<4x8xf32>, %w: tensor<16x8xf32>) {
  %0 = postfuse.inner_product %x, %w
      : tensor<4x8xf32>, tensor<16x8xf32> -> tensor<4x16xf32>
  %1 = postfuse.eltwise relu %0 : tensor<4x16xf32>
  "vendor.show"(%1) : (tensor<4x16xf32>) -> ()
  return
}
