// What fusion and lowering need to know about any graph op.

#ifndef POSTFUSE_ANALYSIS_GRAPHOPS_H
#define POSTFUSE_ANALYSIS_GRAPHOPS_H

#include "Graph/Ops.h"

namespace postfuse {

/// Whether `op` is a graph op other than a chain or its terminator.
bool isGraphOp(mlir::Operation *op);

/// Whether `op` is a graph op or a chain, and so becomes a kernel.
bool becomesKernel(mlir::Operation *op);

/// Whether graph ops take values of `type`.
bool isGraphTensor(mlir::Type type);

/// Whether `op` only says where the elements of its first operand go: a
/// movement op, or a reorder that changes nothing but the layout.
bool isView(mlir::Operation *op);

/// Whether `op` converts to a wider type that holds each value exactly.
bool isWidening(mlir::Operation *op);

/// Whether `op` is a reorder that computes `(w - zero_point) * scale` of
/// integers, as a float that a contraction can expand its weights to.
bool isDequantization(mlir::Operation *op);

/// Whether a window reads `tensor`, perhaps through a few other views.
bool feedsWindow(mlir::Value tensor);

/// Whether `op` only gives a tensor the layout in which windows read it.
bool laysOutForWindows(mlir::Operation *op);

/// Whether `op` is better redone by each kernel that reads its result than
/// stored: it only counts, moves elements, or makes them wider at next to no
/// cost.
bool isCheapToRedo(mlir::Operation *op);

/// The bits that each element of `tensor` has, if they are known and the same.
std::optional<uint64_t> findSplatBits(mlir::Value tensor);

/// The operands of `op`, and the values from outside that its regions use.
llvm::SmallVector<mlir::Value> inputsOf(mlir::Operation *op);

/// The dynamic extents of `tensor`, as a graph op takes them.
llvm::SmallVector<mlir::Value>
createDynamicExtents(mlir::ImplicitLocOpBuilder &builder, mlir::Value tensor);

/// The name by which a user knows `op`, such as `eltwise relu`.
std::string describe(mlir::Operation *op);

/// Remarks that the rewrite `name` was made at `op`, or that it was declined.
void remarkMade(mlir::Operation *op, llvm::StringRef name,
                const llvm::Twine &reason);
void remarkDeclined(mlir::Operation *op, llvm::StringRef name,
                    const llvm::Twine &reason);

} // namespace postfuse

#endif // POSTFUSE_ANALYSIS_GRAPHOPS_H
