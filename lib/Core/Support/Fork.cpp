#include "Core/Support/Fork.h"

#include <pthread.h>

namespace postfuse {
namespace {

/// A fork is the writer. It goes first, or busy threads could starve it.
constexpr pthread_rwlock_t unlockedForkLock =
    PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
pthread_rwlock_t forkLock = unlockedForkLock;
thread_local unsigned forkLockHolds = 0;
unsigned forks = 0;

[[maybe_unused]] const int forkHandlers =
    pthread_atfork([] { pthread_rwlock_wrlock(&forkLock); },
                   [] { pthread_rwlock_unlock(&forkLock); },
                   [] {
                     // The lock still counts the parent's waiting threads.
                     forkLock = unlockedForkLock;
                     ++forks;
                   });

} // namespace

void ForkLock::lock() {
  if (forkLockHolds++ == 0)
    pthread_rwlock_rdlock(&forkLock);
}

void ForkLock::unlock() {
  if (--forkLockHolds == 0)
    pthread_rwlock_unlock(&forkLock);
}

unsigned forkDepth() { return forks; }

} // namespace postfuse
