// Conversions between element types, at their rounding and range boundaries.
// Narrow floats are shown as their bits.

// RUN: %check_on_each_target

func.func @main() -> (tensor<8xi8>, tensor<8xui8>, tensor<8xi4>, tensor<8xui4>,
    tensor<8xi16>, tensor<8xui16>, tensor<8xi32>, tensor<8xui32>,
    tensor<8xi64>, tensor<8xui64>, tensor<8xi16>, tensor<5xi8>, tensor<5xi8>,
    tensor<5xui64>, tensor<5xui4>, tensor<5xi1>, tensor<5xi1>, tensor<2xf32>,
    tensor<2xui16>, tensor<2xui32>, tensor<6xui16>, tensor<6xui16>,
    tensor<3xui16>, tensor<3xui16>, tensor<6xf32>, tensor<6xui8>,
    tensor<5xui8>, tensor<5xui8>, tensor<2xf32>) {
  // reorder rounds to even and saturates, and cast rounds toward zero. NaN
  // gives 0.
  %x = arith.constant dense<[0xFF800000, -128.5, -2.5, -0.75, 1.5, 255.5, 3.0e9, 0x7FC00000]> : tensor<8xf32>
  // CHECK: result 0: tensor<8xi8> = [-128, -128, -2, -1, 2, 127, 127, 0]
  %0 = postfuse.reorder %x : tensor<8xf32> -> tensor<8xi8>
  // CHECK: result 1: tensor<8xui8> = [0, 0, 0, 0, 2, 255, 255, 0]
  %1 = postfuse.reorder %x : tensor<8xf32> -> tensor<8xui8>
  // CHECK: result 2: tensor<8xi4> = [-8, -8, -2, -1, 2, 7, 7, 0]
  %2 = postfuse.reorder %x : tensor<8xf32> -> tensor<8xi4>
  // CHECK: result 3: tensor<8xui4> = [0, 0, 0, 0, 2, 15, 15, 0]
  %3 = postfuse.reorder %x : tensor<8xf32> -> tensor<8xui4>
  // CHECK: result 4: tensor<8xi16> = [-32768, -128, -2, -1, 2, 256, 32767, 0]
  %4 = postfuse.reorder %x : tensor<8xf32> -> tensor<8xi16>
  // CHECK: result 5: tensor<8xui16> = [0, 0, 0, 0, 2, 256, 65535, 0]
  %5 = postfuse.reorder %x : tensor<8xf32> -> tensor<8xui16>
  // CHECK: result 6: tensor<8xi32> = [-2147483648, -128, -2, -1, 2, 256, 2147483647, 0]
  %6 = postfuse.reorder %x : tensor<8xf32> -> tensor<8xi32>
  // CHECK: result 7: tensor<8xui32> = [0, 0, 0, 0, 2, 256, 3000000000, 0]
  %7 = postfuse.reorder %x : tensor<8xf32> -> tensor<8xui32>
  // CHECK: result 8: tensor<8xi64> = [-9223372036854775808, -128, -2, -1, 2, 256, 3000000000, 0]
  %8 = postfuse.reorder %x : tensor<8xf32> -> tensor<8xi64>
  // CHECK: result 9: tensor<8xui64> = [0, 0, 0, 0, 2, 256, 3000000000, 0]
  %9 = postfuse.reorder %x : tensor<8xf32> -> tensor<8xui64>
  // CHECK: result 10: tensor<8xi16> = [-32768, -128, -2, 0, 1, 255, 32767, 0]
  %10 = postfuse.cast %x : tensor<8xf32> -> tensor<8xi16>

  // Between integers, reorder saturates and cast wraps.
  %n = arith.constant dense<[-129, -1, 0, 300, 16777217]> : tensor<5xi32>
  // CHECK: result 11: tensor<5xi8> = [-128, -1, 0, 127, 127]
  %11 = postfuse.reorder %n : tensor<5xi32> -> tensor<5xi8>
  // CHECK: result 12: tensor<5xi8> = [127, -1, 0, 44, 1]
  %12 = postfuse.cast %n : tensor<5xi32> -> tensor<5xi8>
  // CHECK: result 13: tensor<5xui64> = [0, 0, 0, 300, 16777217]
  %13 = postfuse.reorder %n : tensor<5xi32> -> tensor<5xui64>
  // CHECK: result 14: tensor<5xui4> = [15, 15, 0, 12, 1]
  %14 = postfuse.cast %n : tensor<5xi32> -> tensor<5xui4>
  // CHECK: result 15: tensor<5xi1> = [1, 1, 0, 1, 1]
  %15 = postfuse.reorder %n : tensor<5xi32> -> tensor<5xi1>
  // CHECK: result 16: tensor<5xi1> = [1, 1, 0, 0, 1]
  %16 = postfuse.cast %n : tensor<5xi32> -> tensor<5xi1>
  %flags = arith.constant dense<[true, false]> : tensor<2xi1>
  // CHECK: result 17: tensor<2xf32> = [1, 0]
  %17 = postfuse.cast %flags : tensor<2xi1> -> tensor<2xf32>

  // An integer is rounded once. Through f32, 2^24 + 2^16 + 1 would become a tie
  // and fall to 0x4B80.
  %above = arith.constant dense<[16842753, 16842752]> : tensor<2xi32>
  %above_bf16 = postfuse.reorder %above : tensor<2xi32> -> tensor<2xbf16>
  // CHECK: result 18: tensor<2xui16> = [19329, 19328]
  %18 = postfuse.bitcast %above_bf16 : tensor<2xbf16> -> tensor<2xui16>
  %huge = arith.constant dense<[18446744073709551615, 9223372586610589697]> : tensor<2xui64>
  %huge_f32 = postfuse.reorder %huge : tensor<2xui64> -> tensor<2xf32>
  // CHECK: result 19: tensor<2xui32> = [1602224128, 1593835521]
  %19 = postfuse.bitcast %huge_f32 : tensor<2xf32> -> tensor<2xui32>

  // f16: two ties, each side of overflow, and each side of the least subnormal.
  %h = arith.constant dense<[2049.0, 2051.0, 65519.0, 65520.0, 0x33000000, 0x33000001]> : tensor<6xf32>
  %h_f16 = postfuse.reorder %h : tensor<6xf32> -> tensor<6xf16>
  // CHECK: result 20: tensor<6xui16> = [26624, 26626, 31743, 31744, 0, 1]
  %20 = postfuse.bitcast %h_f16 : tensor<6xf16> -> tensor<6xui16>
  %h_f16_clamped = postfuse.reorder %h saturate : tensor<6xf32> -> tensor<6xf16>
  // CHECK: result 21: tensor<6xui16> = [26624, 26626, 31743, 31743, 0, 1]
  %21 = postfuse.bitcast %h_f16_clamped : tensor<6xf16> -> tensor<6xui16>

  // bf16: two ties, and overflow.
  %b = arith.constant dense<[257.0, 259.0, 0xFF7FFFFF]> : tensor<3xf32>
  %b_bf16 = postfuse.reorder %b : tensor<3xf32> -> tensor<3xbf16>
  // CHECK: result 22: tensor<3xui16> = [17280, 17282, 65408]
  %22 = postfuse.bitcast %b_bf16 : tensor<3xbf16> -> tensor<3xui16>
  %b_bf16_clamped = postfuse.reorder %b saturate
      : tensor<3xf32> -> tensor<3xbf16>
  // CHECK: result 23: tensor<3xui16> = [17280, 17282, 65407]
  %23 = postfuse.bitcast %b_bf16_clamped : tensor<3xbf16> -> tensor<3xui16>

  // e4m3 has no infinity, so it overflows to NaN. Through f16, the first value
  // would give 1 and 464.1 would give 448.
  %e = arith.constant dense<[1.062744140625, 464.0, 464.1, 0xFF800000, 0.0009765625, 0.001]> : tensor<6xf32>
  %e4m3 = postfuse.reorder %e : tensor<6xf32> -> tensor<6xf8E4M3FN>
  // CHECK: result 24: tensor<6xf32> = [1.125, 448, {{-?}}nan, {{-?}}nan, 0, 0.001953125]
  %24 = postfuse.reorder %e4m3 : tensor<6xf8E4M3FN> -> tensor<6xf32>
  %e_e4m3_clamped = postfuse.reorder %e saturate
      : tensor<6xf32> -> tensor<6xf8E4M3FN>
  // CHECK: result 25: tensor<6xui8> = [57, 126, 126, 254, 0, 1]
  %25 = postfuse.bitcast %e_e4m3_clamped : tensor<6xf8E4M3FN> -> tensor<6xui8>

  // e5m2 overflows to infinity.
  %g = arith.constant dense<[9.0, 11.0, 61439.0, 61440.0, 0xFF800000]> : tensor<5xf32>
  %g_e5m2 = postfuse.reorder %g : tensor<5xf32> -> tensor<5xf8E5M2>
  // CHECK: result 26: tensor<5xui8> = [72, 74, 123, 124, 252]
  %26 = postfuse.bitcast %g_e5m2 : tensor<5xf8E5M2> -> tensor<5xui8>
  %g_e5m2_clamped = postfuse.reorder %g saturate
      : tensor<5xf32> -> tensor<5xf8E5M2>
  // CHECK: result 27: tensor<5xui8> = [72, 74, 123, 123, 251]
  %27 = postfuse.bitcast %g_e5m2_clamped : tensor<5xf8E5M2> -> tensor<5xui8>

  // saturate keeps NaN.
  %special = arith.constant dense<[0x7FC00000, 0x7F800000]> : tensor<2xf32>
  %kept = postfuse.reorder %special saturate : tensor<2xf32> -> tensor<2xf8E5M2>
  // CHECK: result 28: tensor<2xf32> = [{{-?}}nan, 57344]
  %28 = postfuse.reorder %kept : tensor<2xf8E5M2> -> tensor<2xf32>

  return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15,
      %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28
      : tensor<8xi8>, tensor<8xui8>, tensor<8xi4>, tensor<8xui4>,
        tensor<8xi16>, tensor<8xui16>, tensor<8xi32>, tensor<8xui32>,
        tensor<8xi64>, tensor<8xui64>, tensor<8xi16>, tensor<5xi8>,
        tensor<5xi8>, tensor<5xui64>, tensor<5xui4>, tensor<5xi1>,
        tensor<5xi1>, tensor<2xf32>, tensor<2xui16>, tensor<2xui32>,
        tensor<6xui16>, tensor<6xui16>, tensor<3xui16>, tensor<3xui16>,
        tensor<6xf32>, tensor<6xui8>, tensor<5xui8>, tensor<5xui8>,
        tensor<2xf32>
}
