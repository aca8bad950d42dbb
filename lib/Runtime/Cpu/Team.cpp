#include "Runtime/Cpu/Team.h"

#include "Runtime/Cpu/Isa/Isa.h"

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <thread>

namespace postfuse::runtime {
namespace {

/// Where a member finds its share of each job.
struct alignas(cacheLineBytes) Mailbox {
  enum State : uint8_t { Empty, Offered, Taken, Dismissed };

  std::atomic<State> state = Empty;
  Workers::Job job = nullptr;
  const void *context = nullptr;

  /// Does the job that is on offer, unless somebody else has taken it.
  void serve(int worker) {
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
      tries < patience ? cpu::pauseSpinning() : std::this_thread::yield();
    }
  }
};

/// The team as its leader sees it. Each member does the share that has its own
/// number, whoever leads, and so finds its data in its cache from call to call.
class Team final : public Workers {
public:
  Team(std::span<Mailbox> mailboxes, int leader)
      : mailboxes(mailboxes), leader(leader) {}

  int count() const override { return mailboxes.size(); }

  void run(int workers, Job job, const void *context) override {
    for (Mailbox &mailbox : mailboxes.first(workers)) {
      mailbox.job = job;
      mailbox.context = context;
      mailbox.state.store(Mailbox::Offered, std::memory_order_release);
    }
    for (int i = 0; i < workers; ++i)
      mailboxes[(leader + i) % workers].serve((leader + i) % workers);
    for (const Mailbox &mailbox : mailboxes.first(workers))
      mailbox.await([](auto state) { return state == Mailbox::Empty; });
  }

private:
  std::span<Mailbox> mailboxes;
  int leader;
};

void follow(Mailbox &mailbox, int worker) {
  const auto isNews = [](auto state) {
    return state == Mailbox::Offered || state == Mailbox::Dismissed;
  };
  while (mailbox.await(isNews) == Mailbox::Offered)
    mailbox.serve(worker);
}

} // namespace

size_t teamBytes(int members) { return members * sizeof(Mailbox); }

void runTeam(Workers &pool, int members, std::byte *memory,
             const std::function<void(Workers &)> &lead) {
  const std::span mailboxes(reinterpret_cast<Mailbox *>(memory), members);
  std::uninitialized_default_construct(mailboxes.begin(), mailboxes.end());
  std::atomic_flag isLed;
  forEachWorker(pool, members, [&](int worker) {
    if (isLed.test_and_set())
      return follow(mailboxes[worker], worker);
    Team team(mailboxes, worker);
    lead(team);
    for (Mailbox &mailbox : mailboxes)
      mailbox.state.store(Mailbox::Dismissed, std::memory_order_release);
  });
}

} // namespace postfuse::runtime
