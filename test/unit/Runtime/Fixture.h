#ifndef POSTFUSE_TEST_RUNTIME_FIXTURE_H
#define POSTFUSE_TEST_RUNTIME_FIXTURE_H

#include "Compile.h"
#include "Core/Support/AlignedMemory.h"
#include "Core/Support/Error.h"
#include "Runtime/Api/Handles.h"
#include "Support/Call.h"
#include "Support/Elements.h"

#include <gtest/gtest.h>

namespace postfuse::test {

/// Two products with any number of rows, so there is a temporary.
inline constexpr std::string_view twoLayers = R"(
func.func @main(%x: tensor<?x96xf32>, %w: tensor<200x96xf32> {postfuse.constant},
                %v: tensor<40x200xf32> {postfuse.constant},
                %bias: tensor<40xf32> {postfuse.constant}) -> tensor<?x40xf32> {
  %0 = postfuse.inner_product %x, %w
      : tensor<?x96xf32>, tensor<200x96xf32> -> tensor<?x200xf32>
  %1 = postfuse.eltwise relu %0 : tensor<?x200xf32>
  %2 = postfuse.inner_product %1, %v bias(%bias : tensor<40xf32>)
      : tensor<?x200xf32>, tensor<40x200xf32> -> tensor<?x40xf32>
  return %2 : tensor<?x40xf32>
})";

/// The message of `error`, which it releases; empty for none.
inline std::string take(PostfuseError *error) {
  std::string message = error ? postfuseErrorMessage(error) : "";
  postfuseReleaseError(error);
  return message;
}

/// The message of the Error that `action` throws; empty for none.
template <typename Action> std::string failureOf(Action action) {
  try {
    action();
    return "";
  } catch (const Error &error) {
    return error.what();
  }
}

inline testing::AssertionResult contains(const std::string &text,
                                         std::string_view part) {
  return testing::AssertionResult(text.find(part) != std::string::npos)
         << "'" << text << "' should contain '" << part << "'";
}

/// Random tensors for `module`, with `rows` for each dynamic extent. The first
/// rows of an argument are the same for any count.
inline tools::Call makeCall(const PostfuseModule &module, int64_t rows = 0) {
  const Plan &plan = module.module->plan;
  std::vector<Extents> extents;
  std::vector<Array> arrays;
  for (unsigned number : plan.arguments) {
    const Buffer &buffer = plan.buffers[number];
    Extents &shape = extents.emplace_back();
    for (const Size &extent : buffer.shape)
      shape.push_back(extent.isConstant() ? extent.constant() : rows);
    std::mt19937_64 generator(arrays.size());
    arrays.push_back(tools::makeRandomArray(buffer.type, shape, generator));
  }
  return {plan, arrays, solveSymbols(plan, extents)};
}

/// A function that is bound and run through the C API.
class Bound {
public:
  Bound(const PostfuseModule &module, std::span<const DLTensor> arguments,
        PostfuseOptions options = {}) {
    options.size = sizeof options;
    PostfuseFunction *handle;
    if (PostfuseError *error = postfuseBind(&module, &options, arguments.data(),
                                            arguments.size(), &handle))
      fail(take(error));
    function.reset(handle);
  }

  const PostfuseFunction *get() const { return function.get(); }

  /// Returns the message of its error.
  std::string run(std::span<const DLTensor> arguments,
                  std::span<const DLTensor> results) const {
    return take(postfuseRun(get(), arguments.data(), arguments.size(),
                            results.data(), results.size()));
  }

  /// The bytes of the first result.
  std::vector<std::byte> compute(const tools::Call &call) const {
    EXPECT_EQ(run(call.arguments(), call.results()), "");
    return call.readResults()[0].data;
  }

private:
  std::unique_ptr<PostfuseFunction> function;
};

inline std::vector<DLTensor> copyOf(std::span<const DLTensor> tensors) {
  return {tensors.begin(), tensors.end()};
}

} // namespace postfuse::test

#endif // POSTFUSE_TEST_RUNTIME_FIXTURE_H
