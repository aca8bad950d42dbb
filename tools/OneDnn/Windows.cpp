// A descriptor has up to six numbers for each of the axes `d`, `h` and `w`. For
// `h` they are the input `ih`, the output `oh`, the kernel `kh`, the stride
// `sh`, the gaps between taps `dh`, and the padding before the axis `ph`.

#include "OneDnn/Windows.h"

#include "Core/Support/Error.h"
#include "OneDnn/Text.h"

#include <algorithm>

namespace postfuse::onednn {
namespace {

/// Up to here, arithmetic on the numbers of a descriptor cannot overflow.
constexpr int64_t numberLimit = 1 << 28;

/// Indexed by Pooling.
constexpr auto poolingNames =
    std::to_array<std::string_view>({"max", "avg_np", "avg_p"});

class Numbers {
public:
  explicit Numbers(std::string_view descriptor)
      : descriptor(descriptor), numbers(parseNamedExtents(descriptor)) {}

  bool has(const std::string &name) const { return numbers.contains(name); }

  std::optional<int64_t> take(const std::string &name, int64_t least) {
    auto node = numbers.extract(name);
    if (node && (node.mapped() < least || node.mapped() > numberLimit))
      fail("expected '", name, "' from ", least, " to ", numberLimit, ", got ",
           node.mapped());
    return node ? std::optional(node.mapped()) : std::nullopt;
  }

  int64_t require(const std::string &name) {
    if (std::optional<int64_t> number = take(name, 1))
      return *number;
    fail("expected '", name, "' in ", quote(descriptor));
  }

  void expectNoMore(Primitive primitive) const {
    if (!numbers.empty())
      fail("expected the extents of a ", nameOf(primitive), ", got ",
           quote(numbers.begin()->first));
  }

private:
  std::string_view descriptor;
  std::map<std::string_view, int64_t> numbers;
};

struct SpatialAxis {
  int64_t input;
  int64_t output;
  Window window;
};

/// Without an output the padding is the same on both sides. Without a padding,
/// half of what the output needs comes first.
SpatialAxis readAxis(Numbers &numbers, const std::string &axis,
                     bool isTransposed) {
  int64_t input = numbers.require("i" + axis);
  std::optional<int64_t> given = numbers.take("o" + axis, 1);
  std::optional<int64_t> padding = numbers.take("p" + axis, 0);
  Window window = {.size = numbers.require("k" + axis),
                   .stride = numbers.take("s" + axis, 1).value_or(1),
                   .dilation = numbers.take("d" + axis, 0).value_or(0) + 1};
  int64_t span = (window.size - 1) * window.dilation + 1;
  auto covered = [&](int64_t count) {
    return (count - 1) * window.stride + span;
  };

  int64_t bothSides = 2 * padding.value_or(0);
  int64_t output =
      given.value_or(isTransposed ? covered(input) - bothSides
                                  : (input + bothSides - span + window.stride) /
                                        window.stride);
  if (output < 1)
    fail("expected room for a window of ", span, " on axis '", axis,
         "', got an input of ", input, " and a padding of ", bothSides / 2);
  int64_t needed =
      isTransposed ? covered(input) - output : covered(output) - input;
  window.low = padding.value_or(given ? std::max<int64_t>(needed / 2, 0) : 0);
  window.high = needed - window.low;
  if (window.high <= -window.stride)
    fail("expected 'i", axis, "' and 'o", axis,
         "' to agree with the window, got ", input, " and ", output);
  // The windows leave out the last elements by themselves.
  if (!isTransposed)
    window.high = std::max<int64_t>(window.high, 0);
  return {input, output, window};
}

} // namespace

void setWindowShapes(Problem &problem, std::string_view descriptor) {
  Numbers numbers(descriptor);
  bool isPooling = problem.primitive == Primitive::Pooling;
  int64_t batch = numbers.take("mb", 0).value_or(defaultBatch);
  int64_t inputs = numbers.require("ic");
  int64_t outputs = isPooling ? inputs : numbers.require("oc");
  problem.source.shape = {batch, inputs};
  problem.destination.shape = {batch, outputs};

  // An inner axis that is left out repeats the one before it.
  std::optional<SpatialAxis> last;
  for (const std::string axis : {"d", "h", "w"}) {
    if (numbers.has("i" + axis))
      last = readAxis(numbers, axis,
                      problem.primitive == Primitive::Deconvolution);
    if (!last)
      continue;
    problem.source.shape.push_back(last->input);
    problem.destination.shape.push_back(last->output);
    problem.windows.push_back(last->window);
  }
  if (!last)
    fail("expected 'id', 'ih' or 'iw' in ", quote(descriptor));

  if (!isPooling) {
    std::optional<int64_t> groups = numbers.take("g", 1);
    problem.groups = groups.value_or(1);
    if (inputs % problem.groups != 0 || outputs % problem.groups != 0)
      fail("expected groups that divide ", inputs, " and ", outputs,
           " channels, got ", problem.groups);
    std::vector<int64_t> &weights = problem.second.shape;
    weights = {outputs / problem.groups, inputs / problem.groups};
    if (groups)
      weights.insert(weights.begin(), *groups);
    for (const Window &window : problem.windows)
      weights.push_back(window.size);
  }
  numbers.expectNoMore(problem.primitive);
}

std::string summarizeWindows(const Problem &problem) {
  std::string text;
  for (auto [letter, member] : {std::pair('k', &Window::size),
                                {'s', &Window::stride},
                                {'d', &Window::dilation},
                                {'p', &Window::low}}) {
    std::string list;
    bool isDefault = member != &Window::size;
    for (const Window &window : problem.windows) {
      // oneDNN counts the gaps between taps.
      int64_t number = window.*member - (member == &Window::dilation);
      (list += list.empty() ? letter : 'x') += std::to_string(number);
      isDefault &= window.*member == Window().*member;
    }
    if (!isDefault)
      (text += text.empty() ? "" : " ") += list;
  }
  return text;
}

Pooling parsePooling(std::string_view name) {
  std::string lower = toLower(name);
  name = lower;
  consumePrefix(name, "pooling_");
  if (name == "avg_exclude_padding" || name == "avg")
    return Pooling::Average;
  if (name == "avg_include_padding")
    return Pooling::AverageWithPadding;
  const auto *found = std::ranges::find(poolingNames, name);
  if (found == poolingNames.end())
    fail("postfuse has no pooling ", quote(name));
  return static_cast<Pooling>(found - poolingNames.begin());
}

std::string_view nameOf(Pooling pooling) {
  return poolingNames[static_cast<size_t>(pooling)];
}

} // namespace postfuse::onednn
