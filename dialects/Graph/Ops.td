#ifndef POSTFUSE_GRAPH_OPS_TD
#define POSTFUSE_GRAPH_OPS_TD

include "Graph/Dialect.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class Graph_Op<string mnemonic, list<Trait> traits = []>
    : Op<Graph_Dialect, mnemonic, traits # [Pure]> {
  let results = (outs Graph_Tensor:$result);
  let hasVerifier = 1;
}

include "Graph/ProductOps.td"
include "Graph/ElementwiseOps.td"
include "Graph/MovementOps.td"

def Graph_ChainOp : Op<Graph_Dialect, "chain",
    [RecursiveMemoryEffects, RecursivelySpeculatable, SingleBlock,
     NoRegionArguments]> {
  let summary = "Ops that run as one kernel";
  let description = [{
    The body holds graph ops, at most one of them an inner product, and uses
    values from outside directly. The results are what it yields; nothing else
    in it reaches memory.
  }];
  let results = (outs Variadic<Graph_Tensor>:$results);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "attr-dict-with-keyword `->` type($results) $region";
  let hasRegionVerifier = 1;
}

def Graph_YieldOp : Op<Graph_Dialect, "yield",
    [Pure, Terminator, ReturnLike, HasParent<"ChainOp">]> {
  let summary = "Names the results of a chain";
  let arguments = (ins Variadic<Graph_Tensor>:$values);
  let assemblyFormat = "$values attr-dict `:` type($values)";
}

#endif // POSTFUSE_GRAPH_OPS_TD
