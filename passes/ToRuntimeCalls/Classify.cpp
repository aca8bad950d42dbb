#include "ToRuntimeCalls/Classify.h"

#include "Analysis/Assertions.h"
#include "Analysis/CallValues.h"
#include "Analysis/Functions.h"
#include "Analysis/GraphOps.h"
#include "Graph/ControlFlow.h"
#include "Graph/Tensors.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace postfuse::calls {

bool isOurs(Operation *op) {
  if (auto cast = dyn_cast<tensor::CastOp>(op))
    return isGraphTensor(cast.getSource().getType()) &&
           isGraphTensor(cast.getType());
  return isGraphOp(op) || isa<graph::ChainOp>(op) || graph::isGroup(op);
}

bool isConstantArgument(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  if (!argument || !argument.getOwner()->isEntryBlock())
    return false;
  auto function =
      dyn_cast<FunctionOpInterface>(argument.getOwner()->getParentOp());
  return function &&
         function.getArgAttr(argument.getArgNumber(), graph::constantAttrName);
}

/// Visits the ops under `root`, without those that only spell out another.
static void forEachOp(Operation *root, function_ref<void(Operation *)> visit) {
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    visit(op);
    bool hasBody = llvm::is_contained({"linalg", "postfuse", "tensor"},
                                      op->getName().getDialectNamespace());
    return hasBody ? WalkResult::skip() : WalkResult::advance();
  });
}

/// Whether `op` is arithmetic that lowering can do on symbolic extents.
static bool isIndexArithmetic(Operation *op) {
  return isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::DivSIOp,
             arith::DivUIOp, arith::FloorDivSIOp, arith::CeilDivSIOp,
             arith::CeilDivUIOp, arith::RemSIOp, arith::RemUIOp, arith::MinSIOp,
             arith::MaxSIOp>(op) &&
         op->getResult(0).getType().isIndex();
}

/// Whether `op` is a step from an extent to a tensor that holds it.
static bool turnsExtentIntoData(Operation *op) {
  if (auto tensor = dyn_cast<tensor::FromElementsOp>(op))
    op = tensor.getType().getRank() == 0 ? tensor.getOperand(0).getDefiningOp()
                                         : nullptr;
  auto cast = dyn_cast_if_present<arith::IndexCastOp>(op);
  return cast && cast.getIn().getDefiningOp<tensor::DimOp>();
}

OpSet findRepeatableOps(Operation *root) {
  OpSet repeatable;
  // Those whose values follow from constants and extents alone.
  OpSet settled;
  auto isSettled = [&](Value value) {
    return settled.contains(value.getDefiningOp()) || isConstantArgument(value);
  };
  auto isFreeOnConstants = [](Operation *op) {
    return isGraphOp(op) &&
           (isView(op) || isWidening(op) || isDequantization(op));
  };
  forEachOp(root, [&](Operation *op) {
    auto dim = dyn_cast<tensor::DimOp>(op);
    if (op->hasTrait<OpTrait::ConstantLike>() ||
        (dim && dim.getConstantIndex()) ||
        ((isIndexArithmetic(op) || turnsExtentIntoData(op) ||
          isFreeOnConstants(op)) &&
         llvm::all_of(op->getOperands(), isSettled)))
      settled.insert(op);
    if (settled.contains(op) || isa<graph::BroadcastOp>(op) ||
        (isa<tensor::ExtractOp>(op) && graph::servesGroup(op)))
      repeatable.insert(op);
  });
  return repeatable;
}

/// Whether a module can take an argument of `type`. It takes a scalar as it
/// does a tensor of rank 0.
static bool isModuleArgument(Type type) {
  return type.isIntOrFloat() ? graph::findElementType(type).has_value()
                             : type.isIndex() || isGraphTensor(type);
}

/// Whether `op` only puts a scalar argument into a tensor, which takes no work:
/// a kernel reads the argument itself.
static bool wrapsArgument(Operation *op) {
  auto tensor = dyn_cast<tensor::FromElementsOp>(op);
  if (!tensor || tensor.getType().getRank() != 0 ||
      !isGraphTensor(tensor.getType()))
    return false;
  auto argument = dyn_cast<BlockArgument>(tensor.getElements().front());
  return argument &&
         isa<FunctionOpInterface>(argument.getOwner()->getParentOp());
}

/// Whether `op` only hands a scalar of the host, such as an offset, to our ops.
static bool handsOverScalar(Operation *op) {
  if (isa<arith::IndexCastOp>(op))
    return op->getOperand(0).getType().isIndex() && op->hasOneUse() &&
           handsOverScalar(*op->user_begin());
  auto tensor = dyn_cast<tensor::FromElementsOp>(op);
  return tensor && tensor.getType().getRank() == 0 &&
         llvm::all_of(op->getUsers(), isOurs);
}

/// Whether a module does `op` before its first kernel: it computes an integer
/// that is known at the call, or asserts how two of those compare.
static bool isDoneAtCall(Operation *op, CallValues &known) {
  if (std::optional<Assertion> assertion = Assertion::match(op))
    return known.contains(assertion->left) && known.contains(assertion->right);
  if (isa<arith::CmpIOp>(op))
    return llvm::all_of(op->getUsers(), [&](Operation *user) {
      return !isa<arith::CmpIOp>(user) && isDoneAtCall(user, known);
    });
  return op->getNumResults() == 1 && known.contains(op->getResult(0));
}

/// Whether `op` is a part of what a group does by itself.
static bool isDoneByGroup(Operation *op) {
  return graph::servesGroup(op) ||
         (isIndexArithmetic(op) && graph::isGroup(op->getParentOp()));
}

Operation *findWhatNeedsHost(FunctionOpInterface function) {
  OpSet repeatable = findRepeatableOps(function);
  CallValues known;
  auto fitsModule = [&](Operation &op) {
    return isDoneByGroup(&op) || isOurs(&op) || repeatable.contains(&op) ||
           wrapsArgument(&op) || isDoneAtCall(&op, known) || isReturn(&op);
  };
  if (!llvm::all_of(function.getArgumentTypes(), isModuleArgument) ||
      !llvm::all_of(function.getResultTypes(), isGraphTensor))
    return function;
  Operation *first = nullptr;
  forEachOp(function, [&](Operation *op) {
    if (!first && op != function && !fitsModule(*op))
      first = op;
  });
  return first;
}

SmallVector<Operation *> findHostOps(Operation *root) {
  OpSet repeatable = findRepeatableOps(root);
  CallValues known;
  SmallVector<Operation *> ops;
  forEachOp(root, [&](Operation *op) {
    if (op->getParentOfType<FunctionOpInterface>() && !isOurs(op) &&
        !repeatable.contains(op) && !op->hasTrait<OpTrait::IsTerminator>() &&
        !isa<tensor::EmptyOp>(op) && !wrapsArgument(op) &&
        !handsOverScalar(op) && !isDoneByGroup(op) && !isDoneAtCall(op, known))
      ops.push_back(op);
  });
  return ops;
}

} // namespace postfuse::calls
