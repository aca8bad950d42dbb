#include "Lower/Products.h"

#include "Graph/Tensors.h"
#include "Lower/GraphOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace postfuse::lower {

using namespace graph;

constexpr StringLiteral remarkName = "decompose-product";

bool variesAlongSum(Value parameter, StringRef letters,
                    const ProductAxes &axes) {
  if (!parameter)
    return false;
  ArrayRef<int64_t> shape = tensorTypeOf(parameter).getShape();
  for (auto [extent, letter] :
       llvm::zip(shape, letters.take_back(shape.size())))
    if (extent != 1 && axes.isSummed(letter))
      return true;
  return false;
}

bool sumsIntegers(InnerProductOp op) {
  ProductAxes axes = op.getProductAxes();
  return !isFloat(elementTypeOf(op.getSource())) &&
         !isFloat(elementTypeOf(op.getWeights())) &&
         !variesAlongSum(op.getSourceScale(), axes.source, axes) &&
         !variesAlongSum(op.getWeightsScale(), axes.weights, axes);
}

bool isReadable(ElementType type) {
  return bitWidth(type) <= 32 && type != ElementType::Bool;
}

bool isQuantized(ElementType type) {
  return !isFloat(type) && type != ElementType::Bool && bitWidth(type) <= 8;
}

static int widthOf(Value tensor) { return bitWidth(elementTypeOf(tensor)); }

/// Whether a contraction can read `tensor`, which may be null.
static bool isReadable(Value tensor) {
  return !tensor || isReadable(elementTypeOf(tensor));
}

namespace {

/// The source or the weights of a product.
struct Factor {
  InnerProductOp op;
  bool isWeights;

  StringRef name() const { return isWeights ? "weights" : "source"; }
  std::string letters() {
    return isWeights ? op.getProductAxes().weights : op.getProductAxes().source;
  }
  OpOperand &operand() {
    return isWeights ? op.getWeightsMutable() : op.getSourceMutable();
  }
  Value tensor() { return operand().get(); }
  Value scale() {
    return isWeights ? op.getWeightsScale() : op.getSourceScale();
  }
  Value zeroPoint() {
    return isWeights ? op.getWeightsZeroPoint() : op.getSourceZeroPoint();
  }
  bool varies(Value parameter) {
    return variesAlongSum(parameter, letters(), op.getProductAxes());
  }
  void dropScale() {
    (isWeights ? op.getWeightsScaleMutable() : op.getSourceScaleMutable())
        .clear();
  }
  void dropZeroPoint() {
    (isWeights ? op.getWeightsZeroPointMutable()
               : op.getSourceZeroPointMutable())
        .clear();
  }
};

class Decomposer {
public:
  explicit Decomposer(InnerProductOp op)
      : op(op), axes(op.getProductAxes()), builder(op.getLoc(), op) {}

  void dequantize(Factor factor);
  void subtractZeroPoint(Factor factor);
  void multiplyAndReduce();

private:
  Value reorder(Value input, Type element, Value scale = {},
                Value zeroPoint = {});
  Value wrapTo(Value input, Type element);
  /// `input`, whose axes are `from`, with the axes `to`. An axis that only one
  /// of them has is of extent 1.
  Value arrange(Value input, StringRef from, StringRef to);
  Value expandScale(Value scale, Value described);

  InnerProductOp op;
  ProductAxes axes;
  ImplicitLocOpBuilder builder;
};

} // namespace

Value Decomposer::reorder(Value input, Type element, Value scale,
                          Value zeroPoint) {
  auto result =
      ReorderOp::create(builder, withElementType(input, element), input);
  if (scale)
    result.getInputScaleMutable().assign(scale);
  if (zeroPoint)
    result.getInputZeroPointMutable().assign(zeroPoint);
  return result;
}

Value Decomposer::wrapTo(Value input, Type element) {
  if (getElementTypeOrSelf(input) == element)
    return input;
  return CastOp::create(builder, withElementType(input, element), input);
}

