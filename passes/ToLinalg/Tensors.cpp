#include "ToLinalg/Tensors.h"

#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace postfuse::structured {

bool isEmpty(ArrayRef<OpFoldResult> shape) {
  return llvm::any_of(shape, [](OpFoldResult extent) {
    return isa<Attribute>(extent) && isZeroInteger(extent);
  });
}

RankedTensorType typeOf(ArrayRef<OpFoldResult> shape, Type element) {
  return RankedTensorType::get(decomposeMixedValues(shape).first, element);
}

template <typename Op>
static OpFoldResult apply(Builder &builder, OpFoldResult left,
                          OpFoldResult right) {
  Value result = builder.createOrFold<Op>(
      getValueOrCreateConstantIndexOp(builder, builder.getLoc(), left),
      getValueOrCreateConstantIndexOp(builder, builder.getLoc(), right));
  return isa<Attribute>(left) && isa<Attribute>(right)
             ? getAsOpFoldResult(result)
             : result;
}

OpFoldResult add(Builder &builder, OpFoldResult left, OpFoldResult right) {
  return apply<arith::AddIOp>(builder, left, right);
}

OpFoldResult multiply(Builder &builder, ArrayRef<OpFoldResult> factors) {
  if (factors.empty())
    return builder.getIndexAttr(1);
  OpFoldResult product = factors.front();
  for (OpFoldResult factor : factors.drop_front())
    product = apply<arith::MulIOp>(builder, product, factor);
  return product;
}

OpFoldResult divideUp(Builder &builder, OpFoldResult extent, int64_t divisor) {
  if (divisor == 1)
    return extent;
  return apply<arith::DivUIOp>(
      builder, add(builder, extent, builder.getIndexAttr(divisor - 1)),
      builder.getIndexAttr(divisor));
}

OpFoldResult evaluate(Builder &builder, ArrayRef<AffineExpr> terms,
                      ArrayRef<OpFoldResult> extents) {
  SmallVector<AffineExpr> symbols;
  for (auto [index, extent] : llvm::enumerate(extents))
    symbols.push_back(
        isa<Attribute>(extent)
            ? builder.getAffineConstantExpr(*getConstantIntValue(extent))
            : builder.getAffineSymbolExpr(index));
  SmallVector<Value> values =
      getValueOrCreateConstantIndexOp(builder, builder.getLoc(), extents);
  OpFoldResult sum = builder.getIndexAttr(0);
  for (AffineExpr term : terms) {
    term = term.replaceSymbols(symbols);
    auto number = dyn_cast<AffineConstantExpr>(term);
    sum = add(builder, sum,
              number ? OpFoldResult(builder.getIndexAttr(number.getValue()))
                     : affine::expandAffineExpr(builder, builder.getLoc(), term,
                                                /*dimValues=*/{}, values));
  }
  return sum;
}

/// The fewest leading axes that are known to have equally many elements.
static std::optional<AxisGroup> matchLeadingAxes(ArrayRef<OpFoldResult> from,
                                                 ArrayRef<OpFoldResult> to) {
  if (!from.empty() && !to.empty() && from.front() == to.front())
    return AxisGroup{1, 1};
  if (!to.empty() && isOneInteger(to.front()))
    return AxisGroup{0, 1};
  AxisGroup group;
  int64_t fromElements = 1;
  int64_t toElements = 1;
  auto take = [](ArrayRef<OpFoldResult> shape, size_t &count,
                 int64_t &elements) {
    std::optional<int64_t> extent = count < shape.size()
                                        ? getConstantIntValue(shape[count++])
                                        : std::nullopt;
    return extent && !llvm::MulOverflow(elements, *extent, elements);
  };
  do {
    if (!(fromElements <= toElements ? take(from, group.from, fromElements)
                                     : take(to, group.to, toElements)))
      return std::nullopt;
  } while (fromElements != toElements);
  return group;
}

/// Takes groups off the front of both shapes, for as long as there are any.
static SmallVector<AxisGroup> takeLeadingGroups(ArrayRef<OpFoldResult> &from,
                                                ArrayRef<OpFoldResult> &to) {
  SmallVector<AxisGroup> groups;
  while (std::optional<AxisGroup> group = matchLeadingAxes(from, to)) {
    groups.push_back(*group);
    from = from.drop_front(group->from);
    to = to.drop_front(group->to);
  }
  return groups;
}

