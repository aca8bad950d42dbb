// RUN: not postfuse-run %s --split-input-file 2>&1 | FileCheck %s --implicit-check-not='Available dialects'

// CHECK: errors.mlir:[[@LINE+3]]:{{.*}} 'stablehlo.abs'
// CHECK-NEXT: note: lower StableHLO to linalg first
func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = stablehlo.abs %x : tensor<2xf32>
  return %0 : tensor<2xf32>
}

// -----

// CHECK: errors.mlir:[[@LINE+3]]:{{.*}} postfuse does not take 'stablehlo.abs'
// CHECK-NEXT: note: lower StableHLO to linalg first
func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = "stablehlo.abs"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// -----

// CHECK: 'torch.aten.relu'
// CHECK-NEXT: note: export with output_type="linalg-on-tensors"
func.func @main(%x: !torch.vtensor<[2],f32>) -> !torch.vtensor<[2],f32> {
  %0 = torch.aten.relu %x : !torch.vtensor<[2],f32> -> !torch.vtensor<[2],f32>
  return %0 : !torch.vtensor<[2],f32>
}

// -----

// CHECK: 'tm_tensor.attention'
// CHECK-NEXT: note: only inclusive scans and scatters
!t = tensor<1x2x2xf32>
func.func @main(%x: !t) -> !t {
  %0 = tm_tensor.attention ins(%x, %x, %x : !t, !t, !t) outs(%x : !t) -> !t
  return %0 : !t
}

// -----

// --input=2x1xi32=0
// --input=4x1xi32=0
// CHECK: tosa.add needs extents that are equal or 1 on axis 0
func.func @main(%a: tensor<?x1xi32>, %b: tensor<?x1xi32>) -> tensor<?x1xi32> {
  %0 = tosa.add %a, %b : (tensor<?x1xi32>, tensor<?x1xi32>) -> tensor<?x1xi32>
  return %0 : tensor<?x1xi32>
}

// CHECK: 5 of 5 parts failed
