// A driver that runs out of memory or loses its device. The validation layers
// report any object that leaks, or that is freed while it is in use.

#include "Runtime/Execution/Function.h"
#include "Runtime/Fixture.h"
#include "Runtime/Vulkan/Backend.h"
#include "Runtime/Vulkan/Instance.h"

namespace postfuse::test {
namespace {

using vulkan::Instance;

/// The driver lets so many calls pass, and then fails one with `result`.
struct Fault {
  int callsBefore = -1;
  VkResult result = VK_SUCCESS;
} fault;

template <auto Member, typename Result, typename... Arguments>
void intercept(Instance &instance, Result (*function)(Arguments...)) {
  if constexpr (std::is_same_v<Result, VkResult>) {
    static decltype(function) real;
    real = function;
    instance.*Member = [](Arguments... arguments) {
      return fault.callsBefore-- == 0 ? fault.result : real(arguments...);
    };
  }
}

std::unique_ptr<Backend> createFaultyBackend() {
  auto instance = std::make_unique<Instance>();
#define POSTFUSE_INTERCEPT(name)                                               \
  intercept<&Instance::name>(*instance, instance->name);
  POSTFUSE_VULKAN_FUNCTIONS(POSTFUSE_INTERCEPT)
#undef POSTFUSE_INTERCEPT
  return vulkan::createBackend(std::move(instance), "");
}

/// Repeats `action` with one call after another failing, until it gets through.
template <typename Action> void exhaustMemoryAtEachCall(Action action) {
  for (int calls = 0;; ++calls) {
    fault = {calls, VK_ERROR_OUT_OF_DEVICE_MEMORY};
    std::string failure = failureOf(action);
    if (std::exchange(fault, {}).callsBefore >= 0) {
      EXPECT_EQ(failure, "");
      EXPECT_GT(calls, 0);
      return;
    }
    EXPECT_TRUE(contains(failure, "the device's memory is exhausted"));
  }
}

/// Has a function with a step that runs once, and its result on the CPU.
class Failure : public testing::Test {
protected:
  void SetUp() override {
    const char *driver = std::getenv("VK_ICD_FILENAMES");
    if (!driver || !*driver)
      GTEST_SKIP() << "VK_ICD_FILENAMES names no driver";
  }

  runtime::Function bind(Backend &backend) const {
    return {module.module, backend, call.arguments()};
  }

  bool computesRightly(const runtime::Function &function) const {
    tools::Call fresh = makeCall(module);
    function.run(fresh.arguments(), fresh.results());
    return fresh.readResults()[0].data == expected;
  }

  PostfuseModule module{compile(R"(
    !vector = tensor<40xi32>
    func.func @main(%x: !vector, %w: !vector {postfuse.constant}) -> !vector {
      %0 = postfuse.binary mul %w, %w : !vector, !vector -> !vector
      %1 = postfuse.binary add %x, %0 : !vector, !vector -> !vector
      return %1 : !vector
    })",
                                /*deviceCode=*/true)};
  tools::Call call = makeCall(module);
  std::vector<std::byte> expected =
      Bound(module, call.arguments()).compute(call);
};

TEST_F(Failure, OfMemoryIsAnErrorAfterWhichAllStillWorks) {
  std::unique_ptr<Backend> backend;
  exhaustMemoryAtEachCall([&] { backend = createFaultyBackend(); });
  exhaustMemoryAtEachCall(
      [&] { EXPECT_TRUE(computesRightly(bind(*backend))); });

  // One function that lives through the failures of its calls.
  runtime::Function function = bind(*backend);
  exhaustMemoryAtEachCall([&] { EXPECT_TRUE(computesRightly(function)); });
  exhaustMemoryAtEachCall([&] { EXPECT_TRUE(computesRightly(function)); });
  exhaustMemoryAtEachCall(
      [&] { function.time(call.arguments(), call.results(), 1); });

  std::shared_ptr<DeviceMemory> memory = backend->deviceMemory();
  exhaustMemoryAtEachCall([&] {
    std::shared_ptr<std::byte> block = memory->allocate(expected.size());
    std::vector<std::byte> found(expected.size());
    memory->write(block.get(), expected);
    memory->read(block.get(), found);
    EXPECT_EQ(found, expected);
  });
  EXPECT_TRUE(contains(failureOf([&] { memory->allocate(size_t{1} << 34); }),
                       "maxMemoryAllocationSize"));
}

TEST_F(Failure, OfTheDeviceIsAnErrorAfterWhichItIsOpenedAnew) {
  // A warm call resets its fence, submits and waits.
  for (int callsBefore : {1, 2}) {
    std::unique_ptr<Backend> backend = createFaultyBackend();
    runtime::Function function = bind(*backend);
    EXPECT_TRUE(computesRightly(function));
    EXPECT_EQ(vulkan::createBackend("")->deviceMemory(),
              backend->deviceMemory());

    fault = {callsBefore, VK_ERROR_DEVICE_LOST};
    EXPECT_TRUE(contains(failureOf([&] { computesRightly(function); }),
                         "the device was lost"));
    std::unique_ptr<Backend> next = vulkan::createBackend("");
    EXPECT_NE(next->deviceMemory(), backend->deviceMemory());
    EXPECT_TRUE(computesRightly(bind(*next)));
  }
}

} // namespace
} // namespace postfuse::test
