#ifndef POSTFUSE_RUNTIME_CPU_X86_FLOATENVIRONMENT_H
#define POSTFUSE_RUNTIME_CPU_X86_FLOATENVIRONMENT_H

#include <fpu_control.h>
#include <xmmintrin.h>

namespace postfuse::runtime {

/// While it lives, this thread rounds to nearest, keeps subnormals and traps on
/// nothing. It writes no register that is already so, which is far cheaper than
/// fesetenv.
class DefaultFloatEnvironment {
public:
  DefaultFloatEnvironment() : sse(_mm_getcsr()) {
    _FPU_GETCW(x87);
    if (!isDefault()) [[unlikely]]
      load(_MM_MASK_MASK, _FPU_DEFAULT);
  }
  DefaultFloatEnvironment(const DefaultFloatEnvironment &) = delete;
  DefaultFloatEnvironment &operator=(const DefaultFloatEnvironment &) = delete;

  ~DefaultFloatEnvironment() {
    if (!isDefault()) [[unlikely]]
      load(sse, x87);
  }

private:
  bool isDefault() const {
    return (sse & ~_MM_EXCEPT_MASK) == _MM_MASK_MASK && x87 == _FPU_DEFAULT;
  }

  static void load(unsigned sse, fpu_control_t x87) {
    _mm_setcsr(sse);
    _FPU_SETCW(x87);
  }

  unsigned sse;
  /// The C library reads the rounding mode here when it converts text.
  fpu_control_t x87;
};

} // namespace postfuse::runtime

#endif // POSTFUSE_RUNTIME_CPU_X86_FLOATENVIRONMENT_H
