#include "Runtime/Cpu/Threads.h"

#include "Core/Support/Fork.h"
#include "Runtime/Cpu/CpuQuota.h"
#include "Runtime/Cpu/Isa/FloatEnvironment.h"
#include "Runtime/Cpu/Team.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <sched.h>
#include <thread>
#include <tuple>

namespace postfuse::runtime {

int availableCores() {
  cpu_set_t allowed;
  int64_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                      ? CPU_COUNT(&allowed)
                      : std::thread::hardware_concurrency();
  // A child must not find this half initialised.
  ForkLock forks;
  const std::scoped_lock lock(forks);
  static const int64_t quota = readCpuQuota().value_or(threadLimit);
  return std::clamp<int64_t>(std::min(cores, quota), 1, threadLimit);
}

namespace {

/// A job in the form that C interfaces take.
struct Task {
  Workers::Job job;
  const void *context;

  static void call(const void *self, int worker) {
    const auto *task = static_cast<const Task *>(self);
    DefaultFloatEnvironment environment;
    task->job(task->context, worker);
  }
};

class OwnPool final : public Workers {
public:
  explicit OwnPool(int threads) : threads(threads) {}
  ~OwnPool() override { abandonInheritedTeam(); }

  int count() const override { return threads; }

  void run(int workers, Job job, const void *context) override {
    const unsigned process = forkDepth() + 1;
    if (workers <= 1 ||
        busyIn.exchange(process, std::memory_order_acquire) == process) {
      for (int worker = 0; worker < workers; ++worker)
        job(context, worker);
      return;
    }
    struct Release {
      ~Release() { busyIn.store(0, std::memory_order_release); }
      std::atomic<unsigned> &busyIn;
    } release{busyIn};
    abandonInheritedTeam();
    if (!team)
      team = startTeam(threads);
    const Task task{job, context};
    team->run(workers, Task::call, &task);
  }

private:
  /// A forked child has none of its parent's threads, and cannot join them.
  void abandonInheritedTeam() {
    if (teamDepth != forkDepth())
      std::ignore = team.release();
    teamDepth = forkDepth();
  }

  int threads;
  /// The process in which a thread is using the rest, or 0. So a child does not
  /// find it taken by a thread of its parent.
  std::atomic<unsigned> busyIn = 0;
  unsigned teamDepth = forkDepth();
  std::unique_ptr<Workers> team;
};

class HostPool final : public Workers {
public:
  HostPool(int threads, PostfuseParallelFor parallelFor, void *pool)
      : threads(threads), parallelFor(parallelFor), pool(pool) {}

  int count() const override { return threads; }

  void run(int workers, Job job, const void *context) override {
    Task task{job, context};
    if (workers > 1)
      parallelFor(
          pool, workers,
          [](void *self, int32_t worker) { Task::call(self, worker); }, &task);
    else if (workers == 1)
      job(context, 0);
  }

private:
  int threads;
  PostfuseParallelFor parallelFor;
  void *pool;
};

} // namespace

std::shared_ptr<Workers> sharedPool(int threads) {
  static ForkSafeMutex mutex;
  std::scoped_lock lock(mutex);
  // Never destroyed, as other threads may still bind while one exits.
  static auto &pools = *new std::map<int, std::weak_ptr<Workers>>;
  std::shared_ptr<Workers> pool = pools[threads].lock();
  if (!pool)
    pools[threads] = pool = std::make_shared<OwnPool>(threads);
  return pool;
}

std::shared_ptr<Workers> hostPool(int threads, PostfuseParallelFor parallelFor,
                                  void *pool) {
  return std::make_shared<HostPool>(threads, parallelFor, pool);
}

} // namespace postfuse::runtime
