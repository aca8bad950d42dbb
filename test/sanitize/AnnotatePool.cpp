// Preloaded under ThreadSanitizer, which cannot see the atomics in an
// uninstrumented pthreadpool. It states what the pool promises: each task
// starts after the call does, and ends before the call returns. The tasks stay
// unordered among themselves, so their races are still found.

#include <dlfcn.h>
#include <pthreadpool.h>
#include <sanitizer/tsan_interface.h>

namespace {

struct Call {
  pthreadpool_task_1d_t task;
  void *context;
  /// Only their addresses matter.
  char start, end;
};

void runTask(void *self, size_t index) {
  auto *call = static_cast<Call *>(self);
  __tsan_acquire(&call->start);
  call->task(call->context, index);
  __tsan_release(&call->end);
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
void pthreadpool_parallelize_1d(pthreadpool_t pool, pthreadpool_task_1d_t task,
                                void *context, size_t range, uint32_t flags) {
  using Parallelize =
      void(pthreadpool_t, pthreadpool_task_1d_t, void *, size_t, uint32_t);
  static auto *original =
      reinterpret_cast<Parallelize *>(dlsym(RTLD_NEXT, __func__));
  Call call{task, context};
  __tsan_release(&call.start);
  original(pool, runTask, &call, range, flags);
  __tsan_acquire(&call.end);
}
