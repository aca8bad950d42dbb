#include "Compiler/Reference/ControlFlow.h"

#include "Core/Support/Error.h"
#include "Graph/Constraints.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/TypeSwitch.h"

#include <variant>

using namespace mlir;

namespace postfuse::reference {

/// Gives each of `targets` what its entry in `sources` holds, all at once.
static void assign(ValueRange targets, ValueRange sources, Frame &frame) {
  std::vector<std::variant<Attribute, Array>> contents;
  for (Value source : sources) {
    if (isa<TensorType>(source.getType()))
      contents.emplace_back(frame[source]);
    else
      contents.emplace_back(frame.scalar(source));
  }
  for (auto [target, content] : llvm::zip_equal(targets, contents))
    std::visit([&](auto &held) { frame.define(target, std::move(held)); },
               content);
}

static bool holds(Value condition, const Frame &frame) {
  return cast<BoolAttr>(frame.scalar(condition)).getValue();
}

static void runFor(scf::ForOp op, Frame &frame, BlockRunner run) {
  auto numberIn = [&](Value bound) {
    return cast<IntegerAttr>(frame.scalar(bound)).getValue();
  };
  APInt index = numberIn(op.getLowerBound());
  APInt end = numberIn(op.getUpperBound());
  APInt step = numberIn(op.getStep());
  if (op.getUnsignedCmp() ? step.isZero() : !step.isStrictlyPositive())
    fail("expected scf.for to have a positive step, got ", step.getSExtValue());
  ValueRange carried = op.getInitArgs();
  for (; op.getUnsignedCmp() ? index.ult(end) : index.slt(end); index += step) {
    assign(op.getRegionIterArgs(), carried, frame);
    frame.define(op.getInductionVar(),
                 IntegerAttr::get(op.getStep().getType(), index));
    run(*op.getBody());
    carried = op.getYieldedValues();
  }
  assign(op.getResults(), carried, frame);
}

static void runWhile(scf::WhileOp op, Frame &frame, BlockRunner run) {
  scf::ConditionOp test = op.getConditionOp();
  for (ValueRange carried = op.getInits();; carried = op.getYieldedValues()) {
    assign(op.getBeforeArguments(), carried, frame);
    run(*op.getBeforeBody());
    if (!holds(test.getCondition(), frame))
      return assign(op.getResults(), test.getArgs(), frame);
    assign(op.getAfterArguments(), test.getArgs(), frame);
    run(*op.getAfterBody());
  }
}

static void runIf(scf::IfOp op, Frame &frame, BlockRunner run) {
  Region &arm = op->getRegion(holds(op.getCondition(), frame) ? 0 : 1);
  if (arm.empty())
    return;
  run(arm.front());
  assign(op.getResults(), arm.front().getTerminator()->getOperands(), frame);
}

bool runControlFlow(Operation *op, Frame &frame, BlockRunner run) {
  TypeSwitch<Operation *>(op)
      .Case([&](scf::ForOp loop) { runFor(loop, frame, run); })
      .Case([&](scf::WhileOp loop) { runWhile(loop, frame, run); })
      .Case([&](scf::IfOp branch) { runIf(branch, frame, run); });
  return isa<scf::ForOp, scf::WhileOp, scf::IfOp>(op);
}

static Index indexAt(ArrayRef<OpFoldResult> coordinates, const Frame &frame) {
  Index index;
  for (OpFoldResult coordinate : coordinates)
    index.push_back(isa<Value>(coordinate)
                        ? frame.index(cast<Value>(coordinate))
                        : *getConstantIntValue(coordinate));
  return index;
}

static int64_t checkedPosition(const Index &index, const Shape &shape) {
  for (auto [axis, coordinate, extent] : llvm::enumerate(index, shape))
    if (coordinate < 0 || coordinate >= extent)
      fail("expected an index below ", extent, " on axis ", axis, ", got ",
           coordinate);
  return positionOf(index, shape);
}

/// The position in `whole` of each element of the slice, in row-major order.
static std::vector<int64_t> positionsOf(OffsetSizeAndStrideOpInterface slice,
                                        const Array &whole,
                                        const Frame &frame) {
  Index offsets = indexAt(slice.getMixedOffsets(), frame);
  Index strides = indexAt(slice.getMixedStrides(), frame);
  std::vector<int64_t> positions;
  forEachIndex(indexAt(slice.getMixedSizes(), frame), [&](Index index) {
    for (auto [coordinate, offset, stride] : llvm::zip(index, offsets, strides))
      coordinate = offset + coordinate * stride;
    positions.push_back(checkedPosition(index, whole.shape));
  });
  return positions;
}

Array evaluate(tensor::ExtractSliceOp op, const Frame &frame) {
  const Array &whole = frame[op.getSource()];
  Shape shape;
  for (auto [axis, size] : llvm::enumerate(indexAt(op.getMixedSizes(), frame)))
    if (!op.getDroppedDims().test(axis))
      shape.push_back(size);
  Array part = zeros(whole.type, shape);
  for (auto [own, position] : llvm::enumerate(positionsOf(op, whole, frame)))
    store(part, own, load(whole, position));
  return part;
}

Array evaluate(tensor::InsertSliceOp op, const Frame &frame) {
  Array whole = frame[op.getDest()];
  const Array &part = frame[op.getSource()];
  std::vector<int64_t> positions = positionsOf(op, whole, frame);
  if (elementCount(part.shape) != std::ssize(positions))
    fail("expected a part of ", positions.size(), " elements, got the shape ",
         graph::describeShape(part.shape));
  for (auto [own, position] : llvm::enumerate(positions))
    store(whole, position, load(part, own));
  return whole;
}

Array evaluate(tensor::InsertOp op, Element element, const Frame &frame) {
  Array whole = frame[op.getDest()];
  Index index = indexAt(getAsOpFoldResult(op.getIndices()), frame);
  store(whole, checkedPosition(index, whole.shape), element);
  return whole;
}

Array evaluate(tensor::ExtractOp op, const Frame &frame) {
  const Array &whole = frame[op.getTensor()];
  Index index = indexAt(getAsOpFoldResult(op.getIndices()), frame);
  return generate(whole.type, {}, [&](const Index &) {
    return load(whole, checkedPosition(index, whole.shape));
  });
}

} // namespace postfuse::reference
