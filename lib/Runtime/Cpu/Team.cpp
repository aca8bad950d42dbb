#include "Runtime/Cpu/Team.h"

#include "Runtime/Cpu/Launch/Memory.h"

#include <atomic>
#include <cstdint>
#include <immintrin.h>
#include <memory>
#include <span>
#include <thread>

namespace postfuse::runtime {
namespace {

/// Where a member finds its share of each job.
struct alignas(cpu::cacheLineBytes) Desk {
  enum State : uint8_t { Empty, Offered, Taken, Dismissed };

  std::atomic<State> state = Empty;
  Workers::Job job = nullptr;
  const void *context = nullptr;

  /// Does the job that is on offer, unless somebody else has taken it.
  void attend(int worker) {
    State expected = Offered;
    if (!state.compare_exchange_strong(expected, Taken))
      return;
    job(context, worker);
    state.store(Empty, std::memory_order_release);
  }

  /// Waits for a state that is `wanted`, and gives it.
  template <typename Wanted> State await(Wanted wanted) const {
    // Some tens of microseconds. After that, another thread may need the core.
    constexpr int64_t patience = 1000;
    for (int64_t tries = 0;; ++tries) {
      if (State found = state.load(std::memory_order_acquire); wanted(found))
        return found;
      tries < patience ? _mm_pause() : std::this_thread::yield();
    }
  }
};

/// The team as its leader sees it. Each member does the share that has its own
/// number, whoever leads, and so finds its data in its cache from call to call.
class Team final : public Workers {
public:
  Team(std::span<Desk> desks, int leader) : desks(desks), leader(leader) {}

  int count() const override { return desks.size(); }

  void run(int workers, Job job, const void *context) override {
    for (Desk &desk : desks.first(workers)) {
      desk.job = job;
      desk.context = context;
      desk.state.store(Desk::Offered, std::memory_order_release);
    }
    for (int i = 0; i < workers; ++i)
      desks[(leader + i) % workers].attend((leader + i) % workers);
    for (const Desk &desk : desks.first(workers))
      desk.await([](auto state) { return state == Desk::Empty; });
  }

private:
  std::span<Desk> desks;
  int leader;
};

void follow(Desk &desk, int worker) {
  const auto isNews = [](auto state) {
    return state == Desk::Offered || state == Desk::Dismissed;
  };
  while (desk.await(isNews) == Desk::Offered)
    desk.attend(worker);
}

} // namespace

size_t teamBytes(int members) { return members * sizeof(Desk); }

void runTeam(Workers &pool, int members, std::byte *memory,
             const std::function<void(Workers &)> &lead) {
  const std::span desks(reinterpret_cast<Desk *>(memory), members);
  std::uninitialized_default_construct(desks.begin(), desks.end());
  std::atomic_flag isLed;
  forEachWorker(pool, members, [&](int worker) {
    if (isLed.test_and_set())
      return follow(desks[worker], worker);
    Team team(desks, worker);
    lead(team);
    for (Desk &desk : desks)
      desk.state.store(Desk::Dismissed, std::memory_order_release);
  });
}

} // namespace postfuse::runtime
