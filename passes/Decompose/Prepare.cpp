#include "Decompose/Prepare.h"

#include "Core/Support/Error.h"
#include "Decompose/AxisOps.h"
#include "Decompose/Spatial.h"
#include "Graph/Extents.h"
#include "Graph/Tensors.h"
#include "Kernel/Build.h"
#include "Rewrite/Pattern.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace postfuse {

using namespace graph;

/// tensor.cast(x) -> reshape(x), next to a graph op
static LogicalResult replaceCast(tensor::CastOp op, PatternRewriter &rewriter) {
  if (!becomesKernel(op.getSource().getDefiningOp()) &&
      llvm::none_of(op->getUsers(), isGraphOp))
    return failure();
  if (!isGraphTensor(op.getSource().getType()) || !isGraphTensor(op.getType()))
    return failure();
  ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
  RankedTensorType type = tensorTypeOf(op);
  SmallVector<Value> extents;
  for (int64_t axis = 0; axis < type.getRank(); ++axis)
    if (type.isDynamicDim(axis))
      extents.push_back(tensor::DimOp::create(builder, op.getSource(), axis));
  rewriter.replaceOpWithNewOp<ReshapeOp>(op, type, op.getSource(), extents);
  return success();
}

/// from_elements(index_cast(n)) -> gather(iota(n + 1), last), for a graph op
///
/// No graph op takes an extent as data, but an index is clamped to one.
static LogicalResult replaceExtentAsData(tensor::FromElementsOp op,
                                         PatternRewriter &rewriter) {
  RankedTensorType type = op.getType();
  if (type.getRank() != 0 || !isGraphTensor(type) ||
      llvm::none_of(op->getUsers(), isGraphOp))
    return failure();
  auto cast = op.getElements().front().getDefiningOp<arith::IndexCastOp>();
  if (!cast || !cast.getIn().getDefiningOp<tensor::DimOp>())
    return failure();
  ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
  Value extent = arith::AddIOp::create(
      builder, cast.getIn(), arith::ConstantIndexOp::create(builder, 1));
  Value numbers = IotaOp::create(
      builder, type.clone(ArrayRef(ShapedType::kDynamic)), 0, extent);
  auto indexType = RankedTensorType::get({1}, builder.getI64Type());
  Value last = arith::ConstantOp::create(
      builder,
      DenseElementsAttr::get(indexType, std::numeric_limits<int64_t>::max()));
  Value count = GatherOp::create(builder, numbers, last, 0);
  rewriter.replaceOpWithNewOp<ReshapeOp>(op, type, count, ValueRange());
  return success();
}

/// Whether `part` of `op` is a concat that is no more than a part of `op`.
static bool isNested(Value part, ConcatOp op) {
  auto inner = part.getDefiningOp<ConcatOp>();
  return inner && inner.getAxis() == op.getAxis() && inner->hasOneUse() &&
         inner->getBlock() == op->getBlock();
}

/// concat(concat(a, b), c) -> concat(a, b, c)
static LogicalResult flattenConcat(ConcatOp op, PatternRewriter &rewriter) {
  // The outermost does it for all, so that the time is linear.
  if (auto outer =
          op->hasOneUse() ? dyn_cast<ConcatOp>(*op->user_begin()) : ConcatOp();
      outer && isNested(op, outer))
    return failure();
  if (llvm::none_of(op.getInputs(),
                    [&](Value part) { return isNested(part, op); }))
    return failure();
  SmallVector<Value> parts;
  auto pending = llvm::to_vector_of<Value>(llvm::reverse(op.getInputs()));
  while (!pending.empty()) {
    Value part = pending.pop_back_val();
    if (isNested(part, op))
      llvm::append_range(pending,
                         llvm::reverse(part.getDefiningOp()->getOperands()));
    else
      parts.push_back(part);
  }
  rewriter.replaceOpWithNewOp<ConcatOp>(op, op.getType(), parts, op.getAxis());
  return success();
}

void populateDecompositionPatterns(RewritePatternSet &patterns) {
  populateWindowPatterns(patterns);
  populateProductDecompositionPatterns(patterns);
  addPattern(patterns, "decompose-axis-op", /*root=*/"", /*benefit=*/1,
             [](Operation *op, PatternRewriter &rewriter) {
               auto known = dyn_cast<AxisOpInterface>(op);
               return known ? decomposeAxisOp(known, rewriter) : failure();
             });
  addPattern(patterns, "cast-to-reshape", replaceCast);
  addPattern(patterns, "extent-as-data", replaceExtentAsData);
  addPattern(patterns, "flatten-concat", flattenConcat);
}

namespace {

/// Traces extents back through graph ops, visiting each axis once.
class ExtentTracer {
public:
  ExtentTracer(RewriterBase &rewriter, ArrayRef<tensor::DimOp> ops)
      : rewriter(rewriter), pending(llvm::reverse(ops)) {}

