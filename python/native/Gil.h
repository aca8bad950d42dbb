// Releasing the GIL, in a way that lets Python exit under a daemon thread.
//
// Python ends such a thread by pthread_exit when it next asks for the GIL. That
// unwinds its stack, which aborts in a destructor or in the C API. So the
// thread is left asleep instead, as Python 3.14 does by itself.

#ifndef POSTFUSE_PYTHON_GIL_H
#define POSTFUSE_PYTHON_GIL_H

#include <nanobind/nanobind.h>

#include <atomic>
#include <chrono>
#include <cxxabi.h>
#include <pthread.h>
#include <thread>
#include <unistd.h>

namespace postfuse::python {

/// The threads that are in a call of this extension, without the GIL.
inline std::atomic<int> callsWithoutGil = 0;

/// Releases the GIL for as long as it lives.
class WithoutGil {
public:
  WithoutGil() { release(); }
  WithoutGil(const WithoutGil &) = delete;
  WithoutGil &operator=(const WithoutGil &) = delete;
  ~WithoutGil() { acquire(); }

  /// Runs `action`, which may call Python, with the GIL.
  template <typename Action> void withGil(Action action) {
    acquire();
    try {
      sleepIfEnded(action);
    } catch (...) {
      release();
      throw;
    }
    release();
  }

private:
  /// pthread_exit's exception has no object, so UBSan sees a null reference.
  template <typename Action>
  __attribute__((no_sanitize("null"))) static void sleepIfEnded(Action action) {
    try {
      action();
    } catch (const abi::__forced_unwind &) {
      while (true)
        pause();
    }
  }

  void release() {
    ++callsWithoutGil;
    thread = PyEval_SaveThread();
  }

  void acquire() {
    --callsWithoutGil;
    sleepIfEnded([this] { PyEval_RestoreThread(thread); });
  }

  PyThreadState *thread = nullptr;
};

/// Has Python's exit wait for the calls that daemon threads have begun. They
/// use static objects, MLIR's and a Vulkan driver's too, which `exit` destroys.
inline void awaitCallsAtExit() {
  pthread_atfork(nullptr, nullptr, [] { callsWithoutGil = 0; });
  Py_AtExit([] {
    while (callsWithoutGil > 0)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
  });
}

} // namespace postfuse::python

#endif // POSTFUSE_PYTHON_GIL_H
