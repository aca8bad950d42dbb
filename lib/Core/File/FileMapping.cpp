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

void dropPages(const SharedBytes &shared) {
  if (shared.bytes.empty() || !std::get_deleter<Mapping>(shared.owner))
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
