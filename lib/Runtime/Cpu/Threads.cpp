#include "Runtime/Cpu/Threads.h"

#include "Core/Support/Arithmetic.h"
#include "Runtime/Cpu/Isa/FloatEnvironment.h"

#include <algorithm>
#include <atomic>
#include <fstream>
#include <map>
#include <mutex>
#include <pthread.h>
#include <pthreadpool.h>
#include <sched.h>
#include <thread>
#include <tuple>
#include <utility>

namespace postfuse::runtime {

int availableCores() {
  cpu_set_t allowed;
  int64_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                      ? CPU_COUNT(&allowed)
                      : std::thread::hardware_concurrency();
  // A container's limit, which reads "max" if there is none.
  int64_t quota = 0;
  int64_t period = 0;
  if (std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period && period > 0)
    cores = std::min(cores, ceilDiv(quota, period));
  return std::clamp<int64_t>(cores, 1, threadLimit);
}

namespace {

/// A job in the form that C interfaces take.
struct Task {
  Workers::Job job;
  const void *context;

  template <typename Index> static void call(void *self, Index worker) {
    const auto *task = static_cast<const Task *>(self);
    DefaultFloatEnvironment environment;
    task->job(task->context, worker);
  }
};

/// How many forks lie between the process that first asked and this one. Unlike
/// getpid, it takes no system call.
unsigned forkDepth() {
  static unsigned depth = [] {
    pthread_atfork(nullptr, nullptr, [] { ++depth; });
    return 0;
  }();
  return depth;
}

class OwnPool final : public Workers {
public:
  explicit OwnPool(int threads) : threads(threads) {}
  ~OwnPool() override { abandonInheritedPool(); }

  int count() const override { return threads; }

  void run(int workers, Job job, const void *context) override {
    if (workers <= 1 || busy.test_and_set(std::memory_order_acquire)) {
      for (int worker = 0; worker < workers; ++worker)
        job(context, worker);
      return;
    }
    abandonInheritedPool();
    // If that fails, the null pool runs the job on this thread.
    if (!pool)
      pool.reset(pthreadpool_create(threads));
    Task task{job, context};
    pthreadpool_parallelize_1d(pool.get(), Task::call<size_t>, &task, workers,
                               /*flags=*/0);
    busy.clear(std::memory_order_release);
  }

private:
  /// A forked child has none of its parent's threads. To use their pool, or to
  /// destroy it, would be to wait for ever.
  void abandonInheritedPool() {
    if (std::exchange(poolDepth, forkDepth()) != forkDepth())
      std::ignore = pool.release();
  }

  int threads;
  /// Guards `pool` and `poolDepth`.
  std::atomic_flag busy;
  unsigned poolDepth = forkDepth();
  std::unique_ptr<pthreadpool, void (*)(pthreadpool_t)> pool{
      nullptr, pthreadpool_destroy};
};

class HostPool final : public Workers {
public:
  HostPool(int threads, PostfuseParallelFor parallelFor, void *pool)
      : threads(threads), parallelFor(parallelFor), pool(pool) {}

  int count() const override { return threads; }

  void run(int workers, Job job, const void *context) override {
    Task task{job, context};
    if (workers > 1)
      parallelFor(pool, workers, Task::call<int32_t>, &task);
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
  static std::mutex mutex;
  static std::map<int, std::weak_ptr<Workers>> pools;
  std::scoped_lock lock(mutex);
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
