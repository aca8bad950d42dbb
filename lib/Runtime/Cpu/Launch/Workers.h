#ifndef POSTFUSE_RUNTIME_CPU_LAUNCH_WORKERS_H
#define POSTFUSE_RUNTIME_CPU_LAUNCH_WORKERS_H

namespace postfuse {

/// The threads that a CPU kernel may use.
class Workers {
public:
  using Job = void (*)(const void *context, int worker);

  virtual ~Workers() = default;

  /// The most workers that run() takes; at least 1.
  virtual int count() const = 0;

  /// Calls `job` once for each worker below `workers`, in any order and on any
  /// threads, and waits. A job never throws, and waits only for jobs that have
  /// started.
  virtual void run(int workers, Job job, const void *context) = 0;
};

/// Workers::run() for a `job` that takes the number of the worker.
template <typename Job>
void forEachWorker(Workers &pool, int workers, const Job &job) {
  pool.run(
      workers,
      [](const void *context, int worker) {
        (*static_cast<const Job *>(context))(worker);
      },
      &job);
}

} // namespace postfuse

#endif // POSTFUSE_RUNTIME_CPU_LAUNCH_WORKERS_H
