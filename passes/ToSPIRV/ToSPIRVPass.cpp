#include "ToSPIRV/Passes.h"

#include "Core/Plan/Module.h"
#include "Core/Support/Error.h"
#include "Kernel/Build.h"
#include "ToSPIRV/Generators/Generators.h"
#include "ToSPIRV/Generators/PackWeights.h"

#include "mlir/Dialect/SPIRV/IR/SPIRVDialect.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/FormatVariadic.h"

namespace postfuse {

#define GEN_PASS_DEF_TOSPIRVPASS
#include "ToSPIRV/Passes.h.inc"

namespace {

struct ToSPIRVPass : impl::ToSPIRVPassBase<ToSPIRVPass> {
  using Base::Base;

  void runOnOperation() override {
    getOperation().walk<mlir::WalkOrder::PreOrder>(
        [&](mlir::FunctionOpInterface function) {
          unsigned position = 0;
          function.walk([&](mlir::Operation *op) {
            if (kernel::isKernel(op))
              appendShaders(op, llvm::formatv("{0}_{1}_", function.getName(),
                                              position++));
          });
          return mlir::WalkResult::skip();
        });
  }

  void appendShaders(mlir::Operation *op, const std::string &prefix) {
    auto append = [&](shader::Shader &shader) {
      if (!shader.variant.name.starts_with(variant))
        return;
      mlir::Operation *module = shader.finish(shader.invocations());
      module->setLoc(op->getLoc());
      mlir::SymbolTable::setSymbolName(module, prefix + shader.variant.name);
      op->getParentOfType<mlir::ModuleOp>().push_back(module);
    };
    try {
      shader::generateVariants(kernel::toStep(op).kernel, getContext(), append);
    } catch (const Error &error) {
      op->emitError(error.what());
      signalPassFailure();
    }
  }
};

} // namespace

void addDeviceCode(Module &module, mlir::MLIRContext &context, bool onlyWide) {
  shader::packWeights(module.plan);
  module.deviceCode.clear();
  for (const Step &step : module.plan.steps) {
    std::vector<DeviceVariant> &variants = module.deviceCode.emplace_back();
    auto take = [&](shader::Shader &shader) {
      shader.variant.words = shader.serialize(shader.invocations());
      variants.push_back(std::move(shader.variant));
    };
    shader::generateVariants(step.kernel, context, take, onlyWide);
  }
}

} // namespace postfuse
