#include "Core/Support/AlignedMemory.h"

#include "Core/Support/Arithmetic.h"
#include "Core/Support/Error.h"

#include <algorithm>
#include <cstdlib>
#include <sys/mman.h>
#include <unistd.h>
#include <utility>

namespace postfuse {
namespace {

constexpr size_t hugePageBytes = size_t{2} << 20;
/// More than any address space, and few enough to round up.
constexpr size_t mostBytes = size_t{1} << 62;

thread_local std::optional<GuardPages::Side> guardedSide;

/// An allocation, and the mapping that it lies in, if any.
struct Block {
  std::byte *start;
  std::span<std::byte> mapping;
};

[[noreturn]] void failToAllocate(size_t bytes) {
  fail("out of memory: cannot allocate ", bytes, " bytes");
}

/// Zeroed pages for `bytes` and for `spare` more.
std::span<std::byte> mapPages(size_t bytes, size_t spare) {
  void *address = mmap(nullptr, bytes + spare, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (address == MAP_FAILED)
    failToAllocate(bytes);
  return {static_cast<std::byte *>(address), bytes + spare};
}

Block allocateOnHeap(size_t bytes) {
  void *address = nullptr;
  if (posix_memalign(&address, cacheLineBytes,
                     std::max<size_t>(bytes, cacheLineBytes)) != 0)
    failToAllocate(bytes);
  auto *start = static_cast<std::byte *>(address);
  std::fill_n(start, bytes, std::byte{0});
  return {start};
}

Block allocateInHugePages(size_t bytes) {
  std::span<std::byte> mapping = mapPages(bytes, hugePageBytes);
  size_t skipped = -reinterpret_cast<uintptr_t>(mapping.data()) % hugePageBytes;
  madvise(&mapping[skipped], roundDown(bytes, hugePageBytes), MADV_HUGEPAGE);
  return {&mapping[skipped], mapping};
}

Block allocateGuarded(size_t bytes, GuardPages::Side side) {
  size_t page = sysconf(_SC_PAGESIZE);
  size_t usable = roundUp(bytes, page);
  std::span<std::byte> mapping = mapPages(usable, 2 * page);
  for (std::span<std::byte> guard : {mapping.first(page), mapping.last(page)})
    if (mprotect(guard.data(), page, PROT_NONE) != 0) {
      munmap(mapping.data(), mapping.size());
      failToAllocate(bytes);
    }
  std::byte *start =
      &mapping[side == GuardPages::Side::Start ? page : page + usable - bytes];
  std::fill_n(start, bytes, std::byte{0xff});
  return {start, mapping};
}

Block allocate(size_t bytes) {
  if (bytes > mostBytes)
    failToAllocate(bytes);
  if (guardedSide)
    return allocateGuarded(bytes, *guardedSide);
  return bytes < hugePageBytes ? allocateOnHeap(bytes)
                               : allocateInHugePages(bytes);
}

} // namespace

AlignedMemory::AlignedMemory(size_t bytes) : bytes(bytes) {
  auto [start, mapping] = allocate(bytes);
  memory = {start, Release{mapping}};
}

void AlignedMemory::Release::operator()(std::byte *address) const {
  if (mapping.empty())
    std::free(address);
  else
    munmap(mapping.data(), mapping.size());
}

GuardPages::GuardPages(Side side) : outer(std::exchange(guardedSide, side)) {}

GuardPages::~GuardPages() { guardedSide = outer; }

std::optional<GuardPages::Side> GuardPages::side() { return guardedSide; }

} // namespace postfuse
