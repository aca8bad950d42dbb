#include "Merge/Branches.h"

#include "Analysis/GraphOps.h"
#include "Graph/Tensors.h"

using namespace mlir;

namespace postfuse::merge {

using namespace graph;

bool isPlainElementwise(Operation *op) {
  return isa_and_present<BinaryOp, BitcastOp, CastOp, EltwiseOp,
                         FixedPointMultiplyOp, FmaOp, ReorderOp, SelectOp,
                         ShiftOp, SumOp>(op) &&
         !tensorTypeOf(op->getResult(0)).getEncoding();
}

Branch::Branch(InnerProductOp product) : ops{product} {
  while (result().hasOneUse()) {
    Operation *user = *result().user_begin();
    if (!isPlainElementwise(user) || user->getBlock() != product->getBlock() ||
        tensorTypeOf(user->getResult(0)).getShape() !=
            product.getType().getShape())
      break;
    ops.push_back(user);
  }
}

/// Whether `user` reads its operands from memory whatever produces them.
static bool startsKernel(Operation *user) {
  return isa<GatherOp, InnerProductOp, ReduceOp, SliceOp>(user);
}

Operation *Branch::findFusibleUser() const {
  SetVector<Value> views;
  views.insert(result());
  for (size_t next = 0; next < views.size(); ++next) {
    // What is also sliced or reduced meets those results in a later kernel.
    if (llvm::any_of(views[next].getUsers(), startsKernel))
      continue;
    for (Operation *user : views[next].getUsers()) {
      if (isGraphOp(user) && isView(user))
        views.insert(user->getResult(0));
      else if (isGraphOp(user))
        return user;
    }
  }
  return nullptr;
}

} // namespace postfuse::merge
