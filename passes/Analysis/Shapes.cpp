#include "Analysis/Shapes.h"

#include "Analysis/Functions.h"
#include "Analysis/GraphOps.h"
#include "Core/Support/Error.h"
#include "Graph/Appended.h"
#include "Graph/ControlFlow.h"
#include "Graph/Names.h"
#include "Graph/Tensors.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/IntegerSet.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace postfuse {

using namespace graph;

std::optional<ShapeAnalysis> ShapeAnalysis::run(FunctionOpInterface function) {
  SmallVector<Operation *> ops;
  function.getFunctionBody().walk([&](Operation *op) { ops.push_back(op); });

  ShapeAnalysis analysis;
  Operation *current = function;
  try {
    analysis.defineArguments(function);
    analysis.requireStated(function);
    analysis.defineStrides(function);
    for (Operation *op : ops)
      analysis.visit(current = op);
    for (auto &[tensor, shape] : analysis.shapes)
      for (Size &extent : shape)
        extent = analysis.sizes.substitute(extent);
  } catch (const Error &error) {
    current->emitError(error.what());
    return std::nullopt;
  }
  return analysis;
}

const Shape &ShapeAnalysis::shapeOf(Value tensor) const {
  return shapes.at(tensor.getAsOpaquePointer());
}

Layout ShapeAnalysis::layoutOf(Value tensor) const {
  auto found = dynamicLayouts.find(tensor);
  return found == dynamicLayouts.end() ? graph::layoutOf(tensorTypeOf(tensor))
                                       : found->second;
}

void ShapeAnalysis::placeWithin(Value tensor, Value whole) {
  const Shape &shape = shapeOf(whole);
  const std::vector<unsigned> order = layoutOf(whole).order;
  Layout layout{.strides = Shape(shape.size())};
  Size stride = 1;
  for (size_t place = shape.size(); place-- > 0;) {
    const unsigned axis = order.empty() ? place : order[place];
    layout.strides[axis] = std::exchange(stride, stride * shape[axis]);
  }
  dynamicLayouts[tensor] = std::move(layout);
}

Shape ShapeAnalysis::padded(const Shape &shape, const Layout &layout) {
  Shape rounded = shape;
  for (auto [axis, extent] : llvm::enumerate(rounded))
    if (int64_t block = layout.blockExtent(axis); block > 1)
      extent = sizes.quotient(extent + (block - 1), block) * block;
  return rounded;
}

AppendedWeights ShapeAnalysis::describeAppended(QuantizeWeightsOp op) {
  Appended appended = Appended::of(op);
  Appended::Places places = appended.locate(op.getInput().getType());
  Shape shape = currentShape(op.getInput());
  auto toSize = [&](AffineExpr place) {
    return evaluateAffine(place, 0, shape, sizes);
  };
  Shape compensationShape;
  for (AffineExpr extent : places.compensationShape)
    compensationShape.push_back(toSize(extent));
  return {appended.layout, compensationShape, toSize(places.weightsEnd),
          toSize(places.compensationBegin), toSize(places.end)};
}

