// RUN: postfuse-opt %s --split-input-file --verify-diagnostics

func.func @long_part(%x: tensor<5xi8>, %at: index) {
  // expected-error @+1 {{expected a part of at most 5 elements on axis 0, got 6}}
  %0 = postfuse.dynamic_slice %x axis 0 at %at : tensor<5xi8> -> tensor<6xi8>
  return
}

// -----

func.func @other_axis(%x: tensor<5x4xi8>, %part: tensor<1x3xi8>, %at: index) {
  // expected-error @+1 {{the part}}
  %0 = postfuse.update %part into %x axis 0 at %at : tensor<1x3xi8>, tensor<5x4xi8>
  return
}

// -----

func.func @no_axis(%x: tensor<5xi8>, %at: index) {
  // expected-error @+1 {{expected an axis below the rank (1), got 1}}
  %0 = postfuse.update %x into %x axis 1 at %at : tensor<5xi8>, tensor<5xi8>
  return
}

// -----

func.func @no_truth(%x: tensor<5xi8>) {
  // expected-error @+1 {{the condition}}
  %0 = postfuse.check %x where %x else "" : tensor<5xi8>, tensor<5xi8>
  return
}

// -----

func.func @short_condition(%x: tensor<5xi8>, %ok: tensor<1xi1>) {
  // expected-error @+1 {{the condition}}
  %0 = postfuse.check %x where %ok else "" : tensor<5xi8>, tensor<1xi1>
  return
}
