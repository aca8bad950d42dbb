#include "Fixture.h"
#include "Runtime/Vulkan/Backend.h"

#include <malloc.h>

static std::atomic<size_t> allocations;

void *operator new(size_t bytes) {
  ++allocations;
  if (void *memory = std::malloc(bytes))
    return memory;
  throw std::bad_alloc();
}
// A sanitizer's version of this one would not go through ours.
void *operator new(size_t bytes, const std::nothrow_t &) noexcept {
  ++allocations;
  return std::malloc(bytes);
}
void operator delete(void *memory) noexcept { std::free(memory); }
void operator delete(void *memory, size_t) noexcept { std::free(memory); }

namespace postfuse::test {
namespace {

size_t heapBytes() {
  struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

TEST(Allocation, NoneAfterWarmUpEvenIfShapesAlternate) {
  PostfuseModule module(compile(twoLayers));
  std::array calls = {makeCall(module, 1), makeCall(module, 300),
                      makeCall(module, 17)};
  Bound function(module, calls[0].arguments(), {.threads = 2});
  auto runEach = [&] {
    for (const tools::Call &call : calls) {
      size_t bytes;
      EXPECT_FALSE(postfuseResultShape(function.get(), call.arguments().data(),
                                       call.arguments().size(), 0, nullptr,
                                       nullptr, &bytes));
      EXPECT_TRUE(function.run(call.arguments(), call.results()).empty());
    }
  };
  runEach();
  size_t countBefore = allocations;
  size_t bytesBefore = heapBytes();
  runEach();
  runEach();
  EXPECT_EQ(allocations, countBefore);
  EXPECT_EQ(heapBytes(), bytesBefore);
}

TEST(Allocation, NoneInAWarmCallOnVulkan) {
  if (std::string absent = failureOf([] { vulkan::createBackend(""); });
      !absent.empty())
    GTEST_SKIP() << absent;
  PostfuseModule module(compile(twoLayers, /*deviceCode=*/true));
  tools::Call call = makeCall(module, 3);
  Bound function(module, call.arguments(), {.target = "vulkan"});
  PostfuseBuffer *buffer;
  ASSERT_EQ(take(postfuseAllocateBuffer(function.get(), 3 * 40 * sizeof(float),
                                        &buffer)),
            "");
  DLTensor onDevice = call.results()[0];
  onDevice.data = postfuseBufferData(buffer);
  onDevice.device = postfuseBufferDevice(buffer);
  auto runBoth = [&] {
    EXPECT_TRUE(function.run(call.arguments(), call.results()).empty());
    EXPECT_TRUE(function.run(call.arguments(), {&onDevice, 1}).empty());
  };
  runBoth();
  size_t countBefore = allocations;
  runBoth();
  EXPECT_EQ(allocations, countBefore);
  postfuseReleaseBuffer(buffer);
}

TEST(Allocation, EqualWeightsArePackedOnce) {
  constexpr size_t weightBytes = size_t{256} * 256 * sizeof(int32_t);
  const auto layers = [](const std::string &rows, const std::string &weight) {
    const std::string x = "tensor<" + rows + "x256xi32>";
    const std::string types = " : " + x + ", tensor<256x256xi32> -> " + x;
    return compile("func.func @main(%x: " + x + ") -> " + x + " {" +
                   "%v = arith.constant dense<\"0x" +
                   std::string(2 * weightBytes - 1, '1') + weight +
                   "\"> : tensor<256x256xi32>" +
                   " %0 = postfuse.inner_product %x, %v" + types +
                   " %1 = postfuse.inner_product %0, %v" + types +
                   " return %1 : " + x + "}");
  };
  std::deque<Bound> functions;
  const auto bytesToBind = [&](const Module &contents) {
    const PostfuseModule module(contents);
    const size_t before = heapBytes();
    functions.emplace_back(module, std::span<const DLTensor>());
    // The function may reuse small blocks that the compiler had freed.
    return heapBytes() - before + weightBytes / 2;
  };
  const size_t first = bytesToBind(layers("3", "2"));
  if (heapBytes() == 0)
    GTEST_SKIP() << "a sanitizer has replaced the heap";
  EXPECT_EQ(first / weightBytes, 1);
  EXPECT_EQ(bytesToBind(layers("?", "2")) / weightBytes, 0);
  EXPECT_EQ(bytesToBind(layers("3", "4")) / weightBytes, 1);
}

TEST(Allocation, PackedLiteralsAreFreedWithTheirModule) {
  auto module = std::make_unique<PostfuseModule>(compile(R"(
    func.func @main(%x: tensor<1x4xui8>) -> tensor<1x2xi32> {
      %w = arith.constant dense<[[1, 2, 3, 4], [5, 6, 7, 8]]> : tensor<2x4xi8>
      %0 = postfuse.inner_product %x, %w
          : tensor<1x4xui8>, tensor<2x4xi8> -> tensor<1x2xi32>
      return %0 : tensor<1x2xi32>
    })"));
  std::weak_ptr<const void> literal;
  for (const Buffer &buffer : module->module->plan.buffers)
    if (buffer.role == Buffer::Role::Literal)
      literal = buffer.literal.owner;
  Bound function(*module, {});
  EXPECT_FALSE(literal.expired());
  module.reset();
  EXPECT_TRUE(literal.expired());
}

} // namespace
} // namespace postfuse::test
