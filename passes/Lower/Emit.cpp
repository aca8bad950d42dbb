// Writes a placement down as a kernel: its loads, its program and its stores.

#include "Lower/Emit.h"

#include "Core/Canonical.h"
#include "Core/Error.h"
#include "Core/ScalarOps.h"
#include "Expand/Conversions.h"
#include "Expand/Elementwise.h"
#include "Graph/Appended.h"
#include "Graph/Tensors.h"
#include "Lower/GraphOps.h"
#include "Lower/Indirection.h"
#include "Lower/Products.h"
#include "Lower/Sums.h"

#include <map>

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
        nest(placement.indexing().loops()) {}

  EmittedKernel run(ValueRange outputs, ArrayRef<SharedOutput> shared) &&;

private:
  Access makeAccess(KernelInput input, ElementType type, const IndexMap &map);
  Access makeAccess(Read read);
  unsigned numberOf(const Access &access);
  Scalar load(const Access &access);
  Scalar loadOffset(const IndexMap &map, ElementType type);
  Gathered separate(const IndexMap &offset) const {
    return separateIndices(offset, nest,
                           [&](unsigned loop) { return indices.at(loop); });
  }
  Scalar gather(const Node &node);
  Scalar fillOutside(Scalar value, const IndexMap &bounds, Scalar padding);

  Scalar valueOf(const Node &node);
  Scalar compute(const Node &node);
  Scalar contract(const Node &node);
  Scalar pick(const Node &node);
  Scalar count(const Node &node);
  Scalar join(const Node &node, ArrayRef<Scalar> parts);
  void computeUnder(std::optional<unsigned> indirectLoop);
  void computeAll(ArrayRef<const Node *> stored);

  Destination destinationOf(unsigned output, Value tensor) const;
  void store(const Destination &destination, const Position &position,
             Scalar value, const Position &loopPosition);
  void clearPadding(const Destination &destination, bool isWhole);
  void storeParts(unsigned output, const SharedOutput &shared);
  void storeQuantized(unsigned output, OpResult result);
  void storeAppended(unsigned output, QuantizeWeightsOp op, Scalar weight,
                     ArrayRef<Scalar> compensations);
  Position keptAxesOf(const Position &position) const;

  ShapeAnalysis &shapes;
  const Placement &placement;
  const LoopNest &nest;

  ProgramBuilder builder;
  DenseMap<const Node *, Scalar> scalars;
  /// The nodes to compute, in order, by the last indirect loop that they use.
  std::map<std::optional<unsigned>, SmallVector<const Node *>> due;
  /// The index that each indirect loop stands for.
  DenseMap<unsigned, Scalar> indices;
  Kernel kernel;
  llvm::MapVector<KernelInput, SmallVector<unsigned, 1>> loadsByInput;
  SmallVector<unsigned, 1> offsetLoads;
};

} // namespace

//===----------------------------------------------------------------------===//
// Loads
//===----------------------------------------------------------------------===//

Access Emitter::makeAccess(KernelInput input, ElementType type,
                           const IndexMap &map) {
  auto *entry = loadsByInput.try_emplace(input).first;
  return {static_cast<unsigned>(entry - loadsByInput.begin()), type,
          canonical(map, nest.extents())};
}

Access Emitter::makeAccess(Read read) {
  const Node &node = *read.load;
  if (Attribute splat = findSplat(node.value))
    return makeAccess(splat, read.type, node.position.bounds);
  return makeAccess(node.value, read.type, *node.offset);
}

unsigned Emitter::numberOf(const Access &access) {
  SmallVector<unsigned, 1> &known =
      access.buffer == Access::noBuffer
          ? offsetLoads
          : loadsByInput.begin()[access.buffer].second;
  auto *same = llvm::find_if(
      known, [&](unsigned index) { return kernel.loads[index] == access; });
  if (same == known.end()) {
    same = &known.emplace_back(kernel.loads.size());
    kernel.loads.push_back(access);
  }
  return *same;
}