SmallVector<AxisGroup> matchAxes(ArrayRef<OpFoldResult> from,
                                 ArrayRef<OpFoldResult> to) {
  SmallVector<AxisGroup> groups = takeLeadingGroups(from, to);
  Extents reversedFrom(llvm::reverse(from));
  Extents reversedTo(llvm::reverse(to));
  from = reversedFrom;
  to = reversedTo;
  SmallVector<AxisGroup> trailing = takeLeadingGroups(from, to);
  if (!from.empty() || !to.empty())
    groups.push_back({from.size(), to.size()});
  llvm::append_range(groups, llvm::reverse(trailing));
  return groups;
}

static SmallVector<ReassociationIndices> reassociate(ArrayRef<size_t> counts) {
  SmallVector<ReassociationIndices> groups;
  int64_t begin = 0;
  for (size_t count : counts) {
    int64_t end = begin + static_cast<int64_t>(count);
    groups.push_back(llvm::to_vector<2>(llvm::seq(begin, end)));
    begin = end;
  }
  return groups;
}

Value createCast(Builder &builder, Value tensor, Type type) {
  return tensor.getType() == type
             ? tensor
             : builder.createOrFold<tensor::CastOp>(type, tensor);
}

Value createExpansion(Builder &builder, Value tensor, ArrayRef<size_t> counts,
                      ArrayRef<OpFoldResult> shape) {
  if (counts.size() == shape.size())
    return tensor;
  SmallVector<ReassociationIndices> groups = reassociate(counts);
  RankedTensorType type = typeOf(shape, getElementTypeOrSelf(tensor));
  tensor =
      createCast(builder, tensor,
                 tensor::CollapseShapeOp::inferCollapsedType(type, groups));
  return builder.createOrFold<tensor::ExpandShapeOp>(type, tensor, groups,
                                                     shape);
}

Value createCollapse(Builder &builder, Value tensor, ArrayRef<size_t> counts) {
  if (std::ssize(counts) == cast<ShapedType>(tensor.getType()).getRank())
    return tensor;
  return builder.createOrFold<tensor::CollapseShapeOp>(tensor,
                                                       reassociate(counts));
}

namespace {

/// A reshape as a collapse and then an expansion, by their counts of axes.
struct Regrouping {
  SmallVector<size_t> joined = {0};
  SmallVector<size_t> split = {0};
};

} // namespace

static Regrouping regroup(ArrayRef<OpFoldResult> from,
                          ArrayRef<OpFoldResult> to) {
  Regrouping regrouping;
  auto &[joined, split] = regrouping;
  // Axes of extent 1 that one side lacks go with a neighbour.
  for (AxisGroup group : matchAxes(from, to)) {
    if (group.from && group.to && joined.back() && split.back()) {
      joined.push_back(0);
      split.push_back(0);
    }
    joined.back() += group.from;
    split.back() += group.to;
  }
  return regrouping;
}

bool canReshape(ArrayRef<OpFoldResult> from, ArrayRef<OpFoldResult> to) {
  for (size_t count : regroup(from, to).split) {
    if (llvm::count_if(to.take_front(count), llvm::IsaPred<Value>) > 1)
      return false;
    to = to.drop_front(count);
  }
  return true;
}

Value createReshape(Builder &builder, Value tensor, ArrayRef<OpFoldResult> from,
                    ArrayRef<OpFoldResult> to) {
  Type element = getElementTypeOrSelf(tensor);
  if (isEmpty(from) || isEmpty(to))
    return tensor::EmptyOp::create(builder, to, element);
  if (from.empty() || to.empty()) {
    Extents ones(from.size(), builder.getIndexAttr(1));
    tensor = createCast(builder, tensor, typeOf(ones, element));
    ones.assign(to.size(), builder.getIndexAttr(1));
    return createExpansion(builder, createCollapse(builder, tensor, {}), {},
                           ones);
  }
  auto [joined, split] = regroup(from, to);
  return createExpansion(builder, createCollapse(builder, tensor, joined),
                         split, to);
}

Value createConcat(Builder &builder, ArrayRef<Value> pieces, unsigned axis) {
  // Bufferization takes the offset of an empty last piece to be out of bounds.
  auto filled = llvm::filter_to_vector(pieces, [&](Value piece) {
    return cast<ShapedType>(piece.getType()).getDimSize(axis) != 0;
  });
  if (filled.empty())
    return pieces.front();
  return builder.createOrFold<tensor::ConcatOp>(axis, filled);
}

} // namespace postfuse::structured
