#ifndef POSTFUSE_GRAPH_DIALECT_TD
#define POSTFUSE_GRAPH_DIALECT_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/IR/TensorEncoding.td"

def Graph_Dialect : Dialect {
  let name = "postfuse";
  let cppNamespace = "::postfuse::graph";
  let summary = "Inner products, data movement and post-ops on tensors";
  let description = [{
    A signless integer is signed, except `i1`; `uiN` is unsigned. Integer
    arithmetic wraps. Arithmetic on a float narrower than `f32` is done in `f32`
    and rounded to the narrow type after each op.

    Ops work on logical values. A tensor's layout, which is its encoding, only
    says where they lie in memory, so any operand or result may have one.

    Operands *broadcast* as in NumPy: shapes are aligned on their last axis, and
    a missing axis or a static extent of 1 repeats. A *parameter* (a scale or a
    zero point) is aligned in the same way, and each of its extents divides that
    of the tensor it describes: 1 is one value for the axis, the full extent is
    one per element, and anything between is one per group.

    A parameter or a bias with fewer axes than its tensor can suggest another
    axis than the one it lines up with, as a scale of `[N]` does for weights of
    `[N, K]`. Such text is refused, unless the op ends in `trailing`, which
    confirms that the last axes are meant.

    A tensor has at most 12 axes. A static extent may meet a dynamic one, and
    they are then compared at run time. A dynamic extent never repeats.

    A function may have these attributes, and no others of the dialect:

    | Attribute | On | Meaning |
    | --- | --- | --- |
    | `postfuse.constant` | An argument | It is bound once, and work that depends only on constants is done once |
    | `postfuse.name = "ids"` | An argument or a result | What a module's signature calls it |
    | `postfuse.requires` | The entry of a module | Conditions on extents, which each call checks |

    The conditions are affine sets, with a symbol for each dynamic extent of the
    arguments in order. A call that breaks one fails, and is told its name.

    ```mlir
    func.func @main(%x: tensor<?x?xf32>) -> tensor<?x4xf32> attributes {
        postfuse.requires = {"4 <= length" = affine_set<()[s0, s1] : (s1 - 4 >= 0)>}}
    ```

    Every op but `check` is pure, and all may be inlined. Each implements
    `ReifyRankedShapedTypeOpInterface` and `InferIntRangeInterface`; ranges pass
    through a chain as through any `RegionBranchOpInterface`. Bytecode carries
    the dialect's version, which is 1, and a newer one is refused.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::tensor::TensorDialect"];
  let useDefaultAttributePrinterParser = 1;
  let hasConstantMaterializer = 1;
  let hasOperationAttrVerify = 1;
  let hasRegionArgAttrVerify = 1;
  let hasRegionResultAttrVerify = 1;
  let extraClassDeclaration = [{
  private:
    void registerOperations();
  }];
}

class Graph_Layout<string name> : AttrDef<Graph_Dialect, name,
    [DeclareAttrInterfaceMethods<VerifiableTensorEncoding>]>;

def Graph_TagAttr : Graph_Layout<"Tag"> {
  let mnemonic = "tag";
  let summary = "A layout written as a oneDNN format tag";
  let description = [{
    The letters `a`, `b`, ... stand for the axes, and are written outermost
    first. A capital marks an axis that is split into blocks, and the blocks
    follow, outermost first, each as its extent and its letter. A split axis is
    padded to whole blocks. A result's padding holds zero bits; an operand's may
    hold anything. oneDNN's aliases, such as `nhwc` and `nChw16c`, work too.

    ```mlir
    // Element (a, b) is at a * 2 + b / 2 * 6 + b % 2, of 18 in all.
    tensor<3x5xf32, #postfuse.tag<"Ba2b">>
    ```
  }];
  let parameters = (ins StringRefParameter<"the tag, or an alias">:$tag);
  let assemblyFormat = "`<` $tag `>`";
}

def Graph_StridesAttr : Graph_Layout<"Strides"> {
  let mnemonic = "strides";
  let summary = "A layout written as one stride per axis, in elements";
  let description = [{
    No stride is negative. In a result the axes nest, so that no two elements
    share memory: each stride steps over all the axes with smaller strides.

    ```mlir
    // Three rows of a matrix that is 8 wide.
    tensor<3x5xf32, #postfuse.strides<8, 1>>
    // The same, for a matrix of any width.
    tensor<3x5xf32, #postfuse.strides<?, 1>>
    ```

    A stride of `?` is that of the tensor that a call passes for an argument or
    a result, which is then read or written in place. Any other tensor that has
    such a stride is row-major.
  }];
  let parameters = (ins ArrayRefParameter<"int64_t">:$strides);
  let hasCustomAssemblyFormat = 1;
}

// Each case is its keyword and its name in C++. Bytecode holds the position of
// a case, so new cases go at the end.
class Graph_Enum<string name, string summary, list<list<string>> cases>
    : I32EnumAttr<name, summary,
                  !foreach(i, !range(cases),
                           I32EnumAttrCase<cases[i][1], i, cases[i][0]>)> {
  let cppNamespace = Graph_Dialect.cppNamespace;
}

def Graph_Algorithm : Graph_Enum<"Algorithm", "function of one element",
  [["relu", "Relu"], ["elu", "Elu"], ["linear", "Linear"], ["clip", "Clip"],
   ["clip_v2", "ClipV2"], ["abs", "Abs"], ["square", "Square"],
   ["sqrt", "Sqrt"], ["exp", "Exp"], ["log", "Log"], ["tanh", "Tanh"],
   ["logistic", "Logistic"], ["swish", "Swish"], ["soft_relu", "SoftRelu"],
   ["mish", "Mish"], ["gelu_erf", "GeluErf"], ["gelu_tanh", "GeluTanh"],
   ["hardsigmoid", "HardSigmoid"], ["hardswish", "HardSwish"], ["pow", "Pow"],
   ["round", "Round"], ["negate", "Negate"], ["floor", "Floor"],
   ["ceil", "Ceil"], ["erf", "Erf"], ["rsqrt", "Rsqrt"],
   ["reciprocal", "Reciprocal"], ["sin", "Sin"], ["cos", "Cos"],
   ["trunc", "Trunc"], ["round_away", "RoundAway"], ["exp2", "Exp2"],
   ["expm1", "Expm1"], ["log2", "Log2"], ["log1p", "Log1p"],
   ["leading_zeros", "LeadingZeros"], ["tan", "Tan"], ["asin", "Asin"],
   ["acos", "Acos"], ["atan", "Atan"], ["sinh", "Sinh"], ["cosh", "Cosh"],
   ["asinh", "Asinh"], ["acosh", "Acosh"], ["atanh", "Atanh"],
   ["log10", "Log10"], ["erfc", "Erfc"], ["cbrt", "Cbrt"]]>;

def Graph_BinaryKind : Graph_Enum<"BinaryKind", "function of two elements",
  [["add", "Add"], ["sub", "Sub"], ["mul", "Mul"], ["div", "Div"],
   ["rem", "Rem"], ["min", "Min"], ["max", "Max"], ["pow", "Pow"],
   ["prelu", "Prelu"], ["and", "And"], ["or", "Or"], ["xor", "Xor"],
   ["eq", "Eq"], ["ne", "Ne"], ["lt", "Lt"], ["le", "Le"], ["gt", "Gt"],
   ["ge", "Ge"], ["atan2", "Atan2"]]>;

def Graph_ShiftKind : Graph_Enum<"ShiftKind", "direction of a shift",
  [["left", "Left"], ["right", "Right"], ["logical_right", "LogicalRight"]]>;

def Graph_Rounding : Graph_Enum<"Rounding", "rounding of a right shift",
  [["floor", "Floor"], ["half_up", "HalfUp"], ["half_away", "HalfAway"],
   ["half_even", "HalfEven"]]>;

def Graph_FixedPointRounding : Graph_Enum<"FixedPointRounding",
  "rounding of a fixed-point multiply",
  [["single", "Single"], ["double", "Double"], ["twice", "Twice"]]>;

def Graph_ReduceKind : Graph_Enum<"ReduceKind", "reduction",
  [["sum", "Sum"], ["product", "Product"], ["min", "Min"], ["max", "Max"]]>;

def Graph_Element : AnyTypeOf<[F64, F32, F16, BF16, F8E4M3FN, F8E5M2, I1,
  SignlessIntOfWidths<[4, 8, 16, 32, 64]>,
  UnsignedIntOfWidths<[4, 8, 16, 32, 64]>], "supported element">;

def Graph_Tensor : RankedTensorOf<[Graph_Element]>;

#endif // POSTFUSE_GRAPH_DIALECT_TD
