#include "Graph/ControlFlow.h"

#include "Graph/Tensors.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;

namespace postfuse::graph {

static bool isRowMajorTensor(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && findElementType(tensor) && !tensor.getEncoding();
}

/// The tensor of rank 0 that `scalar` is read from, if it is.
static Value findExtracted(Value scalar) {
  auto extract = scalar.getDefiningOp<tensor::ExtractOp>();
  return extract && extract.getIndices().empty() ? extract.getTensor()
                                                 : Value();
}

/// Whether all that `op` does before its body is to test what it carries.
static bool onlyTests(scf::WhileOp op) {
  scf::ConditionOp test = op.getConditionOp();
  return llvm::hasNItems(*op.getBeforeBody(), 2) &&
         llvm::equal(test.getArgs(), op.getBeforeArguments()) &&
         llvm::is_contained(op.getBeforeArguments(),
                            findExtracted(test.getCondition()));
}

bool mayBeMarked(Operation *op) {
  return isa<scf::ForOp, scf::IfOp, scf::WhileOp,
             OffsetSizeAndStrideOpInterface>(op);
}

bool isGroup(Operation *op) {
  if (!isa_and_present<scf::ForOp, scf::IfOp, scf::WhileOp>(op) ||
      !op->getDiscardableAttr(groupAttrName) || op->getNumResults() == 0 ||
      !llvm::all_of(op->getResultTypes(), isRowMajorTensor))
    return false;
  auto loop = dyn_cast<scf::WhileOp>(op);
  return !loop || onlyTests(loop);
}

std::optional<Loop> Loop::match(Operation *op) {
  if (!isGroup(op) || isa<scf::IfOp>(op))
    return std::nullopt;
  size_t count = op->getNumResults();
  Block &body = op->getRegions().back().front();
  return Loop{op, &body, op->getOpOperands().take_back(count),
              body.getArguments().take_back(count),
              body.getTerminator()->getOpOperands()};
}

Value conditionOf(Operation *group) {
  if (auto loop = dyn_cast<scf::WhileOp>(group))
    return findUpdated(findExtracted(loop.getConditionOp().getCondition()));
  Value scalar = cast<scf::IfOp>(group).getCondition();
  Value tensor = findExtracted(scalar);
  return tensor ? tensor : scalar;
}

bool isRows(Operation *op) {
  if (!isa_and_present<tensor::ExtractSliceOp, tensor::InsertSliceOp>(op) ||
      !op->getDiscardableAttr(groupAttrName) ||
      !isa<scf::ForOp>(op->getParentOp()) || !isGroup(op->getParentOp()))
    return false;
  auto slice = cast<OffsetSizeAndStrideOpInterface>(op);
  Value input = op->getOperand(0);
  Value result = op->getResult(0);
  return isRowMajorTensor(input.getType()) &&
         isRowMajorTensor(result.getType()) && tensorTypeOf(input).getRank() &&
         tensorTypeOf(input).getRank() == tensorTypeOf(result).getRank() &&
         bitWidth(elementTypeOf(input)) >= 8 && slice.hasUnitStride() &&
         llvm::all_of(llvm::drop_begin(slice.getMixedOffsets()), isZeroInteger);
}

bool servesGroup(Operation *op) {
  if (op->hasTrait<OpTrait::IsTerminator>())
    return isGroup(op->getParentOp());
  if (!isa<tensor::ExtractOp>(op))
    return isRows(op);
  auto isTest = [](Operation *user) {
    return isGroup(isa<scf::ConditionOp>(user) ? user->getParentOp() : user);
  };
  return findExtracted(op->getResult(0)) && !op->use_empty() &&
         op->getResult(0).getType().isInteger(1) &&
         llvm::all_of(op->getUsers(), isTest);
}

Value findUpdated(Value tensor) {
  if (auto insert = tensor.getDefiningOp<tensor::InsertSliceOp>())
    return isRows(insert) ? insert.getDest() : Value();
  if (auto result = dyn_cast<OpResult>(tensor)) {
    std::optional<Loop> loop = Loop::match(result.getOwner());
    return loop ? loop->initial[result.getResultNumber()].get() : Value();
  }
  auto argument = cast<BlockArgument>(tensor);
  std::optional<Loop> loop = Loop::match(argument.getOwner()->getParentOp());
  if (!loop || !isa<RankedTensorType>(tensor.getType()))
    return {};
  // The index of an `scf.for` comes before what it carries.
  return loop->initial[argument.getArgNumber() - isa<scf::ForOp>(loop->op)]
      .get();
}

Value findFirstVersion(Value tensor) {
  while (Value earlier = isa<OpResult>(tensor) ? findUpdated(tensor) : Value())
    tensor = earlier;
  return tensor;
}

void unmarkGroups(Operation *root) {
  root->walk([](Operation *op) { op->removeDiscardableAttr(groupAttrName); });
}

} // namespace postfuse::graph
