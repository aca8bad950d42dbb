#include "Core/Index/Layout.h"

#include "Core/Index/Canonical.h"
#include "Core/Support/Error.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <memory>

namespace postfuse {
namespace {

constexpr std::string_view plainLetters = "abcdefghijkl";

/// The letters of oneDNN's aliases, each in the order of the logical axes.
constexpr auto aliasLetters = std::to_array<std::string_view>(
    {"nc", "ncw", "nchw", "ncdhw", "oi", "oiw", "oihw", "oidhw", "goi", "goiw",
     "goihw", "goidhw", "tn", "tnc", "ldnc", "ldigo", "ldio", "ldgo"});

bool isDigit(char letter) { return letter >= '0' && letter <= '9'; }
bool isUpper(char letter) { return letter >= 'A' && letter <= 'Z'; }
char toLower(char letter) {
  return isUpper(letter) ? static_cast<char>(letter - 'A' + 'a') : letter;
}

std::string toLower(std::string_view text) {
  std::string lower(text);
  for (char &letter : lower)
    letter = toLower(letter);
  return lower;
}

/// Spells out `x`, which stands for all axes that are not named. As in
/// benchdnn, `abx` also serves a tensor that has no axis `b`.
std::string expandWildcard(std::string_view outer, std::string_view letters) {
  std::string named = toLower(outer);
  std::string expanded;
  for (char letter : outer) {
    if (letter == 'x')
      std::ranges::copy_if(
          letters, std::back_inserter(expanded),
          [&](char axis) { return named.find(axis) == std::string::npos; });
    else if (plainLetters.find(letter, letters.size()) == std::string::npos)
      expanded += letter;
  }
  return expanded;
}

/// The letter of each logical axis, in the family that `outer` belongs to.
std::string_view findLetters(std::string_view outer, std::string_view tag) {
  std::string named = toLower(outer);
  std::string_view plain = plainLetters.substr(0, named.size());
  if (std::ranges::is_permutation(named, plain))
    return plain;
  for (std::string_view letters : aliasLetters)
    if (std::ranges::is_permutation(named, letters))
      return letters;
  fail("expected a layout that names each axis once, such as 'acdb' or 'nhwc', "
       "got '",
       tag, "'");
}

std::vector<Layout::Block> parseBlocks(std::string_view text,
                                       std::string_view letters,
                                       std::string_view tag) {
  std::vector<Layout::Block> blocks;
  Size elements = 1;
  while (!text.empty()) {
    int64_t extent = 0;
    const char *begin = std::to_address(text.begin());
    const char *end = begin + text.size();
    const char *letter = std::from_chars(begin, end, extent).ptr;
    if (extent < 1 || letter == end ||
        letters.find(*letter) == std::string::npos)
      fail("expected a block such as '16", letters.substr(0, 1),
           "' in layout '", tag, "', got '", text, "'");
    elements = elements * extent; // Throws if the blocks overflow.
    blocks.push_back({static_cast<unsigned>(letters.find(*letter)), extent});
    text = {letter + 1, end};
  }
  return blocks;
}

} // namespace

Layout Layout::parse(std::string_view tag, unsigned rank) {
  if (rank > plainLetters.size())
    fail("expected at most ", plainLetters.size(), " axes for layout '", tag,
         "', got ", rank);
  size_t outerLength = std::ranges::find_if(tag, isDigit) - tag.begin();
  std::string outer(tag.substr(0, outerLength));
  if (std::ranges::count(outer, 'x') == 1)
    outer = expandWildcard(outer, plainLetters.substr(0, rank));
  std::string_view letters = findLetters(outer, tag);
  if (letters.size() != rank)
    fail("expected a layout with ", rank, " axes, got '", tag, "' with ",
         letters.size());

  Layout layout;
  layout.blocks = parseBlocks(tag.substr(outerLength), letters, tag);
  for (char letter : outer) {
    unsigned axis = letters.find(toLower(letter));
    bool blocked = std::ranges::count(layout.blocks, axis, &Block::axis) > 0;
    if (blocked != isUpper(letter))
      fail("expected upper case for just the axes that have blocks, got '",
           letter, "' in layout '", tag, "'");
    layout.order.push_back(axis);
  }
  return layout.isRowMajor() ? Layout() : layout;
}

Layout Layout::resolve(std::span<const int64_t> symbols) const {
  Layout layout = *this;
  for (Size &stride : layout.strides)
    stride = stride.evaluate(symbols);
  return layout;
}

bool Layout::isRowMajor() const {
  return std::ranges::is_sorted(order) && blocks.empty() && strides.empty();
}

int64_t Layout::blockExtent(unsigned axis) const {
  int64_t extent = 1;
  for (const Block &block : blocks)
    if (block.axis == axis)
      extent *= block.extent;
  return extent;
}

Size Layout::footprint(std::span<const Size> padded) const {
  if (strides.empty() || std::ranges::count(padded, Size(0)) > 0)
    return product(padded);
  Size last;
  for (size_t axis = 0; axis < padded.size(); ++axis)
    last = last + (padded[axis] - 1) * strides[axis];
  // Extents such as n and 1 - n are never both positive.
  return last.isAtMost(-1) ? 0 : last + 1;
}

std::optional<IndexMap> Layout::offset(std::span<const IndexMap> coordinates,
                                       std::span<const Size> padded,
                                       std::span<const Size> loops) const {
  IndexMap sum;
  if (!strides.empty()) {
    for (size_t axis = 0; axis < coordinates.size(); ++axis)
      sum = sum + coordinates[axis] * strides[axis];
    return canonical(std::move(sum), loops);
  }

  // From the innermost block outward, each takes the low digits of its axis.
  std::vector<IndexMap> outer(coordinates.begin(), coordinates.end());
  Size stride = 1;
  for (auto block = blocks.rbegin(); block != blocks.rend(); ++block) {
    std::optional<Division> parts =
        divide(outer[block->axis], block->extent, loops);
    if (!parts)
      return std::nullopt;
    sum = sum + parts->remainder * stride;
    outer[block->axis] = std::move(parts->quotient);
    stride = stride * block->extent;
  }
  for (size_t position = outer.size(); position-- > 0;) {
    unsigned axis = order.empty() ? position : order[position];
    std::optional<Size> extent = padded[axis].dividedBy(blockExtent(axis));
    if (!extent)
      fail("expected axis ", axis, " to be padded to a multiple of ",
           blockExtent(axis), ", got ", padded[axis].str());
    sum = sum + outer[axis] * stride;
    stride = stride * *extent;
  }
  return canonical(std::move(sum), loops);
}

} // namespace postfuse
