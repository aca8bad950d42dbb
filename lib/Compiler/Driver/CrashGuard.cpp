// llvm::CrashRecoveryContext would not do for a library. It loses the details
// of a fault on another thread, which hosts such as the JVM and Go depend on.

#include "Compiler/Driver/CrashGuard.h"

#include "Core/Support/Fork.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/PrettyStackTrace.h"

#include <array>
#include <csetjmp>
#include <csignal>
#include <cstring>
#include <unistd.h>
#include <utility>

namespace postfuse {
namespace {

/// Where a guarded thread goes on after a crash.
thread_local sigjmp_buf *recoveryPoint = nullptr;

/// Stands in for the host's handlers while there is any of these.
class CrashHandlers {
public:
  CrashHandlers() {
    std::scoped_lock lock(mutex);
    if (users++ > 0)
      return;
    struct sigaction action = {};
    action.sa_sigaction = handle;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    for (int signal : signals)
      sigaction(signal, &action, &hosts[signal]);
  }
  CrashHandlers(const CrashHandlers &) = delete;
  CrashHandlers &operator=(const CrashHandlers &) = delete;

  ~CrashHandlers() {
    std::scoped_lock lock(mutex);
    if (--users == 0)
      for (int signal : signals)
        sigaction(signal, &hosts[signal], nullptr);
  }

private:
  static void handle(int signal, siginfo_t *details, void *state) {
    // A signal from another process, such as a watchdog's, is meant to end us.
    bool isOwn = details->si_code > 0 || details->si_pid == getpid();
    if (recoveryPoint && isOwn)
      siglongjmp(*recoveryPoint, signal);
    const struct sigaction &host = hosts[signal];
    if (host.sa_handler == SIG_DFL || host.sa_handler == SIG_IGN) {
      sigaction(signal, &host, nullptr);
      raise(signal);
    } else if (host.sa_flags & SA_SIGINFO) {
      host.sa_sigaction(signal, details, state);
    } else {
      host.sa_handler(signal);
    }
  }

  static constexpr std::array signals = {SIGABRT, SIGBUS,  SIGFPE,
                                         SIGILL,  SIGSEGV, SIGTRAP};
  static inline ForkSafeMutex mutex;
  static inline int users = 0;
  static inline std::array<struct sigaction, NSIG> hosts;
};

} // namespace

void guardAgainstCrashes(std::string_view name,
                         llvm::function_ref<void()> action) {
  CrashHandlers handlers;
  const void *stackTrace = llvm::SavePrettyStackState();
  sigjmp_buf point;
  llvm::scope_exit restore([outer = std::exchange(recoveryPoint, &point)] {
    recoveryPoint = outer;
  });
  if (int signal = sigsetjmp(point, /*savemask=*/1)) {
    llvm::RestorePrettyStackState(stackTrace);
    throw Crash(std::string(name) + ": " + crashReason + " (" +
                strsignal(signal) + ")");
  }
  action();
}

} // namespace postfuse
