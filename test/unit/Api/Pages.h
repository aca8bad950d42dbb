#ifndef POSTFUSE_TEST_API_PAGES_H
#define POSTFUSE_TEST_API_PAGES_H

#include <algorithm>
#include <span>
#include <sys/mman.h>
#include <unistd.h>

namespace postfuse::api::test {

/// Zeroed bytes that end at a page that faults on any access.
class FencedBytes {
public:
  explicit FencedBytes(size_t size) {
    size_t page = sysconf(_SC_PAGESIZE);
    size_t usable = (size + page - 1) / page * page;
    size_t whole = usable + 2 * page;
    pages = {static_cast<std::byte *>(mmap(nullptr, whole, PROT_NONE,
                                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)),
             whole};
    mprotect(pages.data() + page, usable, PROT_READ | PROT_WRITE);
    bytes = pages.subspan(page + usable - size, size);
  }

  explicit FencedBytes(std::span<const std::byte> contents)
      : FencedBytes(contents.size()) {
    std::ranges::copy(contents, bytes.begin());
  }

  FencedBytes(const FencedBytes &) = delete;
  FencedBytes &operator=(const FencedBytes &) = delete;
  ~FencedBytes() { munmap(pages.data(), pages.size()); }

  /// From now on the bytes fault too.
  void forbid() const { mprotect(pages.data(), pages.size(), PROT_NONE); }

  std::span<std::byte> bytes;

private:
  std::span<std::byte> pages;
};

} // namespace postfuse::api::test

#endif // POSTFUSE_TEST_API_PAGES_H
