#include "Core/File/FileMapping.h"

#include <sys/mman.h>
#include <unistd.h>

namespace postfuse {
namespace {

/// The deleter whose type marks an owner as that of a mapped file.
struct Mapping {
  void operator()(const void *) { owner.reset(); }
  std::shared_ptr<const void> owner;
};

} // namespace

SharedBytes markFileMapped(SharedBytes mapped) {
  return {mapped.bytes,
          {mapped.bytes.data(), Mapping{std::move(mapped.owner)}}};
}

std::optional<SharedBytes> mapFile(int descriptor, size_t size) {
  void *address = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (address == MAP_FAILED)
    return std::nullopt;
  std::shared_ptr<void> mapping(address,
                                [size](void *start) { munmap(start, size); });
  return markFileMapped(
      {{static_cast<const std::byte *>(address), size}, mapping});
}

bool isFileMapped(const SharedBytes &shared) {
  return std::get_deleter<Mapping>(shared.owner) != nullptr;
}

void dropPages(const SharedBytes &shared) {
  if (shared.bytes.empty() || !isFileMapped(shared))
    return;
  // The rest of the first and the last page belongs to the same mapping.
  auto start = reinterpret_cast<uintptr_t>(shared.bytes.data());
  uintptr_t before = start % sysconf(_SC_PAGESIZE);
  madvise(reinterpret_cast<void *>(start - before),
          before + shared.bytes.size(), MADV_DONTNEED);
}

void dropPages(const Plan &plan) {
  for (const Buffer &buffer : plan.buffers)
    dropPages(buffer.literal);
}

} // namespace postfuse
