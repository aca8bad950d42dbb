#include "ToSPIRV/Passes.h"

#include "Core/Plan/Accesses.h"
#include "Core/Plan/Module.h"
#include "Core/Support/Error.h"
#include "Kernel/Build.h"
#include "ToSPIRV/Absorb/OneRow.h"
#include "ToSPIRV/Attention/Attention.h"
#include "ToSPIRV/Generators/Generators.h"
#include "ToSPIRV/Generators/PackWeights.h"

#include "mlir/Dialect/SPIRV/IR/SPIRVDialect.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/SetVector.h"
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

/// The layers of a model repeat. This generates the variants of each distinct
/// kernel once, and gives copies that name the buffers of each use.
class KnownVariants {
public:
  using Variants = std::vector<DeviceVariant>;
  using Take = std::function<void(shader::Shader &)>;

  /// It numbers the buffers of `kernels` from 0 before it calls `generate`.
  Variants of(const std::vector<Kernel *> &kernels,
              llvm::function_ref<void(const Take &)> generate) {
    llvm::SetVector<unsigned> buffers;
    std::vector<Kernel> key;
    for (Kernel *kernel : kernels) {
      forEachBufferNumber(*kernel, [&](unsigned &buffer) {
        buffers.insert(buffer);
        buffer = llvm::find(buffers, buffer) - buffers.begin();
      });
      key.push_back(*kernel);
    }
    auto found = std::ranges::find(known, key, &Entry::first);
    if (found == known.end()) {
      found = known.insert(found, {key, {}});
      generate([&](shader::Shader &shader) {
        shader.variant.words = shader.serialize(shader.invocations());
        found->second.push_back(std::move(shader.variant));
      });
    }
    Variants variants = found->second;
    for (DeviceVariant &variant : variants)
      for (ShaderParameter &parameter : variant.parameters)
        if (parameter.kind == ShaderParameter::Kind::Buffer)
          parameter.index = buffers[parameter.index];
    return variants;
  }

private:
  using Entry = std::pair<std::vector<Kernel>, Variants>;
  std::vector<Entry> known;
};

} // namespace

void addDeviceCode(Module &module, mlir::MLIRContext &context, bool onlyWide) {
  shader::packWeights(module.plan);
  std::map<unsigned, shader::Attention> attentions;
  std::map<unsigned, shader::OneRow> oneRows;
  if (!onlyWide) {
    attentions = shader::gatherAttention(module.plan);
    oneRows = shader::gatherOneRows(module.plan, attentions);
  }
  module.deviceCode.assign(module.plan.steps.size(), {});
  KnownVariants known;
  auto fuse = [&](const std::vector<Kernel *> &kernels,
                  const shader::Generators &generators) {
    return known.of(kernels, [&](const KnownVariants::Take &take) {
      shader::generateFusedVariants(generators, kernels, context, take);
    });
  };
  for (auto &[step, attention] : attentions)
    module.deviceCode[step] =
        fuse({&attention.scores, &attention.softmax, &attention.mix},
             attentionGenerators(attention));
  for (auto &[step, oneRow] : oneRows)
    module.deviceCode[step] = fuse(oneRow.kernels(), oneRowGenerators(oneRow));
  for (auto [step, variants] :
       llvm::zip_equal(module.plan.steps, module.deviceCode)) {
    Kernel kernel = step.kernel;
    llvm::append_range(
        variants, known.of({&kernel}, [&](const KnownVariants::Take &take) {
          shader::generateVariants(kernel, context, take, onlyWide);
        }));
  }
}

} // namespace postfuse
