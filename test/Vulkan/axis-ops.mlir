// Scans, scatters and sorts that take several rounds, with more steps in a line
// than lavapipe lets one loop have.

// RUN: %check_on_each_driver
// RUN: %check_file_on_each_driver %S/../Execution/axis-ops.mlir

func.func @main(%long: tensor<70001xi32>, %x: tensor<3x2500x2xf32>,
    %table: tensor<700xi32>, %rows: tensor<40x67xf32>, %at: tensor<90x1xi8>,
    %updates: tensor<90x67xf32>) -> (tensor<70001xi32>, tensor<3x2500x2xf32>,
    tensor<700xi32>, tensor<40x67xf32>, tensor<3x2500x2xi64>, tensor<9x67xi64>) {
  %0 = postfuse.scan sum %long axis 0 : tensor<70001xi32>
  %1 = postfuse.scan min %x axis 1 reverse : tensor<3x2500x2xf32>
  %2 = postfuse.scatter %table, %long, %0 axis 0 drop
      : tensor<700xi32>, tensor<70001xi32>, tensor<70001xi32> -> tensor<700xi32>
  %3 = postfuse.scatter %rows, %at, %updates axis 0 by sum drop
      : tensor<40x67xf32>, tensor<90x1xi8>, tensor<90x67xf32> -> tensor<40x67xf32>
  %4 = postfuse.argsort %1 axis 1 : tensor<3x2500x2xf32> -> tensor<3x2500x2xi64>
  %5 = postfuse.argsort %updates axis 0 descending : tensor<90x67xf32> -> tensor<9x67xi64>
  return %0, %1, %2, %3, %4, %5 : tensor<70001xi32>, tensor<3x2500x2xf32>,
      tensor<700xi32>, tensor<40x67xf32>, tensor<3x2500x2xi64>, tensor<9x67xi64>
}
