// The half of the C API that compiles. It lives in libpostfuse-compiler, which
// holds MLIR; all that follows is in postfuse/postfuse.h, whose rules hold
// here.
//
//   PostfuseModule *module;
//   check(postfuseCompile(text, strlen(text), NULL, &module));

#ifndef POSTFUSE_COMPILE_H
#define POSTFUSE_COMPILE_H

#include "postfuse/postfuse.h"

#ifdef __cplusplus
extern "C" {
#endif

/// The values of PostfuseResource::isFileMapped besides 0. Each promises that
/// the data lies in a read-only mapping of a file, whose pages are given back
/// to the system once they have been read. Any other memory would lose its
/// contents.
enum {
  /// The file may change later, so the module takes a copy, as postfuseLoadFile
  /// does.
  PostfuseMappedFile = 1,
  /// Nothing will ever write to the file, so it is used in place.
  PostfuseMappedImmutableFile = 2,
};

/// The caller's memory as the data of the constants `dense_resource<name>`.
/// Unless it is a PostfuseMappedFile, it is used in place, and is not read
/// before it is packed, run on or saved.
typedef struct PostfuseResource {
  const char *name;
  /// The elements in row-major order, with any alignment. A boolean takes a
  /// byte. 4-bit integers go two to a byte, or else take a byte each. Booleans,
  /// the latter and constants in another layout are converted when compiled.
  const void *data;
  size_t size;
  /// 0, PostfuseMappedFile or PostfuseMappedImmutableFile.
  int32_t isFileMapped;
  /// Called once with `owner`, on any thread, when no module or function needs
  /// the data any more. That may be before postfuseCompile returns, and is so
  /// if it fails. Until then the data must not change. If this is NULL, the
  /// data has to outlive the module and all functions that are bound from it.
  void (*release)(void *owner);
  void *owner;
} PostfuseResource;

/// Is told that phase `index` of `count` starts: "read", "import", "fuse",
/// "lower", "export", and "spirv" if there is device code. It runs on the
/// thread that compiles, and returns nonzero to stop the compilation with an
/// error.
typedef int32_t (*PostfuseProgress)(void *context, const char *phase,
                                    int32_t index, int32_t count);

/// Zero means the default for each member, so start from
/// `PostfuseCompileOptions options = {sizeof options};`.
typedef struct PostfuseCompileOptions {
  /// The size of this structure, which later releases may extend. If it is
  /// senseless, nothing else is read and so no resource is released.
  size_t size;
  /// The function to compile. The default is `main`, or the only public one.
  const char *entry;
  /// What errors and remarks call the source, such as its file's name.
  const char *name;
  /// Nonzero allows rewrites that change how floats are rounded.
  int32_t fastMath;
  /// Nonzero keeps work on constants alone in each run.
  int32_t noFold;
  /// Nonzero adds SPIR-V, so that the module also runs on Vulkan.
  int32_t deviceCode;
  PostfuseProgress progress;
  void *progressContext;
  /// Those that the source does not name are ignored.
  const PostfuseResource *resources;
  size_t resourceCount;
  /// "bf16" or "int8" permits float products to be less accurate where that is
  /// faster. The default is "full".
  const char *precision;
} PostfuseCompileOptions;

/// Compiles one function of `source`, which is MLIR text or bytecode and may be
/// freed afterwards. `options` may be NULL. The error holds all diagnostics,
/// and lists the ops that postfuse does not run. Many threads may compile at
/// once.
POSTFUSE_API PostfuseError *
postfuseCompile(const void *source, size_t size,
                const PostfuseCompileOptions *options, PostfuseModule **module);

#ifdef __cplusplus
} // extern "C"
#endif

#endif // POSTFUSE_COMPILE_H
