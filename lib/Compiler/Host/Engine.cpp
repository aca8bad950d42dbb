#include "Compiler/Host/Engine.h"

#include "Compiler/Driver/Diagnostics.h"
#include "Compiler/Host/Entry.h"
#include "Compiler/Host/Pipelines.h"
#include "Core/Support/Error.h"

#include "mlir/ExecutionEngine/ExecutionEngine.h"
#include "mlir/ExecutionEngine/OptUtils.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "llvm/Support/TargetSelect.h"

#include <bit>

using namespace mlir;

namespace postfuse::host {
namespace {

/// The words of a memref's descriptor. Its strides follow its extents.
enum DescriptorWord : uint8_t { Allocation, Data, Offset, FirstExtent };

size_t descriptorWords(const Array &array) {
  return FirstExtent + 2 * array.shape.size();
}

void appendDescriptor(std::vector<int64_t> &words, Array &array) {
  auto address = std::bit_cast<int64_t>(array.data.data());
  words.insert(words.end(), {address, address, 0});
  llvm::append_range(words, array.shape);
  for (size_t axis = 0; axis < array.shape.size(); ++axis)
    words.push_back(
        llvm::product_of(ArrayRef(array.shape).drop_front(axis + 1)));
}

void readDescriptor(ArrayRef<int64_t> words, Array &array) {
  llvm::copy(words.slice(FirstExtent, array.shape.size()), array.shape.begin());
  const auto *data = std::bit_cast<const std::byte *>(words[Data]);
  array.data.assign(data, data + byteSize(array.type, 1) *
                                     llvm::product_of(array.shape));
}

template <typename Value> Value require(llvm::Expected<Value> value) {
  if (!value)
    fail("LLVM cannot compile the host ops: ",
         llvm::toString(value.takeError()));
  return std::move(*value);
}

void initializeUpstream() {
  registerAllPasses();
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  llvm::InitializeNativeTargetAsmParser();
}

} // namespace

Engine::Engine(func::FuncOp entry, const llvm::StringMap<void *> &symbols,
               llvm::CodeGenOptLevel level) {
  static std::once_flag initialized;
  std::call_once(initialized, initializeUpstream);
  MLIRContext &context = *entry.getContext();
  registerBuiltinDialectTranslation(context);
  registerLLVMDialectTranslation(context);
  context.getOrLoadDialect("tensor");

  auto module = entry->getParentOfType<ModuleOp>();
  std::string name = addUniformEntry(entry);
  std::unique_ptr<llvm::TargetMachine> machine =
      require(require(llvm::orc::JITTargetMachineBuilder::detectHost())
                  .setCodeGenOptLevel(level)
                  .createTargetMachine());
  auto optimize = makeOptimizingTransformer(static_cast<unsigned>(level),
                                            /*sizeLevel=*/0, machine.get());
  std::array<StringRef, 2> libraries = {POSTFUSE_C_RUNNER_UTILS,
                                        POSTFUSE_RUNNER_UTILS};

  std::vector<Remark> remarks;
  runStage(context, remarks, [&] {
    PassManager passes(&context);
    if (failed(buildUpstreamPipeline(passes)) || failed(passes.run(module)))
      return failure();
    auto created = ExecutionEngine::create(
        module, {.transformer = optimize, .sharedLibPaths = libraries},
        std::move(machine));
    if (!created)
      return LogicalResult(emitError(module.getLoc())
                           << "upstream MLIR cannot compile the host ops: "
                           << llvm::toString(created.takeError()));
    engine = std::move(*created);
    return success();
  });

  engine->registerSymbols([&](llvm::orc::MangleAndInterner intern) {
    llvm::orc::SymbolMap map;
    for (const auto &[symbol, address] : symbols)
      map[intern(symbol)] = {llvm::orc::ExecutorAddr::fromPtr(address),
                             llvm::JITSymbolFlags::Exported};
    return map;
  });
  function = require(engine->lookupPacked(name));
}

Engine::~Engine() = default;

void Engine::invoke(std::span<Array> arguments,
                    std::span<Array> results) const {
  // The function takes the address of each word of its arguments' descriptors,
  // and then that of all its results' descriptors.
  std::vector<int64_t> words;
  for (Array &argument : arguments)
    appendDescriptor(words, argument);
  SmallVector<int64_t> returned;
  for (const Array &result : results)
    returned.append(descriptorWords(result), 0);
  SmallVector<void *> addresses(llvm::make_pointer_range(words));
  addresses.push_back(returned.data());
  function(addresses.data());

  // Two results may be one buffer.
  DenseSet<void *> allocations;
  ArrayRef<int64_t> rest = returned;
  for (Array &result : results) {
    readDescriptor(rest, result);
    allocations.insert(std::bit_cast<void *>(rest[Allocation]));
    rest = rest.drop_front(descriptorWords(result));
  }
  llvm::for_each(allocations, std::free);
}

} // namespace postfuse::host
