// Lines that whole workgroups scan or scatter.

// RUN: %check_on_each_driver

func.func @main(%x: tensor<2x20011xi32>, %y: tensor<300x3xf32>,
    %z: tensor<2100xi64>, %data: tensor<2x200xf16>, %at: tensor<2x700xi8>,
    %updates: tensor<2x700xf16>) -> (tensor<2x20011xi32>, tensor<300x3xf32>,
    tensor<2100xi64>, tensor<2x200xf16>) {
  // Several parts, each of which needs the totals of those before it.
  %0 = postfuse.scan sum %x axis 1 : tensor<2x20011xi32>
  %1 = postfuse.scan max %y axis 0 reverse : tensor<300x3xf32>
  %2 = postfuse.scan sum %z axis 0 : tensor<2100xi64>
  // Most elements get several updates, and half of the updates miss.
  %indices = postfuse.reorder %at : tensor<2x700xi8> -> tensor<2x700xi32>
  %3 = postfuse.scatter %data, %indices, %updates axis 1 drop
      : tensor<2x200xf16>, tensor<2x700xi32>, tensor<2x700xf16>
      -> tensor<2x200xf16>
  return %0, %1, %2, %3 : tensor<2x20011xi32>, tensor<300x3xf32>,
      tensor<2100xi64>, tensor<2x200xf16>
}
