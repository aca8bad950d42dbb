#include "Runtime/Targets.h"

#include "Core/Error.h"
#include "Runtime/CpuBackend.h"
#include "Runtime/Guard.h"
#include "Runtime/Threads.h"
#include "Vulkan/Backend.h"

namespace postfuse::runtime {

static std::shared_ptr<Workers> createWorkers(const PostfuseOptions &options) {
  if (options.threads > threadLimit)
    fail("expected at most ", threadLimit, " threads, got ", options.threads);
  int threads = options.threads ? options.threads : availableCores();
  if (options.parallelFor)
    return hostPool(threads, options.parallelFor, options.pool);
  return sharedPool(threads);
}

std::unique_ptr<Backend> createBackend(const PostfuseOptions &options) {
  std::string_view target = textOf(options.target);
  if (target.empty() || target == "cpu")
    return createCpuBackend(x86::Target::host(textOf(options.isa)),
                            createWorkers(options));
  if (target == "vulkan")
    return vulkan::createBackend(textOf(options.device));
  fail("expected the target cpu or vulkan, got '", target, "'");
}

} // namespace postfuse::runtime
