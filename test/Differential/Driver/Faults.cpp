#include "Faults.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;

namespace postfuse::differential {

void plantFaultInPlan(Module &module) {
  for (Step &step : module.plan.steps) {
    Program &program = step.kernel.program;
    auto addition =
        std::ranges::find(program, Primitive::FAdd, &Instruction::primitive);
    if (addition != program.end())
      addition->primitive = Primitive::FSub;
  }
}

/// The first word of an instruction holds its length above its opcode.
static void plantFaultInSpirv(std::span<uint32_t> words) {
  constexpr size_t headerWords = 5;
  constexpr unsigned opcodeBits = 16;
  constexpr uint16_t opFAdd = 129;
  constexpr uint16_t opFSub = 131;
  for (size_t at = headerWords; at < words.size();
       at += words[at] >> opcodeBits)
    if (static_cast<uint16_t>(words[at]) == opFAdd) {
      words[at] += opFSub - opFAdd;
      return;
    }
}

void plantFaultInShaders(Module &module) {
  for (std::vector<DeviceVariant> &variants : module.deviceCode)
    for (DeviceVariant &variant : variants)
      plantFaultInSpirv(variant.words);
}

void plantFaultInLinalg(Operation *lowered) {
  lowered->walk([](arith::AddFOp op) {
    IRRewriter(op).replaceOpWithNewOp<arith::SubFOp>(op, op.getLhs(),
                                                     op.getRhs());
    return WalkResult::interrupt();
  });
}

} // namespace postfuse::differential
