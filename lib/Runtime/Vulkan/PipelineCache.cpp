#include "Runtime/Vulkan/PipelineCache.h"

#include "Core/File/StagedFiles.h"
#include "Core/Support/Error.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace postfuse::vulkan {

namespace fs = std::filesystem;

static constexpr std::string_view cacheExtension = ".pipelines";

static fs::path cacheFolder() {
  if (const char *chosen = std::getenv("POSTFUSE_CACHE_DIR"))
    return *chosen ? fs::path(chosen) / "pipelines" : fs::path();
  if (const char *caches = std::getenv("XDG_CACHE_HOME"); caches && *caches)
    return fs::path(caches) / "postfuse/pipelines";
  const char *home = std::getenv("HOME");
  return home && *home ? fs::path(home) / ".cache/postfuse/pipelines"
                       : fs::path();
}

static uint64_t hashOf(std::span<const std::byte> bytes, uint64_t seed = 0) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

/// A file is a checksum and the driver's data. Drivers trust that data, so
/// this gives nothing unless the two agree.
static std::string readCacheFile(const fs::path &file) {
  std::ifstream stream(file, std::ios::binary);
  uint64_t checksum = 0;
  if (!stream.read(reinterpret_cast<char *>(&checksum), sizeof checksum))
    return {};
  std::ostringstream data;
  data << stream.rdbuf();
  if (hashOf(std::as_bytes(std::span(data.view()))) != checksum)
    return {};
  std::error_code ignored;
  fs::last_write_time(file, fs::file_time_type::clock::now(), ignored);
  return std::move(data).str();
}

static void pruneCache(const fs::path &folder) {
  constexpr size_t mostFiles = 256;
  constexpr uintmax_t mostBytes = 256 << 20;
  std::vector<std::pair<fs::file_time_type, fs::directory_entry>> files;
  for (const fs::directory_entry &entry : fs::directory_iterator(folder))
    if (entry.path().extension() == cacheExtension)
      files.emplace_back(entry.last_write_time(), entry);
  std::ranges::sort(files, std::greater());
  uintmax_t bytes = 0;
  for (size_t number = 0; number < files.size(); ++number) {
    bytes += files[number].second.file_size();
    if (number >= mostFiles || (number > 0 && bytes > mostBytes))
      fs::remove(files[number].second);
  }
}

PipelineCache::PipelineCache(const Device &device, const Module &module)
    : device(device), file(cacheFolder()) {
  std::string data;
  if (!file.empty()) {
    uint64_t key = hashOf(std::as_bytes(std::span(device.capabilities.driver)));
    for (const std::vector<DeviceVariant> &variants : module.deviceCode)
      for (const DeviceVariant &variant : variants)
        key = hashOf(std::as_bytes(std::span(variant.words)), key);
    file /= std::to_string(key).append(cacheExtension);
    data = readCacheFile(file);
  }
  savedBytes = data.size();
  cache = device.create(device.vk.vkCreatePipelineCache,
                        device.vk.vkDestroyPipelineCache,
                        {.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
                         .initialDataSize = data.size(),
                         .pInitialData = data.data()},
                        "create a pipeline cache");
}

void PipelineCache::save() {
  if (file.empty())
    return;
  size_t bytes = 0;
  auto fetch = [&](void *data) {
    check(device.vk.vkGetPipelineCacheData(device.handle(), handle(), &bytes,
                                           data),
          "read a pipeline cache");
  };
  fetch(nullptr);
  if (bytes <= savedBytes)
    return;
  std::vector<std::byte> data(bytes);
  fetch(data.data());
  data.resize(savedBytes = bytes);
  try {
    fs::create_directories(file.parent_path());
    StagedFiles files;
    files.add(file, [&](std::ostream &stream) {
      uint64_t checksum = hashOf(data);
      stream.write(reinterpret_cast<const char *>(&checksum), sizeof checksum);
      stream.write(reinterpret_cast<const char *>(data.data()), data.size());
    });
    files.commit();
    pruneCache(file.parent_path());
  } catch (const std::runtime_error &) { // NOLINT(bugprone-empty-catch)
    // The next process compiles the shaders again.
  }
}

} // namespace postfuse::vulkan
