#ifndef POSTFUSE_KERNEL_OPS_TD
#define POSTFUSE_KERNEL_OPS_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Kernel_Dialect : Dialect {
  let name = "kernel";
  let cppNamespace = "::postfuse::kernel";
  let summary = "Loop nests of index maps and scalar programs";
  let description = [{
    A kernel is one launch on a CPU or a GPU. Its *buffers* are its operands and
    then its results, numbered from 0, and it sees each as flat memory. Its
    loops are `i0`, `i1` and so on: first those of `loops`, then those that it
    reduces `over`. They may run in any order.

    An *index map* gives the offset of an element as a sum of digits, each of
    which looks at one loop:

    | Map | Meaning |
    | --- | --- |
    | `"64*i0 + i1"` | row-major |
    | `"i1 % 16 + 784*(i1 / 16)"` | blocks of 16 |
    | `"4*[0, 2, _, 1][i1]"` | a table; `_` is no element |
    | `"-2 + i0 where 2 <= i0 < 12"` | padded |

    Where a map names no element, a load gives zero bits and a store does
    nothing. A *size* is a number or a polynomial in the function's symbols,
    such as `"64*s0"`.

    The body computes in `i1`, `i32`, `i64`, `f32` and `f64`, with the ops below and:

    | Of | Ops |
    | --- | --- |
    | floats | `arith.addf`, `subf`, `mulf`, `divf`, `minimumf`, `maximumf`, `cmpf` (`oeq`, `olt`, `ole`); `math.sqrt`, `roundeven`, `floor`, `ceil`, `trunc`, and `fma` on `f32` |
    | integers | `arith.addi`, `subi`, `muli`, `divsi`, `divui`, `minsi`, `maxsi`, `andi`, `ori`, `xori`, `shli`, `shrsi`, `shrui`, `cmpi` (`eq`, `slt`) |
    | either | `arith.constant`, `select`, `bitcast`, `extsi`, `trunci`, `extf`, `truncf`, `sitofp`, `fptosi` |

    Where upstream leaves a result undefined, it is some value and never a trap.

    | Attribute | On | Holds |
    | --- | --- | --- |
    | `kernel.symbols` | a function | what `s0`, `s1` and so on stand for |
    | `kernel.requirements` | a function | what a call's extents have to meet |
    | `kernel.geometry` | a dynamic argument | its shape in symbols |
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
    "::mlir::math::MathDialect", "::postfuse::graph::GraphDialect"];
  let useDefaultAttributePrinterParser = 1;
  let hasOperationAttrVerify = 1;
}

include "Kernel/Attributes.td"

def Kernel_ClearedArray
    : TypedArrayAttrBase<Kernel_ClearedAttr, "ranges of bytes">;
def Kernel_GeometryArray
    : TypedArrayAttrBase<Kernel_GeometryAttr, "a geometry for each result">;

class Kernel_LaunchOp<string mnemonic, dag extras = (ins), string syntax = "",
                      bit hasBody = 1>
    : Op<Kernel_Dialect, mnemonic, [Pure] # !if(hasBody,
         [IsolatedFromAbove, SingleBlock, NoTerminator, NoRegionArguments],
         []<Trait>)> {
  let arguments = !con((ins Variadic<AnyType>:$inputs, ArrayAttr:$loops),
    extras,
    (ins UnitAttr:$once, OptionalAttr<StrArrayAttr>:$absorbed,
         OptionalAttr<Kernel_ClearedArray>:$cleared,
         OptionalAttr<Kernel_GeometryArray>:$geometries,
           OptionalAttr<DenseI64ArrayAttr>:$continues));
  let results = (outs Variadic<AnyRankedTensor>:$results);
  let regions = !if(hasBody, (region SizedRegion<1>:$region), (region));
  let assemblyFormat =
    "(`once` $once^)? ` ` `(` $inputs `)` `loops` $loops " # syntax # [{
    (`\n` ` ` ` ` `absorbed` $absorbed^)?
    (`\n` ` ` ` ` `cleared` $cleared^)?
    (`\n` ` ` ` ` `geometries` $geometries^)?
    (`\n` ` ` ` ` `continues` $continues^)?
    attr-dict `\n` ` ` ` ` `:` functional-type($inputs, $results)
  }] # !if(hasBody, "$region", "");
  let hasRegionVerifier = 1;
}

