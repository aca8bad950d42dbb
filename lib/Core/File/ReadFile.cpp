#include "Core/File/ReadFile.h"

#include "Core/File/FileMapping.h"
#include "Core/Support/Error.h"

#include <array>
#include <cerrno>
#include <cstdio>
#include <sys/stat.h>
#include <system_error>

namespace postfuse {

namespace {

[[noreturn]] void failToRead(std::string_view name) {
  int reason = errno;
  fail("cannot read ", name, ": ", std::generic_category().message(reason));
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

class OpenFile {
public:
  explicit OpenFile(const std::string &path)
      : path(path), stream(std::fopen(path.c_str(), "rbe"), std::fclose),
        opened(status()) {}

  int descriptor() const { return fileno(stream.get()); }

  SharedBytes contents() const {
    if (!S_ISREG(opened.st_mode) || opened.st_size == 0)
      return readStream(stream.get(), path);
    std::optional<SharedBytes> mapped = mapFile(descriptor(), opened.st_size);
    if (!mapped)
      failToRead(path);
    return *mapped;
  }

  /// Whether it has been written since it was opened.
  bool hasChanged() const {
    struct stat now = status();
    return now.st_size != opened.st_size ||
           now.st_mtim.tv_sec != opened.st_mtim.tv_sec ||
           now.st_mtim.tv_nsec != opened.st_mtim.tv_nsec;
  }

private:
  struct stat status() const {
    struct stat found;
    if (!stream || fstat(descriptor(), &found) != 0)
      failToRead(path);
    return found;
  }

  std::string path;
  std::unique_ptr<std::FILE, int (*)(std::FILE *)> stream;
  struct stat opened;
};

} // namespace

SharedBytes readFile(const std::string &path) {
  return OpenFile(path).contents();
}

SharedBytes snapshotFile(const std::string &path) {
  OpenFile file(path);
  SharedBytes contents = file.contents();
  if (!isFileMapped(contents))
    return contents;
  SharedBytes copy = snapshot(contents, file.descriptor());
  if (file.hasChanged())
    fail("cannot read ", path, ": it was written meanwhile");
  return copy;
}

SharedBytes readStandardInput() { return readStream(stdin, "standard input"); }

} // namespace postfuse
