#ifndef POSTFUSE_RUNTIME_CPU_ISA_CODEOBSERVER_H
#define POSTFUSE_RUNTIME_CPU_ISA_CODEOBSERVER_H

#include <cstdint>
#include <functional>
#include <span>
#include <utility>

namespace postfuse::cpu {

/// While it lives, sees the instructions of each routine that its thread
/// generates. Only the innermost observer does.
class CodeObserver {
public:
  using Callback = std::function<void(std::span<const uint8_t> code)>;

  explicit CodeObserver(Callback callback)
      : callback(std::move(callback)), outer(std::exchange(innermost, this)) {}
  CodeObserver(const CodeObserver &) = delete;
  CodeObserver &operator=(const CodeObserver &) = delete;
  ~CodeObserver() { innermost = outer; }

  static void notify(std::span<const uint8_t> code) {
    if (innermost)
      innermost->callback(code);
  }

private:
  static inline thread_local const CodeObserver *innermost = nullptr;
  Callback callback;
  const CodeObserver *outer;
};

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_ISA_CODEOBSERVER_H
