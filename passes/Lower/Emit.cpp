// Writes a placement down as a kernel: the stores here, and what they store in
// Body.h.

#include "Lower/Emit.h"

#include "Analysis/BlockOrder.h"
#include "Analysis/GraphOps.h"
#include "Core/Index/Canonical.h"
#include "Core/Plan/Flag.h"
#include "Expand/Conversions.h"
#include "Expand/Sums.h"
#include "Graph/Appended.h"
#include "Graph/Tensors.h"
#include "Lower/AxisKernels.h"
#include "Lower/Body.h"

using namespace mlir;

namespace postfuse::lower {

using namespace graph;

namespace {

/// A tensor in an output buffer.
struct Destination {
  unsigned output = 0;
  ElementType type = ElementType::F32;
  Shape shape;
  Layout layout;
  /// Where it begins, in elements.
  Size begin;
  /// Whether its store leaves out zeros, besides those of the layout.
  bool skipsZeros = false;
};

class Emitter {
public:
  Emitter(ShapeAnalysis &shapes, const Placement &placement)
      : shapes(shapes), placement(placement),
        nest(placement.indexing().loops()), body(placement, kernel, builder) {}

  Legal<EmittedKernel> run(ValueRange outputs,
                           ArrayRef<SharedOutput> shared) &&;

private:
  Destination destinationOf(unsigned output, Value tensor) const;
  Legality store(const Destination &destination, const Position &position,
                 Scalar value, const Position &loopPosition);
  void clearPadding(const Destination &destination, bool isWhole);
  Legality storeParts(unsigned output, const SharedOutput &shared);
  Legality storeQuantized(unsigned output, OpResult result);
  Legality storeAppended(unsigned output, QuantizeWeightsOp op, Scalar weight,
                         ArrayRef<Scalar> compensations);
  void raiseFlag(unsigned output, const Node &check);
  Position keptAxesOf(const Position &position) const;

  ShapeAnalysis &shapes;
  const Placement &placement;
  const LoopNest &nest;

