#include "Support.h"

#include <csignal>
#include <fstream>
#include <sys/resource.h>

namespace postfuse::api::test {
namespace {

namespace fs = std::filesystem;
using Numbers = std::vector<int64_t>;

constexpr std::string_view shifted = R"(
func.func @layer(%x: tensor<2x8xui8> {postfuse.name = "pixels"},
                 %w: tensor<3x8xi8> {postfuse.constant})
    -> (tensor<2x3xi8> {postfuse.name = "scores"}) {
  %0 = postfuse.inner_product %x, %w
      : tensor<2x8xui8>, tensor<3x8xi8> -> tensor<2x3xi32>
  %1 = postfuse.shift right %0 by 4 : tensor<2x3xi32>
  %2 = postfuse.reorder %1 : tensor<2x3xi32> -> tensor<2x3xi8>
  return %2 : tensor<2x3xi8>
})";

Numbers stridesOf(const PostfuseTensorInfo &info) {
  return {info.strides, info.strides + (info.strides ? info.rank : 0)};
}

TEST(Signature, HasSignsStridesAndSizes) {
  Module module = compile(R"(
    func.func @main(%a: tensor<2x?x5xi8>, %b: tensor<3xui4>,
                    %c: tensor<2x3x4x5xf32, #postfuse.tag<"nhwc">>,
                    %d: tensor<2x3xf32, #postfuse.strides<8, 2>>,
                    %e: tensor<2x3xf32, #postfuse.tag<"aB8b">>, %f: tensor<i1>) {
      return
    })");
  std::vector<PostfuseTensorInfo> all = module.arguments();
  std::vector<Numbers> strides = {{-1, 5, 1}, {1}, {60, 1, 15, 3},
                                  {8, 2},     {},  {}};
  Numbers bytes = {-1, 2, 480, 52, 64, 1};
  ASSERT_EQ(all.size(), bytes.size());
  for (size_t index = 0; index < all.size(); ++index) {
    EXPECT_EQ(stridesOf(all[index]), strides[index]) << index;
    EXPECT_EQ(all[index].bytes, bytes[index]) << index;
    EXPECT_EQ(all[index].isSignless != 0, index == 0) << index;
    EXPECT_STREQ(all[index].name, "");
  }
}

TEST(Module, KeepsNamesRemarksAndKernelsWhenSaved) {
  Module compiled = compile(shifted, {.name = "layer.mlir"});
  Module module = Module::loadMemory(compiled.saveMemory());
  EXPECT_EQ(module.entryName(), "layer");
  EXPECT_STREQ(module.arguments()[0].name, "pixels");
  EXPECT_STREQ(module.arguments()[1].name, "");
  EXPECT_STREQ(module.results()[0].name, "scores");

  std::vector<PostfuseRemark> remarks = module.remarks();
  auto shift = std::ranges::find(remarks, std::string_view("shift-to-linear"),
                                 &PostfuseRemark::name);
  ASSERT_NE(shift, remarks.end());
  EXPECT_TRUE(shift->isMade);
  EXPECT_STREQ(shift->location, "layer.mlir:7:8");
  EXPECT_STRNE(shift->reason, "");
  EXPECT_EQ(postfuseRemark(module.get(), remarks.size()), nullptr);

  EXPECT_NE(module.explain().find("kernel 0: contraction 2x3 over 8"),
            std::string::npos);
  EXPECT_EQ(module.explain(), compiled.explain());
  EXPECT_EQ(module.saveMemory(), compiled.saveMemory());
}

TEST(Module, IsNotSavedPastTheCapacity) {
  Module module = compile(sum);
  std::vector<std::byte> whole = module.saveMemory();
  std::vector<std::byte> room(whole.size(), std::byte{7});
  size_t size = 0;
  EXPECT_TRUE(fails("expected room", [&] {
    check(
        postfuseSaveMemory(module.get(), room.data(), room.size() - 1, &size));
  }));
  EXPECT_EQ(size, whole.size());
  EXPECT_EQ(room.back(), std::byte{7});
}

TEST(Module, ReplacesTheFileThatItWasLoadedFrom) {
  Folder folder;
  fs::path path = folder.path / "layer.pfm";
  Floats weights = {2, 3};
  compile(product(1, 2), {.resources = {{"weights", bytesOf(weights)}}})
      .saveFile(path);
  weights = {0, 0};
  fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write);
  Module module = Module::loadFile(path);
  module.saveFile(path);

  EXPECT_EQ(evaluate(module.bind(), {1, 2}, {{10, 1}}), Floats{23});
  EXPECT_EQ(Module::loadFile(path).saveMemory(), module.saveMemory());
  EXPECT_EQ(fs::status(path).permissions(),
            fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path), {}), 1);
}

TEST(Module, IsSavedWholeOrNotAtAll) {
  Folder folder;
  fs::path path = folder.path / "layer.pfm";
  std::ofstream(path) << "old";
  Module module = compile(sum);
  EXPECT_TRUE(fails("cannot write",
                    [&] { module.saveFile(folder.path / "no" / "folder"); }));

  // A limit on the size of files stands in for a full disk.
  rlimit before;
  getrlimit(RLIMIT_FSIZE, &before);
  rlimit tight = {100, before.rlim_max};
  auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  testing::AssertionResult refused =
      fails("cannot write", [&] { module.saveFile(path); });
  setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);

  EXPECT_TRUE(refused);
  EXPECT_EQ(fs::file_size(path), 3u);
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path), {}), 1);
}

} // namespace
} // namespace postfuse::api::test
