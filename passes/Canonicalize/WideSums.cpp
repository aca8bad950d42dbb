// Exporters sum products of bytes in i64, which no contraction does.

#include "Analysis/Products.h"
#include "Canonicalize/Patterns.h"

using namespace mlir;
using namespace postfuse::graph;

namespace postfuse::canonicalize {
namespace {

constexpr llvm::StringLiteral narrowingName = "narrow-sum";

/// Whether each sum of `op` fits in `i32`, with or without its zero points.
bool sumsFitI32(InnerProductOp op, RangeAnalysis &ranges, bool isCentred) {
  std::optional<int64_t> terms = countTerms(op);
  if (!terms)
    return false;
  Interval sums = Interval::exactly(Integer(*terms));
  for (Factor factor : {Factor::sourceOf(op), Factor::weightsOf(op)}) {
    Interval values = ranges.of(factor.tensor());
    sums = sums * (isCentred && factor.zeroPoint()
                       ? values - ranges.of(factor.zeroPoint())
                       : values);
  }
  return Interval::of(IntegerType::get(op.getContext(), 32)).contains(sums);
}

Value createWide(OpBuilder &builder, InnerProductOp op, Value integers) {
  return CastOp::create(builder, op.getLoc(),
                        withElementType(integers, scalarTypeOf(op)), integers);
}

/// `op` without its bias, and with the result `type`.
InnerProductOp createUnbiased(OpBuilder &builder, InnerProductOp op,
                              RankedTensorType type) {
  auto copy = cast<InnerProductOp>(builder.clone(*op));
  copy.getBiasMutable().clear();
  copy.getResult().setType(type);
  return copy;
}

/// (x - z) . w -> x . w - z * (1 . w)
Value createCompensated(OpBuilder &builder, Factor factor) {
  InnerProductOp op = factor.op;
  Location location = op.getLoc();
  InnerProductOp plain = createUnbiased(builder, op, withoutLayout(op));
  Factor{plain, factor.isWeights}.assign(factor.tensor(), {}, {});

  ProductAxes axes = op.getProductAxes();
  std::string letters = factor.letters();
  std::string otherLetters = factor.other().letters();
  auto otherExtent = [&](char letter) -> int64_t {
    size_t axis = otherLetters.find(letter);
    return axis == std::string::npos ? 1
                                     : shapeOf(factor.other().tensor())[axis];
  };
  SmallVector<int64_t> shape;
  for (auto [letter, extent] : llvm::zip(letters, shapeOf(factor.tensor())))
    shape.push_back(
        axes.isSummed(letter) ? std::max(extent, otherExtent(letter)) : 1);
  Value ones = arith::ConstantOp::create(
      builder, location,
      DenseElementsAttr::get(RankedTensorType::get(shape, builder.getI8Type()),
                             int8_t{1}));
  InnerProductOp sums = createUnbiased(
      builder, op,
      RankedTensorType::get(llvm::map_to_vector(axes.result, otherExtent),
                            scalarTypeOf(op)));
  Factor{sums, factor.isWeights}.assign(ones, {}, {});
  Value correction =
      BinaryOp::create(builder, location, BinaryKind::Mul, sums,
                       createWide(builder, op, factor.zeroPoint()));
  return BinaryOp::create(builder, location, BinaryKind::Sub, plain,
                          correction);
}

/// inner_product(x, w) : i64 -> i64(inner_product(x, w) : i32), if it fits
///
/// A zero point that could make it overflow is applied afterwards.
LogicalResult narrowSum(InnerProductOp op, PatternRewriter &rewriter,
                        RangeAnalysis &ranges) {
  Value bias = op.getBias();
  if (!sumsIn64Bits(op) || !scalarTypeOf(op).isSignlessInteger() ||
      op.getSourceScale() || op.getWeightsScale() ||
      (bias && scalarTypeOf(bias) != scalarTypeOf(op)))
    return failure();
  std::array factors = {Factor::sourceOf(op), Factor::weightsOf(op)};
  const Factor *centred = llvm::find_if(factors, [](Factor factor) {
    return factor.zeroPoint() && shapeOf(factor.zeroPoint()).empty();
  });
  Value sums;
  if (sumsFitI32(op, ranges, /*isCentred=*/true)) {
    remarkMade(op, narrowingName, "the sums fit in i32");
    sums =
        createWide(rewriter, op,
                   createUnbiased(rewriter, op,
                                  withElementType(op, rewriter.getI32Type())));
  } else if (centred != factors.end() &&
             sumsFitI32(op, ranges, /*isCentred=*/false)) {
    remarkMade(op, narrowingName,
               "the zero point of the " + centred->name() +
                   " is applied after the sums, which then fit in i32");
    sums = createCompensated(rewriter, *centred);
  } else {
    return rewriter.notifyMatchFailure(op, "the sums may not fit in i32");
  }
  if (bias)
    sums = BinaryOp::create(rewriter, op.getLoc(), BinaryKind::Add, sums, bias);
  return replaceResult(rewriter, op, sums);
}

} // namespace

void populateWideSumPatterns(RewritePatternSet &patterns,
                             RewriteListener &listener) {
  addPattern(patterns, narrowingName, narrowSum, listener);
}

} // namespace postfuse::canonicalize
