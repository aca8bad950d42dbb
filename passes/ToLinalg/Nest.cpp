#include "ToLinalg/Nest.h"

#include "Core/Scalar/ScalarOps.h"
#include "Graph/Tensors.h"
#include "ToLinalg/Types.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace postfuse::structured {

Nest::Nest(Builder &builder, ArrayRef<Loop> nested)
    : loops(body, nested), builder(builder) {}

//===----------------------------------------------------------------------===//
// Loads
//===----------------------------------------------------------------------===//

namespace {

/// Evenly spaced elements of an axis, which some loops count in row-major
/// order.
struct Window {
  int64_t offset = 0;
  int64_t step = 1;
  /// The outermost first.
  SmallVector<unsigned> loops;
};

} // namespace

static std::optional<Window> findWindow(const Loops &loops, Scalar coordinate,
                                        OpFoldResult axisExtent) {
  std::optional<Linear> linear = loops.findLinear(coordinate);
  if (!linear || linear->offset < 0 ||
      linear->offset >= getConstantIntValue(axisExtent).value_or(INT64_MAX))
    return std::nullopt;
  SmallVector<std::pair<int64_t, unsigned>> digits;
  for (auto [loop, stride] : linear->strides)
    if (!isOneInteger(loops.all()[loop].extent))
      digits.push_back({stride, loop});
    else if (linear->strides.size() == 1)
      digits.push_back({1, loop});
  llvm::sort(digits);

  Window window{linear->offset, digits.empty() ? 1 : digits.front().first};
  std::optional<int64_t> expected = window.step;
  for (auto [stride, loop] : digits) {
    if (stride < 0 || stride != expected)
      return std::nullopt;
    window.loops.insert(window.loops.begin(), loop);
    OpFoldResult extent = loops.all()[loop].extent;
    expected =
        isa<Attribute>(extent) ? getConstantIntValue(extent) : std::nullopt;
    if (expected && llvm::MulOverflow(*expected, stride, *expected))
      return std::nullopt;
  }
  return window;
}

Scalar Nest::addOperand(Value tensor, ArrayRef<AffineExpr> axes,
                        ElementType type) {
  operands.push_back(tensor);
  maps.push_back(
      AffineMap::get(loops.all().size(), 0, axes, builder.getContext()));
  return body.element(
      type, {}, [index = operands.size() - 1](Builder &inner, ValueRange) {
        return inner.getBlock()->getArgument(index);
      });
}

/// Reads through an indexing map, from a view that has an axis for each loop.
std::optional<Scalar> Nest::loadAsOperand(const Memory &memory,
                                          ElementType type,
                                          const Position &position) {
  Extents offsets;
  Extents sizes;
  Extents steps;
  Extents expanded;
  SmallVector<size_t> counts;
  SmallVector<AffineExpr> axes;
  bool isWhole = true;
  for (auto [coordinate, extent] :
       llvm::zip_equal(position.coordinates, memory.shape)) {
    std::optional<Window> window = findWindow(loops, coordinate, extent);
    if (!window)
      return std::nullopt;
    for (unsigned loop : window->loops) {
      axes.push_back(builder.getAffineDimExpr(loop));
      expanded.push_back(loops.all()[loop].extent);
    }
    if (window->loops.empty()) {
      axes.push_back(builder.getAffineConstantExpr(0));
      expanded.push_back(builder.getIndexAttr(1));
    }
    counts.push_back(std::max<size_t>(window->loops.size(), 1));
    offsets.push_back(builder.getIndexAttr(window->offset));
    steps.push_back(builder.getIndexAttr(window->step));
    OpFoldResult size = sizes.emplace_back(
        multiply(builder, ArrayRef(expanded).take_back(counts.back())));
    bool isKnownToAgree = !position.isPartial && !window->loops.empty() &&
                          (isa<Value>(size) || isa<Value>(extent));
    isWhole &= window->offset == 0 && window->step == 1 &&
               (size == extent || isKnownToAgree);
  }

  Value view = memory.tensor;
  if (!isWhole)
    view = tensor::ExtractSliceOp::create(builder, view, offsets, sizes, steps);
  return addOperand(createExpansion(builder, view, counts, expanded), axes,
                    type);
}

