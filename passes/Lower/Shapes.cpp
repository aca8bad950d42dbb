#include "Lower/Shapes.h"

#include "Core/Error.h"
#include "Graph/Appended.h"
#include "Graph/Names.h"
#include "Graph/Tensors.h"
#include "Lower/GraphOps.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/IntegerSet.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace postfuse::lower {

using namespace graph;

std::optional<ShapeAnalysis> ShapeAnalysis::run(func::FuncOp function) {
  SmallVector<Operation *> ops;
  function.getBody().walk([&](Operation *op) { ops.push_back(op); });

  ShapeAnalysis analysis;
  Operation *current = function;
  try {
    analysis.defineArguments(function);
    analysis.requireStated(function);
    for (Operation *op : ops)
      analysis.visit(current = op);
    for (auto &[tensor, shape] : analysis.shapes)
      for (Size &extent : shape)
        extent = analysis.substitute(extent);
  } catch (const Error &error) {
    current->emitError(error.what());
    return std::nullopt;
  }
  return analysis;
}

const Shape &ShapeAnalysis::shapeOf(Value tensor) const {
  return shapes.at(tensor.getAsOpaquePointer());
}

Shape ShapeAnalysis::padded(const Shape &shape, const Layout &layout) {
  Shape rounded = shape;
  for (auto [axis, extent] : llvm::enumerate(rounded))
    if (int64_t block = layout.blockExtent(axis); block > 1)
      extent = ceilQuotient(extent, block) * block;
  return rounded;
}

AppendedWeights ShapeAnalysis::describeAppended(QuantizeWeightsOp op) {
  Appended appended = Appended::of(op);
  Appended::Places places = appended.locate(op.getInput().getType());
  Shape shape = currentShape(op.getInput());
  auto toSize = [&](AffineExpr place) { return evaluate(place, 0, shape); };
  Shape compensationShape;
  for (AffineExpr extent : places.compensationShape)
    compensationShape.push_back(toSize(extent));
  return {appended.layout, compensationShape, toSize(places.weightsEnd),
          toSize(places.compensationBegin), toSize(places.end)};
}

Shape ShapeAnalysis::boundariesOf(ConcatOp op) {
  Shape boundaries = {0};
  for (Value part : op.getInputs())
    boundaries.push_back(boundaries.back() + currentShape(part)[op.getAxis()]);
  return boundaries;
}

//===----------------------------------------------------------------------===//
// Symbols
//===----------------------------------------------------------------------===//

Size ShapeAnalysis::addSymbol(Symbol definition) {
  definitions.push_back(std::move(definition));
  replacements.emplace_back();
  return Size::symbol(definitions.size() - 1);
}

Size ShapeAnalysis::addOpaqueSymbol(Value value) {
  if (!opaqueValue)
    opaqueValue = value;
  return addSymbol({});
}

Size ShapeAnalysis::substitute(const Size &size) const {
  Size sum = size.constant();
  for (const Size::Monomial &monomial : size.monomials()) {
    Size term = monomial.coefficient;
    for (unsigned symbol : monomial.symbols)
      term = term * (replacements[symbol] ? substitute(*replacements[symbol])
                                          : Size::symbol(symbol));
    sum = sum + term;
  }
  return sum;
}

Size ShapeAnalysis::quotient(const Size &dividend, const Size &divisor) {
  if (divisor.isConstant()) {
    if (divisor.constant() <= 0)
      fail("expected a positive divisor in an extent, got ", divisor.str());
    Size symbolic = dividend - dividend.constant();
    if (std::optional<Size> whole = symbolic.dividedBy(divisor))
      return *whole +
             llvm::divideFloorSigned(dividend.constant(), divisor.constant());
  } else if (std::optional<Size> exact = dividend.dividedBy(divisor)) {
    return *exact;
  }
  return quotientSymbol(dividend, divisor);
}

Size ShapeAnalysis::quotientSymbol(const Size &dividend, const Size &divisor) {
  auto [entry, isNew] =
      quotients.try_emplace(dividend.str() + " / " + divisor.str());
  if (isNew)
    entry->second = addSymbol(Quotient{dividend, divisor});
  return substitute(entry->second);
}

