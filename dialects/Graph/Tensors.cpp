#include "Graph/Tensors.h"

#include "Graph/Constraints.h"
#include "Graph/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace postfuse::graph {

static std::optional<ElementType> findIntegerType(IntegerType type) {
  if (type.isSignlessInteger(1))
    return ElementType::Bool;
  if (type.isSigned())
    return std::nullopt;
  auto kind =
      type.isUnsigned() ? ElementTraits::Unsigned : ElementTraits::Signed;
  for (auto [index, traits] : llvm::enumerate(elementTraits))
    if (traits.kind == kind && type.isInteger(traits.bits))
      return static_cast<ElementType>(index);
  return std::nullopt;
}

std::optional<ElementType> findElementType(Type type) {
  type = getElementTypeOrSelf(type);
  if (auto integer = dyn_cast<IntegerType>(type))
    return findIntegerType(integer);
  if (type.isF32())
    return ElementType::F32;
  if (type.isF16())
    return ElementType::F16;
  if (type.isBF16())
    return ElementType::BF16;
  if (isa<Float8E4M3FNType>(type))
    return ElementType::E4M3;
  if (isa<Float8E5M2Type>(type))
    return ElementType::E5M2;
  return std::nullopt;
}

ElementType elementTypeOf(Value tensor) {
  return *findElementType(tensor.getType());
}

Type getScalarType(MLIRContext *context, ElementType type) {
  switch (type) {
  case ElementType::F32:
    return Float32Type::get(context);
  case ElementType::F16:
    return Float16Type::get(context);
  case ElementType::BF16:
    return BFloat16Type::get(context);
  case ElementType::E4M3:
    return Float8E4M3FNType::get(context);
  case ElementType::E5M2:
    return Float8E5M2Type::get(context);
  case ElementType::Bool:
    return IntegerType::get(context, 1);
  default:
    return IntegerType::get(context, bitWidth(type),
                            isSignedInteger(type) ? IntegerType::Signless
                                                  : IntegerType::Unsigned);
  }
}

RankedTensorType withElementType(Value tensor, Type element) {
  return RankedTensorType::get(tensorTypeOf(tensor).getShape(), element);
}

RankedTensorType withoutLayout(Value tensor) {
  return withElementType(tensor, getElementTypeOrSelf(tensor));
}

std::optional<SmallVector<int64_t>> findBroadcastShape(ValueRange tensors) {
  SmallVector<int64_t> common;
  for (Value tensor : tensors) {
    ArrayRef<int64_t> shape = tensorTypeOf(tensor).getShape();
    if (shape.size() > common.size())
      common.insert(common.begin(), shape.size() - common.size(), 1);
    for (auto [joined, extent] :
         llvm::zip(llvm::reverse(common), llvm::reverse(shape))) {
      std::optional<int64_t> both = findBroadcastExtent(joined, extent);
      if (!both)
        return std::nullopt;
      joined = *both;
    }
  }
  return common;
}

Layout layoutOf(RankedTensorType type) {
  if (auto tag = dyn_cast_if_present<TagAttr>(type.getEncoding()))
    return Layout::parse(tag.getTag(), type.getRank());
  Layout layout;
  if (auto strides = dyn_cast_if_present<StridesAttr>(type.getEncoding()))
    layout.strides = strides.getStrides().vec();
  return layout;
}

TypedAttr findSplat(Value tensor) {
  while (
      isa_and_present<BroadcastOp, ReshapeOp, ShuffleOp, SliceOp, TransposeOp>(
          tensor.getDefiningOp()))
    tensor = tensor.getDefiningOp()->getOperand(0);
  SplatElementsAttr splat;
  if (!matchPattern(tensor, m_Constant(&splat)) || splat.empty())
    return {};
  return dyn_cast<TypedAttr>(splat.getSplatValue<Attribute>());
}

Value createScalar(OpBuilder &builder, Location location, TypedAttr value) {
  auto type = RankedTensorType::get({}, value.getType());
  return arith::ConstantOp::create(
      builder, location, DenseElementsAttr::get(type, Attribute(value)));
}

} // namespace postfuse::graph
