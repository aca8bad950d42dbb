#include "Support.h"

#include <optional>

namespace postfuse::api::test {
namespace {

Floats plus(Floats left, const Floats &right) {
  std::ranges::transform(left, right, left.begin(), std::plus());
  return left;
}

Floats contents(const Buffer &buffer, size_t count, size_t offset = 0) {
  Floats values(count);
  buffer.read(std::as_writable_bytes(std::span(values)), offset);
  return values;
}

/// Has a function that adds vectors, on the target of its parameter.
class Buffers : public testing::TestWithParam<const char *> {
protected:
  void SetUp() override {
    const char *driver = std::getenv("VK_ICD_FILENAMES");
    if (isOnDevice() && (!driver || !*driver))
      GTEST_SKIP() << "VK_ICD_FILENAMES names no driver";
    add = bind(sum);
  }

  static bool isOnDevice() { return GetParam() == std::string("vulkan"); }

  static Function bind(std::string_view source) {
    return compile(source, {.deviceCode = isOnDevice()})
        .bind({}, {.target = GetParam()});
  }

  Buffer place(const Floats &values) const {
    Buffer buffer = add->allocate(bytesOf(values).size());
    buffer.write(bytesOf(values));
    return buffer;
  }

  DLTensor vector(const Buffer &buffer, size_t offset = 0) const {
    return buffer.tensor(f32, shape, offset);
  }

  void run(DLTensor left, DLTensor right, DLTensor result) const {
    add->run(std::array{left, right}, {&result, 1});
  }

