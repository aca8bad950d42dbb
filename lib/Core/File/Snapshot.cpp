#include "Core/File/Snapshot.h"

#include "Core/File/FileMapping.h"
#include "Core/Support/AlignedMemory.h"
#include "Core/Support/Error.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <unistd.h>

namespace postfuse {
namespace {

/// Below this, a file of its own costs more than the memory that it saves.
constexpr size_t fewestBytesOnDisk = size_t{64} << 10;
/// So much of the original is resident at a time.
constexpr size_t snapshotChunkBytes = size_t{2} << 20;

/// A file that has no name, and goes with its last descriptor or mapping.
class UnnamedFile {
public:
  UnnamedFile() {
    // Unlike /tmp, /var/tmp is seldom kept in memory.
    const char *folder = secure_getenv("TMPDIR");
    std::string name = folder && *folder ? folder : "/var/tmp";
    name += "/postfuse-XXXXXX";
    descriptor = mkostemp(name.data(), O_CLOEXEC);
    if (descriptor >= 0)
      unlink(name.c_str());
  }
  UnnamedFile(const UnnamedFile &) = delete;
  UnnamedFile &operator=(const UnnamedFile &) = delete;
  ~UnnamedFile() {
    if (descriptor >= 0)
      close(descriptor);
  }

  /// Returns false if the file could not be made, or has no room.
  bool write(const SharedBytes &original) const {
    for (std::span rest = original.bytes; !rest.empty();) {
      std::span chunk = rest.first(std::min(rest.size(), snapshotChunkBytes));
      ssize_t written = ::write(descriptor, chunk.data(), chunk.size());
      if (written < 0 && errno == EFAULT)
        fail("a file was cut short while it was read");
      if (written < 0 && errno != EINTR)
        return false;
      dropPages({chunk, original.owner});
      rest = rest.subspan(std::max<ssize_t>(written, 0));
    }
    return true;
  }

  /// The same for the first `size` bytes of the file `source`.
  bool copy(int source, size_t size) const {
    for (off_t offset = 0; static_cast<size_t>(offset) < size;) {
      ssize_t copied = sendfile(descriptor, source, &offset, size - offset);
      if (copied == 0)
        fail("a file was cut short while it was read");
      if (copied < 0 && errno != EINTR)
        return false;
    }
    return true;
  }

  int descriptor;
};

/// To write past the process's limit would raise a signal.
bool mayWriteFileOf(size_t bytes) {
  rlimit limit = {};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes <= limit.rlim_cur;
}

/// Takes a snapshot with `fill`, which writes `original` into an UnnamedFile.
SharedBytes snapshotWith(const SharedBytes &original, auto fill) {
  size_t size = original.bytes.size();
  if (size >= fewestBytesOnDisk && mayWriteFileOf(size))
    if (UnnamedFile file; fill(file))
      if (std::optional<SharedBytes> mapped = mapFile(file.descriptor, size))
        return *mapped;
  SharedBytes copy = copyBytes(original.bytes);
  dropPages(original);
  return copy;
}

} // namespace

SharedBytes copyBytes(std::span<const std::byte> bytes) {
  auto copy = std::make_shared<AlignedMemory>(bytes.size());
  std::ranges::copy(bytes, copy->data());
  return {{copy->data(), bytes.size()}, copy};
}

SharedBytes snapshot(const SharedBytes &original) {
  return snapshotWith(
      original, [&](const UnnamedFile &file) { return file.write(original); });
}

SharedBytes snapshot(const SharedBytes &original, int descriptor) {
  return snapshotWith(original, [&](const UnnamedFile &file) {
    return file.copy(descriptor, original.bytes.size());
  });
}

} // namespace postfuse
