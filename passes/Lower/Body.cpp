#include "Lower/Body.h"

#include "Analysis/GraphOps.h"
#include "Analysis/Nests.h"
#include "Analysis/Products.h"
#include "Core/Index/Canonical.h"
#include "Core/Index/Syntax.h"
#include "Core/Scalar/ScalarOps.h"
#include "Expand/Conversions.h"
#include "Expand/Elementwise.h"
#include "Expand/Sums.h"
#include "Graph/Precision.h"
#include "Graph/Tensors.h"

using namespace mlir;

namespace postfuse::lower {

using namespace graph;

//===----------------------------------------------------------------------===//
// Loads
//===----------------------------------------------------------------------===//

Access BodyEmitter::makeAccess(KernelInput input, ElementType type,
                               const IndexMap &map) {
  unsigned buffer = buffers.try_emplace(input, buffers.size()).first->second;
  return {buffer, type, canonical(map, nest.extents())};
}

Access BodyEmitter::makeAccess(Read read) {
  const Node &node = *read.load;
  if (Attribute splat = findSplat(node.value))
    return makeAccess(splat, read.type, node.position.bounds);
  return makeAccess(node.value, read.type, *node.offset);
}

unsigned BodyEmitter::numberOf(const Access &access) {
  SmallVector<unsigned, 1> &known =
      loads[{access.buffer, toString(access.map, nest.extents())}];
  auto *same = llvm::find_if(
      known, [&](unsigned index) { return kernel.loads[index] == access; });
  if (same == known.end()) {
    same = &known.emplace_back(kernel.loads.size());
    kernel.loads.push_back(access);
  }
  return *same;
}

Scalar BodyEmitter::load(const Access &access) {
  return builder.input(Primitive::Load, carrierOf(access.type),
                       numberOf(access));
}

Scalar BodyEmitter::loadOffset(const IndexMap &map, ElementType type) {
  return load({Access::noBuffer, type, canonical(map, nest.extents())});
}

Gathered BodyEmitter::separate(const IndexMap &offset) const {
  return separateIndices(offset, nest,
                         [&](unsigned loop) { return indices.at(loop); });
}

/// Loads `node`, whose offset uses an indirect loop.
Scalar BodyEmitter::gather(const Node &node) {
  auto [map, indirection, index] = separate(*node.offset);
  Access access = makeAccess(node.value, elementTypeOf(node.value), map);
  access.indirection = indirection;
  return builder.append({Primitive::Gather,
                         carrierOf(access.type),
                         {index.id},
                         numberOf(access)});
}

Scalar BodyEmitter::fillOutside(Scalar value, const IndexMap &bounds,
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
Scalar BodyEmitter::valueOf(const Node &node) {
  if (!node.offset)
    return scalars.at(&node);
  ElementType type = elementTypeOf(node.value);
  if (std::optional<uint64_t> bits = findSplatBits(node.value))
    return carrierConstant(builder, type, *bits);
  if (product(placement.indexing().shapeOf(node.value)) == 0)
    return carrierConstant(builder, type, 0);
  if (nest.findIndirectLoop(canonical(*node.offset, nest.extents())))
    return gather(node);
  return load(makeAccess({&node, type}));
}

/// The sum of `(x - sourceZero) * (w - weightsZero)` over K terms is
///
///   sum(x*w) - sourceZero*sum(w) - weightsZero*(sum(x) - K*sourceZero)
static Scalar compensate(Scalar sum, std::optional<Scalar> sourceZero,
                         std::optional<Scalar> weightsZero, const Size &terms) {
  ProgramBuilder &builder = *sum.builder;
  if (sourceZero)
    sum = sum -
          *sourceZero * builder.input(Primitive::WeightsSum, ScalarType::I32);
  if (!weightsZero)
    return sum;
  Scalar sourceSum = builder.input(Primitive::SourceSum, ScalarType::I32);
  if (sourceZero)
    sourceSum =
        sourceSum - *sourceZero * static_cast<int32_t>(terms.constant());
  return sum - *weightsZero * sourceSum;
}

Scalar BodyEmitter::contract(const Node &node) {
  auto op = node.value.getDefiningOp<InnerProductOp>();
  ProductReads reads = *findProductReads(node);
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
  if (!sumsIntegers(op))
    contraction.precision = precisionOf(op);

  const ProductReads::AfterSum &after = reads.afterSum;
  auto read = [&](const Node *parameter) {
    return TypedScalar{valueOf(*parameter), elementTypeOf(parameter->value)};
  };
  auto readZeroPoint = [&](const Node *parameter) -> std::optional<Scalar> {
    if (!parameter)
      return std::nullopt;
    auto [value, type] = read(parameter);
    return castElement(value, type, ElementType::S32);
  };
  ElementType type = sumsIntegers(op) ? ElementType::S32 : ElementType::F32;
  Scalar sum = builder.input(Primitive::Accumulator, carrierOf(type));
  sum = compensate(sum, readZeroPoint(after.sourceZeroPoint),
                   readZeroPoint(after.weightsZeroPoint),
                   product(nest.ownExtents().last(placement.reducedAxes())));
  SmallVector<TypedScalar> scales;
  for (const Node *scale : {after.sourceScale, after.weightsScale})
    if (scale)
      scales.push_back(read(scale));
  return finishProduct(op, {sum, type}, scales,
                       after.bias ? std::optional(read(after.bias))
                                  : std::nullopt);
}

Scalar BodyEmitter::pick(const Node &node) {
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
  const Size &extent = placement.indexing().shapeOf(op.getData())[op.getAxis()];
  if (extent.isConstant() ||
      (node.operands[0]->offset &&
       builder[element.id].primitive == Primitive::Gather))
    return element;
  // What is computed from no element need not be zero.
  return select(equal(loadOffset({extent}, ElementType::S64), 0), zero,
                element);
}

Scalar BodyEmitter::count(const Node &node) {
  auto op = node.value.getDefiningOp<IotaOp>();
  Position position =
      *placement.indexing().isolate(op, op.getAxis(), node.position);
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
Scalar BodyEmitter::join(const Node &node, ArrayRef<Scalar> parts) {
  Scalar element = parts.back();
  for (auto [part, value] : llvm::zip(node.operands, parts.drop_back()))
    if (product(placement.indexing().shapeOf(part->value)) != 0)
      element = fillOutside(value, part->position.bounds, element);
  return element;
}

/// A position in an empty tensor does not show which indices its operands wait
/// for. No element of it is used, so they are not computed.
bool BodyEmitter::isEmptyUnderGather(const Node &node) const {
  return !nest.indirectLoops().empty() && !isCore(node.value.getDefiningOp()) &&
         product(placement.indexing().shapeOf(node.value)) == 0;
}

Scalar BodyEmitter::compute(const Node &node) {
  if (isEmptyUnderGather(node))
    return carrierConstant(builder, elementTypeOf(node.value), 0);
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
  ProductReads::AfterSum after = findProductReads(node)->afterSum;
  return {after.sourceZeroPoint, after.weightsZeroPoint, after.sourceScale,
          after.weightsScale, after.bias};
}

void BodyEmitter::computeAll(ArrayRef<const Node *> stored) {
  DenseSet<const Node *> needed;
  SmallVector<const Node *> pending(stored);
  if (isa_and_present<InnerProductOp>(placement.core()))
    pending.push_back(placement.coveringNode(placement.anchor()));
  while (!pending.empty()) {
    const Node *node = pending.pop_back_val();
    if (node && !node->offset && needed.insert(node).second &&
        !isEmptyUnderGather(*node))
      llvm::append_range(pending, programOperandsOf(*node));
  }
  for (Operation *op : placement.ops())
    for (const Node *node : placement.nodesOf(op->getResult(0)))
      if (needed.contains(node))
        due[nest.findIndirectLoop(node->flat)].push_back(node);
  computeUnder(std::nullopt);
}

/// What leads to a gather's data waits for its index.
void BodyEmitter::computeUnder(std::optional<unsigned> indirectLoop) {
  for (const Node *node : due[indirectLoop])
    scalars.insert({node, compute(*node)});
}

} // namespace postfuse::lower
