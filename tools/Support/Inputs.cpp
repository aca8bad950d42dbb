#include "Support/Inputs.h"

#include "Core/Support/Error.h"

namespace postfuse::tools {

Input::Input(const std::string &path, SharedBytes (*read)(const std::string &))
    : contents(path == "-" ? readStandardInput() : read(path)),
      name(path == "-" ? "<stdin>" : path) {}

std::vector<Array> readEachArgument(
    std::span<const std::string> inputs, size_t count,
    const std::function<Array(size_t, const std::string &)> &read) {
  if (inputs.size() != count)
    fail("expected an --input for each of the ", count, " arguments, got ",
         inputs.size());
  std::vector<Array> arrays;
  for (const std::string &input : inputs) {
    try {
      arrays.push_back(read(arrays.size(), input));
    } catch (const Error &error) {
      fail("argument ", arrays.size(), " (", input == "-" ? "<stdin>" : input,
           "): ", error.what());
    }
  }
  return arrays;
}

} // namespace postfuse::tools