def Kernel_MapOp : Kernel_LaunchOp<"map"> {
  let summary = "Runs a scalar program at each index";
  let description = [{
    No two indices store to one element. A kernel marked `once` runs when the
    constants are bound. `absorbed` names the graph ops that it was made from,
    `cleared` lists padding that no store reaches, and `geometries` describes
    the results if any is dynamic. `continues` has, for each result, -1 or the
    number of an operand whose buffer it takes over, with the elements that this
    kernel does not store: so several kernels fill one concatenation. The other
    kernels have these too.

    ```mlir
    %transposed = kernel.map (%x) loops [5, 3]
        : (tensor<3x5xf32>) -> tensor<5x3xf32> {
      %0 = kernel.load <0 as f32 at "i0 + 5*i1"> : f32
      kernel.store %0 to <1 as f32 at "3*i0 + i1"> : f32
    }
    ```
  }];
}

def Kernel_ContractionOp : Kernel_LaunchOp<"contraction",
    (ins ArrayAttr:$reduced, TypeAttr:$accumulator, Kernel_AccessAttr:$source,
         Kernel_AccessAttr:$weights,
         OptionalAttr<Kernel_AccessAttr>:$weights_zero_point,
         OptionalAttr<Kernel_AccessAttr>:$weights_scale,
         OptionalAttr<TypeAttr>:$dequantized), [{
    `over` $reduced `in` $accumulator
    `\n` ` ` ` ` `source` $source
    `\n` ` ` ` ` `weights` $weights
    (`\n` ` ` ` ` `zero_point` $weights_zero_point^)?
    (`\n` ` ` ` ` `scale` $weights_scale^)?
    (`dequantized` $dequantized^)?
  }]> {
  let summary = "Sums products, and runs a scalar program on each sum";
  let description = [{
    Sums `source * weights` over the reduced loops; the body uses only the
    others. In `i32` both operands are integers, and the sum wraps. In `f32`
    both are converted, and a weight of 4 or 8 bits may be
    `(w - zero_point) * scale`, rounded to the `dequantized` type.

    ```mlir
    %y = kernel.contraction (%x, %w) loops [8, 4] over [16] in f32
        source <0 as f32 at "16*i0 + i2">
        weights <1 as f32 at "16*i1 + i2">
        : (tensor<8x16xf32>, tensor<4x16xf32>) -> tensor<8x4xf32> {
      %0 = kernel.accumulator : f32
      kernel.store %0 to <2 as f32 at "4*i0 + i1"> : f32
    }
    ```
  }];
}

def Kernel_ReduceOp
    : Kernel_LaunchOp<"reduce", (ins ArrayAttr:$reduced), "`over` $reduced"> {
  let summary = "Runs a scalar program that has reductions in it";
  let description = [{
    A store whose map uses no reduced loop happens once for all of them, even if
    they are empty.

    ```mlir
    %sums = kernel.reduce (%x) loops [8] over [16]
        : (tensor<8x16xf32>) -> tensor<8xf32> {
      %0 = kernel.load <0 as f32 at "16*i0 + i1"> : f32
      %1 = kernel.reduce_add %0 : f32
      kernel.store %1 to <1 as f32 at "i0"> : f32
    }
    ```
  }];
}

