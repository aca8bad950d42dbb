// Zero points that vary in groups along the sum of an integer product.
//
// With `z` constant over each group `g`, and everything modulo the sum's width,
//
//   sum_k x[k] * (w[k] - z[g(k)]) = sum_k x[k] * w[k] - sum_g z[g] * sum_g(x)
//
// so the large product keeps its narrow operands, and a small one corrects it.

#include "Canonicalize/Matchers.h"
#include "Canonicalize/Rules.h"

using namespace mlir;
using namespace postfuse::graph;

namespace postfuse::canonicalize {
namespace {

constexpr llvm::StringLiteral rewriteName = "compensate-groups";

/// The shape of `operand` with as many groups on each summed axis as
/// `zeroPoint`, a parameter of `owner`, has there.
SmallVector<int64_t> groupedShape(const Product &product,
                                  const ProductOperand &operand,
                                  const ProductOperand &owner) {
  SmallVector<int64_t> groups =
      alignedShapeOf(owner.zeroPoint, owner.letters.size());
  SmallVector<int64_t> shape(shapeOf(operand.values));
  for (auto [letter, extent] : llvm::zip(operand.letters, shape))
    if (product.isSummed(letter))
      extent = groups[owner.letters.find(letter)];
  return shape;
}

/// Why the zero point at `side` cannot be moved into a correction.
std::optional<StringRef> whyNotCompensate(const Product &product, size_t side,
                                          RangeAnalysis &ranges) {
  const ProductOperand &operand = product.operands[side];
  const ProductOperand &other = product.operands[1 - side];
  Type sumType = product.integerSumType();
  if (product.hasScales() || product.resultType.getElementType() != sumType)
    return "the sum is scaled or converted before a correction could be added";
  for (Value tensor : {operand.values, operand.zeroPoint, other.values})
    if (!tensorTypeOf(tensor).hasStaticShape())
      return "an extent is dynamic";
  for (auto [extent, needed] :
       llvm::zip(alignedShapeOf(operand.zeroPoint, operand.letters.size()),
                 groupedShape(product, operand, operand)))
    if (extent == 0 || (extent != 1 && extent != needed))
      return "the zero point is empty, or has groups along a kept axis too";
  Interval sums = Interval::of(sumType);
  if (other.zeroPoint &&
      !sums.contains(ranges.of(other.values) - ranges.of(other.zeroPoint)))
    return "the other operand could overflow when its zero point is removed";
  return std::nullopt;
}

/// The sums of `operand`, less its zero point, over the groups of `shape`.
Value createGroupSums(Rewriter &rewriter, const ProductOperand &operand,
                      ArrayRef<int64_t> shape, Type sumType) {
  Value values = operand.values;
  Type wideType = withElementType(values, sumType);
  if (operand.zeroPoint) {
    auto reorder = ReorderOp::create(rewriter, wideType, values);
    reorder.getInputZeroPointMutable().assign(operand.zeroPoint);
    values = reorder;
  } else {
    values = CastOp::create(rewriter, wideType, values);
  }

  SmallVector<int64_t> split;
  SmallVector<int64_t> reduced;
  SmallVector<int64_t> axes;
  for (auto [groups, extent] : llvm::zip(shape, shapeOf(values))) {
    split.push_back(groups);
    reduced.push_back(groups);
    if (groups == extent)
      continue;
    axes.push_back(split.size());
    split.push_back(extent / groups);
    reduced.push_back(1);
  }
  if (axes.empty())
    return values;
  values = createReshape(rewriter, values, split);
  values = ReduceOp::create(rewriter, RankedTensorType::get(reduced, sumType),
                            ReduceKind::Sum, values, axes);
  return createReshape(rewriter, values, shape);
}

/// The product of the zero point at `side` with the other operand's group sums.
Value createCorrection(Rewriter &rewriter, Product product, size_t side) {
  ProductOperand &operand = product.operands[side];
  ProductOperand &other = product.operands[1 - side];
  other.values =
      createGroupSums(rewriter, other, groupedShape(product, other, operand),
                      product.integerSumType());
  auto type = RankedTensorType::get(groupedShape(product, operand, operand),
                                    scalarTypeOf(operand.zeroPoint));
  operand.values =
      BroadcastOp::create(rewriter, type, operand.zeroPoint, ValueRange());
  operand.zeroPoint = other.zeroPoint = product.bias = nullptr;
  product.resultType = product.resultType.dropEncoding();
  return product.create(rewriter);
}

/// inner_product x, w weights_zero_point(z)
///     -> (inner_product x, w) - (inner_product group_sums(x), z)
Value compensateGroups(InnerProductOp op, Rewriter &rewriter) {
  Product product(op);
  if (!product.sumsIntegers())
    return {};
  for (auto [side, operand] : llvm::enumerate(product.operands)) {
    if (!operand.zeroPoint ||
        !product.variesAlongSum(operand, shapeOf(operand.zeroPoint)))
      continue;
    if (auto reason = whyNotCompensate(product, side, rewriter.ranges))
      return rewriter.declined(rewriteName, *reason);
    Value correction = createCorrection(rewriter, product, side);
    operand.zeroPoint = nullptr;
    product.resultType = product.resultType.dropEncoding();
    Value uncorrected = product.create(rewriter);
    return rewriter.made(
        rewriteName,
        "the zero points of the " + operand.name +
            " are applied to the sums of their groups",
        BinaryOp::create(rewriter, BinaryKind::Sub, uncorrected, correction));
  }
  return {};
}

} // namespace

void addCompensationRules(RuleSet &rules) { rules.add(compensateGroups); }

} // namespace postfuse::canonicalize
