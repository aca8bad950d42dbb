#include "Runtime/Execution/Specialization.h"

#include "Core/Plan/Validate.h"
#include "Core/Support/Error.h"
#include "Runtime/Execution/InPlace.h"

namespace postfuse::runtime {

Specialization::Specialization(const Plan &plan, const BoundPlan &bound,
                               std::span<const int64_t> symbols) {
  for (Port port : argumentPorts(plan, /*constant=*/false))
    arguments.emplace_back(plan, port, symbols);
  for (unsigned index = 0; index < plan.results.size(); ++index)
    results.emplace_back(plan, Port{.isResult = true, .index = index}, symbols);

  std::vector<int64_t> bytes;
  bytes.reserve(plan.buffers.size());
  for (const Buffer &buffer : plan.buffers)
    bytes.push_back(bytesOf(buffer, symbols));
  std::vector<Kernel> kernels;
  for (const Step &step : plan.steps)
    if (!step.once)
      validate(kernels.emplace_back(step.kernel.resolve(symbols)), bytes);
  inPlacePairs = findInPlacePairs(plan, kernels);
  prepared = bound.prepare(symbols);
}

static bool overlap(const TensorForm &first, const TensorForm &second,
                    std::byte *const *buffers) {
  auto firstStart = reinterpret_cast<uintptr_t>(buffers[first.buffer]);
  auto secondStart = reinterpret_cast<uintptr_t>(buffers[second.buffer]);
  return std::max(firstStart, secondStart) <
         std::min(firstStart + first.bytes, secondStart + second.bytes);
}

void Specialization::enterAddresses(const DLTensor *argumentTensors,
                                    const DLTensor *resultTensors,
                                    const DeviceMemory *device,
                                    std::byte **buffers) const {
  for (const TensorForm &argument : arguments)
    buffers[argument.buffer] =
        argument.locate(argumentTensors[argument.port.index], device);
  for (const TensorForm &result : results) {
    const DLTensor &tensor = resultTensors[result.port.index];
    if (!result.fits(tensor))
      result.refuse(tensor);
    buffers[result.buffer] = result.locate(tensor, device);
    for (const TensorForm &argument : arguments)
      if (overlap(result, argument, buffers)) [[unlikely]]
        requireInPlace(result, argument, buffers);
    for (const TensorForm &earlier :
         std::span(results).first(result.port.index))
      if (overlap(result, earlier, buffers))
        fail(result.port, " overlaps ", earlier.port);
  }
}

void Specialization::requireInPlace(const TensorForm &result,
                                    const TensorForm &argument,
                                    std::byte *const *buffers) const {
  if (!inPlacePairs.contains({result.buffer, argument.buffer}))
    fail(result.port, " overlaps ", argument.port,
         ", which is not only read in place by the kernel that writes the "
         "result");
  if (buffers[result.buffer] != buffers[argument.buffer])
    fail(result.port, " overlaps ", argument.port,
         " without starting at the same address");
}

} // namespace postfuse::runtime
