#include "Core/Support/Error.h"
#include "Support/Frontend.h"
#include "Support/OutputFiles.h"
#include "postfuse-translate/Translations.h"

#include <iostream>

namespace postfuse::tools {

static void writeShaders(const Module &module,
                         const std::filesystem::path &folder) {
  std::filesystem::create_directories(folder);
  OutputFiles files;
  for (size_t step = 0; step < module.deviceCode.size(); ++step) {
    size_t number = 0;
    for (const DeviceVariant &variant : module.deviceCode[step]) {
      std::string path =
          folder / (std::to_string(step) + "-" + std::to_string(number++) +
                    "-" + variant.name + ".spv");
      std::span<const std::byte> bytes =
          std::as_bytes(std::span(variant.words));
      files.add(path, [&](std::ostream &stream) {
        stream.write(reinterpret_cast<const char *>(bytes.data()),
                     bytes.size());
      });
      std::cout << path << '\n';
    }
  }
  files.commit();
}

void translateToSpirv(const CommandLine &line) {
  if (line.destination.empty())
    fail("expected -o and the name of a folder");
  CommandLine forVulkan = line;
  forVulkan.target = "vulkan";
  writeShaders(*compileFile(forVulkan).module, line.destination);
}

} // namespace postfuse::tools
