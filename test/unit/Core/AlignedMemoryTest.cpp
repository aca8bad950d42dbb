#include "Core/Support/AlignedMemory.h"
#include "Core/Support.h"

#include <algorithm>

namespace postfuse {
namespace {

using Side = GuardPages::Side;

TEST(AlignedMemory, IsAlignedAndClearedEvenIfReused) {
  for (size_t bytes : {0, 1, 1000, 1000, 3 << 20, 3 << 20}) {
    AlignedMemory memory(bytes);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(memory.data()) % 64, 0);
    EXPECT_EQ(std::count(memory.data(), memory.data() + bytes, std::byte{0}),
              bytes);
    std::fill_n(memory.data(), bytes, std::byte{1});
  }
}

TEST(AlignedMemory, ReportsWhatItCannotGet) {
  for (size_t bytes : {size_t{1} << 60, ~size_t{0}})
    EXPECT_TRUE(failsWith("out of memory", [&] { AlignedMemory{bytes}; }));
}

void touch(const AlignedMemory &memory, ptrdiff_t offset) {
  *static_cast<volatile std::byte *>(memory.data() + offset) = {};
}

TEST(GuardPagesDeathTest, FaultAtTheFirstByteOutside) {
  {
    GuardPages end(Side::End);
    {
      GuardPages start(Side::Start);
      AlignedMemory memory(5);
      touch(memory, 0);
      EXPECT_DEATH(touch(memory, -1), "");
    }
    AlignedMemory memory(5);
    touch(memory, 4);
    EXPECT_DEATH(touch(memory, 5), "");
  }
  EXPECT_FALSE(GuardPages::side());
}

} // namespace
} // namespace postfuse
