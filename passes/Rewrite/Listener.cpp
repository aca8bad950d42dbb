#include "Rewrite/Listener.h"

#include "mlir/IR/Remarks.h"

using namespace mlir;

namespace postfuse {

RangeAnalysis &RewriteListener::State::rangesAt(Operation *op) {
  if (op != root)
    ranges = RangeAnalysis();
  return ranges;
}

void RewriteListener::State::reportDeclined() {
  for (const auto &[name, location, reason] : std::exchange(declined, {}))
    if (reported[root].insert(reason).second)
      remark::missed(location,
                     remark::RemarkOpts::name(name).category("postfuse"))
          << remark::reason("{0}", reason);
}

RewriteListener::RewriteListener() : shared(std::make_unique<State>()) {}

RewriteListener::~RewriteListener() { shared->reportDeclined(); }

LogicalResult RewriteListener::status() const {
  return failure(shared->hasFailed);
}

void RewriteListener::notifyPatternBegin(const Pattern &pattern,
                                         Operation *op) {
  if (op != shared->root)
    shared->reportDeclined();
  shared->pattern = &pattern;
  shared->root = op;
}

void RewriteListener::notifyPatternEnd(const Pattern &, LogicalResult status) {
  if (succeeded(status))
    shared->declined.clear();
}

void RewriteListener::notifyMatchFailure(
    Location location, function_ref<void(Diagnostic &)> explain) {
  if (!shared->root ||
      !llvm::is_contained(shared->pattern->getDebugLabels(), patternLabel))
    return;
  Diagnostic reason(location, DiagnosticSeverity::Remark);
  explain(reason);
  shared->declined.emplace_back(shared->pattern->getDebugName(), location,
                                reason.str());
}

void RewriteListener::notifyOperationModified(Operation *op) {
  shared->ranges.forget(op);
}

void RewriteListener::notifyOperationErased(Operation *op) {
  if (op == shared->root) {
    shared->root = nullptr;
    shared->declined.clear();
  }
  shared->reported.erase(op);
  shared->ranges.forget(op);
  shared->groupedFunctions.erase(op);
  shared->groups.erase(op);
}

} // namespace postfuse
