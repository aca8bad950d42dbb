// Paddings that reflect, repeat or wrap a tensor, as frameworks export them: a
// concatenation of slices for each axis, each of which would copy everything.

#include "Canonicalize/Patterns.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace postfuse::graph;

namespace postfuse::canonicalize {
namespace {

/// These bound the work of matching, and the size of a constant.
constexpr int mostOps = 256;
constexpr int64_t longestAxis = 4096;

using Indices = SmallVector<int64_t>;

/// A tensor whose element `[i, j]` is `source[picks[0][i], picks[1][j]]`.
struct Selection {
  Value source;
  SmallVector<Indices> picks;
  /// How many concatenations an element passes through at most.
  int copies = 0;
};

Indices countUpTo(int64_t extent) { return llvm::to_vector(llvm::seq(extent)); }

/// Follows `tensor` through slices, broadcasts and concatenations.
std::optional<Selection> findSelection(Value tensor, int &budget) {
  ArrayRef<int64_t> shape = shapeOf(tensor);
  if (--budget < 0 ||
      llvm::any_of(
          shape,
          [](int64_t extent) { return extent <= 0 || extent > longestAxis; }))
    return std::nullopt;
  Selection itself{tensor, llvm::map_to_vector(shape, countUpTo)};
  Operation *op = tensor.getDefiningOp();
  if (!isa_and_present<SliceOp, BroadcastOp, ConcatOp>(op) ||
      shapeOf(op->getOperand(0)).size() != shape.size())
    return itself;
  std::optional<Selection> whole = findSelection(op->getOperand(0), budget);
  if (!whole)
    return itself;

  if (auto concat = dyn_cast<ConcatOp>(op)) {
    for (Value input : concat.getInputs().drop_front()) {
      std::optional<Selection> part = findSelection(input, budget);
      if (!part || part->source != whole->source)
        return itself;
      Indices &joined = whole->picks[concat.getAxis()];
      joined.append(part->picks[concat.getAxis()]);
      part->picks[concat.getAxis()] = joined;
      if (part->picks != whole->picks)
        return itself;
      whole->copies = std::max(whole->copies, part->copies);
    }
    ++whole->copies;
    return whole;
  }
  auto slice = dyn_cast<SliceOp>(op);
  for (auto [axis, inner] : llvm::enumerate(whole->picks)) {
    for (int64_t &index : itself.picks[axis])
      index = inner[slice ? slice.getOffsets()[axis] +
                                index * slice.getSteps()[axis]
                          : index % std::ssize(inner)];
    inner = itself.picks[axis];
  }
  return whole;
}

/// The longest part of `picks` in which each is one more than the last.
ArrayRef<int64_t> findLongestRun(ArrayRef<int64_t> picks) {
  ArrayRef<int64_t> longest;
  for (size_t begin = 0, end = 1; end <= picks.size(); ++end) {
    if (end - begin > longest.size())
      longest = picks.slice(begin, end - begin);
    if (end < picks.size() && picks[end] != picks[end - 1] + 1)
      begin = end;
  }
  return longest;
}

/// The elements `picks` along `axis`: a slice if they are one run.
Value pick(OpBuilder &builder, Location location, Value tensor, int64_t axis,
           ArrayRef<int64_t> picks) {
  Indices shape(shapeOf(tensor));
  Indices ones(shape.size(), 1);
  if (findLongestRun(picks).size() == picks.size()) {
    Indices offsets(shape.size(), 0);
    offsets[axis] = picks.front();
    shape[axis] = std::ssize(picks);
    return builder.createOrFold<SliceOp>(location,
                                         withoutLayout(tensor).clone(shape),
                                         tensor, offsets, ones, ValueRange());
  }
  ones[axis] = std::ssize(picks);
  Value indices = arith::ConstantOp::create(
      builder, location,
      DenseElementsAttr::get(RankedTensorType::get(ones, builder.getI64Type()),
                             picks));
  return GatherOp::create(builder, location, tensor, indices, axis);
}

/// concat(concat(slices of x), ...) -> concat(border, gather(x), border)
///
/// Only the last axis that changes is still joined. The gathers along the
/// others pick whole rows, and store them in their place.
LogicalResult raiseBorders(ConcatOp op, PatternRewriter &rewriter) {
  int budget = mostOps;
  std::optional<Selection> selection = findSelection(op, budget);
  if (!selection || selection->copies < 2)
    return failure();
  const auto &[source, picks, copies] = *selection;
  int64_t last = std::ssize(picks) - 1;
  while (last > 0 && picks[last] == countUpTo(shapeOf(source)[last]))
    --last;
  ArrayRef<int64_t> all = picks[last];
  ArrayRef<int64_t> run = findLongestRun(all);
  if (2 * run.size() <= all.size())
    return failure();

  SmallVector<Value> parts;
  for (ArrayRef<int64_t> piece : {ArrayRef(all.begin(), run.begin()), run,
                                  ArrayRef(run.end(), all.end())}) {
    if (piece.empty())
      continue;
    Value part = pick(rewriter, op.getLoc(), source, last, piece);
    for (int64_t axis : llvm::seq(last))
      part = pick(rewriter, op.getLoc(), part, axis, picks[axis]);
    parts.push_back(part);
  }
  remarkMade(op, "raise-borders",
             Twine(copies) + " levels of concatenation only put borders "
                             "around a tensor, so it is copied once");
  return replaceResult(rewriter, op,
                       ConcatOp::create(rewriter, op.getLoc(), parts, last));
}

} // namespace

void populateBorderPatterns(RewritePatternSet &patterns) {
  addPattern(patterns, "raise-borders", raiseBorders);
}

} // namespace postfuse::canonicalize