  Kernel kernel;
  ProgramBuilder builder;
  BodyEmitter body;
};

} // namespace

Destination Emitter::destinationOf(unsigned output, Value tensor) const {
  return {output, elementTypeOf(tensor), shapes.shapeOf(tensor),
          shapes.layoutOf(tensor)};
}

/// Whether `position` is `loopPosition`, guarded to a smaller shape.
static bool isPartOf(const Position &position, const Position &loopPosition,
                     const LoopNest &nest) {
  if (position.shape.size() != loopPosition.shape.size())
    return false;
  for (auto [extent, coordinate, loop] : llvm::zip(
           position.shape, position.coordinates, loopPosition.coordinates))
    if (Legal<IndexMap> inside = nest.confine(loop, extent);
        !inside || canonical(coordinate, nest.extents()) != *inside)
      return false;
  return true;
}

/// Clears the half of a byte that may follow the last element and, if
/// `isWhole`, all before it too.
void Emitter::clearPadding(const Destination &destination, bool isWhole) {
  const auto &[output, type, shape, layout, begin, skipsZeros] = destination;
  Size footprint = layout.footprint(shapes.padded(shape, layout));
  auto bytesOf = [&, bits = bitWidth(type)](const Size &elements) {
    return bits < 8 ? shapes.quotient(elements + 1, 2) : elements * (bits / 8);
  };
  if (isWhole)
    kernel.cleared.push_back({output, bytesOf(begin), bytesOf(footprint)});
  if (bitWidth(type) < 8 && layout.strides.empty()) {
    Size wholeBytes = shapes.quotient(footprint, 2);
    if (Size rest = bytesOf(footprint) - wholeBytes; rest != 0)
      kernel.cleared.push_back({output, wholeBytes, rest});
  }
}

Legality Emitter::storeParts(unsigned output, const SharedOutput &shared) {
  Value result = shared.op->getResult(0);
  Destination whole = destinationOf(output, result);
  if (shared.isFirst)
    clearPadding(whole,
                 shapes.padded(whole.shape, whole.layout) != whole.shape);
  size_t storeCount = kernel.stores.size();
  const Indexing &indexing = placement.indexing();
  for (const auto &[part, value] : shared.parts) {
    if (product(shapes.shapeOf(value)) == 0)
      continue;
    const Node &node = *placement.coveringNode(value);
    Legal<Position> position = indexing.push(
        shared.op->getOpOperand(part.number), node.position, part.begin);
    Legal<IndexMap> offset =
        position ? indexing.offset(result, *position) : position.obstacle();
    if (!offset)
      return offset.obstacle();
    kernel.stores.push_back(
        {{output, whole.type, canonical(*offset, nest.extents())},
         body.valueOf(node).id});
  }
  if (kernel.stores.size() == storeCount)
    kernel.cleared.push_back({output, 0, 0});
  return {};
}

/// Stores `value` at `position`, and zeros in the padding: by the same store if
/// the loops reach it as `loopPosition`, and else by clearing the tensor first.
Legality Emitter::store(const Destination &destination,
                        const Position &position, Scalar value,
                        const Position &loopPosition) {
  const auto &[output, type, shape, layout, begin, skipsZeros] = destination;
  Shape padded = shapes.padded(shape, layout);
  bool reachesPadding =
      !skipsZeros && padded != shape && loopPosition.shape == padded &&
      position.shape == shape && isPartOf(position, loopPosition, nest);
  if (reachesPadding)
    value = body.fillOutside(value, position.bounds,
                             builder.constant(value.type(), 0));
  clearPadding(destination, !reachesPadding && (skipsZeros || padded != shape));

  // With no elements, a map may have lost the loop that keeps it from storing.
  // Clearing no bytes still marks the buffer as this kernel's.
  if (product(reachesPadding ? padded : shape) == 0) {
    kernel.cleared.push_back({output, 0, 0});
    return {};
  }
  Legal<IndexMap> offset =
      reachesPadding ? nest.offset(loopPosition, padded, layout, padded)
                     : nest.offset(position, shape, layout, padded);
  if (offset)
    kernel.stores.push_back(
        {{output, type, canonical(*offset + begin, nest.extents())}, value.id});
  return offset.legality();
}

/// The position in a compensation that `position` in the weights adds to.
Position Emitter::keptAxesOf(const Position &position) const {
  ArrayRef<int64_t> axes = cast<QuantizeWeightsOp>(placement.core()).getAxes();
  Position kept;
  for (auto [axis, extent, coordinate] :
       llvm::enumerate(position.shape, position.coordinates))
    if (!llvm::is_contained(axes, static_cast<int64_t>(axis)))
      kept.append(extent, coordinate);
  return kept;
}

Legality Emitter::storeAppended(unsigned output, QuantizeWeightsOp op,
                                Scalar weight, ArrayRef<Scalar> compensations) {
  AppendedWeights parts = shapes.describeAppended(op);
  const Position &loops = placement.loopPosition();
  Legality stored = store(
      {output, ElementType::S8, shapes.shapeOf(op.getInput()), parts.layout},
      placement.anchorPosition(), weight, loops);

  // Sums in the padding are zeros, and are stored as such if the loops are
  // there.
  Position rows = keptAxesOf(loops);
  bool reachesAll = rows.shape == parts.compensationShape;
  Size zerosEnd = reachesAll ? parts.compensationBegin : parts.end;
  if (zerosEnd != parts.weightsEnd)
    kernel.cleared.push_back(
        {output, parts.weightsEnd, zerosEnd - parts.weightsEnd});
  if (!reachesAll)
    rows = keptAxesOf(placement.anchorPosition());
  rows.shape = parts.compensationShape;

  Size begin =
      shapes.quotient(parts.compensationBegin, Appended::compensationBytes);
  for (Scalar compensation : compensations) {
    bool isFloat = compensation.type() == ScalarType::F32;
    if (stored)
      stored = store({output, isFloat ? ElementType::F32 : ElementType::S32,
                      rows.shape, Layout(), begin},
                     rows, compensation, rows);
    begin = begin + product(rows.shape);
  }
  return stored;
}

Legality Emitter::storeQuantized(unsigned output, OpResult result) {
  auto op = cast<QuantizeWeightsOp>(result.getOwner());
  const Position &position = placement.anchorPosition();
  Scalar weight = body.valueOf(*placement.coveringNode(op.getResult(0)));
  Scalar sum = weight;
  if (position.shape != placement.loopPosition().shape)
    sum = body.fillOutside(sum, position.bounds, builder.i32(0));
  if (placement.reducedAxes())
    sum = expandReduction(ReduceKind::Sum, sum, ElementType::S32);
  SmallVector<Scalar> compensations = expandCompensations(op, sum);

  if (op.getAppended())
    return storeAppended(output, op, weight, compensations);
  if (result.getResultNumber() == 0)
    return store(destinationOf(output, result), position, weight,
                 placement.loopPosition());
  return store(destinationOf(output, result), keptAxesOf(position),
               compensations[result.getResultNumber() - 1],
               keptAxesOf(placement.loopPosition()));
}

void Emitter::raiseFlag(unsigned output, const Node &check) {
  Scalar holds = body.fillOutside(body.valueOf(*check.operands[1]),
                                  check.position.bounds, builder.i32(1));
  Scalar raised = encodeForFlag(toCondition(holds), body.valueOf(check),
                                elementTypeOf(check.value));
  kernel.stores.push_back({{.buffer = output,
                            .type = ElementType::S64,
                            .map = check.flat,
                            .isFlag = true},
                           raised.id});
}

Legal<EmittedKernel> Emitter::run(ValueRange outputs,
                                  ArrayRef<SharedOutput> shared) && {
  llvm::append_range(kernel.loops, nest.ownExtents());
  kernel.reducedAxes = placement.reducedAxes();
  auto elements = llvm::map_to_vector<1>(outputs, [&](Value output) {
    return *placement.findStore(output.getDefiningOp()->getResult(0));
  });
  auto nodes = llvm::map_to_vector(
      elements, [](const StoredElement &element) { return element.node; });
  for (const SharedOutput &output : shared)
    for (Value value : llvm::make_second_range(output.parts))
      nodes.push_back(placement.coveringNode(value));
  SmallVector<CheckOp, 0> checks;
  for (Operation *op : inBlockOrder(placement.ops()))
    if (auto check = dyn_cast<CheckOp>(op);
        check && product(shapes.shapeOf(check)) != 0) {
      checks.push_back(check);
      nodes.push_back(placement.findReachingAll(check));
    }
  body.computeAll(nodes);
  EmittedKernel emitted;
  for (auto [index, output, element] : llvm::enumerate(outputs, elements)) {
    Destination destination = destinationOf(index, output);
    destination.skipsZeros = element.skipsZeros;
    Legality stored =
        output.getDefiningOp<QuantizeWeightsOp>()
            ? storeQuantized(index, cast<OpResult>(output))
            : store(destination, element.position, body.valueOf(*element.node),
                    placement.loopPosition());
    if (!stored)
      return stored.obstacle();
    if (!element.border ||
        shapes.shapeOf(output) == shapes.shapeOf(element.node->value))
      continue;
    Legal<Border> border =
        emitBorder(shapes, output.getDefiningOp<PadOp>(), element.border);
    if (!border)
      return border.obstacle();
    emitted.borders.emplace_back(index, std::move(*border));
  }
  for (auto [index, output] : llvm::enumerate(shared))
    if (Legality stored = storeParts(outputs.size() + index, output); !stored)
      return stored.obstacle();
  for (auto [index, check] : llvm::enumerate(checks))
    raiseFlag(outputs.size() + shared.size() + index,
              *placement.findReachingAll(check));

  auto stored = llvm::map_to_vector(
      kernel.stores, [](const Store &store) { return store.value; });
  kernel.program = builder.extract(stored);
  for (auto [store, value] : llvm::zip(kernel.stores, stored))
    store.value = value;
  emitted.kernel = std::move(kernel);
  emitted.inputs = body.inputs();
  emitted.checks = std::move(checks);
  return emitted;
}

/// The padded shape of the first of `outputs` whose padding the loops of
/// `placement` would reach if they ran further.
static std::optional<Shape> findPaddedLoops(ShapeAnalysis &shapes,
                                            const Placement &placement,
                                            ValueRange outputs) {
  // A reduction would take the padding in.
  if (isa_and_present<ReduceOp>(placement.core()))
    return std::nullopt;
  const Shape &shape = placement.anchorPosition().shape;
  for (Value output : outputs) {
    Layout layout;
    auto quantize = output.getDefiningOp<QuantizeWeightsOp>();
    const Node *node = placement.coveringNode(output);
    if (quantize && quantize.getAppended())
      layout = Appended::of(quantize).layout;
    else if (tensorTypeOf(output).getEncoding() && node &&
             shapes.shapeOf(output) == shape && node->position.shape == shape &&
             isPartOf(node->position, placement.loopPosition(),
                      placement.indexing().loops()))
      layout = layoutOf(tensorTypeOf(output));
    if (Shape padded = shapes.padded(shape, layout); padded != shape)
      return padded;
  }
  return std::nullopt;
}

Legal<EmittedKernel> emitKernel(ShapeAnalysis &shapes,
                                ArrayRef<Operation *> ops, ValueRange outputs,
                                ArrayRef<SharedOutput> shared) {
  if (ops.empty())
    return decline("the chain is empty");
  if (auto op = dyn_cast<AxisOpInterface>(ops.front()))
    return emitAxisKernel(shapes, op, shared);
  auto checkOutputs = [&](const Placement &placement) -> Legality {
    for (Value output : outputs)
      if (Legality storable = placement.checkStorable(output); !storable)
        return storable;
    for (const SharedOutput &output : shared)
      for (Value value : llvm::make_second_range(output.parts))
        if (!placement.coveringNode(value) ||
            value.getDefiningOp<QuantizeWeightsOp>())
          return decline("the loops do not visit each element of the part");
    return {};
  };
  auto emit = [&](Legal<Placement> placement) {
    return placement ? Emitter(shapes, *placement).run(outputs, shared)
                     : placement.obstacle();
  };
  Legal<Placement> placement = Placement::find(shapes, ops, checkOutputs);
  if (auto padded = placement ? findPaddedLoops(shapes, *placement, outputs)
                              : std::nullopt) {
    Legal<EmittedKernel> kernel =
        emit(placement->extendTo(*padded, checkOutputs));
    if (kernel)
      return kernel;
    remarkDeclined(ops.back(), "store-padding",
                   "the result is cleared first, as the loops cannot run over "
                   "its padding: " +
                       kernel.reason());
  }
  return emit(std::move(placement));
}

} // namespace postfuse::lower
