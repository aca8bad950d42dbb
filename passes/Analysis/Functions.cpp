#include "Analysis/Functions.h"

#include "Analysis/GraphOps.h"
#include "Core/Support/Error.h"

#include "mlir/Analysis/TopologicalSortUtils.h"
#include "mlir/IR/RegionKindInterface.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"

using namespace mlir;

namespace postfuse {

LogicalResult
transformFunctions(Operation *root,
                   function_ref<LogicalResult(FunctionOpInterface)> transform) {
  LogicalResult result = success();
  root->walk<WalkOrder::PreOrder>([&](FunctionOpInterface function) {
    if (function.isExternal())
      return WalkResult::skip();
    if (!mayHaveSSADominance(function.getFunctionBody()) &&
        !sortTopologically(&function.front())) {
      remarkDeclined(function, "function",
                     "@" + function.getName() +
                         " stays as it is: its ops depend on each other in a "
                         "cycle");
      return WalkResult::skip();
    }
    try {
      if (failed(transform(function)))
        result = failure();
    } catch (const Error &error) {
      result = function.emitError(error.what());
    }
    return WalkResult::skip();
  });
  return result;
}

bool isReturn(Operation *op) {
  return op->hasTrait<OpTrait::ReturnLike>() &&
         isa<FunctionOpInterface>(op->getParentOp());
}

} // namespace postfuse
