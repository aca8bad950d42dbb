#ifndef POSTFUSE_CORE_WORKERS_H
#define POSTFUSE_CORE_WORKERS_H

namespace postfuse {

/// The threads that a CPU kernel may use.
class Workers {
public:
  using Job = void (*)(const void *context, int worker);

  virtual ~Workers() = default;

  /// The most workers that run() takes; at least 1.
  virtual int count() const = 0;

  /// Calls `job` once for each worker below `workers`, in any order and on any
  /// threads, and waits. Jobs never wait for each other and never throw.
  virtual void run(int workers, Job job, const void *context) = 0;
};

} // namespace postfuse

#endif // POSTFUSE_CORE_WORKERS_H
