// Runs a compiled graph as hosts do: alone, in place, and from two threads.

#include "Case.h"
#include "Faults.h"

#include "Core/Support/Error.h"
#include "Runtime/Api/Targets.h"
#include "Runtime/Cpu/Backend.h"
#include "Runtime/Cpu/Isa/Isa.h"
#include "Runtime/Cpu/Threads.h"
#include "Runtime/Execution/Function.h"
#include "Support/Physical.h"
#include "ToLinalg/Runner/Route.h"

#include "llvm/Support/Process.h"

#include <atomic>
#include <future>
#include <latch>
#include <sys/mman.h>

namespace postfuse::differential {
namespace {

/// A tensor that spans more has strides that test 64-bit offsets. Only the
/// pages that hold its elements are touched.
constexpr size_t mostDenseBytes = size_t{1} << 30;

/// A tensor between guard pages. Bytes that hold no element start as ones.
class GuardedTensor {
public:
  GuardedTensor(const Plan &plan, runtime::Port port,
                std::span<const int64_t> symbols, bool atEnd)
      : form(plan, port, symbols), buffer(plan.buffers[form.buffer]),
        page(llvm::sys::Process::getPageSizeEstimate()),
        size(llvm::alignTo(form.bytes, page) + 2 * page),
        pages(static_cast<std::byte *>(
            mmap(nullptr, size, PROT_NONE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))),
        data(atEnd ? pages + size - page - form.bytes : pages + page) {
    if (pages == MAP_FAILED ||
        mprotect(pages + page, size - 2 * page, PROT_READ | PROT_WRITE) != 0)
      fail("cannot map ", size, " bytes for ", port);
    spoil();
  }
  GuardedTensor(const GuardedTensor &) = delete;
  GuardedTensor &operator=(const GuardedTensor &) = delete;
  ~GuardedTensor() { munmap(pages, size); }

  DLTensor describe() const { return form.describe(data); }
  /// Makes all bytes ones again.
  void spoil() {
    if (form.bytes <= mostDenseBytes)
      std::fill_n(data, form.bytes, std::byte{0xff});
  }
  void write(const Array &array) { tools::scatter(array, buffer.layout, data); }
  Array read() const {
    return tools::gather(buffer.type, form.extents, buffer.layout, data);
  }

  /// The values, if the padding between them is all zero.
  Array readResult() const {
    Array array = read();
    if (buffer.layout.blocks.empty())
      return array;
    std::vector<std::byte> clean(form.bytes);
    tools::scatter(array, buffer.layout, clean.data());
    if (!std::equal(clean.begin(), clean.end(), data))
      fail("the padding of a result is not zero");
    return array;
  }

  /// Whether `result` could be given this tensor's memory.
  bool canHold(const GuardedTensor &result) const {
    return !buffer.constant && form.bytes > 0 &&
           buffer.type == result.buffer.type &&
           form.extents == result.form.extents &&
           buffer.layout == result.buffer.layout;
  }

private:
  runtime::TensorForm form;
  const Buffer &buffer;
  size_t page;
  size_t size;
  std::byte *pages;
  std::byte *data;
};

using Tensors = std::vector<std::shared_ptr<GuardedTensor>>;

std::vector<DLTensor> describe(const Tensors &tensors) {
  std::vector<DLTensor> described;
  for (const auto &tensor : tensors)
    described.push_back(tensor->describe());
  return described;
}

/// The tensors of one call, each against the guard page after or before it.
struct Call {
  Call(const Case &test, const Plan &plan, bool atEnd = true) : test(test) {
    std::vector<int64_t> symbols = solveSymbols(plan, test.arguments);
    auto add = [&](Tensors &tensors, bool isResult) {
      runtime::Port port = {isResult, static_cast<unsigned>(tensors.size())};
      return tensors.emplace_back(
          std::make_shared<GuardedTensor>(plan, port, symbols, atEnd));
    };
    for (const Array &argument : test.arguments)
      add(arguments, /*isResult=*/false)->write(argument);
    while (results.size() < plan.results.size())
      add(results, /*isResult=*/true);
  }

  void run(const runtime::Function &function) const {
    function.run(describe(arguments), describe(results));
  }

  std::vector<Array> check() const {
    std::vector<Array> found;
    for (const auto &result : results)
      found.push_back(result->readResult());
    test.check(found);
    for (auto [index, tensor, array] :
         llvm::enumerate(arguments, test.arguments))
      if (!llvm::is_contained(results, tensor) &&
          tensor->read().data != array.data)
        fail("argument ", index, " was overwritten");
    return found;
  }

