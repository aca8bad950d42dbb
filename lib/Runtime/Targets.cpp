#include "Runtime/Targets.h"

#include "Core/Error.h"
#include "Vulkan/Backend.h"

namespace postfuse::runtime {

std::unique_ptr<Backend> createBackend(const PostfuseOptions &options) {
  std::string_view target = options.target ? options.target : "";
  if (target == "vulkan")
    return vulkan::createBackend(options.device ? options.device : "");
  fail("this build has no CPU back end");
}

} // namespace postfuse::runtime