Value Decomposer::arrange(Value input, StringRef from, StringRef to) {
  SmallVector<int64_t> permutation;
  SmallVector<int64_t> shape;
  SmallVector<Value> extents;
  for (char letter : to) {
    if (!from.contains(letter)) {
      shape.push_back(1);
      continue;
    }
    int64_t axis = permutation.emplace_back(from.find(letter));
    shape.push_back(tensorTypeOf(input).getDimSize(axis));
    if (ShapedType::isDynamic(shape.back()))
      extents.push_back(tensor::DimOp::create(builder, input, axis));
  }
  if (permutation.size() == from.size() && !llvm::is_sorted(permutation))
    input = TransposeOp::create(builder, input, permutation);
  auto type = RankedTensorType::get(shape, getElementTypeOrSelf(input));
  return ReshapeOp::create(builder, type, input, extents);
}

/// The f32 value of the float parameter `scale` for each element of
/// `described`: the product of ones with it.
Value Decomposer::expandScale(Value scale, Value described) {
  RankedTensorType type = withElementType(described, builder.getF32Type());
  SmallVector<Value> extents;
  for (int64_t axis = 0; axis < type.getRank(); ++axis)
    if (type.isDynamicDim(axis))
      extents.push_back(tensor::DimOp::create(builder, described, axis));
  Value one = createScalar(builder, op.getLoc(), builder.getF32FloatAttr(1));
  return reorder(BroadcastOp::create(builder, type, one, extents),
                 builder.getF32Type(), scale);
}

/// inner_product(x, scale, zero_point) -> inner_product(reorder(x, ...) : f32)
void Decomposer::dequantize(Factor factor) {
  Type f32 = builder.getF32Type();
  Value tensor = factor.tensor();
  Value zeroPoint = factor.zeroPoint();
  if (zeroPoint && isFloat(elementTypeOf(zeroPoint)))
    tensor =
        BinaryOp::create(builder, BinaryKind::Sub, reorder(tensor, f32),
                         expandScale(std::exchange(zeroPoint, {}), tensor));
  factor.operand().set(reorder(tensor, f32, factor.scale(), zeroPoint));
  factor.dropScale();
  factor.dropZeroPoint();
}

/// inner_product(x, zero_point) -> inner_product(x - zero_point), in a type
/// that keeps what the sum needs of the difference.
void Decomposer::subtractZeroPoint(Factor factor) {
  Value tensor = factor.tensor();
  if (Value zeroPoint = factor.zeroPoint()) {
    bool isNarrow = widthOf(tensor) <= 8 && widthOf(zeroPoint) <= 8;
    if (widthOf(tensor) == 64)
      tensor = wrapTo(tensor, builder.getI64Type());
    tensor = reorder(tensor, builder.getIntegerType(isNarrow ? 16 : 64), {},
                     zeroPoint);
  }
  if (elementTypeOf(tensor) == ElementType::Bool)
    tensor = wrapTo(tensor, builder.getI8Type());
  if (widthOf(tensor) == 64 && widthOf(op) < 64)
    tensor = wrapTo(tensor, builder.getI32Type());
  factor.operand().set(tensor);
  factor.dropZeroPoint();
}

