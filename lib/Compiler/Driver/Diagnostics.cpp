#include "Compiler/Driver/Diagnostics.h"

#include "Core/Support/Error.h"
#include "Kernel/Build.h"

#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/Remarks.h"
#include "llvm/ADT/ScopeExit.h"

using namespace mlir;

namespace postfuse {
namespace {

/// An op that earlier versions of MLIR had.
struct RetiredOp {
  llvm::StringLiteral name;
  llvm::StringLiteral replacement;
};

constexpr auto retiredOps = std::to_array<RetiredOp>({
    {"linalg.matmul_transpose_a", "'linalg.matmul' with indexing_maps that "
                                  "read the first operand as (k, m)"},
    {"linalg.matmul_transpose_b", "'linalg.matmul' with indexing_maps that "
                                  "read the second operand as (n, k)"},
    {"linalg.batch_matmul_transpose_a",
     "'linalg.batch_matmul' with indexing_maps that read the first operand as "
     "(b, k, m)"},
    {"linalg.batch_matmul_transpose_b",
     "'linalg.batch_matmul' with indexing_maps that read the second operand as "
     "(b, n, k)"},
    {"linalg.matmul_unsigned",
     "'linalg.matmul' with cast = #linalg.type_fn<cast_unsigned>"},
    {"linalg.elemwise_unary", "'linalg.elementwise'"},
    {"linalg.elemwise_binary", "'linalg.elementwise'"},
    {"linalg.init_tensor", "'tensor.empty'"},
    {"linalg.pad_tensor", "'tensor.pad'"},
    {"linalg.tensor_collapse_shape", "'tensor.collapse_shape'"},
    {"linalg.tensor_expand_shape", "'tensor.expand_shape'"},
    {"tensor.pack", "'linalg.pack'"},
    {"tensor.unpack", "'linalg.unpack'"},
    {"arith.maxf", "'arith.maximumf'"},
    {"arith.minf", "'arith.minimumf'"},
    {"tosa.div", "'tosa.intdiv'"},
    {"tosa.int_div", "'tosa.intdiv'"},
    {"tosa.reduce_prod", "'tosa.reduce_product'"},
    {"tosa.fully_connected", "'tosa.matmul' followed by 'tosa.add'"},
    {"bufferization.to_memref", "'bufferization.to_buffer'"},
});

void appendError(std::string &text, Diagnostic &diagnostic) {
  std::string message = diagnostic.str();
  text +=
      (text.empty() ? "" : "\n") + prefixOf(diagnostic.getLocation()) + message;
  for (Diagnostic &note : diagnostic.getNotes())
    text += '\n' + prefixOf(note.getLocation()) + "note: " + note.str();
  if (std::optional<std::string> note = explainRetiredOp(message))
    text += "\nnote: " + *note;
}

class RemarkCollector : public remark::detail::MLIRRemarkStreamerBase {
public:
  explicit RemarkCollector(std::vector<Remark> &remarks) : remarks(remarks) {}

  void streamOptimizationRemark(const remark::detail::Remark &found) override {
    std::string reason;
    for (const auto &argument : found.getArgs())
      reason += (reason.empty() ? "" : "; ") + argument.val;
    remarks.push_back(
        {.made = found.getRemarkType() == llvm::remarks::Type::Passed,
         .name = found.getRemarkName().str(),
         .location = kernel::formatLocation(found.getLocation()),
         .reason = std::move(reason)});
  }

private:
  std::vector<Remark> &remarks;
};

} // namespace

std::string prefixOf(Location location) {
  std::string text = kernel::formatLocation(location);
  return text.empty() ? text : text + ": ";
}

std::optional<std::string> explainRetiredOp(StringRef message) {
  for (const RetiredOp &op : retiredOps)
    if (message.contains(("'" + op.name + "'").str()))
      return ("in MLIR 22, '" + op.name + "' is replaced by " + op.replacement)
          .str();
  return std::nullopt;
}

void runStage(MLIRContext &context, std::vector<Remark> &remarks,
              llvm::function_ref<LogicalResult()> stage) {
  std::string errors;
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() == DiagnosticSeverity::Error)
      appendError(errors, diagnostic);
  });
  llvm::scope_exit stopCollecting([&] { context.setRemarkEngine(nullptr); });
  LogicalResult collecting = remark::enableOptimizationRemarks(
      context, std::make_unique<RemarkCollector>(remarks),
      std::make_unique<remark::RemarkEmittingPolicyAll>(),
      {.passed = "postfuse", .missed = "postfuse"});
  if (failed(collecting) || failed(stage()))
    fail(errors.empty() ? "MLIR failed and gave no reason" : errors);
}

} // namespace postfuse
