#include "Lower/Passes.h"

#include "Analysis/Constants.h"
#include "Analysis/Functions.h"
#include "Analysis/GraphOps.h"
#include "Core/Support/Error.h"
#include "Decompose/Prepare.h"
#include "Graph/ControlFlow.h"
#include "Graph/Tensors.h"
#include "Kernel/Build.h"
#include "Kernel/Ops.h"
#include "Lower/AxisKernels.h"
#include "Lower/Concatenation.h"
#include "Lower/Groups.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;

namespace postfuse {

#define GEN_PASS_DEF_LOWERPASS
#include "Lower/Passes.h.inc"

using namespace graph;
using namespace lower;

namespace {

struct LowerPass : impl::LowerPassBase<LowerPass> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<arith::ArithDialect, GraphDialect, tensor::TensorDialect>();
    kernel::insertDependentDialects(registry);
  }

  void runOnOperation() override {
    if (failed(transformFunctions(getOperation(), [&](auto function) {
          return lowerFunction(function);
        })))
      signalPassFailure();
  }

  LogicalResult lowerFunction(FunctionOpInterface function) const;
};

} // namespace

static SmallVector<Unit, 0> collectUnits(FunctionOpInterface function) {
  SmallVector<Unit, 0> units;
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    SmallVector<Value> results(op->getResults());
    if (isa<CheckOp>(op) && op->use_empty())
      results.clear();
    if (isGraphOp(op) && !isJoinedInPlace(op))
      units.push_back({op, {op}, results, results});
    auto chain = dyn_cast<ChainOp>(op);
    if (!chain)
      return WalkResult::advance();
    Block *body = chain.getBody();
    units.push_back(
        {op,
         llvm::to_vector(llvm::make_pointer_range(body->without_terminator())),
         results, SmallVector<Value>(body->back().getOperands())});
    return WalkResult::skip();
  });
  return units;
}

/// The scalar that `tensor` merely wraps, which a kernel reads by itself.
static Value findWrappedScalar(Value tensor) {
  auto wrapper = tensor.getDefiningOp<tensor::FromElementsOp>();
  return wrapper && wrapper.getElements().size() == 1
             ? wrapper.getElements().front()
             : Value();
}

/// Whether `tensor` has memory that is written each time that its block runs.
static bool isWrittenPerCall(Value tensor, const DenseSet<Operation *> &once) {
  Operation *producer = tensor.getDefiningOp();
  return producer && !once.contains(producer) && !findWrappedScalar(tensor) &&
         !producer->hasTrait<OpTrait::ConstantLike>() && !isRows(producer);
}

/// Inserts the copies that give each result of `function` a buffer of its own,
/// which is written in each call.
static SmallVector<ReorderOp> copyResults(FunctionOpInterface function,
                                          const DenseSet<Operation *> &once) {
  SmallVector<ReorderOp> copies;
  for (Block &block : function.getFunctionBody()) {
    Operation *op = &block.back();
    if (!isReturn(op))
      continue;
    DenseSet<Value> returned;
    OpBuilder builder(op);
    for (OpOperand &operand : op->getOpOperands()) {
      Value value = operand.get();
      if (!isGraphTensor(value.getType()))
        continue;
      if (!returned.insert(value).second || !isWrittenPerCall(value, once))
        operand.set(copies.emplace_back(
            ReorderOp::create(builder, op->getLoc(), value.getType(), value)));
    }
  }
  return copies;
}

/// chain { a; b } -> a; b
static void dissolve(const Unit &chain) {
  remarkDeclined(chain.op, "lower-chain",
                 "each op of the chain becomes a kernel of its own: " +
                     chain.obstacle);
  for (Operation *op : chain.body)
    op->moveBefore(chain.op);
  chain.op->replaceAllUsesWith(
      chain.op->getRegion(0).front().back().getOperands());
  chain.op->erase();
}

/// op(x : layout) : layout -> reorder(op(reorder(x))), with `op` on row-major
/// tensors. Fails if it has no layouts that could be the obstacle.
static LogicalResult separateLayouts(Operation *op, StringRef obstacle) {
  auto hasLayout = [](Value value) {
    auto type = dyn_cast<RankedTensorType>(value.getType());
    return type && type.getEncoding();
  };
  // A copy from or to a row-major tensor cannot be made any simpler.
  bool isBareReorder =
      isa<ReorderOp>(op) && op->getNumOperands() == 1 &&
      !(hasLayout(op->getOperand(0)) && hasLayout(op->getResult(0)));
  if (isBareReorder || (llvm::none_of(op->getOperands(), hasLayout) &&
                        llvm::none_of(op->getResults(), hasLayout)))
    return op->emitOpError("cannot be lowered: ") << obstacle;

  remarkDeclined(op, "lower-layout",
                 describe(op) + " goes through row-major copies: " + obstacle);
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  for (OpOperand &operand : op->getOpOperands())
    if (Value value = operand.get(); hasLayout(value))
      operand.set(ReorderOp::create(builder, withoutLayout(value), value));
  builder.setInsertionPointAfter(op);
  for (Value result : llvm::make_filter_range(op->getResults(), hasLayout)) {
    auto reorder = ReorderOp::create(builder, result.getType(), result);
    result.replaceAllUsesExcept(reorder, reorder);
    result.setType(withoutLayout(result));
  }
  return success();
}