  static constexpr int64_t length = 333;
  std::array<int64_t, 1> shape = {length};
  Floats x = ramp(length), y = ramp(length, 1000);
  std::optional<Function> add;
};

TEST_P(Buffers, AreWrittenAndReadAtAnyOffset) {
  Buffer buffer = place({1, 2, 3, 4});
  add.reset();
  EXPECT_EQ(postfuseBufferDevice(buffer.get()).device_type,
            isOnDevice() ? kDLVulkan : kDLCPU);
  buffer.write(bytesOf(Floats{9}), 8);
  buffer.write({}, 16);
  EXPECT_EQ(contents(buffer, 3, 4), (Floats{2, 9, 4}));
  EXPECT_TRUE(fails("within the buffer's 16 bytes, got 8 bytes at offset 9",
                    [&] { contents(buffer, 2, 9); }));
  EXPECT_TRUE(fails("within", [&] { buffer.write(bytesOf(x), SIZE_MAX); }));
}

TEST_P(Buffers, MayBeEmptyButNotEndless) {
  Buffer empty = add->allocate(0);
  shape = {0};
  EXPECT_NO_THROW(run(vector(empty), vector(empty), vector(empty)));
  EXPECT_TRUE(fails("out of memory", [&] { add->allocate(SIZE_MAX); }));
}

TEST_P(Buffers, MixWithHostTensors) {
  Buffer left = place(x), right = place(y);
  for (int mix = 0; mix < 8; ++mix) {
    Floats result(length);
    Buffer output = place(result);
    run(mix & 1 ? vector(left) : tensor(x.data(), shape),
        mix & 2 ? vector(right) : tensor(y.data(), shape),
        mix & 4 ? vector(output) : tensor(result.data(), shape));
    EXPECT_EQ(mix & 4 ? contents(output, length) : result, plus(x, y)) << mix;
  }
}

TEST_P(Buffers, HoldSeveralTensorsAndLeaveTheRestAlone) {
  constexpr size_t slot = 11 * PostfuseBufferAlignment / sizeof(float);
  Floats all = ramp(3 * slot);
  Buffer buffer = place(all);
  run(vector(buffer), vector(buffer, 2 * slot * sizeof(float)),
      vector(buffer, slot * sizeof(float)));
  std::ranges::copy(plus(x, ramp(length, 2 * slot)), all.begin() + slot);
  EXPECT_EQ(contents(buffer, all.size()), all);
}

TEST_P(Buffers, AccumulateInPlaceButRefuseOtherOverlaps) {
  Buffer total = place(ramp(2 * length)), step = place(y);
  run(vector(total), vector(step), vector(total));
  run(vector(total), vector(step), vector(total));
  EXPECT_EQ(contents(total, length), plus(plus(x, y), y));
  EXPECT_TRUE(fails("result 0 overlaps argument 0", [&] {
    run(vector(total), vector(step), vector(total, PostfuseBufferAlignment));
  }));
}

TEST_P(Buffers, TakeASumPostOpInPlace) {
  constexpr int64_t extent = 37;
  Function accumulate = bind(R"(
    !square = tensor<37x37xf32>
    func.func @main(%a: !square, %sum: !square) -> !square {
      %0 = postfuse.inner_product %a, %a : !square, !square -> !square
      %1 = postfuse.binary add %0, %sum : !square, !square -> !square
      return %1 : !square
    })");
  std::array square = {extent, extent};
  Buffer ones = place(Floats(extent * extent, 1));
  Buffer total = place(ramp(extent * extent));
  DLTensor inPlace = total.tensor(f32, square);
  accumulate.run(std::array{ones.tensor(f32, square), inPlace}, {&inPlace, 1});
  EXPECT_EQ(contents(total, extent * extent), ramp(extent * extent, extent));
}

TEST_P(Buffers, PassFromOneFunctionToAnother) {
  Function pad = bind(R"(
    !padded = tensor<333xf32, #postfuse.tag<"A16a">>
    func.func @main(%x: tensor<333xf32>) -> !padded {
      %0 = postfuse.reorder %x : tensor<333xf32> -> !padded
      return %0 : !padded
    })");
  Floats expected = plus(x, y);
  expected.resize(336);
  Buffer between = place(x), padded = place(Floats(expected.size(), -1));
  run(tensor(x.data(), shape), tensor(y.data(), shape), vector(between));
  pad.run(std::array{vector(between)}, std::array{vector(padded)});
  EXPECT_EQ(contents(padded, expected.size()), expected);
}

TEST_P(Buffers, RotateThroughMoreOperandsThanPushConstantsHold) {
  constexpr int count = 20;
  std::string arguments = "%x0: !vector", body, last = "%x0";
  for (int index = 1; index < count; ++index) {
    std::string number = std::to_string(index);
    arguments.append(", %x").append(number).append(": !vector");
    body.append("%").append(number).append(" = postfuse.binary add ");
    body.append(last).append(", %x").append(number);
    body.append(" : !vector, !vector -> !vector\n");
    last = "%" + number;
  }
  Function total =
      bind("!vector = tensor<333xf32>\nfunc.func @main(" + arguments +
           ") -> !vector {\n" + body + "return " + last + " : !vector\n}");

  std::vector<Buffer> inputs;
  inputs.reserve(count);
  for (int index = 0; index < count; ++index)
    inputs.push_back(place(Floats(length, index)));
  Floats result(length);
  // Some calls repeat an earlier one, and some come after it was forgotten.
  for (int index : {1, 2, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 1, 11}) {
    total.run(std::vector(count, vector(inputs[index])),
              std::array{tensor(result.data(), shape)});
    EXPECT_EQ(result, Floats(length, count * index));
  }
}

TEST_P(Buffers, ServeConcurrentCalls) {
  Buffer shared = place(y);
  concurrently(4, [&](int thread) {
    std::array<int64_t, 1> own = {length - thread % 2};
    for (int round = 0; round < 10; ++round) {
      Floats input = ramp(own[0], 100 * thread + round);
      Buffer output = place(input);
      run(tensor(input.data(), own), shared.tensor(f32, own),
          output.tensor(f32, own));
      EXPECT_EQ(contents(output, own[0]), plus(input, y));
    }
  });
}

TEST_P(Buffers, AreCheckedOnADevice) {
  Buffer whole = place(x), output = place(x);
  auto refuses = [&](std::string_view message, DLTensor argument) {
    return fails(message,
                 [&] { run(vector(whole), argument, vector(output)); });
  };
  DLTensor foreign = tensor(y.data(), shape);
  foreign.device.device_type = kDLCUDA;
  EXPECT_TRUE(refuses("argument 1: expected host memory", foreign));
  foreign.device.device_type = kDLVulkan;
  if (!isOnDevice()) {
    EXPECT_TRUE(refuses("argument 1: expected host memory", foreign));
    return;
  }
  EXPECT_TRUE(refuses("a buffer that postfuse allocated", foreign));
  EXPECT_TRUE(refuses("a multiple of 128, got 4", vector(whole, 4)));
  EXPECT_TRUE(refuses("expected 1332 bytes in its buffer, got 1204",
                      vector(whole, PostfuseBufferAlignment)));
  DLTensor released = vector(place(y));
  EXPECT_TRUE(refuses("a buffer that postfuse allocated", released));
}

INSTANTIATE_TEST_SUITE_P(On, Buffers, testing::Values("cpu", "vulkan"),
                         [](const auto &test) { return test.param; });

} // namespace
} // namespace postfuse::api::test
