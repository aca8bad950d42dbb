#include "Support/Call.h"

#include "Support/Physical.h"

#include <algorithm>

namespace postfuse::tools {

Call::Call(const Plan &plan, std::span<const Array> arrays,
           std::span<const int64_t> symbols)
    : plan(plan) {
  slots.reserve(plan.arguments.size() + plan.results.size());
  for (unsigned index = 0; index < plan.arguments.size(); ++index) {
    const Slot &slot = addSlot({.index = index}, symbols);
    scatter(arrays[index], slot.layout, slot.memory.data());
  }
  for (unsigned index = 0; index < plan.results.size(); ++index)
    addSlot({.isResult = true, .index = index}, symbols);
}

const Call::Slot &Call::addSlot(runtime::Port port,
                                std::span<const int64_t> symbols) {
  runtime::TensorForm form(plan, port, symbols);
  slots.push_back({form, AlignedMemory(form.bytes),
                   plan.buffers[form.buffer].layout.resolve(symbols)});
  const Slot &slot = slots.back();
  std::fill_n(slot.memory.data(), form.bytes, std::byte{0xff});
  tensors.push_back(slot.form.describe(slot.memory.data()));
  return slot;
}

Array Call::read(const Slot &slot) const {
  const Buffer &buffer = plan.buffers[slot.form.buffer];
  return gather(buffer.type, slot.form.extents, slot.layout,
                slot.memory.data());
}

std::vector<Array> Call::readAll(std::span<const Slot> some) const {
  std::vector<Array> arrays;
  arrays.reserve(some.size());
  for (const Slot &slot : some)
    arrays.push_back(read(slot));
  return arrays;
}

std::vector<Array> Call::readArguments() const {
  return readAll(std::span(slots).first(plan.arguments.size()));
}

std::vector<Array> Call::readResults() const {
  return readAll(std::span(slots).last(plan.results.size()));
}

bool Call::hasCleanPadding(size_t result) const {
  const Slot &slot = resultSlot(result);
  const Layout &layout = slot.layout;
  if (layout.blocks.empty())
    return true;
  std::vector<std::byte> clean(slot.form.bytes);
  scatter(read(slot), layout, clean.data());
  return std::equal(clean.begin(), clean.end(), slot.memory.data());
}

} // namespace postfuse::tools