static kernel::Geometry geometryOf(ShapeAnalysis &shapes, Value tensor) {
  const Shape &shape = shapes.shapeOf(tensor);
  Layout layout = shapes.layoutOf(tensor);
  return {shape, layout.footprint(shapes.padded(shape, layout))};
}

/// The place of the op that a user would name the kernel of `unit` after.
static Location locationOf(const Unit &unit) {
  const auto *core =
      llvm::find_if(unit.body, llvm::IsaPred<InnerProductOp, ReduceOp>);
  return (core == unit.body.end() ? unit.body.back() : *core)->getLoc();
}

/// The operand through which a kernel reads `input`.
static Value createOperand(OpBuilder &builder, Location location,
                           KernelInput input) {
  if (auto number = dyn_cast<Attribute>(input))
    return createScalar(builder, location, cast<TypedAttr>(number));
  Value tensor = cast<Value>(input);
  Value scalar = findWrappedScalar(tensor);
  return scalar ? scalar : tensor;
}

/// `filled` has the latest kernel's result for each concat, and is updated.
static Operation *createKernelOp(Unit &unit, ShapeAnalysis &shapes, bool once,
                                 llvm::MapVector<Operation *, Value> &filled) {
  OpBuilder builder(unit.op);
  Location location = locationOf(unit);
  SmallVector<Value> inputs;
  for (KernelInput input : unit.emitted->inputs)
    inputs.push_back(createOperand(builder, location, input));
  SmallVector<kernel::ResultTensor, 1> results;
  for (Value result : unit.results)
    results.push_back({tensorTypeOf(result), geometryOf(shapes, result)});

  if (unit.emitted->continued)
    results.front().continued = unit.emitted->continued;
  for (const SharedOutput &shared : unit.shared) {
    Value joined = shared.op->getResult(0);
    results.push_back({tensorTypeOf(joined), geometryOf(shapes, joined)});
    if (shared.isFirst)
      continue;
    results.back().continued = inputs.size();
    auto update = dyn_cast<UpdateOp>(shared.op);
    inputs.push_back(update ? update.getWhole() : filled[shared.op]);
  }
  size_t firstFlag = results.size();
  results.append(unit.emitted->checks.size(),
                 {RankedTensorType::get(flagElements, builder.getI64Type()),
                  {{flagElements}, flagElements}});

  Step step{std::move(unit.emitted->kernel), once};
  for (Store &store : step.kernel.stores)
    store.access.buffer += inputs.size();
  for (ClearedBytes &bytes : step.kernel.cleared)
    bytes.buffer += inputs.size();
  for (Operation *op : unit.body)
    step.absorbed.push_back(describe(op));
  for (const SharedOutput &shared : unit.shared)
    step.absorbed.push_back(describe(shared.op));
  Operation *kernelOp =
      kernel::createKernel(builder, location, step, inputs, results);
  for (auto [shared, result] :
       llvm::zip(unit.shared,
                 kernelOp->getResults().drop_front(unit.results.size()))) {
    filled[shared.op] = result;
    for (Operation *prefix : shared.prefixes) {
      filled[prefix] = result;
      remarkMade(prefix, "concat-in-place",
                 "concat is read from the start of a longer one");
    }
    remarkMade(shared.op, describe(shared.op) + "-in-place",
               "the kernel of " + describe(unit.body.back()) +
                   " stores its part straight into the result of " +
                   describe(shared.op));
  }
  for (auto [check, flag] : llvm::zip_equal(
           unit.emitted->checks, kernelOp->getResults().drop_front(firstFlag)))
    kernel::CheckOp::create(builder, check.getLoc(), flag,
                            getElementTypeOrSelf(check), check.getMessage());
  return kernelOp;
}

/// Follows `kernelOp`, which is that of `unit`, with the kernels that fill the
/// borders of its results. Those take over the uses.
static void createBorders(Unit &unit, Operation *kernelOp,
                          ShapeAnalysis &shapes, bool once) {
  OpBuilder builder(unit.op);
  for (auto &[output, border] : unit.emitted->borders) {
    Value result = unit.results[output];
    Location location = unit.outputs[output].getLoc();
    SmallVector<Value> inputs;
    if (border.fill)
      inputs.push_back(createOperand(builder, location, border.fill));
    kernel::ResultTensor padded{tensorTypeOf(result),
                                geometryOf(shapes, result)};
    padded.continued = inputs.size();
    inputs.push_back(kernelOp->getResult(output));
    Step step{std::move(border.kernel), once};
    for (Store &store : step.kernel.stores)
      store.access.buffer = inputs.size();
    step.absorbed = {"border of pad"};
    result.replaceAllUsesWith(
        kernel::createKernel(builder, location, step, inputs, padded)
            ->getResult(0));
  }
}

