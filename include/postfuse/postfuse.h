// The C API of postfuse: load a compiled module, bind its constants, run it.
// postfuse/compile.h makes modules, and postfuse/postfuse.hpp wraps both in
// C++.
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
// none releases it. The caller's rounding mode and flush-to-zero flags do not
// matter, and are left as they were. docs/limits.md says what a source or a
// module from a stranger can still do, which includes a crash in a Vulkan
// driver.
//
// A tensor is a DLTensor in host memory (kDLCPU) or in a PostfuseBuffer, with
// its logical shape. Its strides follow the layout in the signature:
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

/// The release of the library, such as "0.1.0".
POSTFUSE_API const char *postfuseVersion(void);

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

/// A compiled function, from postfuseCompile or from a module file.
typedef struct PostfuseModule PostfuseModule;

/// The module does not depend on the file afterwards. It keeps a copy in a
/// temporary file without a name, which takes no memory while it is not in use.
POSTFUSE_API PostfuseError *postfuseLoadFile(const char *path,
                                             PostfuseModule **module);
/// Copies what it needs, so `bytes` may be freed afterwards.
POSTFUSE_API PostfuseError *postfuseLoadMemory(const void *bytes, size_t size,
                                               PostfuseModule **module);
/// Functions that were bound from it stay valid.
POSTFUSE_API void postfuseReleaseModule(PostfuseModule *module);

/// Writes a module file, with all its constants. The file appears whole or not
/// at all, and may replace the one that the module was loaded from.
POSTFUSE_API PostfuseError *postfuseSaveFile(const PostfuseModule *module,
                                             const char *path);
/// Sets `size` to that of the module file, and writes the file to `bytes`
/// unless that is NULL. It is an error if it does not fit in `capacity`.
POSTFUSE_API PostfuseError *postfuseSaveMemory(const PostfuseModule *module,
                                               void *bytes, size_t capacity,
                                               size_t *size);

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
  /// Nonzero for an integer without a sign, such as MLIR's `i8`. Its `dtype`
  /// says kDLInt, and kDLUInt is taken too.
  int32_t isSignless;
  /// In elements, or -1 if only known at the call. NULL for a blocked layout.
  const int64_t *strides;
  /// The size of its memory, with any padding, or -1 if only known at the call.
  int64_t bytes;
  /// Its attribute `postfuse.name`, or "".
  const char *name;
} PostfuseTensorInfo;

/// The name of the function that was compiled. The module owns it.
POSTFUSE_API const char *postfuseEntryName(const PostfuseModule *module);
POSTFUSE_API size_t postfuseArgumentCount(const PostfuseModule *module);
POSTFUSE_API size_t postfuseResultCount(const PostfuseModule *module);
/// NULL if there is no such argument.
POSTFUSE_API const PostfuseTensorInfo *
postfuseArgumentInfo(const PostfuseModule *module, size_t index);
/// NULL if there is no such result.
POSTFUSE_API const PostfuseTensorInfo *
postfuseResultInfo(const PostfuseModule *module, size_t index);

/// A fusion or a rewrite that the compiler made or declined. The module owns
/// it; later releases may add members.
typedef struct PostfuseRemark {
  /// Zero if it was declined.
  int32_t isMade;
  /// The rewrite, such as "shift-to-linear".
  const char *name;
  /// Such as "layer.mlir:12:8".
  const char *location;
  const char *reason;
} PostfuseRemark;

POSTFUSE_API size_t postfuseRemarkCount(const PostfuseModule *module);
/// NULL if there is no such remark.
POSTFUSE_API const PostfuseRemark *postfuseRemark(const PostfuseModule *module,
                                                  size_t index);

/// The kernels that each run launches.
POSTFUSE_API size_t postfuseKernelCount(const PostfuseModule *module);

/// The ways to say which kernels a module has, what they absorbed, and why.
enum PostfuseExplanation {
  /// At most 40 lines, as `--explain` prints them.
  PostfuseExplanationScreen = 0,
  /// Each kernel and each remark, as `--explain-all` prints them.
  PostfuseExplanationListing = 1,
  /// An HTML page that needs no other file.
  PostfuseExplanationPage = 2
};

/// `form` is a PostfuseExplanation. The module owns the text.
POSTFUSE_API PostfuseError *postfuseExplainAs(const PostfuseModule *module,
                                              int form, const char **text);
/// The same for PostfuseExplanationScreen.
POSTFUSE_API PostfuseError *postfuseExplain(const PostfuseModule *module,
                                            const char **text);

//===----------------------------------------------------------------------===//
// Functions
//===----------------------------------------------------------------------===//

