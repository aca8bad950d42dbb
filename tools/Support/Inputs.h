// The files that a command line names. The path `-` is the standard input.

#ifndef POSTFUSE_SUPPORT_INPUTS_H
#define POSTFUSE_SUPPORT_INPUTS_H

#include "Core/File/ReadFile.h"
#include "Core/Scalar/Array.h"

#include <functional>

namespace postfuse::tools {

/// The contents of a file. Throws Error if they cannot be read.
struct Input {
  explicit Input(const std::string &path,
                 SharedBytes (*read)(const std::string &) = readFile);

  std::string_view text() const {
    return {reinterpret_cast<const char *>(contents.bytes.data()),
            contents.bytes.size()};
  }

  SharedBytes contents;
  /// What locations and messages call it.
  std::string name;
};

/// What `read` makes of the `--input` of each of `count` arguments. Throws
/// Error, which names the argument and its input.
std::vector<Array>
readEachArgument(std::span<const std::string> inputs, size_t count,
                 const std::function<Array(size_t, const std::string &)> &read);

} // namespace postfuse::tools

#endif // POSTFUSE_SUPPORT_INPUTS_H