Size ShapeAnalysis::ceilQuotient(const Size &dividend, const Size &divisor) {
  if (std::optional<Size> exact = dividend.dividedBy(divisor))
    return *exact;
  return quotient(dividend + divisor - 1, divisor);
}

/// Whether `size` is sure to be 0 or more, as each symbol is.
static bool isNonNegative(const Size &size) {
  auto isPositive = [](const Size::Monomial &monomial) {
    return monomial.coefficient > 0;
  };
  return size.constant() >= 0 && llvm::all_of(size.monomials(), isPositive);
}

/// The greater of `size` and 0.
Size ShapeAnalysis::positivePart(const Size &size) {
  if (isNonNegative(size))
    return size;
  // A call gives a quotient the value 0 where its dividend is negative.
  return isNonNegative(0 - size) ? Size(0) : quotientSymbol(size, 1);
}

// Where the signs allow, these two leave no difference in their result,
// because index maps expect an extent to grow with its symbols.
Size ShapeAnalysis::minimum(const Size &left, const Size &right) {
  Size least = left - positivePart(left - right);
  return isNonNegative(left) && isNonNegative(right) ? positivePart(least)
                                                     : least;
}

Size ShapeAnalysis::maximum(const Size &left, const Size &right) {
  if (!isNonNegative(left) && isNonNegative(right))
    return right + positivePart(left - right);
  return left + positivePart(right - left);
}

//===----------------------------------------------------------------------===//
// Inference
//===----------------------------------------------------------------------===//

/// The extents in the type of `tensor`, with `dynamic` for those it lacks.
static Shape completeShape(Value tensor, function_ref<Size(unsigned)> dynamic) {
  Shape shape;
  for (int64_t extent : tensorTypeOf(tensor).getShape())
    shape.push_back(ShapedType::isDynamic(extent) ? dynamic(shape.size())
                                                  : extent);
  return shape;
}

void ShapeAnalysis::defineArguments(func::FuncOp function) {
  for (BlockArgument argument : function.getArguments())
    if (isa<RankedTensorType>(argument.getType()))
      shapes[argument.getAsOpaquePointer()] =
          completeShape(argument, [&](unsigned axis) {
            return addSymbol(ArgumentExtent{argument.getArgNumber(), axis});
          });
}

Shape ShapeAnalysis::currentShape(Value tensor) {
  auto [entry, isNew] = shapes.try_emplace(tensor.getAsOpaquePointer());
  if (isNew)
    entry->second = completeShape(
        tensor, [&](unsigned) { return addOpaqueSymbol(tensor); });
  for (Size &extent : entry->second)
    if (!extent.isConstant())
      extent = substitute(extent);
  return entry->second;
}

Size ShapeAnalysis::sizeOf(Value index) {
  if (std::optional<int64_t> number = getConstantIntValue(index))
    return *number;
  if (!indices.contains(index))
    indices[index] = addOpaqueSymbol(index);
  return substitute(indices[index]);
}

Size ShapeAnalysis::evaluate(AffineExpr expression, unsigned dimensions,
                             const Shape &operands) {
  if (auto number = dyn_cast<AffineConstantExpr>(expression))
    return number.getValue();
  if (auto dimension = dyn_cast<AffineDimExpr>(expression))
    return operands[dimension.getPosition()];
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expression))
    return operands[dimensions + symbol.getPosition()];

  auto binary = cast<AffineBinaryOpExpr>(expression);
  Size left = evaluate(binary.getLHS(), dimensions, operands);
  Size right = evaluate(binary.getRHS(), dimensions, operands);
  switch (binary.getKind()) {
  case AffineExprKind::Add:
    return left + right;
  case AffineExprKind::Mul:
    return left * right;
  case AffineExprKind::CeilDiv:
    return ceilQuotient(left, right);
  case AffineExprKind::FloorDiv:
    return quotient(left, right);
  default:
    return left - quotient(left, right) * right;
  }
}

