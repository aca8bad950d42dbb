#include "Support/Inputs.h"

#include "Core/Support/Error.h"

namespace postfuse::tools {

Input::Input(const std::string &path, SharedBytes (*read)(const std::string &))
    : contents(path == "-" ? readStandardInput() : read(path)),
      name(path == "-" ? "<stdin>" : path) {}

std::vector<Array> readEachArgument(
    std::span<const std::string> paths, size_t count,
    const std::function<Array(size_t, std::span<const std::byte>)> &read) {
  if (paths.size() != count)
    fail("expected an --input for each of the ", count, " arguments, got ",
         paths.size());
  std::vector<Array> arrays;
  for (const std::string &path : paths) {
    Input file(path);
    try {
      arrays.push_back(read(arrays.size(), file.contents.bytes));
    } catch (const Error &error) {
      fail("argument ", arrays.size(), " (", file.name, "): ", error.what());
    }
  }
  return arrays;
}

} // namespace postfuse::tools