/// inner_product(x, w) : i64 -> reduce sum (x * w), over the axes of both
void Decomposer::multiplyAndReduce() {
  std::string letters = axes.result;
  SmallVector<int64_t> summed;
  for (char letter : axes.source)
    if (axes.isSummed(letter)) {
      summed.push_back(std::ssize(letters));
      letters += letter;
    }

  Factor source{op, false};
  Factor weights{op, true};
  auto widen = [&](Factor factor) {
    subtractZeroPoint(factor);
    return arrange(wrapTo(factor.tensor(), builder.getI64Type()),
                   factor.letters(), letters);
  };
  Value left = widen(source);
  Value terms =
      BinaryOp::create(builder, BinaryKind::Mul, left, widen(weights));
  SmallVector<int64_t> shape(tensorTypeOf(terms).getShape());
  std::fill(shape.begin() + std::ssize(axes.result), shape.end(), 1);
  Value sum = ReduceOp::create(builder, tensorTypeOf(terms).clone(shape),
                               ReduceKind::Sum, terms, summed);
  sum = arrange(sum, letters, axes.result);

  Type type = source.scale() || weights.scale() ? Type(builder.getF32Type())
                                                : builder.getI64Type();
  sum = wrapTo(sum, type);
  for (Factor factor : {source, weights}) {
    if (!factor.scale())
      continue;
    std::string names = factor.letters();
    names.erase(0, names.size() - tensorTypeOf(factor.scale()).getRank());
    std::string kept = names;
    std::erase_if(kept, [&](char letter) { return axes.isSummed(letter); });
    sum = reorder(
        sum, type,
        arrange(arrange(factor.scale(), names, kept), kept, axes.result));
  }
  if (Value bias = op.getBias())
    sum = BinaryOp::create(builder, BinaryKind::Add, sum, reorder(bias, type));
  op.replaceAllUsesWith(
      ReorderOp::create(builder, op.getType(), sum).getResult());
  op.erase();
}

/// Why a sum of floats cannot take `factor` as it is, if it cannot.
static std::optional<StringRef> findFloatObstacle(Factor factor) {
  if (!isReadable(factor.tensor()))
    return "a contraction does not read its type";
  if (!factor.zeroPoint() && !factor.varies(factor.scale()))
    return std::nullopt;
  if (!factor.isWeights || !isQuantized(elementTypeOf(factor.tensor())))
    return "only weights of 4 or 8 bits are dequantized inside a sum of floats";
  if (!isReadable(factor.zeroPoint()))
    return "a contraction does not read the type of its zero point";
  return std::nullopt;
}

/// The same for a sum of integers.
static std::optional<StringRef> findIntegerObstacle(Factor factor) {
  if (!isReadable(factor.tensor()))
    return "a contraction does not read its type";
  if (factor.varies(factor.zeroPoint()))
    return "its zero point varies along a summed axis";
  if (factor.isWeights || !factor.zeroPoint() ||
      !factor.op.getWeightsZeroPoint())
    return std::nullopt;
  for (auto [extent, letter] :
       llvm::zip(tensorTypeOf(factor.tensor()).getShape(), factor.letters()))
    if (ShapedType::isDynamic(extent) &&
        factor.op.getProductAxes().isSummed(letter))
      return "compensating for two zero points needs a static number of terms";
  return std::nullopt;
}

static bool sumsIn64Bits(InnerProductOp op) {
  return sumsIntegers(op) && widthOf(op) == 64;
}

bool fitsOneKernel(InnerProductOp op) {
  auto findObstacle =
      sumsIntegers(op) ? findIntegerObstacle : findFloatObstacle;
  return !sumsIn64Bits(op) && !findObstacle({op, true}) &&
         !findObstacle({op, false});
}

void decomposeProduct(InnerProductOp op) {
  Decomposer decomposer(op);
  bool isInteger = sumsIntegers(op);
  if (sumsIn64Bits(op)) {
    remarkMade(op, remarkName,
               "inner_product becomes a multiplication and a reduction: a "
               "contraction does not sum in 64 bits");
    return decomposer.multiplyAndReduce();
  }
  for (Factor factor : {Factor{op, true}, Factor{op, false}}) {
    std::optional<StringRef> obstacle =
        isInteger ? findIntegerObstacle(factor) : findFloatObstacle(factor);
    if (!obstacle)
      continue;
    remarkMade(op, remarkName,
               "a conversion of the " + factor.name() +
                   " goes before inner_product: " + *obstacle);
    if (isInteger)
      decomposer.subtractZeroPoint(factor);
    else
      decomposer.dequantize(factor);
  }
}

} // namespace postfuse::lower