Scalar Emitter::load(const Access &access) {
  return builder.input(Primitive::Load, carrierOf(access.type),
                       numberOf(access));
}

Scalar Emitter::loadOffset(const IndexMap &map, ElementType type) {
  return load({Access::noBuffer, type, canonical(map, nest.extents())});
}

/// Loads `node`, whose offset uses an indirect loop.
Scalar Emitter::gather(const Node &node) {
  auto [map, indirection, index] = separate(*node.offset);
  Access access = makeAccess(node.value, elementTypeOf(node.value), map);
  access.indirection = indirection;
  return builder.append({Primitive::Gather,
                         carrierOf(access.type),
                         {index.id},
                         numberOf(access)});
}

/// `value` where `bounds` holds, and `padding` elsewhere. Each load behind
/// `value` is guarded by `bounds`.
Scalar Emitter::fillOutside(Scalar value, const IndexMap &bounds,
                            Scalar padding) {
  Scalar bits =
      match<1>(value, Primitive::Bitcast).value_or(std::array{value})[0];
  bool isZeroOutside = builder[bits.id].primitive == Primitive::Load;
  if (canonical(bounds, nest.extents()) == IndexMap() ||
      (isZeroOutside && builder.constantBits(padding) == 0))
    return value;
  Attribute truth = BoolAttr::get(placement.anchor().getContext(), true);
  Scalar inside = load(makeAccess(truth, ElementType::Bool, bounds));
  return select(toCondition(inside), value, padding);
}

//===----------------------------------------------------------------------===//
// The program
//===----------------------------------------------------------------------===//

/// A load is emitted where it is first used, so that few values are live.
Scalar Emitter::valueOf(const Node &node) {
  if (!node.offset)
    return scalars.at(&node);
  ElementType type = elementTypeOf(node.value);
  if (std::optional<uint64_t> bits = findSplatBits(node.value))
    return carrierConstant(builder, type, *bits);
  if (product(shapes.shapeOf(node.value)) == 0)
    return carrierConstant(builder, type, 0);
  if (nest.findIndirectLoop(canonical(*node.offset, nest.extents())))
    return gather(node);
  return load(makeAccess({&node, type}));
}

Scalar Emitter::contract(const Node &node) {
  auto op = node.value.getDefiningOp<InnerProductOp>();
  ProductReads reads = findProductReads(node);
  Contraction &contraction = kernel.contraction.emplace();
  contraction.accumulator =
      sumsIntegers(op) ? ScalarType::I32 : ScalarType::F32;
  contraction.source = makeAccess(reads.source);
  contraction.weights = makeAccess(reads.weights);
  if (reads.weightsZeroPoint)
    contraction.weightsZeroPoint = makeAccess(*reads.weightsZeroPoint);
  if (reads.weightsScale)
    contraction.weightsScale = makeAccess(*reads.weightsScale);
  contraction.dequantizedType = reads.dequantizedType;

  Size terms = product(nest.ownExtents().last(placement.reducedAxes()));
  return expandProduct(
      op, reads.afterSum, terms, builder,
      [&](const Node &parameter) { return valueOf(parameter); });
}

Scalar Emitter::pick(const Node &node) {
  auto op = node.value.getDefiningOp<GatherOp>();
  Scalar zero = carrierConstant(builder, elementTypeOf(op), 0);
  if (!node.operands[0])
    return zero;
  if (node.indirectLoop) {
    indices.insert(
        {*node.indirectLoop,
         toIndex(valueOf(*node.operands[1]), elementTypeOf(op.getIndices()))});
    computeUnder(node.indirectLoop);
  }
  Scalar element = valueOf(*node.operands[0]);
  const Size &extent = shapes.shapeOf(op.getData())[op.getAxis()];
  if (extent.isConstant() ||
      (node.operands[0]->offset &&
       builder[element.id].primitive == Primitive::Gather))
    return element;
  // What is computed from no element need not be zero.
  return select(equal(loadOffset({extent}, ElementType::S64), 0), zero,
                element);
}

