#include "Runtime/Execution/Frame.h"

#include "Core/Support/Error.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace postfuse::runtime {

Frame::Frame(const Plan &plan, const PostfuseMemRef &words)
    : argumentCount(plan.arguments.size()) {
  std::span rest(static_cast<int64_t *>(words.data), words.size);
  auto take = [&](size_t count) {
    if (rest.size() < count)
      fail("expected a frame with each argument and result of the part, got ",
           words.size, " words");
    return std::exchange(rest, rest.subspan(count)).data();
  };
  tensors.reserve(argumentCount + plan.results.size());
  for (const std::vector<unsigned> *buffers : {&plan.arguments, &plan.results})
    for (unsigned buffer : *buffers) {
      int64_t address = *take(1);
      int64_t rank = *take(1);
      tensors.push_back({.data = std::bit_cast<void *>(address),
                         .device = {kDLCPU, 0},
                         .ndim = static_cast<int>(rank),
                         .dtype = dataTypeOf(plan.buffers[buffer].type),
                         .shape = take(rank)});
    }
}

void Frame::setResultExtents(size_t result,
                             std::span<const int64_t> extents) const {
  const DLTensor &tensor = results()[result];
  if (std::ssize(extents) != tensor.ndim)
    fail("expected result ", result, " to have rank ", extents.size(), ", got ",
         tensor.ndim);
  std::ranges::copy(extents, tensor.shape);
}

void Frame::measureResults(const Function &function) const {
  for (size_t result = 0; result < results().size(); ++result)
    setResultExtents(result, function.resultForm(arguments(), result)->extents);
}

} // namespace postfuse::runtime
