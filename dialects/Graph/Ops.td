#ifndef POSTFUSE_GRAPH_OPS_TD
#define POSTFUSE_GRAPH_OPS_TD

include "Graph/Dialect.td"
include "Graph/Interfaces.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Graph_AddressableTensors : NativeOpTrait<"AddressableTensors"> {
  let cppNamespace = Graph_Dialect.cppNamespace;
}

// `shapeMethods` are those of ShapeOpInterface that the op defines itself.
class Graph_Op<string mnemonic, list<Trait> traits = [],
               list<string> shapeMethods = []>
    : Op<Graph_Dialect, mnemonic, traits # [Pure, Graph_AddressableTensors,
         DeclareOpInterfaceMethods<Graph_ShapeOpInterface, shapeMethods>]> {
  let results = (outs Graph_Tensor:$result);
  let hasVerifier = 1;
}

// An op that defines `getOperandMap`.
class Graph_IndexingOp<string mnemonic, list<Trait> traits = [],
                       list<string> shapeMethods = []>
    : Graph_Op<mnemonic,
        [DeclareOpInterfaceMethods<Graph_IndexingOpInterface>] # traits,
        shapeMethods>;

class Graph_ViewOp<string mnemonic, list<string> shapeMethods = []>
    : Graph_IndexingOp<mnemonic, [Graph_ViewOpInterface], shapeMethods>;

// An elementwise op, all of whose operands broadcast.
class Graph_ElementwiseOp<string mnemonic>
    : Graph_IndexingOp<mnemonic, [Graph_ElementwiseOpInterface]> {
  let extraClassDefinition = [{
    OperandMap $cppClass::getOperandMap(::mlir::OpOperand &operand) {
      return OperandMap::broadcast(operand.get(), getResult());
    }
  }];
}

include "Graph/ProductOps.td"
include "Graph/ElementwiseOps.td"
include "Graph/MovementOps.td"
include "Graph/AxisOps.td"
include "Graph/OffsetOps.td"
include "Graph/CheckOp.td"
include "Graph/WindowOps.td"

def Graph_ChainOp : Op<Graph_Dialect, "chain",
    [RecursiveMemoryEffects, RecursivelySpeculatable, SingleBlock,
     NoRegionArguments, Graph_AddressableTensors,
     DeclareOpInterfaceMethods<RegionBranchOpInterface>]> {
  let summary = "Ops that run as one kernel";
  let description = [{
    The body holds graph ops, at most one of them an inner product, and uses
    values from outside directly. The results are what it yields; nothing else
    in it reaches memory.

    ```mlir
    %y = postfuse.chain -> tensor<8x4xf32> {
      %0 = postfuse.inner_product %x, %w
          : tensor<8x16xf32>, tensor<4x16xf32> -> tensor<8x4xf32>
      %1 = postfuse.eltwise relu %0 : tensor<8x4xf32>
      postfuse.yield %1 : tensor<8x4xf32>
    }
    ```
  }];
  let results = (outs Variadic<Graph_Tensor>:$results);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "attr-dict-with-keyword (`->` type($results)^)? $region";
  let hasVerifier = 1;
  let hasCanonicalizer = 1;
}

def Graph_YieldOp : Op<Graph_Dialect, "yield",
    [Pure, Terminator, ReturnLike, HasParent<"ChainOp">]> {
  let summary = "Names the results of a chain";
  let arguments = (ins Variadic<Graph_Tensor>:$values);
  let assemblyFormat = "$values attr-dict (`:` type($values)^)?";
}

#endif // POSTFUSE_GRAPH_OPS_TD
