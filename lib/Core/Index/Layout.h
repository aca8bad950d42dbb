#ifndef POSTFUSE_CORE_INDEX_LAYOUT_H
#define POSTFUSE_CORE_INDEX_LAYOUT_H

#include "Core/Index/IndexMap.h"

#include <string_view>

namespace postfuse {

/// Where the elements of a tensor lie in memory. The default is row-major. A
/// layout has either an order and blocks, as in a oneDNN tag, or strides.
struct Layout {
  struct Block {
    unsigned axis = 0;
    int64_t extent = 1;
    bool operator==(const Block &) const = default;
  };

  /// The tensor's axes, outermost first.
  std::vector<unsigned> order;
  /// The inner blocks, outermost first.
  std::vector<Block> blocks;
  /// One stride per axis, in elements.
  Shape strides;

  /// Reads a tag such as `aBcd16b`, or an alias such as `nhwc`, for a tensor of
  /// rank `rank`. Throws Error with the reason.
  static Layout parse(std::string_view tag, unsigned rank);

  /// This layout with numbers for its symbols.
  Layout resolve(std::span<const int64_t> symbols) const;

  bool isRowMajor() const;
  /// The product of the blocks of `axis`, to which its extent is padded.
  int64_t blockExtent(unsigned axis) const;

  // In what follows, `padded` is the tensor's shape with each extent rounded up
  // to its blockExtent().

  /// The elements that the tensor's memory spans.
  Size footprint(std::span<const Size> padded) const;
  /// The offset of the element at `coordinates`; fails if `divide` does.
  std::optional<IndexMap> offset(std::span<const IndexMap> coordinates,
                                 std::span<const Size> padded,
                                 std::span<const Size> loops) const;

  bool operator==(const Layout &) const = default;
};

} // namespace postfuse

#endif // POSTFUSE_CORE_INDEX_LAYOUT_H
