#include "Core/File/ModuleFile.h"
#include "Core/Plan/TargetKinds.h"
#include "Core/Support/Error.h"
#include "Runtime/Api/Guard.h"
#include "Runtime/Api/Targets.h"
#include "Runtime/Execution/Frame.h"

#include <cstdio>
#include <cstdlib>

using namespace postfuse;
using namespace postfuse::runtime;

namespace {

PostfuseFunction *bind(const PostfuseSite &site, const PostfuseMemRef &bytes,
                       const PostfuseMemRef &frame) {
  auto module = std::make_shared<Module>(readModule(
      {std::span(static_cast<const std::byte *>(bytes.data), bytes.size)}));
  if (uint64_t(site.onDevice) >= targetKinds.size())
    fail("expected the number of a target, below ", targetKinds.size(),
         ", got ", site.onDevice);
  std::unique_ptr<Backend> backend =
      createBackend({.target = targetKinds[site.onDevice].name,
                     .threads = static_cast<size_t>(site.threads)});
  return new PostfuseFunction(module, *backend,
                              Frame(module->plan, frame).arguments());
}

/// The function of a site, which the first of any concurrent calls binds.
const Function &functionOf(const PostfuseMemRef &state,
                           const PostfuseMemRef &module,
                           const PostfuseMemRef &frame) {
  auto &site = *static_cast<PostfuseSite *>(state.data);
  std::atomic_ref function(site.function);
  if (!function.load()) {
    static ForkSafeMutex mutex;
    std::scoped_lock lock(mutex);
    if (!function.load())
      function.store(bind(site, module, frame));
  }
  return *function.load();
}

} // namespace

PostfuseError *_mlir_ciface_postfuseRunPart(const PostfuseMemRef *site,
                                            const PostfuseMemRef *module,
                                            const PostfuseMemRef *frame) {
  return guard([&] {
    const Function &function = functionOf(*site, *module, *frame);
    Frame tensors(function.signature(), *frame);
    function.run(tensors.arguments(), tensors.results());
  });
}

PostfuseError *_mlir_ciface_postfuseMeasurePart(const PostfuseMemRef *site,
                                                const PostfuseMemRef *module,
                                                const PostfuseMemRef *frame) {
  return guard([&] {
    const Function &function = functionOf(*site, *module, *frame);
    Frame(function.signature(), *frame).measureResults(function);
  });
}

void _mlir_ciface_postfuseExitOnError(PostfuseError *error) {
  if (!error)
    return;
  std::fflush(stdout);
  std::fprintf(stderr, "postfuse: error: %s\n", postfuseErrorMessage(error));
  // The program's other threads may still use what exit handlers destroy.
  std::_Exit(1);
}