/// A module on a target, with its constants bound.
typedef struct PostfuseFunction PostfuseFunction;

/// Calls `task(context, i)` once for each `i` below `count`, on any threads and
/// in any order, and returns when all have. A task waits only for others
/// that have started, so they may also run one after another. Concurrent runs
/// call it concurrently.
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

/// Copies or packs the constant arguments, which lie in host memory and may be
/// freed afterwards.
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

/// The shapes of all results at once. Each of `results` has its `ndim`, and its
/// `shape` points to where the extents go. Nothing else is read or written.
POSTFUSE_API PostfuseError *
postfuseResultShapes(const PostfuseFunction *function,
                     const DLTensor *arguments, size_t argumentCount,
                     const DLTensor *results, size_t resultCount);

/// Computes `results`, which the caller allocates, and waits. `arguments` has
/// an entry for each argument of the signature; those of the constants are not
/// read.
///
/// Results never overlap each other. One may be the memory of an argument only
/// if the kernel that writes it reads just those elements in place, as a sum
/// post-op does, and no later kernel reads them.
///
/// The first run with new extents generates code. Later runs allocate nothing.
POSTFUSE_API PostfuseError *
postfuseRun(const PostfuseFunction *function, const DLTensor *arguments,
            size_t argumentCount, const DLTensor *results, size_t resultCount);

//===----------------------------------------------------------------------===//
// Buffers
//===----------------------------------------------------------------------===//

/// Memory where a function runs: on its Vulkan device, or else on the host. A
/// run uses tensors there in place, and takes them in any mix with host
/// tensors.
typedef struct PostfuseBuffer PostfuseBuffer;

/// A tensor on a device starts at a multiple of this in its buffer.
enum { PostfuseBufferAlignment = 128 };

/// The buffer serves every function on the same device, and may outlive
/// `function`. Its contents are unspecified.
POSTFUSE_API PostfuseError *
postfuseAllocateBuffer(const PostfuseFunction *function, size_t bytes,
                       PostfuseBuffer **buffer);
POSTFUSE_API void postfuseReleaseBuffer(PostfuseBuffer *buffer);

/// Copies `size` bytes to `offset` in the buffer, and waits.
POSTFUSE_API PostfuseError *postfuseWriteBuffer(PostfuseBuffer *buffer,
                                                size_t offset,
                                                const void *bytes, size_t size);
/// Copies `size` bytes from `offset` in the buffer, and waits.
POSTFUSE_API PostfuseError *postfuseReadBuffer(const PostfuseBuffer *buffer,
                                               size_t offset, void *bytes,
                                               size_t size);

/// The `data` and the `device` of a DLTensor in the buffer. On kDLVulkan,
/// `data` is a handle that the host cannot read through.
POSTFUSE_API void *postfuseBufferData(const PostfuseBuffer *buffer);
POSTFUSE_API DLDevice postfuseBufferDevice(const PostfuseBuffer *buffer);

//===----------------------------------------------------------------------===//
// Profiles
//===----------------------------------------------------------------------===//

/// The time of each kernel in the runs of one thread. Unlike the other handles,
/// it is for one thread at a time.
typedef struct PostfuseProfile PostfuseProfile;

/// Starts to record what the calling thread binds and runs, with any function.
/// It is an error if a profile is recording that thread already.
POSTFUSE_API PostfuseError *postfuseStartProfile(PostfuseProfile **profile);
/// Ends the recording. Only the thread that started it can.
POSTFUSE_API PostfuseError *postfuseStopProfile(PostfuseProfile *profile);
/// Stop it first. Only the thread that it records can release it without that.
POSTFUSE_API void postfuseReleaseProfile(PostfuseProfile *profile);

/// A table of the `rows` kernels that took longest, or of a screenful for 0,
/// and of the time outside kernels. The profile is stopped, and owns the text
/// until the next call of this function or the following one. The first of
/// those measures the machine's limits, which takes a fraction of a second.
POSTFUSE_API PostfuseError *postfuseProfileSummary(PostfuseProfile *profile,
                                                   size_t rows,
                                                   const char **text);
/// The same as JSON in Chrome's trace event format.
POSTFUSE_API PostfuseError *postfuseProfileTrace(PostfuseProfile *profile,
                                                 const char **json);
/// The HTML page of `module`, with the time of each kernel in a run. The text
/// lives as long as that of the two functions above, and replaces it.
POSTFUSE_API PostfuseError *postfuseProfilePage(PostfuseProfile *profile,
                                                const PostfuseModule *module,
                                                const char **html);

#ifdef __cplusplus
} // extern "C"
#endif

#endif // POSTFUSE_POSTFUSE_H
