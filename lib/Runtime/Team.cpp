#include "Runtime/Team.h"

#include "X86/Memory.h"

#include <atomic>
#include <cstdint>
#include <immintrin.h>
#include <memory>
#include <span>
#include <thread>

namespace postfuse::runtime {
namespace {

/// Where the leader and one other member meet.
struct alignas(x86::cacheLineBytes) Desk {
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

class Team final : public Workers {
public:
  explicit Team(std::span<Desk> desks) : desks(desks) {}

  int count() const override { return desks.size(); }

  void run(int workers, Job job, const void *context) override {
    for (int worker = 1; worker < workers; ++worker) {
      desks[worker].job = job;
      desks[worker].context = context;
      desks[worker].state.store(Desk::Offered, std::memory_order_release);
    }
    if (workers > 0)
      job(context, 0);
    for (int worker = workers - 1; worker > 0; --worker)
      desks[worker].attend(worker);
    for (int worker = 1; worker < workers; ++worker)
      desks[worker].await([](auto state) { return state == Desk::Empty; });
  }

  void follow(int worker) {
    const auto isNews = [](auto state) {
      return state == Desk::Offered || state == Desk::Dismissed;
    };
    while (desks[worker].await(isNews) == Desk::Offered)
      desks[worker].attend(worker);
  }

  void dismiss() {
    for (Desk &desk : desks)
      desk.state.store(Desk::Dismissed, std::memory_order_release);
  }

private:
  std::span<Desk> desks;
};

} // namespace

size_t teamBytes(int members) { return members * sizeof(Desk); }

void runTeam(Workers &pool, int members, std::byte *memory,
             const std::function<void(Workers &)> &lead) {
  const std::span desks(reinterpret_cast<Desk *>(memory), members);
  std::uninitialized_default_construct(desks.begin(), desks.end());
  Team team(desks);
  std::atomic<int> arrivals = 0;
  forEachWorker(pool, members, [&](int) {
    if (const int worker = arrivals++; worker != 0)
      return team.follow(worker);
    lead(team);
    team.dismiss();
  });
}

} // namespace postfuse::runtime
