#include "Core/File/ModuleFile.h"

#include "Fixture.h"

#include <cstring>
#include <sys/mman.h>

namespace postfuse::test {
namespace {

/// Has a symbol, a layout, a table, a literal, remarks and device code.
Module makeModule() {
  Module module = compile(R"(
    !blocked = tensor<?x6xi32, #postfuse.tag<"aB4b">>
    func.func @main(%x: tensor<?x2xui8>, %w: tensor<6x2xi8> {postfuse.constant})
        -> !blocked {
      %bias = arith.constant dense<[1, 2, 3, 4, 5, 6]> : tensor<6xi32>
      %0 = postfuse.inner_product %x, %w bias(%bias : tensor<6xi32>)
          : tensor<?x2xui8>, tensor<6x2xi8> -> tensor<?x6xi32>
      %1 = postfuse.shuffle %0 axis 1 groups 2 : tensor<?x6xi32>
      %2 = postfuse.reorder %1 : tensor<?x6xi32> -> !blocked
      return %2 : !blocked
    })");
  DeviceVariant variant = {
      .name = "tiled",
      .words = {1, 2, 3},
      .needs = {64, 1024, 32, MatrixShape{ElementType::S8, 16, 8, 32}},
      .assumptions = {{Size::symbol(0) * 3 + 1, 4, 99}},
      .grid = {{Size::symbol(0), 16}},
      .parameters = {{ShaderParameter::Kind::Symbol, 7}},
      .tables = {-1, 5},
      .split = Split{Size::symbol(0), 2, 8, 3, 4, 16, 5, false}};
  module.deviceCode.assign(module.plan.steps.size(), {variant, {}});
  return module;
}

std::string bytesOf(const Module &module) {
  std::ostringstream stream;
  writeModule(module, stream);
  return stream.str();
}

Module read(const std::string &file) {
  return readModule({std::as_bytes(std::span(file))});
}

std::string refusalOf(const std::string &file) {
  return failureOf([&] { read(file); });
}

TEST(ModuleFile, KeepsEverything) {
  Module module = makeModule();
  std::string file = bytesOf(module);
  Module copy = read(file);
  EXPECT_EQ(copy.remarks, module.remarks);
  EXPECT_EQ(copy.deviceCode, module.deviceCode);
  EXPECT_EQ(copy.plan.symbols, module.plan.symbols);
  EXPECT_TRUE(std::ranges::equal(copy.plan.steps, module.plan.steps, {},
                                 &Step::kernel, &Step::kernel));
  EXPECT_TRUE(std::ranges::equal(copy.plan.buffers, module.plan.buffers, {},
                                 &Buffer::layout, &Buffer::layout));
  EXPECT_EQ(bytesOf(copy), file);
  EXPECT_EQ(bytesOf(makeModule()), file);
}

TEST(ModuleFile, RefusesEveryCutAndEveryChangedByte) {
  std::string file = bytesOf(makeModule());
  for (size_t position = 1; position < file.size(); ++position)
    ASSERT_TRUE(contains(refusalOf(file.substr(0, position)), "cut short"));
  for (size_t position = 0; position < file.size(); ++position) {
    std::string damaged = file;
    damaged[position] ^= 1 << position % 8;
    ASSERT_NE(refusalOf(damaged), "") << "byte " << position;
  }
}

TEST(ModuleFile, SaysWhy) {
  std::string file = bytesOf(makeModule());
  auto withByte = [&](size_t position, char value) {
    return refusalOf(std::string(file).replace(position, 1, 1, value));
  };
  EXPECT_TRUE(contains(refusalOf(""), "it is empty"));
  EXPECT_TRUE(contains(refusalOf("func.func"), "not a postfuse module"));
  EXPECT_TRUE(contains(refusalOf(file + "\n"), "too long"));
  EXPECT_TRUE(contains(withByte(8, 99), "it has format version 99"));
  EXPECT_TRUE(contains(withByte(67, 1), "checksum of its metadata"));
  EXPECT_TRUE(
      contains(withByte(file.size() - 1, 1), "checksum of its constants"));
}

TEST(ModuleFile, ValidatesWhatIsIntact) {
  Module module = makeModule();
  module.plan.steps.back().kernel.stores[0].access.buffer = 1000;
  EXPECT_TRUE(contains(refusalOf(bytesOf(module)), "not valid: step"));
  module = makeModule();
  module.plan.buffers[0].type = static_cast<ElementType>(elementTraits.size());
  EXPECT_TRUE(contains(refusalOf(bytesOf(module)), "unknown element type"));
  module = makeModule();
  module.deviceCode.emplace_back();
  EXPECT_TRUE(contains(refusalOf(bytesOf(module)), "expected device code for"));
}

/// Untouched pages of zeros, which cost no memory. A write from those very
/// pages is skipped, since its destination is zero already.
class SparseMemory : public std::streambuf {
public:
  explicit SparseMemory(size_t capacity)
      : capacity(capacity),
        start(static_cast<std::byte *>(
            mmap(nullptr, capacity, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
    madvise(start, capacity, MADV_HUGEPAGE);
  }
  ~SparseMemory() override { munmap(start, capacity); }

  /// The last `count` bytes, which are never written.
  const std::byte *zeros(size_t count) const {
    return start + capacity - count;
  }
  std::span<const std::byte> written() const { return {start, size}; }

private:
  std::streamsize xsputn(const char *bytes, std::streamsize count) override {
    if (static_cast<const void *>(bytes) != zeros(count))
      std::memcpy(start + size, bytes, count);
    size += count;
    return count;
  }

  size_t capacity;
  std::byte *start;
  size_t size = 0;
};

TEST(ModuleFile, PointsToConstantsBeyondTwoGibibytes) {
  constexpr int64_t large = (int64_t{1} << 31) + 1;
  SparseMemory file(3 * large);
  auto literal = [](const void *data, int64_t bytes) {
    return Buffer{
        .role = Buffer::Role::Literal,
        .type = ElementType::U8,
        .constant = true,
        .shape = {bytes},
        .footprint = bytes,
        .literal = {std::span(static_cast<const std::byte *>(data), bytes)}};
  };
  std::ostream stream(&file);
  writeModule(
      {{.buffers = {literal(file.zeros(large), large), literal("end", 3)}}},
      stream);

  Module copy = readModule({file.written()});
  std::span<const std::byte> last = copy.plan.buffers[1].literal.bytes;
  EXPECT_EQ(copy.plan.buffers[0].literal.bytes.size(), large);
  EXPECT_EQ(last.data(), file.written().last(64).data());
  EXPECT_EQ(last[2], std::byte{'d'});
}

} // namespace
} // namespace postfuse::test