/// The function of its two operands that the index op `op` computes, taking
/// them as not negative. Null if there is none.
static AffineExpr findArithmetic(Operation *op) {
  AffineExpr left = getAffineSymbolExpr(0, op->getContext());
  AffineExpr right = getAffineSymbolExpr(1, op->getContext());
  if (isa<arith::AddIOp>(op))
    return left + right;
  if (isa<arith::SubIOp>(op))
    return left - right;
  if (isa<arith::MulIOp>(op))
    return left * right;
  if (isa<arith::DivSIOp, arith::DivUIOp, arith::FloorDivSIOp>(op))
    return left.floorDiv(right);
  if (isa<arith::CeilDivSIOp, arith::CeilDivUIOp>(op))
    return left.ceilDiv(right);
  if (isa<arith::RemSIOp, arith::RemUIOp>(op))
    return left % right;
  return {};
}

std::optional<Size> ShapeAnalysis::evaluateIndex(Operation *op) {
  if (auto dim = dyn_cast<tensor::DimOp>(op)) {
    auto type = dyn_cast<RankedTensorType>(dim.getSource().getType());
    std::optional<int64_t> axis = dim.getConstantIndex();
    if (!type || !axis || *axis < 0 || *axis >= type.getRank())
      return std::nullopt;
    return currentShape(dim.getSource())[*axis];
  }
  // Arithmetic on other indices, such as a loop's, is left alone unless a graph
  // op asks for its result.
  auto isKnown = [&](Value index) {
    return indices.contains(index) || getConstantIntValue(index);
  };
  if (!llvm::all_of(op->getOperands(), isKnown))
    return std::nullopt;
  Shape operands;
  for (Value index : op->getOperands())
    operands.push_back(sizeOf(index));
  if (auto apply = dyn_cast<affine::AffineApplyOp>(op))
    return evaluate(apply.getMap().getResult(0), apply.getMap().getNumDims(),
                    operands);
  if (AffineExpr arithmetic = findArithmetic(op))
    return evaluate(arithmetic, 0, operands);
  if (isa<arith::MinSIOp>(op))
    return minimum(operands[0], operands[1]);
  if (isa<arith::MaxSIOp>(op))
    return maximum(operands[0], operands[1]);
  return std::nullopt;
}

void ShapeAnalysis::inferResults(Operation *op) {
  for (Value result : op->getResults()) {
    Shape shape = completeShape(result, [&](unsigned index) -> Size {
      ExtentSource source = findExtentSource({result, index});
      if (auto *axis = std::get_if<Axis>(&source))
        return currentShape(axis->tensor)[axis->index];
      if (auto *number = std::get_if<int64_t>(&source))
        return *number;
      if (std::holds_alternative<std::monostate>(source))
        return isa<ConcatOp>(op)
                   ? boundariesOf(cast<ConcatOp>(op)).back()
                   : describeAppended(cast<QuantizeWeightsOp>(op)).end;
      Size extent = sizeOf(std::get<Value>(source));
      requireAtMost(0, extent,
                    "the result of " + describe(op) +
                        " needs extents that are not negative");
      return extent;
    });
    shapes[result.getAsOpaquePointer()] = std::move(shape);
  }
}

void ShapeAnalysis::visit(Operation *op) {
  if (auto chain = dyn_cast<ChainOp>(op)) {
    Operation *yield = chain.getBody()->getTerminator();
    for (auto [result, yielded] :
         llvm::zip(chain.getResults(), yield->getOperands()))
      shapes[result.getAsOpaquePointer()] = currentShape(yielded);
  } else if (isGraphOp(op)) {
    bool isStatic = true;
    auto isTensor = [](Value value) { return !value.getType().isIndex(); };
    for (Value tensor : llvm::make_filter_range(op->getOperands(), isTensor)) {
      currentShape(tensor);
      isStatic &= tensorTypeOf(tensor).hasStaticShape();
    }
    inferResults(op);
    for (Value result : op->getResults())
      isStatic &= tensorTypeOf(result).hasStaticShape();
    // The verifier has checked all that is static.
    if (!isStatic)
      constrain(op);
  } else if (std::optional<Assertion> assertion = Assertion::match(op)) {
    requireAsserted(*assertion);
  } else if (op->getNumResults() == 1 && op->getResult(0).getType().isIndex()) {
    if (std::optional<Size> size = evaluateIndex(op))
      indices[op->getResult(0)] = *size;
  }
}

