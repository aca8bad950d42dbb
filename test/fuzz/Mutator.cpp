// Nearly all changes to the bytes of a module die in the decoder. These change
// the plan instead, and so reach validation and the JIT.

#include "Forge.h"

#include "Core/File/ModuleFile.h"
#include "Core/Plan/Accesses.h"
#include "Core/Support/Error.h"

#include <algorithm>
#include <functional>
#include <random>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

namespace postfuse::fuzz {
namespace {

/// Lists the small changes that a plan allows, and makes one of them.
class Mutator {
public:
  Mutator(Plan &plan, std::mt19937 &random) : plan(plan), random(random) {}

  void mutate() {
    for (Buffer &buffer : plan.buffers)
      offer(buffer);
    for (Step &step : plan.steps)
      offer(step.kernel);
    if (!changes.empty())
      changes[below(changes.size())]();
  }

private:
  size_t below(size_t count) { return count ? random() % count : 0; }

  Size vary(const Size &size) {
    switch (below(6)) {
    case 0:
      return below(4);
    case 1:
      return size + (static_cast<int64_t>(below(5)) - 2);
    case 2:
      return size * (static_cast<int64_t>(below(6)) - 1);
    case 3:
      return int64_t{1} << below(63);
    case 4:
      return Size::symbol(below(plan.symbols.size())) - below(3);
    default:
      return below(70);
    }
  }

  void offer(Size &size) {
    changes.emplace_back([&] { size = vary(size); });
  }

  /// A number or an enum that has `count` values.
  template <typename Choice> void offer(Choice &choice, size_t count) {
    changes.emplace_back(
        [&, count] { choice = static_cast<Choice>(below(count)); });
  }

  void offer(Buffer &buffer) {
    offer(buffer.type, elementTraits.size());
    offer(buffer.constant, 2);
    offer(buffer.footprint);
    for (Size &extent : buffer.shape)
      changes.emplace_back([&] {
        extent = vary(extent);
        buffer.footprint = product(buffer.shape);
      });
  }

  void offer(Field &field, const Shape &loops) {
    offer(field.axis, loops.size());
    offer(field.unit);
    offer(field.extent);
  }

  void offer(IndexMap &map, const Shape &loops) {
    offer(map.base);
    for (Digit &digit : map.digits) {
      offer(digit.field, loops);
      offer(digit.stride);
    }
    for (Guard &guard : map.guards) {
      offer(guard.field, loops);
      offer(guard.begin);
      offer(guard.end);
    }
    if (loops.empty())
      return;
    unsigned axis = below(loops.size());
    changes.emplace_back([&, axis] {
      map.guards.push_back({{axis, 1, loops[axis]}, below(3), below(9)});
    });
    changes.emplace_back([&, axis] {
      map.digits.push_back(
          {{axis, 1 + below(3), 3}, 1, {0, Digit::outside, 1}});
    });
  }

  void offer(Kernel &kernel) {
    for (Size &loop : kernel.loops)
      offer(loop);
    offer(kernel.reducedAxes, kernel.loops.size() + 1);
    changes.emplace_back([&] { kernel.loops.push_back(vary(2)); });
    forEachAccess(kernel, [&](Access &access) {
      offer(access.buffer, plan.buffers.size());
      offer(access.type, elementTraits.size());
      offer(access.map, kernel.loops);
      if (access.indirection) {
        offer(access.indirection->stride);
        offer(access.indirection->extent);
      }
    });
    for (Store &store : kernel.stores)
      offer(store.value, kernel.program.size());
    if (kernel.program.empty())
      return;
    size_t id = below(kernel.program.size());
    offer(kernel.program[id].primitive, static_cast<size_t>(lastPrimitive) + 1);
    for (ValueId &input : kernel.program[id].inputs())
      offer(input, id);
  }

  Plan &plan;
  std::mt19937 &random;
  std::vector<std::function<void()>> changes;
};

/// Empty if `file` holds no valid plan to start from.
std::string mutatePlan(std::string_view file, std::mt19937 &random) {
  try {
    Module module = readModule(forge(file));
    do
      Mutator(module.plan, random).mutate();
    while (random() % 2);
    std::ostringstream stream;
    writeModule(module, stream);
    return std::move(stream).str();
  } catch (const Error &) {
    return "";
  }
}

} // namespace
} // namespace postfuse::fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size,
                                          size_t capacity, unsigned seed) {
  std::mt19937 random(seed);
  // The decoder gets its share too.
  if (random() % 4 != 0) {
    std::string file = postfuse::fuzz::mutatePlan(
        {reinterpret_cast<const char *>(data), size}, random);
    if (!file.empty() && file.size() <= capacity)
      return std::ranges::copy(file, data).out - data;
  }
  return LLVMFuzzerMutate(data, size, capacity);
}
