// What the types and values of the graph dialect mean in Core's terms.

#ifndef POSTFUSE_GRAPH_TENSORS_H
#define POSTFUSE_GRAPH_TENSORS_H

#include "Core/ElementType.h"
#include "Core/Layout.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"

namespace postfuse::graph {

/// Marks a function argument that is bound once.
inline constexpr llvm::StringLiteral constantAttrName = "postfuse.constant";

/// The element type of a scalar or shaped `type`, if the dialect supports it.
std::optional<ElementType> findElementType(mlir::Type type);
/// The element type of an operand or a result of a graph op.
ElementType elementTypeOf(mlir::Value tensor);
/// The scalar type for `type`; signed integers are signless.
mlir::Type getScalarType(mlir::MLIRContext *context, ElementType type);

inline mlir::RankedTensorType tensorTypeOf(mlir::Value tensor) {
  return mlir::cast<mlir::RankedTensorType>(tensor.getType());
}

/// The layout in the encoding of a verified `type`.
Layout layoutOf(mlir::RankedTensorType type);

/// The one value that every element of `tensor` has, looking through views.
/// Null if there is none.
mlir::TypedAttr findSplat(mlir::Value tensor);
/// A constant of rank 0.
mlir::Value createScalar(mlir::OpBuilder &builder, mlir::Location location,
                         mlir::TypedAttr value);

} // namespace postfuse::graph

#endif // POSTFUSE_GRAPH_TENSORS_H