static Value createExtract(OpBuilder &builder, Location location, Value tensor,
                           ValueRange coordinates) {
  auto indices = llvm::map_to_vector(coordinates, [&](Value integer) -> Value {
    return builder.createOrFold<arith::IndexCastOp>(
        location, builder.getIndexType(), integer);
  });
  return tensor::ExtractOp::create(builder, location, tensor, indices);
}

Scalar Nest::extract(const Memory &memory, ElementType type,
                     const Position &position) {
  Value tensor = memory.tensor;
  SmallVector<Scalar> scalars = position.coordinates;
  if (body.program.constantBits(position.inside) == 1 ||
      llvm::all_of(memory.shape, llvm::IsaPred<Attribute>)) {
    for (Scalar &coordinate : scalars)
      coordinate = select(position.inside, coordinate, 0);
    return body.element(type, scalars, [=](Builder &inner, ValueRange values) {
      return createExtract(inner, inner.getLoc(), tensor, values);
    });
  }

  // The tensor may be empty, so not even its first element is safe to read.
  scalars.push_back(position.inside);
  return body.element(type, scalars, [=](Builder &inner, ValueRange values) {
    auto read = [&](OpBuilder &branch, Location location) {
      scf::YieldOp::create(
          branch, location,
          createExtract(branch, location, tensor, values.drop_back()));
    };
    auto skip = [&](OpBuilder &branch, Location location) {
      TypedAttr zero = branch.getZeroAttr(getElementTypeOrSelf(tensor));
      Value element = arith::ConstantOp::create(branch, location, zero);
      scf::YieldOp::create(branch, location, element);
    };
    return scf::IfOp::create(inner, values.back(), read, skip).getResult(0);
  });
}

Scalar Nest::load(const Memory &memory, ElementType type,
                  const Position &position) {
  if (isEmpty(memory.shape))
    return carrierConstant(body.program, type, 0);
  if (memory.shape.empty() || body.program.constantBits(position.inside) == 1)
    if (std::optional<Scalar> element = loadAsOperand(memory, type, position))
      return *element;
  return extract(memory, type, position);
}

//===----------------------------------------------------------------------===//
// Results
//===----------------------------------------------------------------------===//

static arith::AtomicRMWKind kindOf(Primitive reduction, Type type) {
  using enum arith::AtomicRMWKind;
  switch (reduction) {
  case Primitive::ReduceAdd:
    return isa<FloatType>(type) ? addf : addi;
  case Primitive::ReduceMul:
    return isa<FloatType>(type) ? mulf : muli;
  case Primitive::ReduceMin:
    return isa<FloatType>(type) ? minimumf : mins;
  default:
    return isa<FloatType>(type) ? maximumf : maxs;
  }
}

/// Whether one `f32` accumulator would drift over the `reducedAxes` of `shape`.
static bool mayBeLong(ArrayRef<OpFoldResult> shape,
                      ArrayRef<int64_t> reducedAxes) {
  constexpr int64_t longestShortSum = 1 << 14;
  int64_t terms = 1;
  for (int64_t axis : reducedAxes) {
    std::optional<int64_t> extent = getConstantIntValue(shape[axis]);
    if (!extent)
      return true;
    terms *= *extent;
  }
  return terms > longestShortSum;
}

/// The tensor that `term` is stored in, or combined with. A long sum of floats
/// is taken in `f64`, which leaves its order to the back end.
static Value createDestination(Builder &builder, const Term &term,
                               ArrayRef<OpFoldResult> shape, bool isLong) {
  Type type =
      toPlain(graph::getScalarType(builder.getContext(), term.element.type));
  if (isLong && type.isF32() && term.reduction == Primitive::ReduceAdd)
    type = builder.getF64Type();
  Value empty = tensor::EmptyOp::create(builder, shape, type);
  if (!term.reduction || isEmpty(shape))
    return empty;
  Value identity = arith::getIdentityValue(kindOf(*term.reduction, type), type,
                                           builder, builder.getLoc());
  return linalg::FillOp::create(builder, identity, empty).getResult(0);
}

