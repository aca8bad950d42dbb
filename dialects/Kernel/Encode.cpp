#include "Kernel/Encode.h"

#include "Core/Index/Syntax.h"
#include "Core/Support/Error.h"
#include "Graph/Tensors.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace postfuse::kernel {

Type encode(MLIRContext *context, ScalarType type) {
  switch (type) {
  case ScalarType::I1:
    return IntegerType::get(context, 1);
  case ScalarType::I32:
    return IntegerType::get(context, 32);
  case ScalarType::I64:
    return IntegerType::get(context, 64);
  case ScalarType::F32:
    return Float32Type::get(context);
  case ScalarType::F64:
    return Float64Type::get(context);
  }
  llvm_unreachable("unknown scalar type");
}

ScalarType readScalarType(Type type) {
  if (type.isF32())
    return ScalarType::F32;
  if (type.isF64())
    return ScalarType::F64;
  if (type.isSignlessInteger(32))
    return ScalarType::I32;
  if (type.isSignlessInteger(64))
    return ScalarType::I64;
  if (type.isSignlessInteger(1))
    return ScalarType::I1;
  fail("expected a value of type i1, i32, i64, f32 or f64, got ", print(type));
}

ElementType readElementType(Type type) {
  if (type.isIndex())
    return ElementType::S64;
  if (std::optional<ElementType> element = graph::findElementType(type))
    return *element;
  fail("expected an element type that postfuse supports, got ",
       print(getElementTypeOrSelf(type)));
}

ArrayAttr encode(MLIRContext *context, std::span<const Size> sizes) {
  Builder builder(context);
  SmallVector<Attribute> attributes;
  for (const Size &size : sizes) {
    if (size.isConstant())
      attributes.push_back(builder.getI64IntegerAttr(size.constant()));
    else
      attributes.push_back(builder.getStringAttr(size.str()));
  }
  return builder.getArrayAttr(attributes);
}

Shape readSizes(ArrayAttr sizes) {
  Shape shape;
  for (Attribute size : sizes) {
    auto number = dyn_cast<IntegerAttr>(size);
    if (number && number.getType().isSignlessInteger(64))
      shape.emplace_back(number.getInt());
    else if (auto text = dyn_cast<StringAttr>(size))
      shape.push_back(parseSize(text.getValue()));
    else
      fail("expected a number or a string as a size, got ", print(size));
  }
  return shape;
}

AccessAttr encode(MLIRContext *context, const Access &access,
                  std::span<const Size> loops) {
  return AccessAttr::get(context, access.buffer,
                         graph::getScalarType(context, access.type),
                         toString(access.map, loops));
}

Access readAccess(AccessAttr access, std::span<const Size> loops) {
  return {access.getBuffer(), readElementType(access.getElement()),
          parseIndexMap(access.getMap(), loops)};
}

GeometryAttr encode(MLIRContext *context, const Geometry &geometry) {
  return GeometryAttr::get(context, encode(context, geometry.shape),
                           geometry.footprint.str());
}

} // namespace postfuse::kernel
