#include "Runtime/Cpu/Backend.h"

#include "Runtime/Cpu/Call.h"
#include "Runtime/Cpu/SpeedLimits.h"

namespace postfuse::runtime {
namespace {

class CpuPlan final : public BoundPlan {
public:
  CpuPlan(std::shared_ptr<cpu::Machine> machine, cpu::Constants constants)
      : machine(std::move(machine)),
        constants(std::make_shared<cpu::Constants>(std::move(constants))) {}

  std::unique_ptr<PreparedCall>
  prepare(const ResolvedPlan &resolved,
          const PreparedCall *previous) const override {
    return std::make_unique<cpu::Call>(
        *machine, constants, resolved,
        static_cast<const cpu::Call *>(previous));
  }

private:
  std::shared_ptr<cpu::Machine> machine;
  std::shared_ptr<const cpu::Constants> constants;
};

class CpuBackend final : public Backend {
public:
  CpuBackend(const cpu::Target &target, std::shared_ptr<Workers> workers)
      : machine(std::make_shared<cpu::Machine>(target, std::move(workers))) {}

  std::string describe() const override {
    return std::string(machine->jit.target().level);
  }

  Hardware hardware() const override {
    return cpu::describeHardware(machine->jit.target(),
                                 machine->workers->count());
  }

  std::unique_ptr<BoundPlan> bind(std::shared_ptr<const Module> module,
                                  std::span<const std::byte *const> buffers,
                                  const BoundSymbols &symbols) override {
    return std::make_unique<CpuPlan>(
        machine, cpu::bindConstants(*machine, module->plan, buffers, symbols));
  }

private:
  std::shared_ptr<cpu::Machine> machine;
};

} // namespace

std::unique_ptr<Backend> createCpuBackend(const cpu::Target &target,
                                          std::shared_ptr<Workers> workers) {
  return std::make_unique<CpuBackend>(target, std::move(workers));
}

} // namespace postfuse::runtime