Shape ShapeAnalysis::boundariesOf(ConcatOp op) {
  Shape boundaries = {0};
  for (Value part : op.getInputs())
    boundaries.push_back(
        sizes.abbreviate(boundaries.back() + currentShape(part)[op.getAxis()]));
  return boundaries;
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

Size ShapeAnalysis::addOpaqueSymbol(Value value) {
  if (!opaqueValue)
    opaqueValue = value;
  return sizes.addSymbol({});
}

void ShapeAnalysis::defineArguments(FunctionOpInterface function) {
  for (BlockArgument argument : function.getArguments())
    if (isa<RankedTensorType>(argument.getType()))
      shapes[argument.getAsOpaquePointer()] =
          completeShape(argument, [&](unsigned axis) {
            return sizes.addSymbol(
                ArgumentExtent{argument.getArgNumber(), axis});
          });
}

/// The tensor whose memory `tensor` is, one step back, or null.
static Value findSameMemory(OpResult tensor) {
  if (auto chain = dyn_cast<ChainOp>(tensor.getOwner()))
    return chain.getBody()->back().getOperand(tensor.getResultNumber());
  auto update = dyn_cast<UpdateOp>(tensor.getOwner());
  return update && update.getWhole().getType() == tensor.getType()
             ? update.getWhole()
             : Value();
}

/// Gives a symbol to each dynamic stride in the signature.
void ShapeAnalysis::defineStrides(FunctionOpInterface function) {
  auto define = [&](Value tensor, bool ofResult, unsigned number) {
    ArrayRef<int64_t> strides = findStrides(tensor.getType());
    if (ShapedType::isStaticShape(strides))
      return;
    Layout layout;
    for (unsigned axis = 0; axis < strides.size(); ++axis)
      layout.strides.push_back(
          ShapedType::isStatic(strides[axis])
              ? strides[axis]
              : sizes.addSymbol(TensorStride{ofResult, number, axis}));
    while (tensor && dynamicLayouts.try_emplace(tensor, layout).second)
      tensor = isa<OpResult>(tensor) ? findSameMemory(cast<OpResult>(tensor))
                                     : Value();
  };
  for (BlockArgument argument : function.getArguments())
    define(argument, /*ofResult=*/false, argument.getArgNumber());
  if (Operation *last = &function.front().back(); isReturn(last))
    for (OpOperand &result : last->getOpOperands())
      define(result.get(), /*ofResult=*/true, result.getOperandNumber());
}

Shape ShapeAnalysis::currentShape(Value tensor) {
  auto [entry, isNew] = shapes.try_emplace(tensor.getAsOpaquePointer());
  Shape &shape = entry->second;
  if (Value earlier = isNew ? findUpdated(tensor) : Value())
    shape = currentShape(earlier);
  else if (isNew)
    shape = completeShape(tensor,
                          [&](unsigned) { return addOpaqueSymbol(tensor); });
  for (Size &extent : shape)
    if (!extent.isConstant())
      extent = sizes.substitute(extent);
  return shape;
}

bool ShapeAnalysis::hasSize(Value integer) const {
  return indices.contains(integer) || getConstantIntValue(integer);
}

/// Gives sizes to `integer`, which is known at the call, and to the values of
/// arguments that it is computed from.
void ShapeAnalysis::defineCallValue(Value integer) {
  for (SmallVector<Value> pending = {integer}; !pending.empty();) {
    Value next = pending.back();
    size_t depth = pending.size();
    std::optional<ArgumentValue> value = findArgumentValue(next);
    if (value && !hasSize(next))
      indices[next] = sizes.valueOf(*value);
    if (!hasSize(next))
      if (auto operands = findSizeOperands(next.getDefiningOp()))
        llvm::copy_if(*operands, std::back_inserter(pending),
                      [&](Value operand) { return !hasSize(operand); });
    if (pending.size() > depth)
      continue;
    pending.pop_back();
    if (!hasSize(next))
      visitIndex(next.getDefiningOp());
    if (!hasSize(next))
      indices[next] = addOpaqueSymbol(next);
  }
}

Size ShapeAnalysis::sizeOf(Value index) {
  if (std::optional<int64_t> number = getConstantIntValue(index))
    return *number;
  if (!indices.contains(index) && callValues.contains(index))
    defineCallValue(index);
  if (!indices.contains(index))
    indices[index] = addOpaqueSymbol(index);
  return sizes.substitute(indices[index]);
}

Size ShapeAnalysis::evaluate(const ExtentFormula &formula) {
  Shape extents;
  for (Axis axis : formula.axes)
    extents.push_back(currentShape(axis.tensor)[axis.index]);
  Size sum;
  for (AffineExpr term : formula.terms)
    sum = sizes.abbreviate(
        sum + evaluateAffine(term, /*dimensions=*/0, extents, sizes));
  return sum;
}

/// Notes the size that `op` gives, if it is an extent or follows from sizes
/// that are known. Any other integer is left alone unless a graph op asks for
/// it.
void ShapeAnalysis::visitIndex(Operation *op) {
  Value result = op->getResult(0);
  if (auto dim = dyn_cast<tensor::DimOp>(op)) {
    auto type = dyn_cast<RankedTensorType>(dim.getSource().getType());
    std::optional<int64_t> axis = dim.getConstantIndex();
    if (type && axis && *axis >= 0 && *axis < type.getRank())
      indices[result] = currentShape(dim.getSource())[*axis];
    return;
  }
  auto operands = findSizeOperands(op);
  if (!operands ||
      !llvm::all_of(*operands, [&](Value index) { return hasSize(index); }))
    return;
  Shape values;
  for (Value index : *operands)
    values.push_back(sizeOf(index));
  indices[result] = sizes.abbreviate(evaluateSizeOp(op, values, sizes));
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
        return evaluate(*findExtentFormula({result, index}));
      Size extent = sizeOf(std::get<Value>(source));
      sizes.requireAtMost(0, extent,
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
    bool isStatic = !isa<OffsetOpInterface>(op);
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
      constrain(cast<ShapeOpInterface>(op));
  } else if (isGroup(op)) {
    visitGroup(op);
  } else if (isRows(op)) {
    visitRows(op);
  } else if (std::optional<Assertion> assertion = Assertion::match(op)) {
    requireAsserted(*assertion);
  } else if (op->getNumResults() == 1 && op->getResult(0).getType().isIndex()) {
    visitIndex(op);
  }
}

//===----------------------------------------------------------------------===//
// Requirements
//===----------------------------------------------------------------------===//

void ShapeAnalysis::requireAsserted(const Assertion &assertion) {
  Size left = sizeOf(assertion.left);
  Size right = sizeOf(assertion.right);
  std::string reason = "an assertion says '" + assertion.message.str() + "'";
  if (assertion.relation == Assertion::Equal)
    sizes.requireEqual(left, right, reason);
  else
    sizes.requireAtMost(assertion.relation == Assertion::Below ? left + 1
                                                               : left,
                        right, reason);
}

/// Takes on what `function` says of the dynamic extents of its arguments.
void ShapeAnalysis::requireStated(FunctionOpInterface function) {
  Attribute stated = function->getDiscardableAttr(requiresAttrName);
  if (!stated)
    return;
  if (!isa<DictionaryAttr>(stated))
    fail("expected 'postfuse.requires' to be a dictionary of affine sets");
  Shape extents;
  while (extents.size() < symbols().size())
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
      Size size = evaluateAffine(constraint, 0, extents, sizes);
      std::string reason = "the function requires " + name;
      isEquality ? sizes.requireEqual(size, 0, reason)
                 : sizes.requireAtMost(0, size, reason);
    }
  }
}

