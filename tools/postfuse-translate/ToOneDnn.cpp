#include "Compiler/Driver/Compiler.h"
#include "Compiler/Driver/Diagnostics.h"
#include "Compiler/Driver/Pipelines.h"
#include "Core/Support/Error.h"
#include "OneDnn/ExportPostOps.h"
#include "Support/Frontend.h"
#include "postfuse-translate/Translations.h"

#include "llvm/Support/raw_os_ostream.h"

using namespace mlir;

namespace postfuse::tools {
namespace {

/// Puts each op that fused with no other into a chain of its own. A reshape
/// computes nothing.
void chainLoneOps(func::FuncOp function) {
  for (Operation &op : llvm::make_early_inc_range(function.getOps())) {
    if (!isa_and_present<graph::GraphDialect>(op.getDialect()) ||
        isa<graph::ChainOp, graph::ReshapeOp>(op))
      continue;
    ImplicitLocOpBuilder builder(op.getLoc(), &op);
    auto chain = graph::ChainOp::create(builder, op.getResultTypes());
    op.replaceAllUsesWith(chain);
    builder.createBlock(&chain.getRegion());
    op.moveBefore(graph::YieldOp::create(builder, op.getResults()));
  }
}

void printOrigin(llvm::raw_ostream &stream, Value value) {
  if (auto argument = dyn_cast<BlockArgument>(value))
    stream << "argument " << argument.getArgNumber();
  else
    stream << "the result of " << onednn::describeOp(value.getDefiningOp());
  stream << ", " << value.getType() << '\n';
}

void printList(llvm::raw_ostream &stream, const onednn::PostOpList &list) {
  printOrigin(stream << "# input: ", list.input);
  for (auto [index, entry] : llvm::enumerate(list.entries))
    if (entry.operand)
      printOrigin(stream << "# operand of post-op " << index << ": ",
                  entry.operand);
  for (const std::string &caveat : list.caveats)
    stream << "# note: " << caveat << '\n';
  stream << "--attr-post-ops=" << list.str() << '\n';
}

} // namespace

void translateToOneDnn(const CommandLine &line, std::ostream &output) {
  ImportedFile file = importFile(line);
  ImportedFunction &imported = *file.entry;
  runStage(*imported.context, imported.remarks, [&] {
    PassManager passes(imported.context.get());
    buildFusionPipeline(passes, line.compile);
    return passes.run(*imported.module);
  });
  chainLoneOps(imported.function);

  llvm::raw_os_ostream stream(output);
  RangeAnalysis ranges;
  size_t chains = 0;
  std::string refusals;
  imported.function.walk([&](graph::ChainOp chain) {
    stream << (chains > 0 ? "\n" : "") << "# chain " << chains << ": ";
    llvm::interleaveComma(
        chain.getBody()->without_terminator(), stream,
        [&](Operation &op) { stream << onednn::describeOp(&op); });
    stream << " -> " << chain.getResultTypes() << '\n';
    try {
      printList(stream, onednn::exportPostOps(chain, ranges));
    } catch (const Error &error) {
      stream << "# " << error.what() << '\n';
      refusals += "\n" + prefixOf(chain.getLoc()) + error.what();
    }
    ++chains;
  });
  if (chains == 0)
    fail("expected a function with graph ops, got none");
  if (!refusals.empty())
    fail("not every chain has a list of post-ops:", refusals);
}

} // namespace postfuse::tools
