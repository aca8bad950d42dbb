#include "Analysis/ProductReads.h"

#include "Analysis/GraphOps.h"
#include "Analysis/Products.h"
#include "Graph/Tensors.h"

using namespace mlir;

namespace postfuse {

using namespace graph;

/// The node of the optional `operand` of the op of `node`, or null.
static const Node *operandOf(const Node &node,
                             const MutableOperandRange &operand) {
  return operand.empty() ? nullptr
                         : node.operands[operand[0].getOperandNumber()];
}

/// Whether loading `op`'s input, with guards, gives the values of its result.
static bool keepsValues(Operation *op) {
  if (auto pad = dyn_cast<PadOp>(op))
    return findSplatBits(pad.getValue()) == 0;
  return isView(op) || isWidening(op);
}

static const Node *skipWhile(const Node *node,
                             function_ref<bool(Operation *)> isSkipped) {
  while (!node->offset && isSkipped(node->value.getDefiningOp()))
    node = node->operands.front();
  return node;
}

static Legal<Read> findRead(const Node *node) {
  node = skipWhile(node, keepsValues);
  ElementType type = elementTypeOf(node->value);
  node = skipWhile(node, [](Operation *op) {
    return isa<BitcastOp>(op) || (keepsValues(op) && !isWidening(op));
  });
  if (!node->offset)
    return decline(
        "a contraction reads each operand element many times, so it would "
        "repeat ",
        describe(node->value.getDefiningOp()));
  if (!isReadable(type))
    return decline("a contraction does not read ", nameOf(type));
  return Read{node, type};
}

Legal<ProductReads> findProductReads(const Node &node) {
  auto op = node.value.getDefiningOp<InnerProductOp>();
  ProductReads reads;
  auto &after = reads.afterSum;
  after = {operandOf(node, op.getSourceZeroPointMutable()),
           operandOf(node, op.getWeightsZeroPointMutable()),
           operandOf(node, op.getSourceScaleMutable()),
           operandOf(node, op.getWeightsScaleMutable()),
           operandOf(node, op.getBiasMutable())};

  const Node *weights = skipWhile(node.operands[1], keepsValues);
  const Node *scale = nullptr;
  const Node *zeroPoint = nullptr;
  if (!weights->offset && isDequantization(weights->value.getDefiningOp())) {
    auto reorder = weights->value.getDefiningOp<ReorderOp>();
    scale = operandOf(*weights, reorder.getInputScaleMutable());
    zeroPoint = operandOf(*weights, reorder.getInputZeroPointMutable());
    reads.dequantizedType = elementTypeOf(reorder);
    weights = weights->operands.front();
  } else if (!sumsIntegers(op)) {
    zeroPoint = std::exchange(after.weightsZeroPoint, nullptr);
    if (Factor::weightsOf(op).varies(op.getWeightsScale()))
      scale = std::exchange(after.weightsScale, nullptr);
  }

  std::pair<const Node *, Read *> wanted[] = {
      {node.operands[0], &reads.source},
      {weights, &reads.weights},
      {scale, scale ? &reads.weightsScale.emplace() : nullptr},
      {zeroPoint, zeroPoint ? &reads.weightsZeroPoint.emplace() : nullptr}};
  for (auto [operand, place] : wanted) {
    if (!operand)
      continue;
    Legal<Read> read = findRead(operand);
    if (!read)
      return read.obstacle();
    *place = *read;
  }
  if ((scale || zeroPoint) && !isQuantized(reads.weights.type))
    return decline(
        "a contraction dequantizes only weights of 4 or 8 bits, not ",
        nameOf(reads.weights.type));
  return reads;
}

} // namespace postfuse
