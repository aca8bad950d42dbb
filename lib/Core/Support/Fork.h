// A forked child has only the thread that called fork. A lock that another
// thread held at that moment would stay locked for ever, over data that is half
// updated. So a fork waits until no thread holds a lock of ours.

#ifndef POSTFUSE_CORE_SUPPORT_FORK_H
#define POSTFUSE_CORE_SUPPORT_FORK_H

#include <mutex>

namespace postfuse {

/// Any number of threads may hold this lock at once, each any number of times.
/// A fork waits until none does, and meanwhile no further thread gets it. So a
/// holder must not fork, nor wait for a thread that has yet to take it.
struct ForkLock {
  static void lock();
  static void unlock();
};

/// A mutex that a forked child finds unlocked, with its data whole. Its owner
/// holds the ForkLock.
class ForkSafeMutex {
public:
  void lock() {
    ForkLock::lock();
    mutex.lock();
  }
  void unlock() {
    mutex.unlock();
    ForkLock::unlock();
  }

private:
  std::mutex mutex;
};

/// The number of forks between the process that loaded the library and this
/// one. Unlike getpid, it takes no system call.
unsigned forkDepth();

} // namespace postfuse

#endif // POSTFUSE_CORE_SUPPORT_FORK_H
