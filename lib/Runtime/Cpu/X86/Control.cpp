// The instructions that control a core, and compute nothing.

#include "Runtime/Cpu/Isa/FloatEnvironment.h"
#include "Runtime/Cpu/Isa/Isa.h"

#include <fpu_control.h>
#include <immintrin.h>

namespace postfuse {

/// The C library reads the x87's rounding mode when it converts text.
static void loadFloatModes(unsigned sse, fpu_control_t x87) {
  _mm_setcsr(sse);
  _FPU_SETCW(x87);
}

DefaultFloatEnvironment::DefaultFloatEnvironment() {
  const unsigned sse = _mm_getcsr();
  fpu_control_t x87 = 0;
  _FPU_GETCW(x87);
  if ((sse & ~_MM_EXCEPT_MASK) == _MM_MASK_MASK && x87 == _FPU_DEFAULT)
      [[likely]]
    return;
  saved = uint64_t{x87} << 32 | sse;
  loadFloatModes(_MM_MASK_MASK, _FPU_DEFAULT);
}

DefaultFloatEnvironment::~DefaultFloatEnvironment() {
  if (saved) [[unlikely]]
    loadFloatModes(*saved, *saved >> 32);
}

void cpu::finishStreaming() { _mm_sfence(); }

void cpu::pauseSpinning() { _mm_pause(); }

} // namespace postfuse
