// The input is a .pfm file, whose sizes and checksums are put right as a forger
// would. A small plan that passes validation then runs on the CPU, with all
// the memory that generated code touches against guard pages.

#include "Forge.h"
#include "Target.h"

#include "Core/File/ModuleFile.h"
#include "Core/File/ReadFile.h"
#include "Core/Support/AlignedMemory.h"
#include "Core/Support/Error.h"
#include "Runtime/Cpu/Backend.h"
#include "Runtime/Cpu/Isa/Isa.h"
#include "Runtime/Cpu/Threads.h"
#include "Runtime/Execution/Function.h"

#include <algorithm>
#include <random>

namespace postfuse::fuzz {
namespace {

using Random = std::mt19937_64;

/// The most bytes in a buffer, and iterations of a kernel, that are run.
constexpr int64_t mostWork = 1 << 20;
constexpr int64_t largestDynamicExtent = 20;

/// Symbols for a call in which each dynamic extent is `extent`.
std::vector<int64_t> chooseSymbols(const Plan &plan, int64_t extent) {
  std::vector<int64_t> guess(plan.symbols.size(), extent);
  std::vector<Extents> arguments;
  arguments.reserve(plan.arguments.size());
  for (unsigned buffer : plan.arguments)
    arguments.push_back(extentsOf(plan.buffers[buffer], guess));
  return solveSymbols(plan, arguments);
}

void refuseIfLarge(const Plan &plan, std::span<const int64_t> symbols) {
  for (const Buffer &buffer : plan.buffers)
    if (bytesOf(buffer, symbols) > mostWork)
      fail("a buffer is too large to run");
  for (const Step &step : plan.steps) {
    Size iterations = 1;
    for (const Size &loop : step.kernel.loops)
      iterations = iterations * std::max<int64_t>(loop.evaluate(symbols), 1);
    if (iterations.constant() > mostWork)
      fail("a kernel is too long to run");
  }
}

/// Moves the literals out of the file, where they lie side by side.
void separateLiterals(Plan &plan) {
  for (Buffer &buffer : plan.buffers)
    if (buffer.role == Buffer::Role::Literal)
      buffer.literal = copyBytes(buffer.literal.bytes);
}

/// The arguments or the results of a call. They hold random bits, so that the
/// indices of a gather are wild.
class RandomTensors {
public:
  void add(runtime::TensorForm form, Random &random) {
    std::span bytes(memory.emplace_back(form.bytes).data(), form.bytes);
    std::ranges::generate(bytes,
                          [&] { return static_cast<std::byte>(random()); });
    tensors.push_back(
        forms.emplace_back(std::move(form)).describe(bytes.data()));
  }

  std::vector<DLTensor> tensors;

private:
  std::list<runtime::TensorForm> forms;
  std::vector<AlignedMemory> memory;
};

} // namespace

void exercise(std::string_view input) {
  auto module = std::make_shared<Module>(readModule(forge(input)));
  Plan &plan = module->plan;
  Random random(XXH3_64bits(input.data(), input.size()));
  std::vector<int64_t> symbols =
      chooseSymbols(plan, random() % (largestDynamicExtent + 1));
  refuseIfLarge(plan, symbols);

  auto backend =
      runtime::createCpuBackend(cpu::hostTarget(), runtime::sharedPool(1));
  for (auto side : {GuardPages::Side::Start, GuardPages::Side::End}) {
    GuardPages guard(side);
    separateLiterals(plan);
    RandomTensors arguments, results;
    for (unsigned index = 0; index < plan.arguments.size(); ++index)
      arguments.add({plan, {.index = index}, symbols}, random);
    for (unsigned index = 0; index < plan.results.size(); ++index)
      results.add({plan, {.isResult = true, .index = index}, symbols}, random);
    runtime::Function(module, *backend, arguments.tensors)
        .run(arguments.tensors, results.tensors);
  }
}

} // namespace postfuse::fuzz