/// Each stride of `result` steps over all the axes with smaller strides.
void ShapeAnalysis::requireNoOverlap(Value result) {
  RankedTensorType type = tensorTypeOf(result);
  Shape shape = currentShape(result);
  if (type.hasStaticShape() || product(shape) == 0)
    return;
  ArrayRef<int64_t> strides = findStrides(type);
  // A call checks the strides that it gives.
  if (!ShapedType::isStaticShape(strides))
    return;
  auto axes = llvm::to_vector(llvm::seq(strides.size()));
  llvm::sort(axes, [&](size_t left, size_t right) {
    return std::pair(strides[left], right) < std::pair(strides[right], left);
  });
  Size span = 1;
  for (size_t axis : axes) {
    if (shape[axis] == 1)
      continue;
    // An extent that turns out to be 0 or 1 takes no step, and makes this 0.
    Size steps = sizes.quotient(shape[axis] * 2, shape[axis] + 2);
    sizes.requireAtMost(
        span * steps, steps * strides[axis],
        llvm::formatv("the result of {0} needs a stride on axis {1} "
                      "that keeps its elements apart",
                      describe(result.getDefiningOp()), axis));
    span = span + (shape[axis] - 1) * strides[axis];
  }
}

/// Requires that what `op` reads through `map` exists.
void ShapeAnalysis::constrain(Operation *op, const OperandMap &map) {
  Shape operand = currentShape(map.operand);
  Shape whole = currentShape(map.whole);
  std::string needs = describe(op) + " needs ";
  if (map.isReshape)
    sizes.requireEqual(product(operand), product(whole),
                       needs + "to keep the number of elements");
  for (auto [index, axis] : llvm::enumerate(map.axes)) {
    const Size &extent = operand[index];
    const Size &taken = whole[axis.source];
    if (axis.kind == AxisMap::Shuffled || axis.kind == AxisMap::Unshuffled)
      sizes.requireMultiple(extent, axis.groups,
                            needs + "its groups to divide the axis");
    if (axis.kind == AxisMap::Padded)
      sizes.requireAtMost(extent - axis.offset, taken,
                          needs + "its input to fit");
    // The formula for the number of windows keeps them within the axis.
    if (axis.kind != AxisMap::Strided || taken == 0 || isa<WindowOp>(op))
      continue;
    std::string reason = needs + "to stay within axis " + std::to_string(index);
    Size last = (taken - 1) * axis.step + axis.offset;
    sizes.requireAtMost((axis.step > 0 ? last : axis.offset) + 1, extent,
                        reason);
    if (axis.step < 0)
      sizes.requireAtMost(0, last, reason);
  }
}

