// What the types and values of the graph dialect mean in Core's terms.

#ifndef POSTFUSE_GRAPH_TENSORS_H
#define POSTFUSE_GRAPH_TENSORS_H

#include "Core/Index/Layout.h"
#include "Core/Scalar/ElementType.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"

namespace postfuse::graph {

/// Marks a function argument that is bound once.
inline constexpr llvm::StringLiteral constantAttrName = "postfuse.constant";

/// As many axes as a format tag has letters.
inline constexpr int64_t maxTensorRank = 12;
/// The most elements that a tensor may span, so that an offset in bits fits in
/// 64 bits whatever the element type.
inline constexpr int64_t maxTensorElements = int64_t{1} << 56;

/// The element type of a scalar or shaped `type`, if the dialect supports it.
std::optional<ElementType> findElementType(mlir::Type type);
/// The element type of an operand or a result of a graph op.
ElementType elementTypeOf(mlir::Value tensor);
/// The scalar type for `type`; signed integers are signless.
mlir::Type getScalarType(mlir::MLIRContext *context, ElementType type);

inline mlir::RankedTensorType tensorTypeOf(mlir::Value tensor) {
  return mlir::cast<mlir::RankedTensorType>(tensor.getType());
}

/// The shape of `tensor` with `element` as its element type, and no layout.
mlir::RankedTensorType withElementType(mlir::Value tensor, mlir::Type element);
/// The type of `tensor`, with no layout.
mlir::RankedTensorType withoutLayout(mlir::Value tensor);
/// `type` with the layout that has the axes `channels` innermost, and the
/// others in their order. It has none if that is the row-major one.
mlir::RankedTensorType withChannelsLast(mlir::RankedTensorType type,
                                        llvm::ArrayRef<int64_t> channels);

/// The shape that `tensors` broadcast to, if they do. Where a static extent
/// other than 1 meets a dynamic one, it is the static one.
std::optional<llvm::SmallVector<int64_t>>
findBroadcastShape(mlir::ValueRange tensors);

/// The layout in the encoding of a verified `type`. It is row-major if that has
/// a dynamic stride, which only a place in a signature gives a meaning.
Layout layoutOf(mlir::RankedTensorType type);
/// The strides in the encoding of `type`, dynamic ones included, if it has any.
llvm::ArrayRef<int64_t> findStrides(mlir::Type type);

/// The one value that every element of `tensor` has, looking through views.
/// Null if there is none.
mlir::TypedAttr findSplat(mlir::Value tensor);
/// A constant of rank 0.
mlir::Value createScalar(mlir::OpBuilder &builder, mlir::Location location,
                         mlir::TypedAttr value);

} // namespace postfuse::graph

#endif // POSTFUSE_GRAPH_TENSORS_H
