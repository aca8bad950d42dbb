#ifndef POSTFUSE_TEST_CORE_SUPPORT_H
#define POSTFUSE_TEST_CORE_SUPPORT_H

#include "Core/Index/Size.h"
#include "Core/Support/Error.h"

#include <gtest/gtest.h>

#include <random>

namespace postfuse {

// NOLINTNEXTLINE(readability-identifier-naming): GoogleTest's name.
inline void PrintTo(const Size &size, std::ostream *out) { *out << size.str(); }

class Random {
public:
  explicit Random(unsigned seed) : engine(seed) {}

  /// A number from `least` to `greatest`, the same with every library.
  int64_t between(int64_t least, int64_t greatest) {
    return least + static_cast<int64_t>(engine() % (greatest - least + 1));
  }

private:
  std::mt19937 engine;
};

/// Calls `visit` with each index of the constant `shape`, in row-major order.
void forEachIndex(const Shape &shape, auto visit) {
  std::vector<int64_t> index(shape.size());
  for (int64_t left = product(shape).constant(); left > 0; --left) {
    visit(index);
    for (size_t axis = shape.size(); axis-- > 0;) {
      index[axis] = (index[axis] + 1) % shape[axis].constant();
      if (index[axis] != 0)
        break;
    }
  }
}

/// Whether `action` throws an Error that has `text` in its message.
testing::AssertionResult failsWith(std::string_view text, auto action) {
  try {
    action();
  } catch (const Error &error) {
    if (std::string_view(error.what()).find(text) != std::string_view::npos)
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << "it said: " << error.what();
  }
  return testing::AssertionFailure() << "it did not fail";
}

} // namespace postfuse

#endif // POSTFUSE_TEST_CORE_SUPPORT_H
