#include "Pages.h"
#include "Support.h"

#include <fcntl.h>
#include <fstream>
#include <map>
#include <optional>

namespace postfuse::api::test {
namespace {

/// Converts the resource `values`, of the given type, to four floats.
Floats convert(const std::string &type, const std::vector<uint8_t> &bytes) {
  std::string source = "func.func @main() -> tensor<2x2xf32> {\n"
                       "%c = arith.constant dense_resource<values> : " +
                       type + "\n%0 = postfuse.reorder %c : " + type +
                       " -> tensor<2x2xf32>\nreturn %0 : tensor<2x2xf32>\n}";
  return evaluate(
      compile(source, {.resources = {{"values", bytesOf(bytes)}}}).bind(), {},
      {});
}

/// How much of the mapping at `start` counts as the process's memory.
int64_t residentKilobytes(const void *start) {
  std::ostringstream range;
  range << std::hex << reinterpret_cast<uintptr_t>(start) << '-';
  std::ifstream mappings("/proc/self/smaps");
  std::string word;
  while (mappings >> word && !word.starts_with(range.str()))
    ;
  while (mappings >> word && word != "Rss:")
    ;
  int64_t kilobytes = -1;
  mappings >> kilobytes;
  return kilobytes;
}

TEST(Resources, AreNotReadByTheCompiler) {
  FencedBytes weights(64 * 64 * sizeof(float));
  weights.forbid();
  for (bool deviceCode : {false, true})
    EXPECT_EQ(
        compile(product(64, 64), {.deviceCode = deviceCode,
                                  .resources = {{"weights", weights.bytes}}})
            .kernelCount(),
        1u);
}

TEST(Resources, NeedNoAlignment) {
  Floats weights = ramp(4);
  std::vector<std::byte> shifted(1 + bytesOf(weights).size());
  std::ranges::copy(bytesOf(weights), shifted.begin() + 1);
  Module module = compile(
      product(2, 2), {.resources = {{"weights", bytesOf(shifted).subspan(1)}}});
  EXPECT_EQ(evaluate(module.bind(), {1, 2}, {{10, 1}}), (Floats{1, 23}));
}

TEST(Resources, TakeNarrowTypesAndLayouts) {
  Floats expected = {1, -1, 7, -8};
  EXPECT_EQ(convert("tensor<2x2xi4>", {0xF1, 0x87}), expected);
  EXPECT_EQ(convert("tensor<2x2xi4>", {1, 0xFF, 7, 8}), expected);
  EXPECT_EQ(convert(R"(tensor<2x2xi4, #postfuse.tag<"ba">>)", {0xF1, 0x87}),
            expected);
  EXPECT_EQ(convert(R"(tensor<2x2xui8, #postfuse.tag<"aB8b">>)", {1, 2, 3, 4}),
            ramp(4, 1));
  EXPECT_EQ(convert("tensor<2x2xi1>", {0, 1, 2, 255}), (Floats{0, 1, 1, 1}));
}

TEST(Resources, AreReleasedWhenTheLastUserGoes) {
  constexpr std::string_view source = R"(
    func.func @main(%x: tensor<1x2xf32>) -> tensor<1x2xf32> {
      %w = arith.constant dense_resource<packed> : tensor<2x2xf32>
      %b = arith.constant dense_resource<read> : tensor<1x2xf32>
      %0 = postfuse.inner_product %x, %w
          : tensor<1x2xf32>, tensor<2x2xf32> -> tensor<1x2xf32>
      %1 = postfuse.binary add %0, %b
          : tensor<1x2xf32>, tensor<1x2xf32> -> tensor<1x2xf32>
      return %1 : tensor<1x2xf32>
    })";
  std::map<std::string, std::weak_ptr<Floats>> lent;
  auto lend = [&](const std::string &name, Floats values) {
    auto owner = std::make_shared<Floats>(std::move(values));
    lent[name] = owner;
    return Resource{name, bytesOf(*owner), owner};
  };
  std::optional module = compile(
      source, {.resources = {lend("packed", ramp(4)), lend("read", {100, 200}),
                             lend("unused", {0})}});
  EXPECT_TRUE(lent["unused"].expired());
  std::optional function = module->bind();
  EXPECT_FALSE(lent["packed"].expired());
  module.reset();
  EXPECT_TRUE(lent["packed"].expired());
  EXPECT_FALSE(lent["read"].expired());
  EXPECT_EQ(evaluate(*function, {1, 2}, {{10, 1}}), (Floats{101, 223}));
  function.reset();
  EXPECT_TRUE(lent["read"].expired());
}

TEST(Resources, AreReleasedAfterEachError) {
  auto owner = std::make_shared<Floats>(2);
  Resource weights = {"weights", bytesOf(*owner), owner};
  auto refuses = [&](std::string_view message, const std::string &source,
                     const std::vector<Resource> &resources) {
    return fails(message, [&] { compile(source, {.resources = resources}); });
  };
  EXPECT_TRUE(refuses("expected 16 bytes in the resource 'weights', got 8",
                      product(2, 2), {weights}));
  EXPECT_TRUE(refuses("expected data for the resource 'weights'", product(1, 2),
                      {{"other", weights.data, owner}}));
  EXPECT_TRUE(refuses("one resource named 'weights'", product(1, 2),
                      {weights, weights, weights}));
  EXPECT_TRUE(refuses("from both", product(1, 2) + R"(
    {-# dialect_resources: {builtin: {weights: "0x040000000000000000000000"}} #-})",
                      {weights}));
  EXPECT_TRUE(refuses("nonsense", "nonsense", {weights}));
  weights = {};
  EXPECT_EQ(owner.use_count(), 1);
}

TEST(Resources, GiveBackThePagesOfAFileOncePacked) {
  constexpr int64_t extent = 512;
  Folder folder;
  Floats ones(extent * extent, 1);
  size_t size = bytesOf(ones).size();
  std::ofstream(folder.path / "weights", std::ios::binary)
      .write(reinterpret_cast<const char *>(ones.data()), size);
  int file = open((folder.path / "weights").c_str(), O_RDONLY);
  std::shared_ptr<void> mapping(
      mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0),
      [size](void *start) { munmap(start, size); });
  close(file);
  std::span bytes(static_cast<const std::byte *>(mapping.get()), size);

  for (bool isFileMapped : {true, false}) {
    Module module =
        compile(product(extent, extent),
                {.resources = {{"weights", bytes, mapping, isFileMapped,
                                /*isImmutable=*/true}}});
    // The second time, the pages come back from the file.
    for (int time = 0; time < 2; ++time) {
      Function function = module.bind();
      EXPECT_EQ(residentKilobytes(bytes.data()) == 0, isFileMapped);
      EXPECT_EQ(evaluate(function, {1, extent}, {Floats(extent, 1)}),
                Floats(extent, extent));
    }
  }
}

TEST(GuardPages, NoCallReadsOrWritesPastItsTensors) {
  for (int64_t extent : {1, 7, 17, 65}) {
    FencedBytes weights(bytesOf(Floats(extent * extent, 1)));
    Function function = compile(product(extent, extent),
                                {.resources = {{"weights", weights.bytes}}})
                            .bind();
    for (int64_t rows : {1, 5, 13}) {
      std::array shape = {rows, extent};
      FencedBytes source(bytesOf(Floats(rows * extent, 1)));
      FencedBytes result(source.bytes.size());
      function.run(std::array{tensor(source.bytes.data(), f32, shape)},
                   std::array{tensor(result.bytes.data(), f32, shape)});
      EXPECT_TRUE(std::ranges::equal(result.bytes,
                                     bytesOf(Floats(rows * extent, extent))));
    }
  }
}

} // namespace
} // namespace postfuse::api::test
