#include "Runtime/Cpu/WeightsCache.h"

#include <atomic>
#include <map>
#include <random>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace postfuse::cpu {

namespace {

struct WeightsCache {
  struct Entry {
    Packing packing;
    std::weak_ptr<const PackedWeights> weights;
  };

  std::shared_ptr<const PackedWeights> find(const Packing &packing) {
    const std::scoped_lock lock(mutex);
    for (auto [entry, end] = entries.equal_range(packing.contents[0]);
         entry != end; ++entry)
      if (auto weights = entry->second.weights.lock();
          weights && entry->second.packing == packing)
        return weights;
    return nullptr;
  }

  void add(Entry entry) {
    const std::scoped_lock lock(mutex);
    if (entries.size() >= sweepAt) {
      std::erase_if(entries, [](const auto &old) {
        return old.second.weights.expired();
      });
      sweepAt = 2 * entries.size() + 1;
    }
    const Digest key = entry.packing.contents[0];
    entries.emplace(key, std::move(entry));
  }

  ForkSafeMutex mutex;
  std::multimap<Digest, Entry> entries;
  /// Dead entries are dropped when there are this many entries in all.
  size_t sweepAt = 0;
};

} // namespace

Digest digestOf(std::span<const std::byte> contents) {
  // With a secret seed, no module can be made to pass for another's weights.
  static const uint64_t seed =
      uint64_t{std::random_device()()} << 32 | std::random_device()();
  const XXH128_hash_t hash =
      XXH3_128bits_withSeed(contents.data(), contents.size(), seed);
  return {hash.low64, hash.high64};
}

Digest uniqueDigest() {
  static std::atomic<uint64_t> count;
  return {count++, 0};
}

std::shared_ptr<const PackedWeights>
findOrPack(const Packing &packing, const std::function<PackedWeights()> &pack) {
  // It is never destroyed, since other threads may outlive the main one.
  static WeightsCache &cache = *new WeightsCache;
  std::shared_ptr<const PackedWeights> weights = cache.find(packing);
  if (weights)
    return weights;
  // Packing takes no lock, so two threads may each make a copy.
  weights = std::make_shared<PackedWeights>(pack());
  cache.add({packing, weights});
  return weights;
}

} // namespace postfuse::cpu
