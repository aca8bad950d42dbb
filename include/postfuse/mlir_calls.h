// What the output of `postfuse-opt --postfuse-to-runtime-calls` calls, in
// MLIR's convention for `llvm.emit_c_interface`. It is as stable as the rest of
// the C API. docs/mixed-programs.md shows the whole way.

#ifndef POSTFUSE_MLIR_CALLS_H
#define POSTFUSE_MLIR_CALLS_H

#include "postfuse/postfuse.h"

#ifdef __cplusplus
extern "C" {
#endif

// The prefix of the functions' names is MLIR's choice.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)

/// A memref of rank 1 with the identity layout.
typedef struct PostfuseMemRef {
  void *allocated;
  void *data;
  int64_t offset;
  int64_t size;
  int64_t stride;
} PostfuseMemRef;

/// The state of one part of a program.
typedef struct PostfuseSite {
  /// NULL until the first call binds it, for the life of the process. A host
  /// may store a function that it has bound with options of its own.
  PostfuseFunction *function;
  /// The target: 0 for the CPU, 1 for Vulkan.
  int64_t onDevice;
  /// As in PostfuseOptions.
  int64_t threads;
} PostfuseSite;

/// Runs a part. `site` holds a PostfuseSite, and `module` the bytes of a module
/// file, aligned to 64. `frame` holds 64-bit words: for each argument and then
/// each result, the address of its row-major elements, its rank and its
/// extents.
POSTFUSE_API PostfuseError *
_mlir_ciface_postfuseRunPart(const PostfuseMemRef *site,
                             const PostfuseMemRef *module,
                             const PostfuseMemRef *frame);

/// Takes the same, but only fills in the extents of the results.
POSTFUSE_API PostfuseError *
_mlir_ciface_postfuseMeasurePart(const PostfuseMemRef *site,
                                 const PostfuseMemRef *module,
                                 const PostfuseMemRef *frame);

/// Is handed what the other two return. Unless that is NULL, it prints the
/// message to the standard error and exits with 1. A host that wants otherwise
/// defines this symbol itself, and does not return after an error.
POSTFUSE_API void _mlir_ciface_postfuseExitOnError(PostfuseError *error);

// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

#ifdef __cplusplus
} // extern "C"
#endif

#endif // POSTFUSE_MLIR_CALLS_H
