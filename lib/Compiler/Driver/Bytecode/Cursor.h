#ifndef POSTFUSE_COMPILER_DRIVER_BYTECODE_CURSOR_H
#define POSTFUSE_COMPILER_DRIVER_BYTECODE_CURSOR_H

#include "Core/Support/Error.h"

#include "llvm/ADT/StringRef.h"

#include <bit>
#include <cstring>

namespace postfuse::bytecode {

/// A number whose lowest bit was a flag.
struct Flagged {
  uint64_t number = 0;
  bool flag = false;
};

/// Reads a part of a bytecode file from the front. Methods throw Error, with
/// the offset in the file, and never read outside the part.
class Cursor {
public:
  Cursor(llvm::StringRef file, std::string_view name)
      : name(name), start(file.data()), rest(file) {}

  std::string_view fileName() const { return name; }
  size_t offset() const { return rest.data() - start; }
  llvm::StringRef remaining() const { return rest; }
  bool atEnd() const { return rest.empty(); }

  [[noreturn]] void refuse(const auto &...expected) const {
    fail(name, ": the bytecode is damaged or cut short near byte ", offset(),
         ": expected ", expected...);
  }

  /// The next `size` bytes as a part of their own.
  Cursor takePart(uint64_t size) {
    if (size > rest.size())
      refuse(size, " more bytes, got ", rest.size());
    Cursor part = *this;
    part.rest = rest.take_front(size);
    rest = rest.drop_front(size);
    return part;
  }

  uint8_t takeByte() { return takePart(1).rest.front(); }

  /// The trailing zeros of a number's first byte count the bytes that follow.
  uint64_t takeNumber() {
    uint8_t first = takeByte();
    int following = std::countr_zero(first);
    uint64_t high = 0;
    std::memcpy(&high, takePart(following).rest.data(), following);
    return first == 0 ? high : (high << 8 | first) >> (following + 1);
  }

  Flagged takeFlagged() {
    uint64_t bits = takeNumber();
    return {bits >> 1, (bits & 1) != 0};
  }

  uint64_t takeCount(uint64_t most) {
    uint64_t count = takeNumber();
    if (count > most)
      refuse("a count of at most ", most, ", got ", count);
    return count;
  }

  /// That of the items which follow, each of a byte or more.
  uint64_t takeCount() { return takeCount(rest.size()); }

  /// A position in a table of `size` entries.
  uint64_t takeIndex(size_t size) {
    uint64_t index = takeNumber();
    if (index >= size)
      refuse("an index below ", size, ", got ", index);
    return index;
  }

  void skipNumbers(uint64_t count) {
    while (count-- > 0)
      takeNumber();
  }

private:
  std::string_view name;
  const char *start;
  llvm::StringRef rest;
};

} // namespace postfuse::bytecode

#endif // POSTFUSE_COMPILER_DRIVER_BYTECODE_CURSOR_H
