// Builders, verifiers and interface methods of the ops in ProductOps.td.

#include "Graph/Appended.h"
#include "Graph/Constraints.h"
#include "Graph/Ops.h"
#include "Graph/Syntax.h"
#include "Graph/Tensors.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace postfuse::graph {

void InnerProductOp::build(OpBuilder &builder, OperationState &state, Type type,
                           Value source, Value weights,
                           const ProductAxes &axes) {
  Value absent;
  build(builder, state, type, source, weights, absent, absent, absent, absent,
        absent, builder.getStringAttr(axes.str()));
}

ProductAxes InnerProductOp::getProductAxes() {
  return readProductAxes(getAxesAttr(), getSource().getType().getRank());
}

/// `letters` names each axis of `tensor`, and no two alike.
static LogicalResult verifyLetters(InnerProductOp op, StringRef name,
                                   Value tensor, const std::string &letters) {
  int64_t rank = tensorTypeOf(tensor).getRank();
  if (std::ssize(letters) != rank)
    return op.emitOpError()
           << "expected " << name << " to have rank " << letters.size()
           << " for the axes \"" << letters << "\", got " << rank;
  for (char letter : letters)
    if (!llvm::isAlpha(letter) || llvm::count(letters, letter) > 1)
      return op.emitOpError() << "expected a different letter for each axis of "
                              << name << ", got \"" << letters << "\"";
  return success();
}

/// The extent of the axis that `letters` calls `letter`, if there is one.
static std::optional<int64_t> findExtent(Value tensor, StringRef letters,
                                         char letter) {
  size_t axis = letters.find(letter);
  if (axis == StringRef::npos)
    return std::nullopt;
  return tensorTypeOf(tensor).getDimSize(axis);
}

static LogicalResult verifySummedAxis(InnerProductOp op,
                                      const ProductAxes &axes, char letter) {
  auto source = findExtent(op.getSource(), axes.source, letter);
  auto weights = findExtent(op.getWeights(), axes.weights, letter);
  if (!source || !weights)
    return op.emitOpError()
           << "expected the summed axis '" << letter
           << "' in both operands, got \"" << axes.str() << "\"";
  if (!mayBeEqual(*source, *weights))
    return op.emitOpError()
           << "expected the weights to have the source's extent (" << *source
           << ") on the summed axis '" << letter << "', got " << *weights;
  return success();
}

static FailureOr<int64_t>
inferResultExtent(InnerProductOp op, const ProductAxes &axes, char letter) {
  auto source = findExtent(op.getSource(), axes.source, letter);
  auto weights = findExtent(op.getWeights(), axes.weights, letter);
  if (!source && !weights)
    return op.emitOpError() << "expected the result's axis '" << letter
                            << "' in an operand, got \"" << axes.str() << "\"";
  if (auto both = findBroadcastExtent(source.value_or(1), weights.value_or(1)))
    return *both;
  return op.emitOpError() << "expected the extents of the batch axis '"
                          << letter << "' to be equal or 1, got " << *source
                          << " and " << *weights;
}

static LogicalResult verifyProductShapes(InnerProductOp op) {
  int64_t rank = op.getSource().getType().getRank();
  if (!op.getAxes() && rank < 2)
    return op.emitOpError()
           << "expected axes, or a source of rank at least 2, got rank "
           << rank;
  ProductAxes axes = op.getProductAxes();
  if (op.getAxes() && axes.str() != *op.getAxes())
    return op.emitOpError() << "expected axes in the form \"mk,kn->mn\", got "
                            << op.getAxesAttr();
  if (failed(verifyLetters(op, "the source", op.getSource(), axes.source)) ||
      failed(verifyLetters(op, "the weights", op.getWeights(), axes.weights)) ||
      failed(verifyLetters(op, "the result", op.getResult(), axes.result)))
    return failure();

  for (char letter : axes.source + axes.weights)
    if (axes.isSummed(letter) && failed(verifySummedAxis(op, axes, letter)))
      return failure();
  SmallVector<int64_t> shape;
  for (char letter : axes.result) {
    FailureOr<int64_t> extent = inferResultExtent(op, axes, letter);
    if (failed(extent))
      return failure();
    shape.push_back(*extent);
  }
  return verifyShape(op, "the result", op.getResult(), shape);
}

static LogicalResult verifyZeroPoint(InnerProductOp op, StringRef name,
                                     Value zeroPoint, Value operand) {
  bool mayBeFloat = isFloat(elementTypeOf(op.getSource())) ||
                    isFloat(elementTypeOf(op.getWeights()));
  if (!mayBeFloat && failed(verifyIntegers(op, name, zeroPoint)))
    return failure();
  return verifyParameter(op, name, zeroPoint, operand);
}

LogicalResult InnerProductOp::verify() {
  Value source = getSource();
  Value weights = getWeights();
  return failure(
      failed(verifyProductShapes(*this)) ||
      failed(verifyBroadcastsToResult(*this, "the bias", getBias())) ||
      failed(verifyScale(*this, "source_scale", getSourceScale(), source)) ||
      failed(verifyScale(*this, "weights_scale", getWeightsScale(), weights)) ||
      failed(verifyZeroPoint(*this, "source_zero_point", getSourceZeroPoint(),
                             source)) ||
      failed(verifyZeroPoint(*this, "weights_zero_point", getWeightsZeroPoint(),
                             weights)));
}

