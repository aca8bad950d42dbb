#include "Runtime/Cpu/Team.h"

#include "Runtime/Cpu/Isa/Isa.h"

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <thread>
#include <vector>

namespace postfuse::runtime {
namespace {

/// Where a member finds its share of each job.
struct alignas(cacheLineBytes) Mailbox {
  /// It is as wide as a futex, so that a thread can sleep on it.
  enum State : int32_t { Empty, Offered, Taken, Dismissed };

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

  /// Waits for a state that is `wanted`, and gives it. A thread that `maySleep`
  /// has to be woken.
  template <typename Wanted>
  State await(Wanted wanted, bool maySleep = false) const {
    // Some tens of microseconds. After that, another thread may need the core.
    constexpr int64_t spins = 1000;
    // Some milliseconds, which covers a host's work between two calls.
    constexpr int64_t yields = 10'000;
    for (int64_t tries = 0;; ++tries) {
      const State found = state.load(std::memory_order_acquire);
      if (wanted(found))
        return found;
      if (tries < spins)
        cpu::pauseSpinning();
      else if (!maySleep || tries < spins + yields)
        std::this_thread::yield();
      else
        state.wait(found);
    }
  }
};

/// The team as its leader sees it. Each member does the share that has its own
/// number, whoever leads, and so finds its data in its cache from call to call.
class Team final : public Workers {
public:
  Team(std::span<Mailbox> mailboxes, int leader, bool maySleep = false)
      : mailboxes(mailboxes), leader(leader), maySleep(maySleep) {}

  int count() const override { return mailboxes.size(); }

  void run(int workers, Job job, const void *context) override {
    for (Mailbox &mailbox : mailboxes.first(workers)) {
      mailbox.job = job;
      mailbox.context = context;
      mailbox.state.store(Mailbox::Offered, std::memory_order_release);
      if (maySleep)
        mailbox.state.notify_one();
    }
    for (int i = 0; i < workers; ++i)
      mailboxes[(leader + i) % workers].serve((leader + i) % workers);
    for (const Mailbox &mailbox : mailboxes.first(workers))
      mailbox.await([](auto state) { return state == Mailbox::Empty; });
  }

private:
  std::span<Mailbox> mailboxes;
  int leader;
  bool maySleep;
};

void follow(Mailbox &mailbox, int worker, bool maySleep = false) {
  const auto isNews = [](auto state) {
    return state == Mailbox::Offered || state == Mailbox::Dismissed;
  };
  while (mailbox.await(isNews, maySleep) == Mailbox::Offered)
    mailbox.serve(worker);
}

class StandingTeam final : public Workers {
public:
  explicit StandingTeam(int members) : mailboxes(members) {
    threads.reserve(members);
    try {
      for (int worker = 1; worker < members; ++worker)
        threads.emplace_back(follow, std::ref(mailboxes[worker]), worker,
                             /*maySleep=*/true);
    } catch (const std::exception &) { // NOLINT(bugprone-empty-catch)
      // The leader does the share of a thread that could not start.
    }
  }

  ~StandingTeam() override {
    for (Mailbox &mailbox : mailboxes) {
      mailbox.state = Mailbox::Dismissed;
      mailbox.state.notify_one();
    }
  }

  int count() const override { return mailboxes.size(); }

  void run(int workers, Job job, const void *context) override {
    Team(mailboxes, /*leader=*/0, /*maySleep=*/true).run(workers, job, context);
  }

private:
  std::vector<Mailbox> mailboxes;
  std::vector<std::jthread> threads;
};

} // namespace

std::unique_ptr<Workers> startTeam(int members) {
  return std::make_unique<StandingTeam>(members);
}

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