  /// tensor.dim(op(x)) -> tensor.dim(x), or the index that sized `op`
  void run();

private:
  void forward(tensor::DimOp op);
  ExtentSource trace(Axis axis);
  Value compute(Axis axis);

  RewriterBase &rewriter;
  SmallVector<tensor::DimOp> pending;
  DenseMap<std::pair<Value, unsigned>, Value> computed;

  DenseMap<std::pair<Value, unsigned>, ExtentSource> origins;
};

} // namespace

/// What is one step closer to the origin of the extent of `axis`, if anything.
static ExtentSource stepBack(Axis axis) {
  if (ShapedType::isStatic(axis.staticExtent()))
    return axis.staticExtent();
  auto result = dyn_cast<OpResult>(axis.tensor);
  if (!result)
    return {};
  if (auto chain = dyn_cast<ChainOp>(result.getOwner()))
    return Axis{chain.getBody()->back().getOperand(result.getResultNumber()),
                axis.index};
  return isGraphOp(result.getOwner()) ? findExtentSource(axis) : ExtentSource();
}

ExtentSource ExtentTracer::trace(Axis axis) {
  SmallVector<Axis> path;
  ExtentSource origin = axis;
  while (auto *next = std::get_if<Axis>(&origin)) {
    if (auto known = origins.find({next->tensor, next->index});
        known != origins.end()) {
      origin = known->second;
      break;
    }
    ExtentSource source = stepBack(path.emplace_back(*next));
    if (std::holds_alternative<std::monostate>(source))
      break;
    origin = source;
  }
  for (Axis step : path)
    origins[{step.tensor, step.index}] = origin;
  return origin;
}

/// The extent of `axis`, which has a formula, from those of its op's operands.
Value ExtentTracer::compute(Axis axis) {
  Value &extent = computed[{axis.tensor, axis.index}];
  if (extent)
    return extent;
  Operation *op = axis.tensor.getDefiningOp();
  ImplicitLocOpBuilder builder(op->getLoc(), op, rewriter.getListener());
  ExtentFormula formula = *findExtentFormula(axis);
  SmallVector<Value> extents;
  for (auto [tensor, index] : formula.axes)
    extents.push_back(
        pending.emplace_back(tensor::DimOp::create(builder, tensor, index)));
  return extent = formula.create(builder, op->getLoc(), extents);
}

void ExtentTracer::run() {
  while (!pending.empty())
    if (tensor::DimOp op = pending.pop_back_val();
        becomesKernel(op.getSource().getDefiningOp()))
      forward(op);
}

void ExtentTracer::forward(tensor::DimOp op) {
  auto type = dyn_cast<RankedTensorType>(op.getSource().getType());
  std::optional<int64_t> index = op.getConstantIndex();
  if (!type || !index || *index < 0 || *index >= type.getRank())
    return;
  ExtentSource origin = trace({op.getSource(), static_cast<unsigned>(*index)});
  ImplicitLocOpBuilder builder(op.getLoc(), op, rewriter.getListener());
  if (auto *value = std::get_if<Value>(&origin))
    return rewriter.replaceAllUsesWith(op, *value);
  if (auto *number = std::get_if<int64_t>(&origin))
    return rewriter.replaceAllUsesWith(
        op, arith::ConstantIndexOp::create(builder, *number).getResult());
  auto [tensor, axis] = std::get<Axis>(origin);
  bool isVisible = tensor.getParentRegion()->isAncestor(op->getParentRegion());
  if (isVisible && tensor.getDefiningOp<ShapeOpInterface>() &&
      findExtentFormula({tensor, axis}))
    return rewriter.replaceAllUsesWith(op, compute({tensor, axis}));
  if (tensor != op.getSource() && isVisible)
    rewriter.replaceAllUsesWith(
        op, tensor::DimOp::create(builder, tensor, axis).getResult());
}

void forwardExtents(RewriterBase &rewriter, FunctionOpInterface function) {
  SmallVector<tensor::DimOp> extents;
  function.walk([&](tensor::DimOp op) { extents.push_back(op); });
  ExtentTracer(rewriter, extents).run();
  eraseDeadOps(rewriter, function);
}

void eraseDeadOps(RewriterBase &rewriter, FunctionOpInterface function) {
  SmallVector<Operation *> ops;
  function.getFunctionBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    ops.push_back(op);
    return kernel::isKernel(op) ? WalkResult::skip() : WalkResult::advance();
  });
  for (Operation *op : llvm::reverse(ops))
    if (isOpTriviallyDead(op))
      rewriter.eraseOp(op);
}

void prepare(FunctionOpInterface function) {
  // None of these patterns emits an error.
  (void)applyPatterns(function, [](RewritePatternSet &patterns, auto &) {
    populateDecompositionPatterns(patterns);
  });
  function.walk([](InnerProductOp op) {
    if (auto reason = sumsIn64Bits(op) ? whyNotSumIn64Bits(op) : std::nullopt)
      fail(*reason);
  });
  IRRewriter rewriter(function.getContext());
  forwardExtents(rewriter, function);
}

} // namespace postfuse
