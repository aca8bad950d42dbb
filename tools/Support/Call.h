#ifndef POSTFUSE_SUPPORT_CALL_H
#define POSTFUSE_SUPPORT_CALL_H

#include "Core/Scalar/Array.h"
#include "Core/Support/AlignedMemory.h"
#include "Runtime/Execution/Tensors.h"

namespace postfuse::tools {

/// The tensors of one call, each in the memory layout that the plan gives it.
/// Bytes that hold no element start as ones, a NaN in every float type, so a
/// kernel that trusts padding or skips an element shows in its results.
class Call {
public:
  /// `arrays` fit the signature of `plan` under `symbols`. The plan outlives
  /// the call.
  Call(const Plan &plan, std::span<const Array> arrays,
       std::span<const int64_t> symbols);

  std::span<const DLTensor> arguments() const {
    return std::span(tensors).first(plan.arguments.size());
  }
  std::span<const DLTensor> results() const {
    return std::span(tensors).last(plan.results.size());
  }

  /// The logical values of the arguments. They are those that were given,
  /// unless strides put several elements in one place.
  std::vector<Array> readArguments() const;
  /// The logical values of the results.
  std::vector<Array> readResults() const;
  /// Whether the padding of a result is all zero, if its layout is blocked.
  bool hasCleanPadding(size_t result) const;

private:
  struct Slot {
    runtime::TensorForm form;
    AlignedMemory memory;
    Layout layout;
  };

  const Slot &addSlot(runtime::Port port, std::span<const int64_t> symbols);
  const Slot &resultSlot(size_t result) const {
    return slots[plan.arguments.size() + result];
  }
  Array read(const Slot &slot) const;
  std::vector<Array> readAll(std::span<const Slot> some) const;

  const Plan &plan;
  // Each has the arguments, and then the results.
  std::vector<Slot> slots;
  std::vector<DLTensor> tensors;
};

} // namespace postfuse::tools

#endif // POSTFUSE_SUPPORT_CALL_H
