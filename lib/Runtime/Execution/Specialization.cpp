#include "Runtime/Execution/Specialization.h"

#include "Core/Support/Error.h"

namespace postfuse::runtime {

Specialization::Specialization(const Basis &basis, std::vector<int64_t> symbols,
                               const DLTensor *tensors,
                               const Specialization *previous)
    : resolved(basis.plan, basis.table, std::move(symbols),
               previous ? &previous->resolved : nullptr),
      inPlacePairs(basis.inPlace.findPairs(resolved)) {
  const Plan &plan = basis.plan;
  const auto formOf = [&](Port port) {
    return TensorForm(plan, port, resolved.symbols,
                      resolved.bufferBytes[port.bufferIn(plan)]);
  };
  arguments.reserve(plan.arguments.size());
  for (Port port : argumentPorts(plan, /*constant=*/false))
    if (!arguments.emplace_back(formOf(port)).fits(tensors[port.index]))
      arguments.back().refuse(tensors[port.index]);
  results.reserve(plan.results.size());
  for (unsigned index = 0; index < plan.results.size(); ++index)
    results.push_back(formOf({.isResult = true, .index = index}));
  prepared = basis.bound->prepare(resolved, previous ? previous->prepared.get()
                                                     : nullptr);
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
