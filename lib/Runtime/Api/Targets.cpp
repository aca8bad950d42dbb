#include "Runtime/Api/Targets.h"

#include "Core/Plan/TargetKinds.h"
#include "Core/Support/Error.h"
#include "Runtime/Api/Guard.h"
#include "Runtime/Cpu/Backend.h"
#include "Runtime/Cpu/Isa/Isa.h"
#include "Runtime/Cpu/Threads.h"
#include "Runtime/Vulkan/Backend.h"

namespace postfuse::runtime {

static std::shared_ptr<Workers> createWorkers(const PostfuseOptions &options) {
  if (options.threads > threadLimit)
    fail("expected at most ", threadLimit, " threads, got ", options.threads);
  int threads = options.threads ? options.threads : availableCores();
  if (options.parallelFor)
    return hostPool(threads, options.parallelFor, options.pool);
  return sharedPool(threads);
}

static std::unique_ptr<Backend> createCpu(const PostfuseOptions &options) {
  return createCpuBackend(cpu::hostTarget(textOf(options.isa)),
                          createWorkers(options));
}

static std::unique_ptr<Backend> createVulkan(const PostfuseOptions &options) {
  return vulkan::createBackend(textOf(options.device));
}

std::unique_ptr<Backend> createBackend(const PostfuseOptions &options) {
  constexpr std::array creators = {createCpu, createVulkan};
  static_assert(creators.size() == targetKinds.size());
  std::string_view target = textOf(options.target);
  return creators[target.empty() ? 0 : targetNumber(target)](options);
}

} // namespace postfuse::runtime
