// The types behind the handles of the C API. A program that has compiled a
// module in memory can wrap it here, and go on through the public calls.

#ifndef POSTFUSE_RUNTIME_API_HANDLES_H
#define POSTFUSE_RUNTIME_API_HANDLES_H

#include "Core/Support/Fork.h"
#include "Runtime/Execution/Function.h"
#include "postfuse/postfuse.h"

#include <array>
#include <deque>

struct PostfuseError {
  std::string message;
  /// Whether it is never deleted.
  bool isStatic = false;
};

struct PostfuseModule {
  /// The plan of `contents` is valid.
  explicit PostfuseModule(postfuse::Module contents);
  PostfuseModule(const PostfuseModule &) = delete;
  PostfuseModule &operator=(const PostfuseModule &) = delete;

  std::shared_ptr<const postfuse::Module> module;
  std::vector<PostfuseTensorInfo> arguments;
  std::vector<PostfuseTensorInfo> results;
  std::vector<PostfuseRemark> remarks;

  mutable postfuse::ForkSafeMutex explanationMutex;
  /// By PostfuseExplanation. Each is written when it is first asked for.
  mutable std::array<std::string, 3> explanations;

private:
  std::vector<PostfuseTensorInfo> describe(std::span<const unsigned> buffers,
                                           std::span<const std::string> names);

  // What the descriptions point to.
  std::deque<postfuse::Extents> axes;
  std::deque<std::string> layouts;
};

struct PostfuseFunction : postfuse::runtime::Function {
  using Function::Function;
};

#endif // POSTFUSE_RUNTIME_API_HANDLES_H