def Kernel_AxisOp : Kernel_LaunchOp<"axis",
    (ins ArrayAttr:$reduced, StrAttr:$algorithm,
         TypedArrayAttrBase<Kernel_AccessAttr, "accesses">:$loads,
         Kernel_AccessAttr:$store), [{
    `over` $reduced $algorithm
    `\n` ` ` ` ` `loads` $loads
    `\n` ` ` ` ` `store` $store
  }], /*hasBody=*/0> {
  let summary = "Scans, scatters or sorts along lines of elements";
  let description = [{
    `i0` and `i1` choose a line. The loads go along it with `i2`, and the store
    with `i3`. Each map has one stride for each loop.

    | Algorithm | Loads | Stores |
    | --- | --- | --- |
    | `scan_sum`, `_product`, `_min`, `_max` | `f32`, `i32` or `i64` | The running combination |
    | `scatter` | Updates of whole bytes, and `i64` indices | Each update at its index, in order, if that is within the line |
    | `scatter_sum`, `_product`, `_min`, `_max` | The same, with updates of `f32`, `i32` or `i64` | Their combination with what is there |
    | `sort` | `i32` or `i64` | The `i64` places of the least, in a stable order |

    ```mlir
    %y = kernel.axis (%x) loops [8, 1] over [16, 3] "sort"
        loads [#kernel.access<0 as i32 at "16*i0 + i2">]
        store <1 as i64 at "3*i0 + i3">
        : (tensor<8x16xi32>) -> tensor<8x3xi64>
    ```
  }];
}

def Kernel_Carrier : AnyTypeOf<[I32, I64, F32, F64]>;
def Kernel_Flag : ConfinedType<1DTensorOf<[I64]>,
    [CPred<"::llvm::cast<::mlir::ShapedType>($_self).getDimSize(0) == 2">],
    "tensor<2xi64>", "::mlir::RankedTensorType">,
  BuildableType<"::mlir::RankedTensorType::get({2}, $_builder.getI64Type())">;
def Kernel_InKernel : ParentOneOf<["MapOp", "ContractionOp", "ReduceOp"]>;

def Kernel_LoadOp : Op<Kernel_Dialect, "load", [Pure, Kernel_InKernel]> {
  let summary = "Reads an element of an operand";
  let description = [{
    A narrow signed integer is extended with its sign to `i32`. Any other narrow
    type, floats included, gives its bits, extended with zeros.
  }];
  let arguments = (ins Kernel_AccessAttr:$access);
  let results = (outs Kernel_Carrier:$result);
  let assemblyFormat = "$access attr-dict `:` type($result)";
}

def Kernel_GatherOp : Op<Kernel_Dialect, "gather", [Pure, Kernel_InKernel]> {
  let summary = "Reads an element that an index picks";
  let description = [{
    A load at the access's offset plus `stride` times the index, which is first
    clamped to `0..extent-1`. An extent of 0 gives zero bits.

    ```mlir
    // Column i1 of row %id in a table of 100 rows.
    %0 = kernel.gather %id in <0 as f32 at "i1"> stride "64" extent "100"
        : i64 -> f32
    ```
  }];
  let arguments = (ins AnyTypeOf<[I32, I64]>:$index, Kernel_AccessAttr:$access,
                       StrAttr:$stride, StrAttr:$extent);
  let results = (outs Kernel_Carrier:$result);
  let assemblyFormat = [{
    $index `in` $access `stride` $stride `extent` $extent attr-dict
    `:` type($index) `->` type($result)
  }];
}

def Kernel_OffsetOp : Op<Kernel_Dialect, "offset", [Pure, Kernel_InKernel]> {
  let summary = "The value of an index map, or 0 where it has none";
  let description = [{
    ```mlir
    %column = kernel.offset "i1" : i32
    %extent = kernel.offset "s0" : i64
    ```
  }];
  let arguments = (ins StrAttr:$map);
  let results = (outs AnyTypeOf<[I32, I64]>:$result);
  let assemblyFormat = "$map attr-dict `:` type($result)";
}