Scalar Emitter::count(const Node &node) {
  auto op = node.value.getDefiningOp<IotaOp>();
  Position position =
      placement.indexing().isolate(op, op.getAxis(), node.position);
  ElementType type = elementTypeOf(op);
  IndexMap coordinate = canonical(
      position.coordinates[op.getAxis()] + position.bounds, nest.extents());
  if (!nest.findIndirectLoop(coordinate))
    return wrap(loadOffset(coordinate, bitWidth(type) == 64 ? ElementType::S64
                                                            : ElementType::S32),
                type);

  auto valueOfMap = [&](const IndexMap &map) {
    return map.digits.empty() && map.guards.empty() && map.base.isConstant()
               ? builder.i64(map.base.constant())
               : loadOffset(map, ElementType::S64);
  };
  auto [map, indirection, index] = separate(coordinate);
  Scalar picked = clamp(resize(index, ScalarType::I64), 0,
                        valueOfMap({indirection.extent - 1}));
  return wrap(valueOfMap(map) + picked * valueOfMap({indirection.stride}),
              type);
}

/// The element of a concat, given that of each of its parts.
Scalar Emitter::join(const Node &node, ArrayRef<Scalar> parts) {
  Scalar element = parts.back();
  for (auto [part, value] : llvm::zip(node.operands, parts.drop_back()))
    if (product(shapes.shapeOf(part->value)) != 0)
      element = fillOutside(value, part->position.bounds, element);
  return element;
}

Scalar Emitter::compute(const Node &node) {
  Operation *op = node.value.getDefiningOp();
  if (isa<InnerProductOp>(op))
    return contract(node);
  if (isa<GatherOp>(op))
    return pick(node);
  if (isa<IotaOp>(op))
    return count(node);

  SmallVector<Scalar> operands;
  for (const Node *operand : node.operands)
    if (operand)
      operands.push_back(valueOf(*operand));
  if (isa<ConcatOp>(op))
    return join(node, operands);
  if (isa<PadOp>(op))
    return fillOutside(operands[0], node.operands[0]->position.bounds,
                       operands[1]);
  if (auto reduce = dyn_cast<ReduceOp>(op); reduce && placement.reducedAxes())
    return expandReduction(reduce.getKind(), operands[0],
                           elementTypeOf(reduce));
  if (auto quantize = dyn_cast<QuantizeWeightsOp>(op))
    return expandQuantization(quantize, operands);
  if (isView(op) || isa<ReduceOp>(op))
    return operands[0];
  return expandElementwise(op, operands);
}

/// The operands of `node` that the program has to compute.
static SmallVector<const Node *> programOperandsOf(const Node &node) {
  if (!node.value.getDefiningOp<InnerProductOp>())
    return {node.operands.begin(), node.operands.end()};
  ProductReads::AfterSum after = findProductReads(node).afterSum;
  return {after.sourceZeroPoint, after.weightsZeroPoint, after.sourceScale,
          after.weightsScale, after.bias};
}

void Emitter::computeAll(ArrayRef<const Node *> stored) {
  DenseSet<const Node *> needed;
  SmallVector<const Node *> pending(stored);
  if (isa_and_present<InnerProductOp>(placement.core()))
    pending.push_back(placement.homeOf(placement.anchor()));
  while (!pending.empty()) {
    const Node *node = pending.pop_back_val();
    if (node && !node->offset && needed.insert(node).second)
      llvm::append_range(pending, programOperandsOf(*node));
  }
  for (Operation *op : placement.ops())
    for (const Node *node : placement.nodesOf(op->getResult(0)))
      if (needed.contains(node))
        due[nest.findIndirectLoop(node->flat)].push_back(node);
  computeUnder(std::nullopt);
}

/// What leads to a gather's data waits for its index.
void Emitter::computeUnder(std::optional<unsigned> indirectLoop) {
  for (const Node *node : due[indirectLoop])
    scalars.insert({node, compute(*node)});
}

