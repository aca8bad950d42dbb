#include "Fixture.h"

#include "Core/File/ModuleFile.h"

#include <cstring>

namespace postfuse::test {
namespace {

constexpr std::string_view layouts = R"(
!nhwc = tensor<2x3x4x5xi8, #postfuse.tag<"nhwc">>
!blocked = tensor<2x3x4x5xf8E4M3FN, #postfuse.tag<"nChw16c">>
func.func @main(%x: !nhwc) -> !blocked {
  %0 = postfuse.reorder %x : !nhwc -> !blocked
  return %0 : !blocked
})";

TEST(Api, DescribesTheSignature) {
  PostfuseModule module(compile(twoLayers));
  EXPECT_EQ(postfuseArgumentCount(&module), 4);
  EXPECT_EQ(postfuseResultCount(&module), 1);
  const PostfuseTensorInfo *source = postfuseArgumentInfo(&module, 0);
  EXPECT_EQ(Extents(source->shape, source->shape + source->rank),
            (Extents{-1, 96}));
  EXPECT_EQ(source->dtype.code, kDLFloat);
  EXPECT_STREQ(source->layout, "");
  EXPECT_FALSE(source->isConstant);
  EXPECT_TRUE(postfuseArgumentInfo(&module, 1)->isConstant);
  EXPECT_FALSE(postfuseArgumentInfo(&module, 4));
  EXPECT_FALSE(postfuseResultInfo(&module, 1));
}

TEST(Api, GivesTheShapeOfADynamicResult) {
  PostfuseModule module(compile(twoLayers));
  tools::Call call = makeCall(module, 9);
  Bound function(module, call.arguments());
  std::vector<DLTensor> arguments = copyOf(call.arguments());
  arguments[0].data = nullptr;
  Extents shape(2);
  Extents strides(2);
  size_t bytes;
  auto ask = [&](size_t index) {
    return take(postfuseResultShape(function.get(), arguments.data(), 4, index,
                                    shape.data(), strides.data(), &bytes));
  };
  EXPECT_EQ(ask(0), "");
  EXPECT_EQ(shape, (Extents{9, 40}));
  EXPECT_EQ(strides, (Extents{40, 1}));
  EXPECT_EQ(bytes, 9 * 40 * sizeof(float));
  EXPECT_EQ(ask(1), "expected the number of a result, below 1, got 1");
}

TEST(Api, NamesWhatIsWrongWithATensor) {
  PostfuseModule module(compile(twoLayers));
  tools::Call call = makeCall(module, 9);
  Bound function(module, call.arguments());
  Extents narrow = {9, 95};
  Extents negative = {-1, 96};
  Extents transposed = {1, 9};
  auto runWith = [&](auto change) {
    function.compute(call); // A warm context must not let it pass.
    std::vector<DLTensor> arguments = copyOf(call.arguments());
    std::vector<DLTensor> results = copyOf(call.results());
    change(arguments[0], results[0]);
    return function.run(arguments, results);
  };
  EXPECT_EQ(runWith([](auto &x, auto &) { x.dtype = {kDLBfloat, 16, 1}; }),
            "argument 0: expected type f32, got bf16");
  EXPECT_EQ(runWith([](auto &x, auto &) { x.dtype.lanes = 4; }),
            "argument 0: expected type f32, got {code 2, bits 32, lanes 4}");
  EXPECT_EQ(runWith([&](auto &x, auto &) { x.shape = narrow.data(); }),
            "argument 0: expected shape ?x96, got 9x95");
  EXPECT_EQ(runWith([&](auto &x, auto &) { x.shape = negative.data(); }),
            "argument 0: expected shape ?x96, got -1x96");
  EXPECT_EQ(runWith([](auto &x, auto &) { x.ndim = 1; }),
            "argument 0: expected shape ?x96, got 9");
  EXPECT_EQ(runWith([](auto &x, auto &) { x.shape = nullptr; }),
            "argument 0: expected a shape, got a null pointer");
  EXPECT_EQ(runWith([&](auto &x, auto &) { x.strides = transposed.data(); }),
            "argument 0: expected strides [96, 1], got [1, 9]");
  EXPECT_EQ(runWith([](auto &x, auto &) { x.device.device_type = kDLCUDA; }),
            "argument 0: expected host memory (kDLCPU), got device type 2");
  EXPECT_EQ(runWith([](auto &x, auto &) { x.data = nullptr; }),
            "argument 0: expected 3456 bytes of data, got a null pointer");
  EXPECT_EQ(runWith([&](auto &, auto &y) { y.shape = narrow.data(); }),
            "result 0: expected shape 9x40, got 9x95");
  EXPECT_EQ(function.run(call.arguments().first(1), call.results()),
            "expected 4 arguments, got 1");
  EXPECT_EQ(function.run(call.arguments(), {}), "expected 1 result, got 0");
}

TEST(Api, LayoutsTravelAsStridesOrAsPhysicalBytes) {
  PostfuseModule module(compile(layouts));
  EXPECT_STREQ(postfuseArgumentInfo(&module, 0)->layout, "acdb");
  EXPECT_STREQ(postfuseResultInfo(&module, 0)->layout, "aBcd16b");
  EXPECT_EQ(postfuseResultInfo(&module, 0)->dtype.code, PostfuseCodeFloat8E4M3);

  tools::Call call = makeCall(module);
  Bound function(module, {});
  DLTensor source = call.arguments()[0];
  DLTensor result = call.results()[0];
  source.dtype.code = kDLUInt; // It is signless.
  EXPECT_EQ(function.run({&source, 1}, {&result, 1}), "");
  EXPECT_TRUE(call.hasCleanPadding(0));

  result.strides = source.strides;
  EXPECT_TRUE(contains(function.run({&source, 1}, {&result, 1}),
                       "result 0: expected no strides"));
  source.strides = nullptr;
  EXPECT_EQ(function.run({&source, 1}, call.results()),
            "argument 0: expected strides [60, 1, 15, 3], got none");
}

TEST(Api, HonoursByteOffsetsAndEmptyTensors) {
  PostfuseModule module(compile(twoLayers));
  tools::Call call = makeCall(module, 2);
  Bound function(module, call.arguments());
  std::vector<std::byte> both = function.compute(call);

  tools::Call single = makeCall(module, 1);
  std::vector<DLTensor> arguments = copyOf(single.arguments());
  arguments[0].data = call.arguments()[0].data;
  arguments[0].byte_offset = 96 * sizeof(float);
  EXPECT_EQ(function.run(arguments, single.results()), "");
  EXPECT_EQ(single.readResults()[0].data,
            std::vector(both.begin() + both.size() / 2, both.end()));

  tools::Call empty = makeCall(module, 0);
  arguments = copyOf(empty.arguments());
  DLTensor result = empty.results()[0];
  arguments[0].data = result.data = nullptr;
  EXPECT_EQ(function.run(arguments, {&result, 1}), "");
}

TEST(Api, NeedsNothingOfTheCallerAfterLoadAndBind) {
  PostfuseModule original(compile(twoLayers));
  tools::Call call = makeCall(original, 5);
  std::vector<std::byte> expected =
      Bound(original, call.arguments()).compute(call);

  std::ostringstream stream;
  writeModule(*original.module, stream);
  std::string misaligned = " " + stream.str();
  PostfuseModule *loaded;
  ASSERT_EQ(
      take(postfuseLoadMemory(&misaligned[1], misaligned.size() - 1, &loaded)),
      "");
  misaligned.assign(misaligned.size(), '\xff');
  Bound function(*loaded, call.arguments());
  postfuseReleaseModule(loaded);
  for (const DLTensor &constant : call.arguments().subspan(1))
    std::memset(constant.data, 0xff, constant.shape[0] * sizeof(float));

  std::vector<DLTensor> arguments(4);
  arguments[0] = call.arguments()[0];
  EXPECT_EQ(function.run(arguments, call.results()), "");
  EXPECT_EQ(call.readResults()[0].data, expected);
}

TEST(Api, BindsConstantsOfDynamicShape) {
  PostfuseModule module(compile(R"(
    func.func @main(%x: tensor<?x?xi8>, %w: tensor<?x?xi8> {postfuse.constant})
        -> tensor<?x?xi32> {
      %0 = postfuse.inner_product %x, %w
          : tensor<?x?xi8>, tensor<?x?xi8> -> tensor<?x?xi32>
      return %0 : tensor<?x?xi32>
    })"));
  tools::Call call = makeCall(module, 3);
  Bound function(module, call.arguments());
  function.compute(call);
  auto *x = static_cast<int8_t *>(call.arguments()[0].data);
  auto *w = static_cast<int8_t *>(call.arguments()[1].data);
  EXPECT_EQ(tools::valueAt(call.readResults()[0], 1),
            x[0] * w[3] + x[1] * w[4] + x[2] * w[5]);

  tools::Call deeper = makeCall(module, 4);
  EXPECT_TRUE(contains(function.run(deeper.arguments(), deeper.results()),
                       "argument 0: expected 3 along axis 1, got shape 4x4"));
}

TEST(Api, ReadsOptionsOfOtherReleases) {
  PostfuseModule module(compile(layouts));
  auto bindWith = [&](const PostfuseOptions &options) {
    PostfuseFunction *function;
    std::string message =
        take(postfuseBind(&module, &options, nullptr, 0, &function));
    EXPECT_EQ(function == nullptr, !message.empty());
    postfuseReleaseFunction(function);
    return message;
  };
  EXPECT_EQ(bindWith({.size = offsetof(PostfuseOptions, isa), .isa = "unread"}),
            "");
  struct {
    PostfuseOptions known;
    size_t added;
  } newer = {{.size = sizeof newer}, 0};
  EXPECT_EQ(bindWith(newer.known), "");
  newer.added = 1;
  EXPECT_TRUE(contains(bindWith(newer.known), "does not know"));
  EXPECT_TRUE(contains(bindWith({}), "`size`"));
  EXPECT_EQ(bindWith({sizeof(PostfuseOptions), "tpu"}),
            "expected the target cpu or vulkan, got 'tpu'");
  EXPECT_TRUE(
      contains(bindWith({sizeof(PostfuseOptions), "cpu", "sse"}), "sse"));
}

TEST(Api, RefusesNullPointers) {
  PostfuseModule *module;
  PostfuseFunction *function;
  EXPECT_TRUE(contains(take(postfuseLoadFile(nullptr, &module)), "`path`"));
  EXPECT_TRUE(contains(take(postfuseLoadFile("x", nullptr)), "`module`"));
  EXPECT_TRUE(
      contains(take(postfuseLoadMemory(nullptr, 9, &module)), "`bytes`"));
  EXPECT_TRUE(contains(
      take(postfuseBind(nullptr, nullptr, nullptr, 0, &function)), "`module`"));
  EXPECT_TRUE(contains(take(postfuseRun(nullptr, nullptr, 0, nullptr, 0)),
                       "`function`"));
}

} // namespace
} // namespace postfuse::test
