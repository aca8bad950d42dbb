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
  for (Value tensor : {operand.values, operand.zeroPoint, operand.scale,
                       other.values, other.scale})
    if (tensor && !tensorTypeOf(tensor).hasStaticShape())
      return "an extent is dynamic";
  if (llvm::equal(groupedShape(product, operand, operand),
                  shapeOf(operand.values)))
    return "each group has one term, so the correction would be no smaller";
  for (auto [extent, needed] :
       llvm::zip(alignedShapeOf(operand.zeroPoint, operand.letters.size()),
                 groupedShape(product, operand, operand)))
    if (extent == 0 || (extent != 1 && extent != needed))
      return "the zero point is empty, or has groups along a kept axis too";
  Interval sums = Interval::of(product.integerSumType());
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
  operand.zeroPoint = other.zeroPoint = nullptr;
  return product.create(rewriter);
}

/// `product` with no scales and no bias, and its sum as the result.
Product bareSumOf(Product product) {
  for (ProductOperand &operand : product.operands)
    operand.scale = nullptr;
  product.bias = nullptr;
  product.resultType = RankedTensorType::get(product.resultType.getShape(),
                                             product.integerSumType());
  return product;
}

/// The scale of `operand`, as a parameter of the result.
Value createResultScale(Rewriter &rewriter, const Product &product,
                        const ProductOperand &operand) {
  SmallVector<int64_t> extents =
      alignedShapeOf(operand.scale, operand.letters.size());
  SmallVector<int64_t> permutation;
  SmallVector<int64_t> shape;
  for (char letter : product.resultLetters) {
    size_t axis = operand.letters.find(letter);
    shape.push_back(axis == std::string::npos ? 1 : extents[axis]);
    if (shape.back() != 1)
      permutation.push_back(axis);
  }
  if (llvm::is_sorted(permutation))
    return createReshape(rewriter, operand.scale, shape);
  for (auto [axis, extent] : llvm::enumerate(extents))
    if (extent == 1)
      permutation.push_back(axis);
  Value scale = createReshape(rewriter, operand.scale, extents);
  scale = TransposeOp::create(rewriter, scale, permutation);
  return createReshape(rewriter, scale, shape);
}

/// Spells out what `product` does to `sum`: scales, bias and conversion.
Value createEpilogue(Rewriter &rewriter, const Product &product, Value sum) {
  auto convert = [&](Value tensor, Type type) {
    return ReorderOp::create(rewriter, withElementType(tensor, type), tensor);
  };
  Type resultElement = product.resultType.getElementType();
  if (product.hasScales() || isa<FloatType>(resultElement))
    sum = convert(sum, rewriter.getF32Type());
  for (const ProductOperand &operand : product.operands) {
    if (!operand.scale)
      continue;
    Value scale = createResultScale(rewriter, product, operand);
    ReorderOp scaled = convert(sum, rewriter.getF32Type());
    scaled.getInputScaleMutable().assign(scale);
    sum = scaled;
  }
  if (product.bias)
    sum = BinaryOp::create(rewriter, BinaryKind::Add, sum,
                           convert(product.bias, scalarTypeOf(sum)));
  return convert(sum, resultElement);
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
    Product bare = bareSumOf(product);
    Value correction = createCorrection(rewriter, bare, side);
    bare.operands[side].zeroPoint = nullptr;
    Value sum = BinaryOp::create(rewriter, BinaryKind::Sub,
                                 bare.create(rewriter), correction);
    return rewriter.made(rewriteName,
                         "the zero points of the " + operand.name +
                             " are applied to the sums of their groups",
                         createEpilogue(rewriter, product, sum));
  }
  return {};
}

} // namespace

void addCompensationRules(RuleSet &rules) { rules.add(compensateGroups); }

} // namespace postfuse::canonicalize