//===----------------------------------------------------------------------===//
// Stores
//===----------------------------------------------------------------------===//

Destination Emitter::destinationOf(unsigned output, Value tensor) const {
  return {output, elementTypeOf(tensor), shapes.shapeOf(tensor),
          layoutOf(tensorTypeOf(tensor))};
}

/// Whether `position` is `loopPosition`, guarded to a smaller shape.
static bool isPartOf(const Position &position, const Position &loopPosition,
                     const LoopNest &nest) {
  if (position.shape.size() != loopPosition.shape.size())
    return false;
  for (auto [extent, coordinate, loop] : llvm::zip(
           position.shape, position.coordinates, loopPosition.coordinates))
    if (canonical(coordinate, nest.extents()) != nest.confine(loop, extent))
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

void Emitter::storeParts(unsigned output, const SharedOutput &shared) {
  Destination whole = destinationOf(output, shared.op);
  if (shared.isFirst)
    clearPadding(whole,
                 shapes.padded(whole.shape, whole.layout) != whole.shape);
  size_t storeCount = kernel.stores.size();
  const Indexing &indexing = placement.indexing();
  for (const auto &[part, value] : shared.parts) {
    if (product(shapes.shapeOf(value)) == 0)
      continue;
    const Node &home = *placement.homeOf(value);
    IndexMap offset = indexing.offset(
        shared.op,
        indexing.pushPart(shared.op, part.number, part.begin, home.position));
    kernel.stores.push_back(
        {{output, whole.type, canonical(offset, nest.extents())},
         valueOf(home).id});
  }
  if (kernel.stores.size() == storeCount)
    kernel.cleared.push_back({output, 0, 0});
}

/// Stores `value` at `position`, and zeros in the padding: by the same store if
/// the loops reach it as `loopPosition`, and else by clearing the tensor first.
void Emitter::store(const Destination &destination, const Position &position,
                    Scalar value, const Position &loopPosition) {
  const auto &[output, type, shape, layout, begin, skipsZeros] = destination;
  Shape padded = shapes.padded(shape, layout);
  bool reachesPadding =
      !skipsZeros && padded != shape && loopPosition.shape == padded &&
      position.shape == shape && isPartOf(position, loopPosition, nest);
  if (reachesPadding)
    value =
        fillOutside(value, position.bounds, builder.constant(value.type(), 0));
  clearPadding(destination, !reachesPadding && (skipsZeros || padded != shape));

  // With no elements, a map may have lost the loop that keeps it from storing.
  // Clearing no bytes still marks the buffer as this kernel's.
  if (product(reachesPadding ? padded : shape) == 0)
    return kernel.cleared.push_back({output, 0, 0});
  IndexMap offset = reachesPadding
                        ? nest.offset(loopPosition, padded, layout, padded)
                        : nest.offset(position, shape, layout, padded);
  kernel.stores.push_back(
      {{output, type, canonical(offset + begin, nest.extents())}, value.id});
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

void Emitter::storeAppended(unsigned output, QuantizeWeightsOp op,
                            Scalar weight, ArrayRef<Scalar> compensations) {
  AppendedWeights parts = shapes.describeAppended(op);
  const Position &loops = placement.loopPosition();
  store({output, ElementType::S8, shapes.shapeOf(op.getInput()), parts.layout},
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
    store({output, isFloat ? ElementType::F32 : ElementType::S32, rows.shape,
           Layout(), begin},
          rows, compensation, rows);
    begin = begin + product(rows.shape);
  }
}

void Emitter::storeQuantized(unsigned output, OpResult result) {
  auto op = cast<QuantizeWeightsOp>(result.getOwner());
  const Position &position = placement.anchorPosition();
  Scalar weight = valueOf(*placement.homeOf(op.getResult(0)));
  Scalar sum = weight;
  if (position.shape != placement.loopPosition().shape)
    sum = fillOutside(sum, position.bounds, builder.i32(0));
  if (placement.reducedAxes())
    sum = expandReduction(ReduceKind::Sum, sum, ElementType::S32);
  SmallVector<Scalar> compensations = expandCompensations(op, sum);

  if (op.getAppended())
    storeAppended(output, op, weight, compensations);
  else if (result.getResultNumber() == 0)
    store(destinationOf(output, result), position, weight,
          placement.loopPosition());
  else
    store(destinationOf(output, result), keptAxesOf(position),
          compensations[result.getResultNumber() - 1],
          keptAxesOf(placement.loopPosition()));
}

EmittedKernel Emitter::run(ValueRange outputs,
                           ArrayRef<SharedOutput> shared) && {
  llvm::append_range(kernel.loops, nest.ownExtents());
  kernel.reducedAxes = placement.reducedAxes();
  auto elements = llvm::map_to_vector<1>(outputs, [&](Value output) {
    return placement.findStore(output.getDefiningOp()->getResult(0))
        .value_or(StoredElement());
  });
  auto nodes = llvm::map_to_vector(
      elements, [](const StoredElement &element) { return element.node; });
  for (const SharedOutput &output : shared)
    for (Value value : llvm::make_second_range(output.parts))
      nodes.push_back(placement.homeOf(value));
  computeAll(nodes);
  for (auto [index, output, element] : llvm::enumerate(outputs, elements)) {
    if (output.getDefiningOp<QuantizeWeightsOp>()) {
      storeQuantized(index, cast<OpResult>(output));
      continue;
    }
    Destination destination = destinationOf(index, output);
    destination.skipsZeros = element.skipsZeros;
    store(destination, element.position, valueOf(*element.node),
          placement.loopPosition());
  }

  for (auto [index, output] : llvm::enumerate(shared))
    storeParts(outputs.size() + index, output);

  auto stored = llvm::map_to_vector(
      kernel.stores, [](const Store &store) { return store.value; });
  kernel.program = builder.extract(stored);
  for (auto [store, value] : llvm::zip(kernel.stores, stored))
    store.value = value;
  return {std::move(kernel), llvm::to_vector(loadsByInput.keys())};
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
    const Node *home = placement.homeOf(output);
    if (quantize && quantize.getAppended())
      layout = Appended::of(quantize).layout;
    else if (tensorTypeOf(output).getEncoding() && home &&
             shapes.shapeOf(output) == shape && home->position.shape == shape &&
             isPartOf(home->position, placement.loopPosition(),
                      placement.indexing().loops()))
      layout = layoutOf(tensorTypeOf(output));
    if (Shape padded = shapes.padded(shape, layout); padded != shape)
      return padded;
  }
  return std::nullopt;
}

EmittedKernel emitKernel(ShapeAnalysis &shapes, ArrayRef<Operation *> ops,
                         ValueRange outputs, ArrayRef<SharedOutput> shared) {
  if (ops.empty())
    fail("the chain is empty");
  auto checkOutputs = [&](const Placement &placement) {
    for (Value output : outputs)
      placement.checkStorable(output);
    for (const SharedOutput &output : shared)
      for (Value value : llvm::make_second_range(output.parts))
        if (!placement.homeOf(value) ||
            value.getDefiningOp<QuantizeWeightsOp>())
          fail("the loops do not visit each element of the part");
  };
  Placement placement = Placement::find(shapes, ops, checkOutputs);
  if (std::optional<Shape> padded =
          findPaddedLoops(shapes, placement, outputs)) {
    try {
      return Emitter(shapes, placement.extendTo(*padded, checkOutputs))
          .run(outputs, shared);
    } catch (const Error &error) {
      remarkDeclined(ops.back(), "store-padding",
                     Twine("the result is cleared first, as the loops cannot "
                           "run over its padding: ") +
                         error.what());
    }
  }
  return Emitter(shapes, placement).run(outputs, shared);
}

} // namespace postfuse::lower
