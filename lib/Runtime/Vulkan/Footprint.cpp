#include "Runtime/Vulkan/Footprint.h"

#include <algorithm>

namespace postfuse::vulkan {

std::optional<Footprint> Footprint::of(const Access &store,
                                       std::span<const int64_t> symbols) {
  // Guards may hide any number, so this keeps the arithmetic from overflowing.
  constexpr int64_t largest = int64_t(1) << 28;
  constexpr size_t mostDigits = 8;
  auto isUsable = [](int64_t number) {
    return number >= 0 && number < largest;
  };
  int64_t bytes = bitWidth(store.type) / 8;
  int64_t base = store.map.base.evaluate(symbols);
  if (bytes == 0 || store.isFlag || !isUsable(base) ||
      store.map.digits.size() > mostDigits)
    return std::nullopt;
  Footprint footprint;
  footprint.base = base * bytes;
  footprint.axes.push_back({1, bytes});
  for (const Digit &digit : store.map.digits) {
    int64_t stride = digit.stride.evaluate(symbols);
    int64_t extent = digit.field.extent.evaluate(symbols);
    if (!digit.table.empty() || !isUsable(stride - 1) || !isUsable(extent - 1))
      return std::nullopt;
    footprint.axes.push_back({stride * bytes, extent});
  }
  return footprint;
}

std::pair<int64_t, int64_t> Footprint::rangeModulo(int64_t period) const {
  int64_t least = base % period, greatest = least;
  for (auto [stride, extent] : axes)
    greatest += stride % period * (extent - 1);
  return {least, greatest};
}

bool Footprint::mayMeet(const Footprint &other) const {
  auto separates = [&](int64_t period) {
    auto [least, greatest] = rangeModulo(period);
    auto [otherLeast, otherGreatest] = other.rangeModulo(period);
    return std::max(greatest, otherGreatest) < period &&
           (greatest < otherLeast || otherGreatest < least);
  };
  return !separates(std::numeric_limits<int64_t>::max()) &&
         std::ranges::none_of(axes, separates, &Axis::stride) &&
         std::ranges::none_of(other.axes, separates, &Axis::stride);
}

} // namespace postfuse::vulkan
