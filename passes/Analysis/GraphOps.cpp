#include "Analysis/GraphOps.h"

#include "Graph/Tensors.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Remarks.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace postfuse {

using namespace graph;

bool isGraphOp(Operation *op) {
  return isa_and_present<GraphDialect>(op->getDialect()) &&
         !isa<ChainOp, YieldOp>(op);
}

bool becomesKernel(Operation *op) {
  return op && (isGraphOp(op) || isa<ChainOp>(op));
}

bool isGraphTensor(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && findElementType(tensor) &&
         (!tensor.getEncoding() ||
          isa<TagAttr, StridesAttr>(tensor.getEncoding()));
}

/// Whether `op` converts with no parameters, and clamps no infinity.
static bool isPlainConversion(Operation *op) {
  auto reorder = dyn_cast<ReorderOp>(op);
  if (!reorder)
    return isa<CastOp>(op);
  return !reorder.hasParameters() &&
         !(reorder.getSaturate() && isFloat(elementTypeOf(reorder)));
}

bool isView(Operation *op) {
  if (isPlainConversion(op))
    return elementTypeOf(op->getOperand(0)) == elementTypeOf(op->getResult(0));
  return isa<PadOp, ViewOpInterface>(op);
}

bool isWidening(Operation *op) {
  if (!isPlainConversion(op))
    return false;
  ElementType from = elementTypeOf(op->getOperand(0));
  ElementType to = elementTypeOf(op->getResult(0));
  if (from == ElementType::Bool || to == ElementType::Bool ||
      bitWidth(from) >= bitWidth(to))
    return false;
  if (!isFloat(to))
    return !isFloat(from) && (isSignedInteger(to) || !isSignedInteger(from));
  auto target = cast<FloatType>(getElementTypeOrSelf(op->getResult(0)));
  return isFloat(from) ||
         std::cmp_less_equal(bitWidth(from), target.getFPMantissaWidth());
}

bool isDequantization(Operation *op) {
  auto reorder = dyn_cast<ReorderOp>(op);
  if (!reorder || !reorder.hasParameters() || reorder.getOutputScale() ||
      reorder.getOutputZeroPoint() || reorder.getPrevious() ||
      reorder.getSaturate())
    return false;
  ElementType result = elementTypeOf(reorder);
  return !isFloat(elementTypeOf(reorder.getInput())) &&
         (result == ElementType::F32 || result == ElementType::F16 ||
          result == ElementType::BF16);
}

/// Whether `op` picks one number from an iota, which is how an extent becomes
/// data, or converts that number.
static bool givesExtent(Operation *op) {
  if (isPlainConversion(op))
    op = op->getOperand(0).getDefiningOp();
  if (isa_and_present<ReshapeOp>(op))
    op = op->getOperand(0).getDefiningOp();
  auto gather = dyn_cast_if_present<GatherOp>(op);
  return gather && gather.getData().getDefiningOp<IotaOp>() &&
         findSplat(gather.getIndices());
}

static bool feedsWindow(Value tensor, int viewsLeft) {
  return llvm::any_of(tensor.getUses(), [&](OpOperand &use) {
    Operation *user = use.getOwner();
    if (isa<YieldOp>(user))
      return feedsWindow(user->getParentOp()->getResult(use.getOperandNumber()),
                         viewsLeft);
    return isa<WindowOp>(user) ||
           (viewsLeft > 0 && isa<ViewOpInterface>(user) &&
            feedsWindow(user->getResult(0), viewsLeft - 1));
  });
}

bool feedsWindow(Value tensor) { return feedsWindow(tensor, /*viewsLeft=*/4); }

bool laysOutForWindows(Operation *op) {
  return isa<ReorderOp>(op) && isView(op) && feedsWindow(op->getResult(0));
}

bool isCheapToRedo(Operation *op) {
  // No guard can follow a window over an edge, and no contraction dequantizes
  // its source. If these were not stored, all the windows would have to be.
  if ((isa<PadOp>(op) || isDequantization(op)) && feedsWindow(op->getResult(0)))
    return false;
  if (laysOutForWindows(op))
    return false;
  return isView(op) || isa<BitcastOp, IotaOp>(op) || isWidening(op) ||
         isDequantization(op) || givesExtent(op);
}

std::optional<uint64_t> findSplatBits(Value tensor) {
  TypedAttr splat = findSplat(tensor);
  if (auto number = dyn_cast_if_present<FloatAttr>(splat))
    return number.getValue().bitcastToAPInt().getZExtValue();
  if (auto number = dyn_cast_if_present<IntegerAttr>(splat))
    return number.getValue().getZExtValue();
  return std::nullopt;
}

SmallVector<Value> inputsOf(Operation *op) {
  SetVector<Value> inputs(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op->getRegions(), inputs);
  return llvm::to_vector(inputs);
}

SmallVector<Value> createDynamicExtents(ImplicitLocOpBuilder &builder,
                                        Value tensor) {
  SmallVector<Value> extents;
  for (auto [axis, extent] : llvm::enumerate(tensorTypeOf(tensor).getShape()))
    if (ShapedType::isDynamic(extent))
      extents.push_back(tensor::DimOp::create(builder, tensor, axis));
  return extents;
}

std::string describe(Operation *op) {
  StringRef detail =
      TypeSwitch<Operation *, StringRef>(op)
          .Case([](EltwiseOp eltwise) {
            return stringifyEnum(eltwise.getAlgorithm());
          })
          .Case<BinaryOp, ReduceOp, ScanOp, ShiftOp>(
              [](auto kinded) { return stringifyEnum(kinded.getKind()); })
          .Default(StringRef());
  StringRef name = op->getName().stripDialect();
  return detail.empty() ? name.str() : (name + " " + detail).str();
}

static remark::RemarkOpts remarkOptions(StringRef name) {
  return remark::RemarkOpts::name(name).category("postfuse");
}

void remarkMade(Operation *op, StringRef name, const Twine &reason) {
  remark::passed(op->getLoc(), remarkOptions(name))
      << remark::reason("{0}", reason.str());
}

void remarkDeclined(Operation *op, StringRef name, const Twine &reason) {
  remark::missed(op->getLoc(), remarkOptions(name))
      << remark::reason("{0}", reason.str());
}

} // namespace postfuse
