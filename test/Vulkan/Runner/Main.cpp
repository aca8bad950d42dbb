#include "Core/Support/Error.h"
#include "Support/Frontend.h"
#include "ToSPIRV/Passes.h"

using namespace postfuse;
using namespace postfuse::tools;

static void run(const CommandLine &line) {
  Subject subject = compileFile(line);
  auto module = std::make_shared<Module>(*subject.module);
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  addDeviceCode(*module, context, /*onlyWide=*/true);
  for (const std::vector<DeviceVariant> &variants : module->deviceCode)
    for (const DeviceVariant &variant : variants)
      if (!variant.name.ends_with("_wide"))
        fail("expected only wide shaders, got '", variant.name, "'");
  subject.module = module;

  CommandLine onVulkan = line;
  onVulkan.target = "vulkan";
  drive(subject, onVulkan);
}

int main(int argc, char **argv) {
  using enum FlagGroup;
  return runTool({"postfuse-run-wide",
                  "Runs an MLIR file on Vulkan, with the shaders that are "
                  "meant for offsets from 2^31 on.",
                  {Entry, Compiling, Trying, Running, Checking},
                  run},
                 argc, argv);
}