def Kernel_StoreOp
    : Op<Kernel_Dialect, "store", [MemoryEffects<[MemWrite]>, Kernel_InKernel]> {
  let summary = "Writes the low bits of a value to an element of a result";
  let arguments = (ins Kernel_Carrier:$value, Kernel_AccessAttr:$access);
  let assemblyFormat = "$value `to` $access attr-dict `:` type($value)";
}

def Kernel_RaiseOp
    : Op<Kernel_Dialect, "raise", [MemoryEffects<[MemWrite]>, Kernel_InKernel]> {
  let summary = "Raises a flag, unless the value is 0";
  let description = [{
    A flag is a result of type `tensor<2xi64>` that all indices share, so the
    map only says which loops the value varies with. It keeps one of the values
    that raise it.

    ```mlir
    kernel.raise %offender in <3 as i64 at "i0">
    ```
  }];
  let arguments = (ins I64:$value, Kernel_AccessAttr:$access);
  let assemblyFormat = "$value `in` $access attr-dict";
}

def Kernel_CheckOp : Op<Kernel_Dialect, "check", [MemoryEffects<[MemWrite]>]> {
  let summary = "Fails the call if a kernel has raised a flag";
  let description = [{
    The error has the message and the flag's value, which stands for an
    `element`. Later kernels run all the same.

    ```mlir
    kernel.check %flag of i32 else "expected a row of the table"
    ```
  }];
  let arguments = (ins Kernel_Flag:$flag, TypeAttr:$element, StrAttr:$message);
  let assemblyFormat = "$flag `of` $element `else` $message attr-dict";
}

class Kernel_SumOp<string mnemonic, string text>
    : Op<Kernel_Dialect, mnemonic, [Pure, HasParent<"ContractionOp">]> {
  let summary = text;
  let results = (outs Kernel_Carrier:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}

def Kernel_AccumulatorOp
    : Kernel_SumOp<"accumulator", "A contraction's sum of products">;
def Kernel_SourceSumOp
    : Kernel_SumOp<"source_sum", "An integer contraction's sum of its source">;
def Kernel_WeightsSumOp : Kernel_SumOp<"weights_sum",
    "An integer contraction's sum of its weights">;

def Kernel_MulAddOp : Op<Kernel_Dialect, "mul_add", [Pure]> {
  let summary = "`a * b + c`, rounded once or twice as the target likes";
  let arguments = (ins F32:$a, F32:$b, F32:$c);
  let results = (outs F32:$result);
  let assemblyFormat = "operands attr-dict";
}

class Kernel_ConvertOp<string mnemonic, Type from, Type to, string text>
    : Op<Kernel_Dialect, mnemonic, [Pure]> {
  let summary = text;
  let arguments = (ins from:$input);
  let results = (outs to:$result);
  let assemblyFormat = "$input attr-dict";
}

def Kernel_HalfToFloatOp : Kernel_ConvertOp<"half_to_float", I32, F32,
    "The value of the bits of an `f16`">;
def Kernel_FloatToHalfOp : Kernel_ConvertOp<"float_to_half", F32, I32,
    "The bits of the nearest `f16`, with ties to even">;

class Kernel_ReductionOp<string mnemonic, string noun>
    : Op<Kernel_Dialect, mnemonic,
         [Pure, HasParent<"ReduceOp">, AllTypesMatch<["input", "result"]>]> {
  let summary = "The " # noun # " of a value over all reduced loops";
  let arguments = (ins Kernel_Carrier:$input);
  let results = (outs Kernel_Carrier:$result);
  let assemblyFormat = "$input attr-dict `:` type($input)";
}

def Kernel_ReduceAddOp : Kernel_ReductionOp<"reduce_add", "sum">;
def Kernel_ReduceMulOp : Kernel_ReductionOp<"reduce_mul", "product">;
def Kernel_ReduceMinOp : Kernel_ReductionOp<"reduce_min", "minimum">;
def Kernel_ReduceMaxOp : Kernel_ReductionOp<"reduce_max", "maximum">;

#endif // POSTFUSE_KERNEL_OPS_TD
