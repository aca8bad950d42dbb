#include "Runtime/Targets.h"

#include "Core/Error.h"

namespace postfuse::runtime {

std::unique_ptr<Backend> createBackend(const PostfuseOptions &options) {
  fail("this build has no back end, only the reference interpreter");
}

} // namespace postfuse::runtime