static Value createCombination(Builder &builder, Primitive reduction,
                               Value total, Value term) {
  // The flags say that the sum need not be as exact as its type.
  if (total.getType() != term.getType())
    return arith::AddFOp::create(
        builder, total, arith::ExtFOp::create(builder, total.getType(), term),
        arith::FastMathFlags::reassoc | arith::FastMathFlags::afn);
  Value result = arith::getReductionOp(kindOf(reduction, term.getType()),
                                       builder, builder.getLoc(), total, term);
  // The JIT's sums of products use FMA. Upstream would not take `math.fma` for
  // a contraction, so that is left to the back end.
  auto sum = result.getDefiningOp<arith::AddFOp>();
  if (auto product = term.getDefiningOp<arith::MulFOp>();
      sum && product && product->hasOneUse()) {
    product.setFastmath(arith::FastMathFlags::contract);
    sum.setFastmath(arith::FastMathFlags::contract);
  }
  return result;
}

/// `tensor` in `f32`, if it holds wider sums of such a `term`.
static Value roundSums(Builder &builder, Value tensor, const Term &term,
                       ArrayRef<OpFoldResult> shape) {
  if (term.element.type == ElementType::F64 ||
      !graph::tensorTypeOf(tensor).getElementType().isF64())
    return tensor;
  Type f32 = builder.getF32Type();
  auto round = [&](OpBuilder &nested, Location location, ValueRange sums) {
    Value rounded = arith::TruncFOp::create(nested, location, f32, sums[0]);
    linalg::YieldOp::create(nested, location, rounded);
  };
  Value empty = tensor::EmptyOp::create(builder, shape, f32);
  return linalg::MapOp::create(builder, ValueRange(tensor), empty, round)
      ->getResult(0);
}

/// Linalg takes each loop's extent from an operand. For those that have none,
/// as in the sum of a broadcast, this adds one that is never read.
void Nest::boundLoops(ArrayRef<AffineExpr> kept) {
  SmallVector<AffineExpr> axes;
  Extents shape;
  for (unsigned loop = 0; loop < loops.all().size(); ++loop) {
    AffineExpr index = builder.getAffineDimExpr(loop);
    auto uses = [&](AffineMap map) { return map.isFunctionOfDim(loop); };
    if (llvm::is_contained(kept, index) || llvm::any_of(maps, uses))
      continue;
    axes.push_back(index);
    shape.push_back(loops.all()[loop].extent);
  }
  if (!axes.empty())
    addOperand(tensor::EmptyOp::create(builder, shape, builder.getI1Type()),
               axes, ElementType::Bool);
}

/// The operand whose elements `op` only copies in order, if there is one.
static std::optional<Memory> findCopied(linalg::GenericOp op,
                                        ArrayRef<Loop> loops) {
  auto element = dyn_cast<BlockArgument>(op.getBody()->back().getOperand(0));
  if (!element || op->getNumResults() != 1)
    return std::nullopt;
  OpOperand *operand = op.getMatchingOpOperand(element);
  Memory copied{operand->get()};
  SmallVector<unsigned> order;
  for (AffineExpr axis : op.getMatchingIndexingMap(operand).getResults()) {
    auto index = dyn_cast<AffineDimExpr>(axis);
    copied.shape.push_back(index ? loops[index.getPosition()].extent
                                 : getAsIndexOpFoldResult(op.getContext(), 1));
    if (!isOneInteger(copied.shape.back()))
      order.push_back(index.getPosition());
  }
  auto iterates = [](const Loop &loop) { return !isOneInteger(loop.extent); };
  if (!llvm::is_sorted(order) ||
      std::ssize(order) != llvm::count_if(loops, iterates))
    return std::nullopt;
  return copied;
}

