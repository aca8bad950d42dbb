// A key and its place are packed into one integer, so that the order of such
// items is that of a stable sort. To find the first k, the launch keeps some
// candidates and a limit that a better key has to be below. Few keys are, so a
// top-k costs little more than reading the line.

#include "Runtime/Cpu/Launch/Launches.h"
#include "Runtime/Cpu/Launch/Lines.h"

namespace postfuse::cpu {
namespace {

/// Up to this many candidates are kept in order, by insertion without a branch.
constexpr int64_t mostInserted = 16;
/// The keys that are compared with the limit at once.
constexpr int64_t keysPerTest = 32;

template <typename Key, typename Item>
class SortLaunch final : public LinesLaunch {
public:
  SortLaunch(const Kernel &kernel, int workers)
      : LinesLaunch(kernel, workers), wanted(std::min(loadLength, storeLength)),
        capacity(wanted <= mostInserted ? wanted
                                        : std::min(2 * wanted, loadLength)),
        candidates(layout.reserve<Item>(capacity + 1)) {}

private:
  static constexpr int placeBits = sizeof(Item) * 4;
  static constexpr Item placeRange = Item{1} << placeBits;

  static Item pack(Key key, int64_t place) { return key * placeRange + place; }
  static Key keyOf(Item item) { return static_cast<Key>(item >> placeBits); }

  /// Calls `take` with each item from `begin` on whose key is below `limit`,
  /// which `take` may lower.
  void forEachBelow(const Key *keys, int64_t step, int64_t begin,
                    const Key &limit, auto take) const {
    for (const int64_t length = loadLength; begin < length;) {
      const int64_t end = std::min(begin + keysPerTest, length);
      if (step == 1 && end - begin == keysPerTest) {
        Key isAnyBelow = 0;
        for (int64_t i = 0; i < keysPerTest; ++i)
          isAnyBelow |= -Key{keys[begin + i] < limit};
        if (!isAnyBelow)
          begin = end;
      }
      for (; begin < end; ++begin)
        if (const Key key = keys[begin * step]; key < limit)
          take(pack(key, begin));
    }
  }

  /// Puts `item` among the `count` sorted `items`, and the greatest after them.
  static void insert(Item *items, int64_t count, Item item) {
    for (int64_t i = 0; i < count; ++i) {
      const Item other = items[i];
      items[i] = std::min(item, other);
      item = std::max(item, other);
    }
    items[count] = item;
  }

  void findByInsertion(const Key *keys, int64_t step, Item *items) const {
    const int64_t count = wanted;
    for (int64_t place = 0; place < count; ++place)
      insert(items, place, pack(keys[place * step], place));
    Key limit = keyOf(items[count - 1]);
    forEachBelow(keys, step, count, limit, [&](Item item) {
      insert(items, count, item);
      limit = keyOf(items[count - 1]);
    });
  }

  void findBySelection(const Key *keys, int64_t step, Item *items) const {
    int64_t count = 0;
    for (; count < capacity; ++count)
      items[count] = pack(keys[count * step], count);
    Key limit = 0;
    const auto keepWanted = [&] {
      std::nth_element(items, items + wanted - 1, items + count);
      count = wanted;
      limit = keyOf(items[wanted - 1]);
    };
    keepWanted();
    forEachBelow(keys, step, capacity, limit, [&](Item item) {
      items[count++] = item;
      if (count == capacity)
        keepWanted();
    });
    if (count > wanted)
      keepWanted();
    std::sort(items, items + wanted);
  }

  void runBlock(const Block &block) const override {
    const Lines<const Key> keys = linesOf<const Key>(block, 0);
    const Lines<int64_t> places = linesOf<int64_t>(block, 1);
    Item *items = candidates.in(block.scratch);
    for (int64_t line = 0; line < block.lines; ++line) {
      if (wanted <= mostInserted)
        findByInsertion(&keys(line, 0), keys.step, items);
      else
        findBySelection(&keys(line, 0), keys.step, items);
      for (int64_t i = 0; i < wanted; ++i)
        places(line, i) = static_cast<int64_t>(items[i] & (placeRange - 1));
    }
  }

  int64_t wanted, capacity;
  Region<Item> candidates;
};

} // namespace

std::unique_ptr<Launch> compileSort(const Kernel &kernel, int workers) {
  if (kernel.loads.front().type == ElementType::S64)
    return std::make_unique<SortLaunch<int64_t, __int128_t>>(kernel, workers);
  if (kernel.loops[LoadLoop].constant() > UINT32_MAX)
    return std::make_unique<SortLaunch<int32_t, __int128_t>>(kernel, workers);
  return std::make_unique<SortLaunch<int32_t, int64_t>>(kernel, workers);
}

} // namespace postfuse::cpu
