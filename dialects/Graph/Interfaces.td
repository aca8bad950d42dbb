// What the passes know about a graph op. They name an op only where it needs a
// kernel or a scalar program of its own.

#ifndef POSTFUSE_GRAPH_INTERFACES_TD
#define POSTFUSE_GRAPH_INTERFACES_TD

include "mlir/IR/OpBase.td"

class Graph_Interface<string name, list<Interface> bases = []>
    : OpInterface<name, bases> {
  let cppNamespace = "::postfuse::graph";
}

def Graph_IndexingOpInterface : Graph_Interface<"IndexingOpInterface"> {
  let description = [{
    Each element of the result needs one element of each operand. Fusion,
    lowering, the lowering to linalg and the checks on dynamic extents all
    follow from the op's maps.
  }];
  let methods = [
    InterfaceMethod<"Says which element of the tensor `operand` that is.",
      "OperandMap", "getOperandMap", (ins "::mlir::OpOperand &":$operand)>];
}

def Graph_ViewOpInterface
    : Graph_Interface<"ViewOpInterface", [Graph_IndexingOpInterface]> {
  let description = [{
    Each element of the result is an element of the first operand. A view costs
    no kernel: those that read it read its operand instead.
  }];
}

def Graph_ElementwiseOpInterface
    : Graph_Interface<"ElementwiseOpInterface", [Graph_IndexingOpInterface]> {
  let description = [{
    The result at an index is a scalar function of the operands at that index.
  }];
}

def Graph_OffsetOpInterface
    : Graph_Interface<"OffsetOpInterface", [Graph_IndexingOpInterface]> {
  let description = [{
    The op reads or writes a part of a tensor, which begins on one axis at an
    offset that only the call gives. Its operand maps leave that offset out.
  }];
  let methods = [
    InterfaceMethod<"", "::mlir::TypedValue<::mlir::RankedTensorType>", "getWhole">,
    InterfaceMethod<"", "::mlir::TypedValue<::mlir::RankedTensorType>", "getPart">,
    InterfaceMethod<"", "uint64_t", "getAxis">,
    InterfaceMethod<"", "::mlir::TypedValue<::mlir::IndexType>", "getOffset">];
}

def Graph_AxisOpInterface : Graph_Interface<"AxisOpInterface"> {
  let description = [{
    An element of the result may depend on any element along one axis of the
    operands. The op is a kernel of its own.
  }];
  let methods = [InterfaceMethod<"", "uint64_t", "getAxis">];
}

def Graph_ShapeOpInterface : Graph_Interface<"ShapeOpInterface"> {
  let description = [{
    Relates the extents of an op's operands and results. A dynamic extent of a
    result is given by its formula, or else by an extent operand, or else by the
    first axis that has to agree with it.
  }];
  let methods = [
    InterfaceMethod<[{
        The extents that have to agree. Only an op without operand maps has to
        list them.
      }], "::llvm::SmallVector<Agreement>", "getAgreements", (ins), "",
      "return findAgreements($_op);">,
    InterfaceMethod<"How the extent of `axis` of a result is computed, if it is.",
      "std::optional<ExtentFormula>", "getExtentFormula", (ins "Axis":$axis), "",
      "return std::nullopt;">,
    InterfaceMethod<"None, or an index for each dynamic extent of the result.",
      "::mlir::ValueRange", "getExtentOperands", (ins), "",
      "return findExtentOperands($_op);">,
    InterfaceMethod<"The axes of operands that must not be too short.",
      "::llvm::SmallVector<LeastExtent>", "getLeastExtents", (ins), "",
      "return {};">];
}

#endif // POSTFUSE_GRAPH_INTERFACES_TD