//===----------------------------------------------------------------------===//
// Requirements
//===----------------------------------------------------------------------===//

/// The last symbol that `size == 0` can be solved for, and the solution.
static std::optional<std::pair<unsigned, Size>> solve(const Size &size) {
  std::optional<std::pair<unsigned, Size>> best;
  for (const Size::Monomial &monomial : size.monomials()) {
    unsigned symbol = monomial.symbols.front();
    if (monomial.symbols.size() > 1 || (best && best->first > symbol))
      continue;
    Size rest = Size::symbol(symbol) * monomial.coefficient - size;
    if (monomial.coefficient < 0)
      rest = Size(0) - rest;
    std::optional<Size> solution =
        rest.dividedBy(std::abs(monomial.coefficient));
    // A sum of symbols grows with each, as index maps expect of an extent.
    auto isUsable = [&](const Size::Monomial &term) {
      return term.coefficient > 0 && !llvm::is_contained(term.symbols, symbol);
    };
    if (solution && solution->constant() >= 0 &&
        llvm::all_of(solution->monomials(), isUsable))
      best = {symbol, *solution};
  }
  return best;
}

void ShapeAnalysis::requireEqual(const Size &left, const Size &right,
                                 std::string reason) {
  Size difference = substitute(left - right);
  if (difference == 0)
    return;
  if (difference.isConstant())
    fail(reason, ", but got ", substitute(left).str(), " and ",
         substitute(right).str());
  conditions.push_back({left, right, /*exact=*/true, std::move(reason)});
  if (auto solution = solve(difference))
    replacements[solution->first] = solution->second;
}

void ShapeAnalysis::requireAtMost(const Size &left, const Size &right,
                                  std::string reason) {
  Size slack = substitute(right - left);
  if (isNonNegative(slack))
    return;
  if (slack.isConstant())
    fail(reason, ", but ", substitute(left).str(), " exceeds ",
         substitute(right).str());
  conditions.push_back({left, right, /*exact=*/false, std::move(reason)});
}

void ShapeAnalysis::requireMultiple(const Size &size, const Size &step,
                                    std::string reason) {
  requireEqual(size, quotient(size, step) * step, std::move(reason));
}

void ShapeAnalysis::requireAsserted(const Assertion &assertion) {
  Size left = sizeOf(assertion.left);
  Size right = sizeOf(assertion.right);
  std::string reason = "an assertion says '" + assertion.message.str() + "'";
  if (assertion.relation == Assertion::Equal)
    requireEqual(left, right, reason);
  else
    requireAtMost(assertion.relation == Assertion::Below ? left + 1 : left,
                  right, reason);
}

/// Takes on what `function` says of the dynamic extents of its arguments.
void ShapeAnalysis::requireStated(func::FuncOp function) {
  Attribute stated = function->getDiscardableAttr(requiresAttrName);
  if (!stated)
    return;
  if (!isa<DictionaryAttr>(stated))
    fail("expected 'postfuse.requires' to be a dictionary of affine sets");
  Shape extents;
  while (extents.size() < definitions.size())
    extents.push_back(Size::symbol(extents.size()));
  for (NamedAttribute entry : cast<DictionaryAttr>(stated)) {
    std::string name = entry.getName().str();
    auto attribute = dyn_cast<IntegerSetAttr>(entry.getValue());
    IntegerSet set = attribute ? attribute.getValue() : IntegerSet();
    if (!set || set.getNumDims() != 0 || set.getNumSymbols() != extents.size())
      fail("expected requirement '", name,
           "' to be an affine set with no dimensions and a symbol for each of ",
           extents.size(), " dynamic extents");
    for (auto [constraint, isEquality] :
         llvm::zip(set.getConstraints(), set.getEqFlags())) {
      Size size = evaluate(constraint, 0, extents);
      std::string reason = "the function requires " + name;
      isEquality ? requireEqual(size, 0, reason)
                 : requireAtMost(0, size, reason);
    }
  }
}

