#include "Core/Plan/Describe.h"
#include "Core/Support/Error.h"
#include "Runtime/Cpu/Isa/CodeObserver.h"
#include "Runtime/Cpu/Isa/Isa.h"
#include "Runtime/Cpu/Jit.h"
#include "Support/Arguments.h"
#include "Support/Frontend.h"
#include "postfuse-translate/Comments.h"
#include "postfuse-translate/Translations.h"

#include "llvm-c/Disassembler.h"
#include "llvm-c/Target.h"
#include "llvm/ADT/StringExtras.h"

#include <ostream>

namespace postfuse::tools {
namespace {

class Disassembler {
public:
  Disassembler() {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86Disassembler();
    context.reset(LLVMCreateDisasm("x86_64", nullptr, 0, nullptr, nullptr));
    // The other variant is Intel's syntax, in which the JIT is written.
    if (!context ||
        !LLVMSetDisasmOptions(context.get(),
                              LLVMDisassembler_Option_AsmPrinterVariant))
      fail("this LLVM has no x86 disassembler");
  }

  /// A line for each instruction, after its offset. A jump counts from the
  /// instruction that follows it.
  void print(std::ostream &stream, std::span<const uint8_t> code) const {
    constexpr size_t longestText = 256;
    std::array<char, longestText> text{};
    for (size_t offset = 0; offset < code.size();) {
      size_t length = LLVMDisasmInstruction(
          context.get(), const_cast<uint8_t *>(&code[offset]),
          code.size() - offset, offset, text.data(), text.size());
      if (length == 0)
        fail("expected an instruction at byte ", offset, " of a routine");
      stream << "  " << offset << ':' << text.data() << '\n';
      offset += length;
    }
  }

private:
  std::unique_ptr<void, decltype(&LLVMDisasmDispose)> context{
      nullptr, LLVMDisasmDispose};
};

} // namespace

void translateToX86(const CommandLine &line, std::ostream &stream) {
  // The code is not run, so the level may be beyond this processor.
  cpu::Target target =
      line.isa.empty() ? cpu::hostTarget() : cpu::namedTarget(line.isa);
  Subject subject = compileFile(line);
  const Plan &plan = subject.module->plan;
  std::vector<int64_t> symbols;
  if (!plan.symbols.empty())
    symbols = Arguments(plan, line).symbols;

  Disassembler disassembler;
  size_t routines = 0;
  cpu::CodeObserver observer([&](std::span<const uint8_t> code) {
    stream << "routine_" << routines++ << ":\n";
    disassembler.print(stream, code);
  });
  stream << "# " << asComment(plan.name) << ", for " << target.level << '\n';
  for (auto [number, step] : llvm::enumerate(plan.steps)) {
    stream << "\n# kernel " << number << ", " << nameOf(step.kernel.kind())
           << (step.once ? ", run once" : "") << ": "
           << llvm::join(step.absorbed, ", ") << '\n';
    // With a JIT of its own, a kernel shows the routines that it would share.
    cpu::Jit(target, std::max<int>(line.threads, 1))
        .compile(step.kernel.resolve(symbols));
  }
}

} // namespace postfuse::tools