/// With identity layouts, bufferization takes a slice whose rows have a dynamic
/// length for a row-major buffer, whatever gaps it has. So that gets a copy.
static Value closeGaps(Builder &builder, const Memory &memory) {
  Value viewed = memory.tensor;
  while (isa_and_present<tensor::ExpandShapeOp, tensor::CastOp>(
      viewed.getDefiningOp()))
    viewed = viewed.getDefiningOp()->getOperand(0);
  RankedTensorType type = graph::tensorTypeOf(memory.tensor);
  if (!viewed.getDefiningOp<tensor::ExtractSliceOp>() || type.getRank() < 2 ||
      ShapedType::isStaticShape(type.getShape().drop_front()))
    return memory.tensor;
  Value empty = tensor::EmptyOp::create(
      builder, tensor::getMixedSizes(builder, builder.getLoc(), memory.tensor),
      type.getElementType());
  return linalg::CopyOp::create(builder, ValueRange(memory.tensor),
                                ValueRange(empty))
      .getResult(0);
}

SmallVector<Memory> Nest::finish(ArrayRef<Term> terms,
                                 ArrayRef<OpFoldResult> shape,
                                 ArrayRef<int64_t> reducedAxes) {
  SmallVector<utils::IteratorType> iterators;
  SmallVector<AffineExpr> kept;
  Extents keptExtents;
  Extents resultShape;
  SmallVector<size_t> counts;
  for (auto [index, loop] : llvm::enumerate(loops.all())) {
    bool isReduced = llvm::is_contained(reducedAxes, loop.axis);
    iterators.push_back(isReduced ? utils::IteratorType::reduction
                                  : utils::IteratorType::parallel);
    if (isReduced)
      continue;
    kept.push_back(builder.getAffineDimExpr(index));
    keptExtents.push_back(loop.extent);
    if (index == 0 || loops.all()[index - 1].axis != loop.axis) {
      resultShape.push_back(shape[loop.axis]);
      counts.push_back(0);
    }
    ++counts.back();
  }
  auto toMemories = [&](ValueRange tensors) {
    SmallVector<Memory> memories;
    for (auto [tensor, term] : llvm::zip_equal(tensors, terms))
      memories.push_back(
          {createCollapse(
               builder, roundSums(builder, tensor, term, keptExtents), counts),
           resultShape});
    return memories;
  };

  auto destinations = llvm::map_to_vector(terms, [&](const Term &term) {
    return createDestination(builder, term, keptExtents,
                             mayBeLong(shape, reducedAxes));
  });
  if (isEmpty(shape))
    return toMemories(destinations);
  boundLoops(kept);
  maps.append(terms.size(),
              AffineMap::get(iterators.size(), 0, kept, builder.getContext()));

  auto createBody = [&](OpBuilder &nested, Location location,
                        ValueRange arguments) {
    Builder inner(location, nested);
    SmallVector<Value> values =
        body.create(inner, llvm::map_to_vector(terms, [](const Term &term) {
                      return term.element.carrier;
                    }));
    for (auto [value, term, total] :
         llvm::zip_equal(values, terms, arguments.take_back(terms.size())))
      value = term.reduction
                  ? createCombination(inner, *term.reduction, total, value)
                  : createElement(inner, value, total.getType());
    linalg::YieldOp::create(inner, values);
  };
  auto op = linalg::GenericOp::create(
      builder, ValueRange(destinations).getTypes(), operands, destinations,
      maps, iterators, createBody);
  if (std::optional<Memory> copied = findCopied(op, loops.all()))
    return {{createReshape(builder, closeGaps(builder, *copied), copied->shape,
                           resultShape),
             resultShape}};
  return toMemories(op.getResults());
}

SmallVector<Memory> Nest::create(Builder &builder, ArrayRef<OpFoldResult> shape,
                                 ArrayRef<int64_t> reducedAxes,
                                 Compute compute) {
  SmallVector<Loop> nested;
  for (auto [axis, extent] : llvm::enumerate(shape))
    nested.push_back({extent, static_cast<unsigned>(axis)});
  while (true) {
    Nest nest(builder, nested);
    SmallVector<Term> terms = compute(nest);
    const auto &finer = nest.loops.findFinerLoops();
    if (!finer || isEmpty(shape))
      return nest.finish(terms, shape, reducedAxes);
    nested = *finer;
  }
}

} // namespace postfuse::structured
