#include "Runtime/Vulkan/Selection.h"

#include "Core/Support/Error.h"

#include <algorithm>
#include <cctype>
#include <tuple>

#include <bit>

namespace postfuse::vulkan {

template <typename... Parts> static std::string text(const Parts &...parts) {
  std::ostringstream stream;
  (stream << ... << parts);
  return stream.str();
}

static std::string describe(const MatrixShape &shape) {
  return text(nameOf(shape.type), ' ', shape.rows, 'x', shape.columns, 'x',
              shape.depth);
}

static std::string describe(const Size &size) { return size.str(); }
static std::string describe(const auto &word) { return text(word); }

std::string describe(const Capabilities &device) {
  std::string details;
  for (const std::string &missing : device.missing)
    details += (details.empty() ? "; unusable without " : ", ") + missing;
  if (details.empty())
    for (const MatrixShape &shape : device.matrices)
      details += (details.empty() ? "; matrices " : ", ") + describe(shape);
  return device.name + details;
}

static bool containsIgnoringCase(std::string_view name, std::string_view part) {
  auto lower = [](unsigned char letter) { return std::tolower(letter); };
  return !std::ranges::search(name, part, {}, lower, lower).empty();
}

size_t selectDevice(std::span<const Capabilities> devices,
                    std::string_view wanted) {
  if (devices.empty())
    fail("Vulkan is installed, but no driver offers a device");
  bool isNumber = wanted.find_first_not_of("0123456789") == wanted.npos;
  auto rank = [&](size_t number) {
    const Capabilities &device = devices[number];
    return std::tuple(device.kind != Capabilities::Kind::Software,
                      device.missing.empty(), device.kind);
  };

  std::optional<size_t> best;
  std::string all;
  for (size_t number = 0; number < devices.size(); ++number) {
    all += text(number ? ", " : "", number, ": ", devices[number].name);
    bool matches =
        wanted.empty() ||
        (isNumber ? wanted == std::to_string(number)
                  : containsIgnoringCase(devices[number].name, wanted));
    if (matches && (!best || rank(number) > rank(*best)))
      best = number;
  }
  if (!best)
    fail("no Vulkan device matches '", wanted, "'; there are ", all);
  if (devices[*best].missing.empty())
    return *best;
  bool hasOthers = wanted.empty() && devices.size() > 1;
  fail("Vulkan device ", *best, ": ", describe(devices[*best]),
       hasOthers ? "; to use another, name one of " + all : "");
}

/// Whether anything keeps `variant` from running. If so, it calls `explain`
/// with the words for that.
static bool hasObstacle(const DeviceVariant &variant,
                        const Capabilities &device,
                        std::span<const int64_t> symbols, auto explain) {
  auto found = [&](const auto &...words) {
    explain(words...);
    return true;
  };
  for (const auto &[size, multipleOf, atMost] : variant.assumptions) {
    int64_t value = size.evaluate(symbols);
    if (value > atMost)
      return found("takes at most ", atMost, " for ", size, ", got ", value);
    if (multipleOf < 1 || value % multipleOf)
      return found("takes a multiple of ", multipleOf, " for ", size, ", got ",
                   value);
  }
  const DeviceNeeds &needs = variant.needs;
  if (needs.invocations > device.invocations)
    return found("needs ", needs.invocations,
                 " invocations, but maxComputeWorkGroupInvocations is ",
                 device.invocations);
  if (needs.sharedBytes > device.sharedBytes)
    return found("needs ", needs.sharedBytes,
                 " bytes, but maxComputeSharedMemorySize is ",
                 device.sharedBytes);
  if (needs.doubles && !device.hasDoubles)
    return found("computes in f64, but the device lacks shaderFloat64 or its "
                 "float controls; run the module on the CPU");
  if (needs.matrix && !std::ranges::count(device.matrices, *needs.matrix))
    return found("needs cooperative matrices of ", *needs.matrix);
  if (needs.subgroupSize && (needs.subgroupSize < device.leastSubgroupSize ||
                             needs.subgroupSize > device.mostSubgroupSize))
    return found("needs subgroups of ", needs.subgroupSize);
  return false;
}

const DeviceVariant &selectVariant(std::span<const DeviceVariant> variants,
                                   const Capabilities &device,
                                   std::span<const int64_t> symbols) {
  if (variants.empty())
    fail("a step of the module has no shader");
  for (const DeviceVariant &variant : variants.first(variants.size() - 1))
    if (!hasObstacle(variant, device, symbols, [](const auto &...) {}))
      return variant;
  hasObstacle(variants.back(), device, symbols, [&](const auto &...words) {
    fail("no shader of a step runs on ", device.name, ": '",
         variants.back().name, "' ", describe(words)...);
  });
  return variants.back();
}

static int64_t countTiles(const DeviceVariant &variant,
                          std::span<const int64_t> symbols) {
  Size product = 1;
  for (const GridAxis &axis : variant.grid) {
    int64_t extent = axis.extent.evaluate(symbols);
    if (extent < 0 || axis.tile < 1)
      fail("shader '", variant.name, "' has tiles of ", axis.tile,
           " over an extent of ", extent);
    product = product * (extent / axis.tile + (extent % axis.tile != 0));
  }
  return product.constant();
}

/// Whether the numbers of `split`, which may come from a damaged file, are safe
/// to compute with.
static bool isWellFormed(const Split &split, int64_t extent) {
  constexpr int64_t largest = int64_t(1) << 60;
  return extent >= 0 && extent <= largest && split.leastLength >= 1 &&
         split.leastLength <= split.mostLength && split.mostLength <= largest &&
         split.groupsWanted <= largest && split.scratchBytesPerGroup >= 0 &&
         split.passes <= Split::loopLimit;
}

static int64_t countRounds(const DeviceVariant &variant,
                           std::span<const int64_t> symbols) {
  constexpr int64_t mostRounds = 1 << 22;
  int64_t last =
      std::max<int64_t>(variant.rounds->extent.evaluate(symbols), 2) - 1;
  int64_t step = variant.rounds->step;
  int64_t count = step > 0 ? last / step + 1 : std::bit_width<uint64_t>(last);
  if (count > mostRounds)
    fail("expected shader '", variant.name, "' to take at most ", mostRounds,
         " dispatches, got ", count);
  return count;
}

Grid gridOf(const DeviceVariant &variant, const Capabilities &device,
            std::span<const int64_t> symbols) {
  auto fold = [&](int64_t groups) {
    int64_t height = (groups - 1) / device.groupsPerSide + 1;
    if (height > device.groupsPerSide)
      fail("shader '", variant.name, "' needs ", groups,
           " workgroups, but maxComputeWorkGroupCount is ",
           device.groupsPerSide);
    return std::array{uint32_t(ceilDiv(groups, height)), uint32_t(height)};
  };

  Grid grid{.tiles = countTiles(variant, symbols)};
  if (grid.tiles == 0)
    return grid;
  grid.rounds = {fold(grid.tiles)};
  if (variant.rounds) {
    grid.rounds.resize(countRounds(variant, symbols), grid.rounds.front());
    grid.scratchBytes = variant.rounds->scratchBytes.evaluate(symbols);
    return grid;
  }
  if (!variant.split)
    return grid;

  const Split &split = *variant.split;
  int64_t extent = split.extent.evaluate(symbols);
  if (!isWellFormed(split, extent))
    fail("shader '", variant.name, "' cannot split an extent of ", extent,
         " into parts of ", split.leastLength, " to ", split.mostLength);
  grid.partLength = split.partLength(extent, grid.tiles);
  if (extent <= grid.partLength)
    return grid;
  grid.parts = ceilDiv(extent, grid.partLength);
  if (device.limitsLoops && grid.parts > split.mostPartsInLoopLimit)
    fail("a sum of ", extent, " terms is too long for ", device.name,
         ", which ends a shader's loops after ", Split::loopLimit,
         " iterations");
  Size groups = Size(grid.tiles) * grid.parts;
  grid.scratchBytes = (groups * split.scratchBytesPerGroup).constant();
  grid.rounds.assign(split.passes, fold(groups.constant()));
  if (split.hasFinalRound)
    grid.rounds.push_back(fold(grid.tiles));
  return grid;
}

} // namespace postfuse::vulkan
