#include "Core/File/ReadFile.h"

#include "Core/File/FileMapping.h"
#include "Core/Support/AlignedMemory.h"
#include "Core/Support/Error.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <sys/mman.h>
#include <sys/stat.h>
#include <system_error>

namespace postfuse {

SharedBytes copyBytes(std::span<const std::byte> bytes) {
  auto copy = std::make_shared<AlignedMemory>(bytes.size());
  std::ranges::copy(bytes, copy->data());
  return {{copy->data(), bytes.size()}, copy};
}

namespace {

[[noreturn]] void failToRead(std::string_view name) {
  int reason = errno;
  fail("cannot read ", name, ": ", std::generic_category().message(reason));
}

SharedBytes mapStream(std::FILE *stream, size_t size, std::string_view name) {
  void *address =
      mmap(nullptr, size, PROT_READ, MAP_PRIVATE, fileno(stream), 0);
  if (address == MAP_FAILED)
    failToRead(name);
  std::shared_ptr<void> mapping(address,
                                [size](void *start) { munmap(start, size); });
  return markFileMapped(
      {{static_cast<const std::byte *>(address), size}, mapping});
}

SharedBytes readStream(std::FILE *stream, std::string_view name) {
  // A stream need never end, and growing its copy takes thrice the memory.
  constexpr size_t mostBytes = size_t{1} << 30;
  auto contents = std::make_shared<std::vector<std::byte>>();
  std::array<std::byte, BUFSIZ> block;
  while (!std::feof(stream)) {
    size_t count = std::fread(block.data(), 1, block.size(), stream);
    if (std::ferror(stream))
      failToRead(name);
    if (contents->size() + count > mostBytes)
      fail("cannot read ", name, ": expected at most ", mostBytes,
           " bytes from what is not a regular file, got more");
    contents->insert(contents->end(), block.begin(), block.begin() + count);
  }
  return {*contents, contents};
}

} // namespace

SharedBytes readFile(const std::string &path) {
  std::unique_ptr<std::FILE, int (*)(std::FILE *)> stream(
      std::fopen(path.c_str(), "rbe"), std::fclose);
  struct stat status;
  if (!stream || fstat(fileno(stream.get()), &status) != 0)
    failToRead(path);
  if (S_ISREG(status.st_mode) && status.st_size > 0)
    return mapStream(stream.get(), status.st_size, path);
  return readStream(stream.get(), path);
}

SharedBytes readStandardInput() { return readStream(stdin, "standard input"); }

} // namespace postfuse
