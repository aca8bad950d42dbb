#ifndef POSTFUSE_TEST_API_SUPPORT_H
#define POSTFUSE_TEST_API_SUPPORT_H

#include "postfuse/postfuse.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <gtest/gtest.h>
#include <numeric>
#include <thread>
#include <unistd.h>

namespace postfuse::api::test {

using Floats = std::vector<float>;

inline constexpr DLDataType f32 = dataTypeOf<float>();

/// Adds two vectors of any length.
inline constexpr std::string_view sum = R"(
func.func @main(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %0 = postfuse.binary add %x, %y : tensor<?xf32>, tensor<?xf32> -> tensor<?xf32>
  return %0 : tensor<?xf32>
})";

/// Multiplies any number of rows by the resource `weights`.
inline std::string product(int64_t columns, int64_t depth) {
  std::string k = std::to_string(depth), n = std::to_string(columns);
  std::string source = "tensor<?x" + k + "xf32>";
  std::string weights = "tensor<" + n + "x" + k + "xf32>";
  std::string result = "tensor<?x" + n + "xf32>";
  return "func.func @main(%x: " + source + ") -> " + result + " {\n" +
         "%w = arith.constant dense_resource<weights> : " + weights + "\n" +
         "%0 = postfuse.inner_product %x, %w : " + source + ", " + weights +
         " -> " + result + "\nreturn %0 : " + result + "\n}";
}

template <typename Range> std::span<const std::byte> bytesOf(const Range &all) {
  return std::as_bytes(std::span(all));
}

/// `first`, `first + 1` and so on.
inline Floats ramp(size_t count, float first = 0) {
  Floats values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

/// Runs a function from floats to floats, whose arguments all have `shape`.
inline Floats evaluate(const Function &function, std::vector<int64_t> shape,
                       const std::vector<Floats> &inputs) {
  std::vector<DLTensor> arguments;
  arguments.reserve(inputs.size());
  for (const Floats &input : inputs)
    arguments.push_back(tensor(input.data(), shape));
  ResultShape form = function.resultShape(arguments, 0);
  Floats result(form.bytes / sizeof(float));
  function.run(arguments, std::array{tensor(result.data(), form.shape)});
  return result;
}

/// Whether `action` throws an Error whose message contains `part`.
template <typename Action>
testing::AssertionResult fails(std::string_view part, Action action) {
  try {
    action();
    return testing::AssertionFailure() << "it did not fail";
  } catch (const Error &error) {
    std::string_view message = error.what();
    return testing::AssertionResult(message.find(part) != message.npos)
           << "'" << message << "' should contain '" << part << "'";
  }
}

/// Calls `action` with each number below `count`, all at once.
template <typename Action> void concurrently(int count, Action action) {
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int thread = 0; thread < count; ++thread)
    threads.emplace_back([=] { EXPECT_NO_THROW(action(thread)); });
}

/// A folder that goes with all its files.
struct Folder {
  Folder() { std::filesystem::create_directory(path); }
  ~Folder() { std::filesystem::remove_all(path); }

  std::filesystem::path path =
      testing::TempDir() + "postfuse tést " + std::to_string(getpid());
};

} // namespace postfuse::api::test

#endif // POSTFUSE_TEST_API_SUPPORT_H
