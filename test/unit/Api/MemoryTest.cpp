// Memory stays flat, however long a program goes on compiling or meeting new
// shapes. POSTFUSE_TEST_REPEATS makes these tests longer.

#include "Support.h"

#include <fstream>
#include <malloc.h>

namespace postfuse::api::test {
namespace {

int repeatsOr(int fallback) {
  const char *text = std::getenv("POSTFUSE_TEST_REPEATS");
  return text ? std::stoi(text) : fallback;
}

/// The heap that is in use, and the pages of generated code.
int64_t usedBytes() {
  struct mallinfo2 heap = mallinfo2();
  int64_t bytes = heap.uordblks + heap.hblkhd;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    std::istringstream fields(line);
    uint64_t start, end;
    char dash;
    std::string access, offset, device, inode;
    fields >> std::hex >> start >> dash >> end >> access >> offset >> device >>
        inode;
    if (access == "r-xp" && inode == "0")
      bytes += end - start;
  }
  return bytes;
}

/// Calls `step` with each number below `count`, and expects the peak of the
/// second half to be about that of the first.
void expectFlat(int count, const std::function<void(int)> &step) {
  constexpr int samples = 200;
  constexpr int64_t noise = 512 << 10;
  std::array<int64_t, 2> peaks = {};
  for (int index = 0; index < count; ++index) {
    step(index);
    if (index % (count / samples + 1) == 0) {
      int64_t &peak = peaks[index >= count / 2];
      peak = std::max(peak, usedBytes());
    }
  }
  std::cout << count << " repeats: peaks of " << peaks[0] / 1024 << " and "
            << peaks[1] / 1024 << " KiB\n";
  EXPECT_LT(peaks[1], peaks[0] + noise);
}

TEST(Memory, IsFlatOverManyCompilations) {
  expectFlat(repeatsOr(600), [](int index) {
    int64_t depth = 1 + index % 97, columns = 1 + index / 97 % 103;
    Floats weights(columns * depth, 1);
    Module module = compile(product(columns, depth),
                            {.resources = {{"weights", bytesOf(weights)}}});
    ASSERT_EQ(evaluate(module.bind(), {1, depth}, {Floats(depth, 1)}),
              Floats(columns, depth));
  });
}

TEST(Memory, IsFlatOverManyShapes) {
  Function function = compile(R"(
    !matrix = tensor<?x?xf32>
    func.func @main(%x: !matrix) -> !matrix {
      %0 = postfuse.inner_product %x, %x : !matrix, !matrix -> !matrix
      %1 = postfuse.inner_product %0, %0 : !matrix, !matrix -> !matrix
      return %1 : !matrix
    })")
                          .bind();
  expectFlat(repeatsOr(1000), [&](int index) {
    // The two periods share no factor, so no shape comes twice.
    int64_t rows = 1 + index % 101, depth = 1 + index % 103;
    ASSERT_EQ(evaluate(function, {rows, depth}, {Floats(rows * depth, 1)}),
              Floats(rows * rows, rows * depth * depth));
  });
}

} // namespace
} // namespace postfuse::api::test
