// What an MLIR tool needs in order to offer postfuse's dialects and passes.
//
// This header, postfuse/Pipelines.h and postfuse/Graph/ belong to the CMake
// target postfuse::mlir. Like MLIR's own C++ API, they may change in a release.

#ifndef POSTFUSE_REGISTRATION_H
#define POSTFUSE_REGISTRATION_H

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace postfuse {

/// Adds our dialects, and all of upstream's with their extensions. A dialect is
/// loaded only if it is used.
void registerDialects(mlir::DialectRegistry &registry);

/// Makes each `postfuse-` pass and pipeline known by name, for command lines
/// and textual pipelines. Further calls do nothing.
void registerPasses();

} // namespace postfuse

#endif // POSTFUSE_REGISTRATION_H
