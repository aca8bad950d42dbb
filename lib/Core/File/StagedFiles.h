#ifndef POSTFUSE_CORE_FILE_STAGEDFILES_H
#define POSTFUSE_CORE_FILE_STAGEDFILES_H

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <vector>

namespace postfuse {

/// Throws Error with the reason that `errno` gives.
[[noreturn]] void failToWrite(std::string_view name);

/// Files that appear whole and together, or not at all. Each is written beside
/// its destination and renamed over it on commit. Methods throw Error.
class StagedFiles {
public:
  using Writer = std::function<void(std::ostream &)>;

  StagedFiles() = default;
  StagedFiles(const StagedFiles &) = delete;
  StagedFiles &operator=(const StagedFiles &) = delete;
  /// Removes what was not committed.
  ~StagedFiles();

  /// A device or a pipe is written at once.
  void add(const std::string &path, const Writer &write);
  void commit();

private:
  struct Pending {
    std::filesystem::path temporary;
    std::filesystem::path destination;
  };

  /// Creates the temporary file for `path` and returns its name.
  std::filesystem::path stage(const std::string &path);

  std::vector<Pending> pending;
};

} // namespace postfuse

#endif // POSTFUSE_CORE_FILE_STAGEDFILES_H
