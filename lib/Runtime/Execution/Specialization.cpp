#include "Runtime/Execution/Specialization.h"

#include "Core/Support/Error.h"

#include <algorithm>

namespace postfuse::runtime {

Specialization::Specialization(const Basis &basis, std::vector<int64_t> symbols,
                               const Observations &observed,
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
  for (size_t symbol = 0; symbol < plan.symbols.size(); ++symbol) {
    const auto *value = std::get_if<ArgumentValue>(&plan.symbols[symbol]);
    const auto *stride = std::get_if<TensorStride>(&plan.symbols[symbol]);
    if (value)
      if (const Buffer &buffer = plan.buffers[plan.arguments[value->argument]];
          !buffer.constant)
        values.push_back({*value, buffer.type, observed[symbol].value_or(0)});
    if (stride && stride->ofResult) {
      takesResultStrides = true;
      hasGivenResultStrides |= observed[symbol].has_value();
    }
  }
  prepared = basis.bound->prepare(resolved, previous ? previous->prepared.get()
                                                     : nullptr);
}

bool Specialization::holdsValues(const DLTensor *tensors) const {
  return std::ranges::all_of(values, [&](const KnownValue &value) {
    const DLTensor &tensor = tensors[value.place.argument];
    return tensor.data && tensor.device.device_type == kDLCPU &&
           readInteger(addressOf(tensor), value.type, value.place.element) ==
               value.number;
  });
}

bool Specialization::fitsResults(const DLTensor *tensors) const {
  if (!tensors)
    return !hasGivenResultStrides;
  return std::ranges::all_of(results, [&](const TensorForm &form) {
    return form.fits(tensors[form.port.index]);
  });
}

void Specialization::enterAddresses(const DLTensor *argumentTensors,
                                    const DLTensor *resultTensors,
                                    const DeviceMemory *device,
                                    std::byte **buffers, Place *scratch) const {
  const auto enter = [&](const TensorForm &form, const DLTensor &tensor) {
    buffers[form.buffer] = form.locate(tensor, device);
    const auto start = reinterpret_cast<uintptr_t>(buffers[form.buffer]);
    return Place{start, start + form.bytes, &form};
  };
  size_t count = 0;
  for (const TensorForm &result : results) {
    const DLTensor &tensor = resultTensors[result.port.index];
    if (!result.fits(tensor))
      result.refuse(tensor);
    scratch[count] = enter(result, tensor);
    count += result.bytes > 0;
  }

  // In the order of their addresses, results are apart if all neighbours are.
  const std::span places(scratch, count);
  if (count > 1)
    std::ranges::sort(places, {}, &Place::start);
  for (size_t next = 1; next < count; ++next)
    if (places[next].start < places[next - 1].end) {
      const auto [earlier, later] =
          std::minmax(places[next - 1].form, places[next].form);
      fail(later->port, " overlaps ", earlier->port);
    }

  for (const TensorForm &argument : arguments) {
    const Place read = enter(argument, argumentTensors[argument.port.index]);
    if (argument.bytes == 0)
      continue;
    for (auto written =
             std::ranges::upper_bound(places, read.start, {}, &Place::end);
         written != places.end() && written->start < read.end; ++written)
      requireInPlace(*written->form, argument, buffers);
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