SmallVector<Agreement> InnerProductOp::getAgreements() {
  ProductAxes axes = getProductAxes();
  Value source = getSource();
  Value weights = getWeights();
  SmallVector<Agreement> agreements;
  for (auto [factor, letters] :
       {std::pair(source, axes.source), std::pair(weights, axes.weights)})
    for (unsigned index = 0; index < letters.size(); ++index) {
      bool isSummed = axes.isSummed(letters[index]);
      unsigned match =
          (isSummed ? axes.source : axes.result).find(letters[index]);
      if (Axis axis{factor, index}; isSummed || axis.staticExtent() != 1)
        agreements.push_back({axis, {isSummed ? source : getResult(), match}});
    }
  agreements.append(
      findAgreements({OperandMap::broadcast(getBias(), getResult()),
                      OperandMap::parameter(getSourceScale(), source),
                      OperandMap::parameter(getSourceZeroPoint(), source),
                      OperandMap::parameter(getWeightsScale(), weights),
                      OperandMap::parameter(getWeightsZeroPoint(), weights)}));
  return agreements;
}

static LogicalResult verifyReducedAxes(Operation *op, ArrayRef<int64_t> axes) {
  int64_t rank = tensorTypeOf(op->getOperand(0)).getRank();
  int64_t previous = -1;
  for (int64_t axis : axes) {
    if (axis <= previous || axis >= rank)
      return op->emitOpError() << "expected increasing axes below the rank ("
                               << rank << "), got [" << axes << "]";
    previous = axis;
  }
  return success();
}

LogicalResult ReduceOp::verify() {
  if (failed(verifyReducedAxes(*this, getAxes())))
    return failure();
  SmallVector<int64_t> shape(getInput().getType().getShape());
  for (int64_t axis : getAxes())
    shape[axis] = 1;
  return failure(failed(verifyKeepsElement(*this)) ||
                 failed(verifyShape(*this, "the result", getResult(), shape)));
}

SmallVector<Agreement> ReduceOp::getAgreements() {
  SmallVector<Agreement> agreements;
  for (unsigned axis = 0; axis < getType().getRank(); ++axis)
    if (!llvm::is_contained(getAxes(), axis))
      agreements.push_back({{getInput(), axis}, {getResult(), axis}});
  return agreements;
}

static SmallVector<int64_t> dropAxes(ArrayRef<int64_t> shape,
                                     ArrayRef<int64_t> axes) {
  SmallVector<int64_t> kept;
  for (auto [axis, extent] : llvm::enumerate(shape))
    if (!llvm::is_contained(axes, static_cast<int64_t>(axis)))
      kept.push_back(extent);
  return kept;
}

/// The types of the results of `op` if it appends nothing.
static SmallVector<RankedTensorType> separateTypes(QuantizeWeightsOp op) {
  Builder builder(op);
  SmallVector<int64_t> kept =
      dropAxes(op.getInput().getType().getShape(), op.getAxes());
  SmallVector<RankedTensorType> types = {
      withElementType(op.getInput(), builder.getI8Type())};
  if (op.getRnn())
    types.push_back(RankedTensorType::get(kept, builder.getF32Type()));
  types.append(op.getS8s8() + op.getZeroPoint(),
               RankedTensorType::get(kept, builder.getI32Type()));
  return types;
}

LogicalResult QuantizeWeightsOp::verify() {
  if (failed(verifyReducedAxes(*this, getAxes())) ||
      failed(verifyScale(*this, "the scale", getScale(), getInput())))
    return failure();

  SmallVector<RankedTensorType> types = separateTypes(*this);
  if (std::optional<StringRef> appended = getAppended()) {
    auto tag = TagAttr::get(getContext(), *appended);
    if (failed(verifyLayout([this] { return emitOpError(); },
                            getInput().getType().getShape(), tag)))
      return failure();
    types = {Appended::of(*this).typeFor(getInput().getType())};
  }

  if (getNumResults() != types.size())
    return emitOpError() << "expected " << types.size()
                         << (types.size() == 1 ? " result" : " results")
                         << ", got " << getNumResults();
  if (Attribute layout = tensorTypeOf(getResult(0)).getEncoding();
      layout && getAppended())
    return emitOpError() << "expected appended bytes to have no layout, got "
                         << layout;
  for (auto [index, result, type] : llvm::enumerate(getResults(), types)) {
    std::string name = "result " + std::to_string(index);
    if (failed(verifyElement(*this, name, result, type.getElementType())) ||
        failed(verifyShape(*this, name, result, type.getShape())))
      return failure();
  }
  return success();
}

/// These maps are for the quantized weights, which have the input's shape
/// whether or not they are a result of their own.
OperandMap QuantizeWeightsOp::getOperandMap(OpOperand &operand) {
  return OperandMap::parameter(operand.get(), getInput());
}

SmallVector<Agreement> QuantizeWeightsOp::getAgreements() {
  Value input = getInput();
  SmallVector<Agreement> agreements =
      findAgreements(OperandMap::parameter(getScale(), input));
  if (getAppended())
    return agreements;
  agreements.append(findAgreements(OperandMap::identity(input, getResult(0))));
  for (Value compensation : getResults().drop_front())
    for (unsigned axis = 0, kept = 0; axis < getInput().getType().getRank();
         ++axis)
      if (!llvm::is_contained(getAxes(), axis))
        agreements.push_back({{input, axis}, {compensation, kept++}});
  return agreements;
}

std::optional<ExtentFormula> QuantizeWeightsOp::getExtentFormula(Axis) {
  if (!getAppended())
    return std::nullopt;
  RankedTensorType weights = getInput().getType();
  ExtentFormula bytes{.terms = {Appended::of(*this).locate(weights).end},
                      .need = "its result to hold all its parts"};
  for (unsigned axis = 0; axis < weights.getRank(); ++axis)
    bytes.axes.push_back({getInput(), axis});
  return bytes;
}

} // namespace postfuse::graph
