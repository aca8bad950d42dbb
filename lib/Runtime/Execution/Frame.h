#ifndef POSTFUSE_RUNTIME_EXECUTION_FRAME_H
#define POSTFUSE_RUNTIME_EXECUTION_FRAME_H

#include "Runtime/Execution/Function.h"
#include "postfuse/mlir_calls.h"

namespace postfuse::runtime {

/// The tensors that a mixed program passes to one of its parts. They point into
/// the words that postfuse/mlir_calls.h describes.
class Frame {
public:
  /// Throws Error unless `words` has one tensor for each in the signature.
  Frame(const Plan &plan, const PostfuseMemRef &words);

  std::span<const DLTensor> arguments() const {
    return std::span(tensors).first(argumentCount);
  }
  std::span<const DLTensor> results() const {
    return std::span(tensors).subspan(argumentCount);
  }

  /// Tells the program what to allocate for a result.
  void setResultExtents(size_t result, std::span<const int64_t> extents) const;
  /// The same for all the results of `function`.
  void measureResults(const Function &function) const;

private:
  std::vector<DLTensor> tensors;
  size_t argumentCount;
};

} // namespace postfuse::runtime

#endif // POSTFUSE_RUNTIME_EXECUTION_FRAME_H