void ShapeAnalysis::constrainOffset(OffsetOpInterface op) {
  size_t axis = op.getAxis();
  std::string reason = describe(op) + " needs its part to lie within axis " +
                       std::to_string(axis);
  sizes.requireAtMost(0, sizeOf(op.getOffset()), reason);
  sizes.requireAtMost(sizeOf(op.getOffset()) + currentShape(op.getPart())[axis],
                      currentShape(op.getWhole())[axis], reason);
}

void ShapeAnalysis::constrain(ShapeOpInterface op) {
  for (auto [operand, whole, divides] : op.getAgreements()) {
    Size part = currentShape(operand.tensor)[operand.index];
    Size extent = currentShape(whole.tensor)[whole.index];
    if (part == extent)
      continue;
    auto reason = [&, operand = operand](StringRef relation) -> std::string {
      auto number = llvm::find(op->getOperands(), operand.tensor).getIndex();
      return llvm::formatv("{0} needs axis {1} of its operand {2} to {3}",
                           describe(op), operand.index, number, relation);
    };
    if (divides && mayStandForGroups(part, extent))
      sizes.requireMultiple(extent, part,
                            reason("divide the axis it describes"));
    else
      sizes.requireEqual(part, extent, reason("match the other tensors"));
  }

  std::string needs = describe(op) + " needs ";
  for (const auto &[axis, extent, need] : op.getLeastExtents())
    sizes.requireAtMost(extent, currentShape(axis.tensor)[axis.index],
                        needs + need);
  for (Value result : op->getResults()) {
    requireNoOverlap(result);
    for (unsigned index = 0; index < tensorTypeOf(result).getRank(); ++index)
      if (auto formula = op.getExtentFormula({result, index}))
        sizes.requireEqual(evaluate(*formula), currentShape(result)[index],
                           needs + formula->need.str());
  }
  if (auto sort = dyn_cast<ArgsortOp>(*op))
    sizes.requireAtMost(currentShape(sort)[sort.getAxis()],
                        currentShape(sort.getInput())[sort.getAxis()],
                        needs +
                            "at least as many elements as it gives indices");
  if (auto moved = dyn_cast<OffsetOpInterface>(*op))
    return constrainOffset(moved);
  for (const OperandMap &map : mapsOf(op))
    constrain(op, map);
}

} // namespace postfuse
