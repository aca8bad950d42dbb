#ifndef POSTFUSE_SUPPORT_OUTPUTFILES_H
#define POSTFUSE_SUPPORT_OUTPUTFILES_H

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <vector>

namespace postfuse::tools {

/// Throws Error if something that was printed could not be written.
void flushStandardOutput();

/// Files that appear whole and together, or not at all. Each is written beside
/// its destination and renamed over it on commit. Methods throw Error.
class OutputFiles {
public:
  OutputFiles() = default;
  OutputFiles(const OutputFiles &) = delete;
  OutputFiles &operator=(const OutputFiles &) = delete;
  /// Removes what was not committed.
  ~OutputFiles();

  /// A device, a pipe or `-`, the standard output, is written at once.
  void add(const std::string &path,
           const std::function<void(std::ostream &)> &write);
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

} // namespace postfuse::tools

#endif // POSTFUSE_SUPPORT_OUTPUTFILES_H