/// Each stride of `result` steps over all the axes with smaller strides.
void ShapeAnalysis::requireNoOverlap(Value result) {
  RankedTensorType type = tensorTypeOf(result);
  Shape shape = currentShape(result);
  if (type.hasStaticShape() || product(shape) == 0)
    return;
  std::vector<int64_t> strides = layoutOf(type).strides;
  auto axes = llvm::to_vector(llvm::seq(strides.size()));
  llvm::sort(axes, [&](size_t left, size_t right) {
    return std::pair(strides[left], right) < std::pair(strides[right], left);
  });
  Size span = 1;
  for (size_t axis : axes) {
    if (shape[axis] == 1)
      continue;
    // An extent that turns out to be 0 or 1 takes no step, and makes this 0.
    Size steps = quotient(shape[axis] * 2, shape[axis] + 2);
    requireAtMost(span * steps, steps * strides[axis],
                  llvm::formatv("the result of {0} needs a stride on axis {1} "
                                "that keeps its elements apart",
                                describe(result.getDefiningOp()), axis));
    span = span + (shape[axis] - 1) * strides[axis];
  }
}

void ShapeAnalysis::constrain(SliceOp op) {
  for (auto [axis, offset, step, taken, extent] :
       llvm::enumerate(op.getOffsets(), op.getSteps(), currentShape(op),
                       currentShape(op.getInput()))) {
    if (taken == 0)
      continue;
    std::string reason =
        llvm::formatv("slice needs to stay within axis {0}", axis);
    Size last = (taken - 1) * step + offset;
    requireAtMost((step > 0 ? last : offset) + 1, extent, reason);
    if (step < 0)
      requireAtMost(0, last, reason);
  }
}

void ShapeAnalysis::constrain(Operation *op) {
  for (auto [operand, whole, divides] : agreementsOf(op)) {
    Size part = currentShape(operand.tensor)[operand.index];
    Size extent = currentShape(whole.tensor)[whole.index];
    if (part == extent)
      continue;
    auto reason = [&, operand = operand](StringRef relation) -> std::string {
      auto number = llvm::find(op->getOperands(), operand.tensor).getIndex();
      return llvm::formatv("{0} needs axis {1} of its operand {2} to {3}",
                           describe(op), operand.index, number, relation);
    };
    // A dynamic extent of a parameter stands for groups only where the shapes
    // show it; otherwise each load of a per-channel scale would have to divide.
    if (divides && part != 0 && (part.isConstant() || extent.dividedBy(part)))
      requireMultiple(extent, part, reason("divide the axis it describes"));
    else
      requireEqual(part, extent, reason("match the other tensors"));
  }

  for (Value result : op->getResults())
    requireNoOverlap(result);

  if (isa<IotaOp>(op))
    return;
  Shape input = currentShape(op->getOperand(0));
  Shape result = currentShape(op->getResult(0));
  if (isa<ReshapeOp>(op))
    requireEqual(product(input), product(result),
                 "reshape needs to keep the number of elements");
  if (auto shuffle = dyn_cast<ShuffleOp>(op))
    requireMultiple(input[shuffle.getAxis()], shuffle.getGroups(),
                    "shuffle needs its groups to divide the axis");
  if (auto concat = dyn_cast<ConcatOp>(op))
    requireEqual(boundariesOf(concat).back(), result[concat.getAxis()],
                 "concat needs its parts to fill the result");
  if (auto pad = dyn_cast<PadOp>(op))
    for (auto [low, inner, outer] : llvm::zip(pad.getLow(), input, result))
      requireAtMost(inner + low, outer, "pad needs its input to fit");
  if (auto slice = dyn_cast<SliceOp>(op))
    constrain(slice);
  if (auto quantize = dyn_cast<QuantizeWeightsOp>(op))
    if (quantize.getAppended())
      requireEqual(result.front(), describeAppended(quantize).end,
                   "quantize_weights needs its result to hold all its parts");
}

} // namespace postfuse::lower