static void replaceUnits(FunctionOpInterface function,
                         MutableArrayRef<Unit> units, ShapeAnalysis &shapes,
                         const DenseSet<Operation *> &once) {
  recordGroupSizes(function, shapes);
  // A kernel's inputs are results of the old ops, so those go only at the end.
  llvm::MapVector<Operation *, Value> filled;
  auto kernels = llvm::map_to_vector(units, [&](Unit &unit) {
    return createKernelOp(unit, shapes, once.contains(unit.op), filled);
  });
  for (auto [unit, kernelOp] : llvm::zip(units, kernels))
    createBorders(unit, kernelOp, shapes, once.contains(unit.op));
  for (BlockArgument argument : function.getArguments())
    if (isGraphTensor(argument.getType()))
      kernel::setArgumentGeometry(function, argument.getArgNumber(),
                                  geometryOf(shapes, argument));
  kernel::setSymbols(function, shapes.symbols(), shapes.requirements());

  for (auto [unit, kernelOp] : llvm::zip(units, kernels))
    for (auto [result, stored] :
         llvm::zip(unit.results, kernelOp->getResults()))
      result.replaceAllUsesWith(stored);
  for (auto [concat, result] : filled)
    concat->getResult(0).replaceAllUsesWith(result);
  for (Operation *concat : filled.keys())
    concat->erase();
  for (Unit &unit : units)
    unit.op->erase();
  for (Operation &op : llvm::make_early_inc_range(function.front()))
    if (Assertion::match(&op))
      op.erase();
  IRRewriter rewriter(function.getContext());
  eraseDeadOps(rewriter, function);
}

/// Emits the kernel of each of `units`, and tells whether all have one.
static bool emitKernels(MutableArrayRef<Unit> units, ShapeAnalysis &shapes) {
  bool isComplete = true;
  for (Unit &unit : units) {
    Legal<EmittedKernel> kernel =
        emitKernel(shapes, unit.body, unit.outputs, unit.shared);
    if (kernel)
      unit.emitted = std::move(*kernel);
    else
      unit.obstacle = kernel.reason();
    isComplete &= unit.emitted.has_value();
  }
  return isComplete;
}

/// Replaces each of `units` that has no kernel by simpler ones.
static LogicalResult takeApart(ArrayRef<Unit> units) {
  SetVector<Operation *> unreachable;
  StringRef obstacle;
  for (const Unit &unit : units) {
    if (unit.emitted)
      continue;
    if (!unit.shared.empty()) {
      // Where even a copy cannot store a part, the layouts are in the way.
      if (failed(copySharedParts(unit))) {
        unreachable.insert(unit.shared.front().op);
        obstacle = unit.obstacle;
      }
    } else if (isa<ChainOp>(unit.op)) {
      dissolve(unit);
    } else if (failed(separateLayouts(unit.op, unit.obstacle))) {
      return failure();
    }
  }
  return success(llvm::all_of(unreachable, [&](Operation *concat) {
    return succeeded(separateLayouts(concat, obstacle));
  }));
}

/// Whether a loop hands `value` from one iteration to the next, or gives it.
static bool isCarried(Value value) {
  return isa<LoopLikeOpInterface>(isa<BlockArgument>(value)
                                      ? value.getParentRegion()->getParentOp()
                                      : value.getDefiningOp());
}

LogicalResult LowerPass::lowerFunction(FunctionOpInterface function) const {
  while (true) {
    prepare(function);
    DenseSet<Operation *> once;
    if (foldConstants)
      once = findConstantWork(function);
    SmallVector<ReorderOp> copies = copyResults(function, once);
    copies.append(separateBuffers(function, [&](Value tensor) {
      return isWrittenPerCall(tensor, once);
    }));
    function.walk([&](ScatterOp op) { copyScatteredData(op, once); });
    SmallVector<Operation *> joins = findJoinedInPlace(function);
    for (Operation *join : joins)
      copyStoredParts(join, once);

    std::optional<ShapeAnalysis> shapes = ShapeAnalysis::run(function);
    if (!shapes)
      return failure();
    if (Value opaque = shapes->findOpaqueValue())
      return emitError(opaque.getLoc(),
                       "expected extents and offsets that follow from the "
                       "function's arguments, got one that ")
             << (isCarried(opaque) ? "changes in this loop"
                                   : "is computed here");

    SmallVector<Unit, 0> units = collectUnits(function);
    shareOutputs(joins, units, *shapes);
    if (emitKernels(units, *shapes)) {
      replaceUnits(function, units, *shapes, once);
      return success();
    }
    if (failed(takeApart(units)))
      return failure();
    // The next round may need other copies.
    for (ReorderOp copy : llvm::reverse(copies)) {
      copy.replaceAllUsesWith(copy.getInput());
      copy.erase();
    }
  }
}

} // namespace postfuse
