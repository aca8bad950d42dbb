#include "Graph/Tensors.h"

#include "Core/Scalar/FloatTraits.h"
#include "Graph/Constraints.h"
#include "Graph/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace postfuse::graph {
namespace {

/// A float type, and how to recognise and make MLIR's.
struct FloatMapping {
  ElementType type;
  bool (*matches)(Type);
  Type (*get)(MLIRContext *);
};

} // namespace

template <typename Builtin>
static constexpr FloatMapping mapTo(ElementType type) {
  return {type, [](Type other) { return isa<Builtin>(other); },
          [](MLIRContext *context) -> Type { return Builtin::get(context); }};
}

static constexpr std::array floatMappings = {
    mapTo<Float64Type>(ElementType::F64),
    mapTo<Float32Type>(ElementType::F32),
    mapTo<Float16Type>(ElementType::F16),
    mapTo<BFloat16Type>(ElementType::BF16),
    mapTo<Float8E4M3FNType>(ElementType::E4M3),
    mapTo<Float8E5M2Type>(ElementType::E5M2),
};
static_assert(floatMappings.size() == floatTraits.size(),
              "floatMappings needs a row for each float type");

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
  for (const FloatMapping &mapping : floatMappings)
    if (mapping.matches(type))
      return mapping.type;
  return std::nullopt;
}

ElementType elementTypeOf(Value tensor) {
  return *findElementType(tensor.getType());
}

Type getScalarType(MLIRContext *context, ElementType type) {
  if (isFloat(type))
    return std::ranges::find(floatMappings, type, &FloatMapping::type)
        ->get(context);
  if (type == ElementType::Bool)
    return IntegerType::get(context, 1);
  return IntegerType::get(context, bitWidth(type),
                          isSignedInteger(type) ? IntegerType::Signless
                                                : IntegerType::Unsigned);
}

RankedTensorType withElementType(Value tensor, Type element) {
  return RankedTensorType::get(tensorTypeOf(tensor).getShape(), element);
}

RankedTensorType withoutLayout(Value tensor) {
  return withElementType(tensor, getElementTypeOrSelf(tensor));
}

RankedTensorType withChannelsLast(RankedTensorType type,
                                  ArrayRef<int64_t> channels) {
  std::string tag;
  std::string longAxes;
  for (bool isChannel : {false, true})
    for (auto [axis, extent] : llvm::enumerate(type.getShape()))
      if (llvm::is_contained(channels, static_cast<int64_t>(axis)) ==
          isChannel) {
        tag += static_cast<char>('a' + axis);
        longAxes.append(extent != 1, tag.back());
      }
  return llvm::is_sorted(longAxes)
             ? type.dropEncoding()
             : type.cloneWithEncoding(TagAttr::get(type.getContext(), tag));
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
  if (ArrayRef<int64_t> strides = findStrides(type);
      ShapedType::isStaticShape(strides))
    layout.strides.assign(strides.begin(), strides.end());
  return layout;
}

ArrayRef<int64_t> findStrides(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  auto strides = dyn_cast_if_present<StridesAttr>(tensor ? tensor.getEncoding()
                                                         : Attribute());
  return strides ? strides.getStrides() : ArrayRef<int64_t>();
}

TypedAttr findSplat(Value tensor) {
  while (tensor.getDefiningOp<ViewOpInterface>())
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
