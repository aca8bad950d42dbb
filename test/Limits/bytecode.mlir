// Our walk of bytecode follows each version of the format, and each kind of
// attribute and type that is not written as text.

// DEFINE: %{flags} = --allow-unregistered-dialect --mlir-print-debuginfo
// DEFINE: %{write} = mlir-opt %s %{flags} --emit-bytecode --emit-bytecode-version
// DEFINE: %{read} = postfuse-opt %{flags} | diff - %t
// RUN: mlir-opt %s %{flags} > %t
// RUN: %{write}=0 | %{read}
// RUN: %{write}=1 | %{read}
// RUN: %{write}=2 | %{read}
// RUN: %{write}=3 | %{read}
// RUN: %{write}=4 | %{read}
// RUN: %{write}=5 | %{read}
// RUN: %{write}=6 | %{read}

"other.attributes"() {
  array = [1, [2.5 : f16]],
  dictionary = {a, b = "text", c = "typed" : i8},
  symbols = [@flat, @outer::@inner],
  numbers = [true, 0 : i0, -3 : i8, 4 : index, 5 : ui64, 0x1FFFFFFFFFFFFFFFF : i128,
             1.0 : f8E4M3FN, 2.0 : bf16, 3.0 : f80, 4.0 : f128],
  resource = dense_resource<blob> : tensor<2xi8>,
  arrays = [array<i32: 1, 2>, array<i1: true>, array<f32>],
  dense = [dense<[1, 2]> : tensor<2xi4>, dense<1.5> : tensor<1000000000000xf32>,
           dense<[true, false, true]> : vector<3xi1>, dense<true> : tensor<99xi1>,
           dense<> : tensor<0x3xindex>, dense<[(1.0, 2.0), (3.0, 4.0)]> : tensor<2xcomplex<f32>>],
  strings = [dense<["a", "b"]> : tensor<2x!other.string>, dense<"a"> : tensor<9999x!other.string>],
  sparse = sparse<[[0, 1]], [7]> : tensor<2x2xi32>,
  distinct = distinct[0]<[unit]>,
  locations = [loc(callsite("f" at "g"("a.py":1:2))), loc(fused["a":1:2 to 3:4, "b":5]),
               loc(fused<"why">["a":1:2, "b":3:4]), loc(unknown)],
  map = affine_map<(i) -> (i + 1)>
} : () -> ()

"other.types"() {
  scalars = [si7, index, bf16, f16, f32, f64, f80, f128, complex<f32>, none],
  lists = [(i1, i2) -> i3, tuple<i1, tuple<>>],
  tensors = [tensor<?x2xf32>, tensor<2xf32, "encoding">, tensor<*xf32>],
  buffers = [memref<2xf32>, memref<2xf32, strided<[2]>, 1>, memref<*xf32>, memref<*xf32, 1>],
  vectors = [vector<2xf32>, vector<2x[4]xf32>],
  quantized = [!quant.any<i8>, !quant.any<i8:f32>, !quant.calibrated<f32<-1.0:1.0>>,
               !quant.uniform<i8:f32, 0.5:1>, !quant.uniform<i8:f32:0, {0.5:1, 0.25:2}>,
               !quant.uniform<i8:f32:{0:1}, {0.5:1, 0.25:2}>]
} : () -> ()

func.func private @declared()

// Uses that come before their values are stored with an order.
func.func @blocks(%x: i32, %flag: i1) -> i32 {
  cf.br ^define
^use(%y: i32, %z: i32):
  %sum = arith.addi %0#0, %0#1 : i32
  %product = arith.muli %0#0, %y : i32
  %chosen = scf.if %flag -> i32 {
    scf.yield %sum : i32
  } else {
    scf.yield %product : i32
  }
  return %chosen : i32
^define:
  %0:2 = "other.pair"(%x, %x) : (i32, i32) -> (i32, i32)
  cf.br ^use(%0#0, %0#1 : i32, i32)
}

{-# dialect_resources: {builtin: {blob: "0x400000000102"}} #-}
