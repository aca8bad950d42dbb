#include "Faults.h"

#include "Core/Plan/AxisKernel.h"
#include "Core/Plan/TileCut.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;

namespace postfuse::differential {

/// The fault of the plan that was compiled last.
static std::string plantedFault;

// The linker sends the runtime's calls of findTileCuts to the second of these.
TileCuts findRightCuts(const StepRun &run) asm(
    "__real__ZN8postfuse12findTileCutsERKNS_7StepRunE");
TileCuts findPlantedCuts(const StepRun &run) asm(
    "__wrap__ZN8postfuse12findTileCutsERKNS_7StepRunE");

TileCuts findPlantedCuts(const StepRun &run) {
  TileCuts cuts = findRightCuts(run);
  for (TileCut &cut : cuts.found) {
    if (plantedFault == "tiles")
      cut.matrices = 1;
    if (plantedFault == "border")
      for (TileCut::Link &link : cut.links)
        link.fill.reset();
  }
  return cuts;
}

static bool hasAbsorbed(const Step &step, std::string_view op) {
  return std::ranges::any_of(step.absorbed, [&](const std::string &name) {
    return name.starts_with(op);
  });
}

/// Keeps `access` from moving with loop `axis`.
static void holdStill(Access &access, unsigned axis) {
  std::erase_if(access.map.digits,
                [&](const Digit &digit) { return digit.field.axis == axis; });
}

static void plantFaultInStep(Step &step, std::string_view fault) {
  Kernel &kernel = step.kernel;
  const auto addition = std::ranges::find(kernel.program, Primitive::FAdd,
                                          &Instruction::primitive);
  if (fault == "addition" && addition != kernel.program.end())
    addition->primitive = Primitive::FSub;
  if (fault == "window" && hasAbsorbed(step, "window") && kernel.reducedAxes)
    for (Access &load : kernel.loads)
      holdStill(load, kernel.loops.size() - 1);
  if (fault == "update" && hasAbsorbed(step, "update"))
    for (Store &store : kernel.stores)
      store.access.map.base = 0;
  if (fault == "scan" && kernel.algorithm == AxisAlgorithm::ScanSum)
    kernel.algorithm = AxisAlgorithm::ScanMax;
  if (fault == "scatter" && kernel.algorithm == AxisAlgorithm::ScatterSum)
    kernel.algorithm = AxisAlgorithm::Scatter;
  if (fault == "sort" && kernel.algorithm == AxisAlgorithm::Sort)
    holdStill(kernel.loads.front(), LoadLoop);
}

void plantFaultInPlan(Module &module, std::string_view fault) {
  plantedFault = fault;
  for (Step &step : module.plan.steps)
    plantFaultInStep(step, fault);
  if (fault == "loop")
    for (StepGroup &group : module.plan.groups)
      if (!group.condition)
        group.carries.clear();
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
