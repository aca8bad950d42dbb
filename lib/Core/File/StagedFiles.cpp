#include "Core/File/StagedFiles.h"

#include "Core/Support/Error.h"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <fcntl.h>
#include <fstream>
#include <sys/stat.h>
#include <unistd.h>

namespace fs = std::filesystem;

namespace postfuse {

void failToWrite(std::string_view name) {
  int reason = errno;
  fail("cannot write ", name, ": ", std::generic_category().message(reason));
}

/// Creates a file in `folder` under a name that none has. Unlike mkstemp, this
/// leaves its permissions to the umask, which no thread can safely read. Empty,
/// with the reason in `errno`, if it fails.
static fs::path createTemporary(const fs::path &folder) {
  static std::atomic<uint64_t> serial;
  do {
    fs::path path = folder / (".postfuse-" + std::to_string(getpid()) + "-" +
                              std::to_string(serial++));
    int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                          DEFFILEMODE);
    if (descriptor >= 0) {
      close(descriptor);
      return path;
    }
  } while (errno == EEXIST);
  return {};
}

StagedFiles::~StagedFiles() {
  for (const Pending &file : pending)
    unlink(file.temporary.c_str());
}

fs::path StagedFiles::stage(const std::string &path) {
  // Through links, so that they stay links.
  fs::path destination = fs::weakly_canonical(fs::absolute(path));
  if (std::ranges::count(pending, destination, &Pending::destination) > 0)
    fail("two outputs are both named ", path);
  if (fs::exists(destination) && access(destination.c_str(), W_OK) != 0)
    failToWrite(path);

  fs::path temporary = createTemporary(destination.parent_path());
  if (temporary.empty())
    failToWrite(path);
  pending.push_back({temporary, destination});
  if (fs::exists(destination))
    fs::permissions(temporary, fs::status(destination).permissions());
  return temporary;
}

void StagedFiles::add(const std::string &path, const Writer &write) {
  if (path.empty())
    fail("expected the name of a file to write, got an empty one");
  bool canReplace = !fs::exists(path) || fs::is_regular_file(path);
  std::ofstream stream(canReplace ? stage(path) : fs::path(path),
                       std::ios::binary);
  if (!stream)
    failToWrite(path);
  write(stream);
  stream.close();
  if (!stream)
    failToWrite(path);
}

void StagedFiles::commit() {
  for (; !pending.empty(); pending.pop_back()) {
    const Pending &file = pending.back();
    if (std::rename(file.temporary.c_str(), file.destination.c_str()) != 0)
      failToWrite(file.destination.string());
  }
}

} // namespace postfuse
