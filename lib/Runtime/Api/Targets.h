#ifndef POSTFUSE_RUNTIME_API_TARGETS_H
#define POSTFUSE_RUNTIME_API_TARGETS_H

#include "Runtime/Execution/Backend.h"
#include "postfuse/postfuse.h"

namespace postfuse::runtime {

/// The back end that `options` name. Throws Error if it is not available here;
/// it never stands in another.
std::unique_ptr<Backend> createBackend(const PostfuseOptions &options);

} // namespace postfuse::runtime

#endif // POSTFUSE_RUNTIME_API_TARGETS_H
