// The C API of postfuse: load a compiled module, bind its constants, run it.
//
//   PostfuseModule *module;
//   PostfuseFunction *function;
//   check(postfuseLoadFile("layer.pfm", &module));
//   check(postfuseBind(module, NULL, arguments, 3, &function));
//   postfuseReleaseModule(module);
//   check(postfuseRun(function, arguments, 3, &result, 1));
//   postfuseReleaseFunction(function);
//
// No function throws, aborts or prints. One that can fail returns an error, or
// NULL on success. Any number of threads may use a handle at once, as long as
// none releases it.
//
// A tensor is a DLTensor in host memory (kDLCPU), with its logical shape. Its
// strides follow the layout in the signature:
//
//   row-major            NULL, or the compact strides
//   permuted or strided  the layout's strides, as in {60, 1, 15, 3} for an nhwc
//                        tensor of shape 2x3x4x5
//   blocked              NULL; the data is the physical bytes, with padding
//
// A signless integer is kDLInt or kDLUInt. A 4-bit integer has `bits` 4 and
// goes two to a byte, the first in the low half. Booleans and 8-bit floats have
// `bits` 8 and the codes below.

#ifndef POSTFUSE_POSTFUSE_H
#define POSTFUSE_POSTFUSE_H

#include <dlpack/dlpack.h>
#include <stddef.h>
#include <stdint.h>

#define POSTFUSE_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/// Type codes of DLPack 1.1, for use with older headers.
enum {
  PostfuseCodeBool = 6,        ///< kDLBool
  PostfuseCodeFloat8E4M3 = 10, ///< kDLFloat8_e4m3fn
  PostfuseCodeFloat8E5M2 = 12, ///< kDLFloat8_e5m2
};

//===----------------------------------------------------------------------===//
// Errors
//===----------------------------------------------------------------------===//

typedef struct PostfuseError PostfuseError;

/// What went wrong, for a person to read. It lives as long as `error`.
POSTFUSE_API const char *postfuseErrorMessage(const PostfuseError *error);
/// Like every release function, it does nothing with NULL.
POSTFUSE_API void postfuseReleaseError(PostfuseError *error);

//===----------------------------------------------------------------------===//
// Modules
//===----------------------------------------------------------------------===//

/// A compiled function, as `postfuse-compile` writes it.
typedef struct PostfuseModule PostfuseModule;

/// Maps the file, whose contents must not change while the module or a function
/// bound from it lives. It may be deleted, or replaced by a rename.
POSTFUSE_API PostfuseError *postfuseLoadFile(const char *path,
                                             PostfuseModule **module);
/// Copies what it needs, so `bytes` may be freed afterwards.
POSTFUSE_API PostfuseError *postfuseLoadMemory(const void *bytes, size_t size,
                                               PostfuseModule **module);
/// Functions that were bound from it stay valid.
POSTFUSE_API void postfuseReleaseModule(PostfuseModule *module);

/// An argument or a result. The module owns it; later releases may add members.
typedef struct PostfuseTensorInfo {
  DLDataType dtype;
  int32_t rank;
  /// An extent that is only known at the call is -1.
  const int64_t *shape;
  /// "" for row-major, a oneDNN tag such as "aBcd16b", or "strided".
  const char *layout;
  /// Nonzero for an argument that postfuseBind takes.
  int32_t isConstant;
} PostfuseTensorInfo;

POSTFUSE_API size_t postfuseArgumentCount(const PostfuseModule *module);
POSTFUSE_API size_t postfuseResultCount(const PostfuseModule *module);
/// NULL if there is no such argument.
POSTFUSE_API const PostfuseTensorInfo *
postfuseArgumentInfo(const PostfuseModule *module, size_t index);
/// NULL if there is no such result.
POSTFUSE_API const PostfuseTensorInfo *
postfuseResultInfo(const PostfuseModule *module, size_t index);

//===----------------------------------------------------------------------===//
// Functions
//===----------------------------------------------------------------------===//

/// A module on a target, with its constants bound.
typedef struct PostfuseFunction PostfuseFunction;

/// Calls `task(context, i)` once for each `i` below `count`, on any threads and
/// in any order, and returns when all have. Tasks never wait for each other.
/// Concurrent runs call it concurrently.
typedef void (*PostfuseParallelFor)(void *pool, int32_t count,
                                    void (*task)(void *context, int32_t index),
                                    void *context);

/// Zero means the default for each member, so start from
/// `PostfuseOptions options = {sizeof options};`.
typedef struct PostfuseOptions {
  /// The size of this structure, which later releases may extend.
  size_t size;
  /// "cpu" (the default) or "vulkan".
  const char *target;
  /// CPU: the highest instruction set to use, such as "avx2".
  const char *isa;
  /// Vulkan: the number of a device, or a part of its name.
  const char *device;
  /// CPU: the most threads for one run. The default is the cores that the
  /// process may use.
  size_t threads;
  /// CPU: the host's own threads, used instead of the library's. It is given
  /// `pool`, and at most `threads` tasks at a time.
  PostfuseParallelFor parallelFor;
  void *pool;
} PostfuseOptions;

/// Copies or packs the constant arguments, which may be freed afterwards.
/// `arguments` has an entry for each argument of the signature, and only those
/// of the constants are read; it may be NULL, with a count of 0, if there are
/// no constants. `options` may be NULL.
POSTFUSE_API PostfuseError *postfuseBind(const PostfuseModule *module,
                                         const PostfuseOptions *options,
                                         const DLTensor *arguments,
                                         size_t argumentCount,
                                         PostfuseFunction **function);
POSTFUSE_API void postfuseReleaseFunction(PostfuseFunction *function);

/// What result `index` has to be in a run on `arguments`, whose data is not
/// read. Writes an entry per axis to `shape` and `strides`, and the size of its
/// memory to `bytes`; each may be NULL. A blocked result has strides of 0.
POSTFUSE_API PostfuseError *
postfuseResultShape(const PostfuseFunction *function, const DLTensor *arguments,
                    size_t argumentCount, size_t index, int64_t *shape,
                    int64_t *strides, size_t *bytes);

/// Computes `results`, which the caller allocates, and waits. `arguments` has
/// an entry for each argument of the signature; those of the constants are not
/// read.
///
/// Results never overlap each other. One may be the memory of an argument only
/// if the kernel that writes it reads just those elements in place, as a sum
/// post-op does, and no later kernel reads them.
///
/// The first run with new extents generates code. On the CPU, later runs
/// allocate nothing.
POSTFUSE_API PostfuseError *
postfuseRun(const PostfuseFunction *function, const DLTensor *arguments,
            size_t argumentCount, const DLTensor *results, size_t resultCount);

#ifdef __cplusplus
} // extern "C"
#endif

#endif // POSTFUSE_POSTFUSE_H