  const Case &test;
  Tensors arguments;
  Tensors results;
};

/// A result in the memory of an argument is either right or refused.
void checkInPlace(Case &test, const Plan &plan,
                  const runtime::Function &function) {
  const Call apart(test, plan);
  for (auto [resultIndex, result] : llvm::enumerate(apart.results))
    for (auto [argumentIndex, argument] : llvm::enumerate(apart.arguments)) {
      if (!argument->canHold(*result))
        continue;
      Call call(test, plan);
      call.results[resultIndex] = call.arguments[argumentIndex];
      try {
        call.run(function);
        call.check();
        test.events.insert("in-place made");
      } catch (const Error &error) {
        if (!llvm::StringRef(error.what()).contains(" overlaps argument "))
          fail("with result ", resultIndex, " in argument ", argumentIndex,
               ", ", error.what());
        test.events.insert("in-place declined");
      }
    }
}

/// Another thread calls the function meanwhile. It has other arguments, or it
/// would leave the right values in any memory that the calls wrongly share.
void checkConcurrentCalls(const Case &test, const Plan &plan,
                          const runtime::Function &function) {
  constexpr int mostOtherCalls = 50;
  const Call call(test, plan, /*atEnd=*/false);
  const Call otherCall(test, plan, /*atEnd=*/false);
  // An integer may be an index, which has to stay in range.
  const bool hasIndices = !plan.checks.empty() ||
                          llvm::any_of(plan.symbols, [](const Symbol &each) {
                            return std::holds_alternative<ArgumentValue>(each);
                          });
  for (auto [argument, buffer] : llvm::zip(otherCall.arguments, plan.arguments))
    if (!hasIndices || isFloat(plan.buffers[buffer].type))
      argument->spoil();

  std::latch started(1);
  std::atomic<bool> finished = false;
  std::future<void> other = std::async(std::launch::async, [&] {
    started.count_down();
    for (int count = 0; count < mostOtherCalls && (count == 0 || !finished);
         ++count)
      otherCall.run(function);
  });
  started.wait();
  call.run(function);
  finished = true;
  other.get();
  call.check();
}

/// How a host calls a function matters to the runtime and the launches, and not
/// to the instruction set, so it is `varied` on one back end of a kind.
std::vector<Array> checkOn(Case &test,
                           const std::shared_ptr<const Module> &module,
                           Backend &backend, bool varied) {
  try {
    Call call(test, module->plan);
    runtime::Function function(module, backend, describe(call.arguments));
    call.run(function);
    std::vector<Array> found = call.check();
    if (varied) {
      checkInPlace(test, module->plan, function);
      checkConcurrentCalls(test, module->plan, function);
    }
    return found;
  } catch (const Error &error) {
    fail("on ", backend.describe(), ", ", error.what());
  }
}

constexpr size_t severalThreads = 3;

/// The last has several threads.
std::vector<std::unique_ptr<Backend>> createX86Backends() {
  std::vector<std::unique_ptr<Backend>> backends;
  std::set<std::string> levels = {
      backends
          .emplace_back(runtime::createBackend({.threads = severalThreads}))
          ->describe()};
  for (const char *isa : {"avx512-vnni", "avx512", "avx2-vnni", "avx2"}) {
    auto backend = runtime::createBackend({.isa = isa, .threads = 1});
    if (levels.insert(backend->describe()).second)
      backends.insert(backends.begin(), std::move(backend));
  }
  return backends;
}

/// To this one any tensor is large, so it runs tile by tile wherever it can.
std::unique_ptr<Backend> createTilingBackend(size_t threads) {
  cpu::Target tiny = cpu::hostTarget();
  tiny.tileRows = 1;
  tiny.level2Bytes = 64;
  tiny.level3Bytes = 0;
  tiny.resultsWorthAnInstruction = 0;
  return runtime::createCpuBackend(tiny, runtime::sharedPool(threads));
}

/// Tiles differ with the number of threads, and even an approximation may not.
void checkTiled(Case &test, const std::shared_ptr<const Module> &module) {
  static const std::unique_ptr<Backend> alone = createTilingBackend(1);
  static const std::unique_ptr<Backend> shared =
      createTilingBackend(severalThreads);
  try {
    const std::vector<Array> first =
        checkOn(test, module, *alone, /*varied=*/false);
    if (!areSame(first, checkOn(test, module, *shared, /*varied=*/true)))
      fail("the results depend on the number of threads");
  } catch (const Error &error) {
    fail("with a tiny cache, ", error.what());
  }
}

} // namespace

void checkX86(Case &test) {
  static const std::vector<std::unique_ptr<Backend>> backends =
      createX86Backends();
  auto module =
      std::make_shared<Module>(Compiler::compile(test.imported, test.options));
  plantFaultInPlan(*module, test.variation.fault);
  std::optional<GuardPages> guard;
  if (test.variation.guard)
    guard.emplace(*test.variation.guard);
  for (const auto &backend : backends)
    checkOn(test, module, *backend, /*varied=*/backend == backends.back());
  checkTiled(test, module);
}

void checkVulkan(Case &test) {
  // It is never destroyed: the driver may be unloaded first at the exit.
  static Backend *const backend =
      runtime::createBackend({.target = "vulkan"}).release();
  CompileOptions options = test.options;
  options.deviceCode = true;
  auto module =
      std::make_shared<Module>(Compiler::compile(test.imported, options));
  if (!test.variation.fault.empty())
    plantFaultInShaders(*module);
  try {
    checkOn(test, module, *backend, /*varied=*/true);
  } catch (const Error &error) {
    if (!llvm::StringRef(error.what()).contains(" differs at "))
      throw;
    test.excuseSubnormals();
    checkOn(test, module, *backend, /*varied=*/true);
    test.flushed.clear();
    test.events.insert("vulkan excused: a device may flush subnormals");
  }
}

void checkLinalg(Case &test) {
  testing::LinalgRoute route(test.imported, test.options);
  if (!test.variation.fault.empty())
    plantFaultInLinalg(route.lowered());
  using enum llvm::CodeGenOptLevel;
  test.check(std::move(route).run(test.arguments,
                                  test.variation.optimizes ? Default : None));
}

} // namespace postfuse::differential
