// Channel shuffles, as frameworks export them.

#include "Canonicalize/Patterns.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace postfuse::graph;

namespace postfuse::canonicalize {
namespace {

int64_t countDynamic(ArrayRef<int64_t> shape) {
  return llvm::count_if(shape, ShapedType::isDynamic);
}

/// The first of the two neighbouring axes that `permutation` swaps, if that is
/// all it does.
std::optional<size_t> findSwappedAxis(ArrayRef<int64_t> permutation) {
  SmallVector<int64_t> undone(permutation);
  auto second = std::is_sorted_until(undone.begin(), undone.end());
  if (second == undone.end())
    return std::nullopt;
  std::iter_swap(second - 1, second);
  if (!isIdentityPermutation(undone))
    return std::nullopt;
  return second - 1 - undone.begin();
}

/// Whether two lists of extents are sure to span as many elements, given that
/// there is one dynamic extent at most in the tensors that they come from.
bool spanEqually(ArrayRef<int64_t> lhs, ArrayRef<int64_t> rhs) {
  auto staticSize = [](ArrayRef<int64_t> extents) {
    return llvm::product_of(
        llvm::make_filter_range(extents, ShapedType::isStatic));
  };
  return countDynamic(lhs) == countDynamic(rhs) &&
         staticSize(lhs) == staticSize(rhs);
}

/// The axis of `shape` that the axes `first` and `first + 1` of `split` form.
std::optional<size_t> findMergedAxis(ArrayRef<int64_t> shape,
                                     ArrayRef<int64_t> split, size_t first) {
  if (countDynamic(shape) > 1 || countDynamic(split.slice(first, 2)) > 0 ||
      llvm::is_contained(split, 0))
    return std::nullopt;
  for (auto [axis, extent] : llvm::enumerate(shape))
    if (extent == split[first] * split[first + 1] &&
        spanEqually(shape.take_front(axis), split.take_front(first)) &&
        spanEqually(shape.drop_front(axis + 1), split.drop_front(first + 2)))
      return axis;
  return std::nullopt;
}

/// reshape(transpose(reshape(x) : [.., G, C/G, ..])) -> shuffle(x) groups G
LogicalResult raiseShuffle(ReshapeOp op, PatternRewriter &rewriter) {
  auto transpose = op.getInput().getDefiningOp<TransposeOp>();
  auto split =
      transpose ? transpose.getInput().getDefiningOp<ReshapeOp>() : nullptr;
  if (!split || shapeOf(split.getInput()) != shapeOf(op))
    return failure();
  std::optional<size_t> swapped = findSwappedAxis(transpose.getPermutation());
  std::optional<size_t> axis =
      swapped ? findMergedAxis(shapeOf(op), shapeOf(split), *swapped)
              : std::nullopt;
  if (!axis)
    return failure();
  int64_t groups = shapeOf(split)[*swapped];
  remarkMade(op, "raise-shuffle",
             "reshape, transpose and reshape interleave " + Twine(groups) +
                 " groups on axis " + Twine(*axis));
  return replaceResult(rewriter, op,
                       ShuffleOp::create(rewriter, op.getLoc(), op.getType(),
                                         split.getInput(), *axis, groups));
}

} // namespace

void populateShufflePatterns(RewritePatternSet &patterns) {
  addPattern(patterns, "raise-shuffle", raiseShuffle);
}

} // namespace postfuse::canonicalize
