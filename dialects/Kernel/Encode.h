// How the parts of a kernel are held in attributes. What reads throws Error.

#ifndef POSTFUSE_KERNEL_ENCODE_H
#define POSTFUSE_KERNEL_ENCODE_H

#include "Kernel/Build.h"
#include "Kernel/Ops.h"

namespace postfuse::kernel {

inline constexpr llvm::StringLiteral symbolsAttrName = "kernel.symbols";
inline constexpr llvm::StringLiteral requirementsAttrName =
    "kernel.requirements";
inline constexpr llvm::StringLiteral geometryAttrName = "kernel.geometry";

/// A type or an attribute as text, for a message.
template <typename Printable> std::string print(Printable printable) {
  std::string text;
  llvm::raw_string_ostream(text) << printable;
  return text;
}

mlir::Type encode(mlir::MLIRContext *context, ScalarType type);
ScalarType readScalarType(mlir::Type type);
/// The element type of a scalar or a shaped type.
ElementType readElementType(mlir::Type type);

/// Numbers are integers, and other sizes are strings.
mlir::ArrayAttr encode(mlir::MLIRContext *context, std::span<const Size> sizes);
Shape readSizes(mlir::ArrayAttr sizes);

AccessAttr encode(mlir::MLIRContext *context, const Access &access,
                  std::span<const Size> loops);
Access readAccess(AccessAttr access, std::span<const Size> loops);

GeometryAttr encode(mlir::MLIRContext *context, const Geometry &geometry);

/// The number of symbols of `function`, which may be null.
size_t countSymbols(mlir::FunctionOpInterface function);

} // namespace postfuse::kernel

#endif // POSTFUSE_KERNEL_ENCODE_H
