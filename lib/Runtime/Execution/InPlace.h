#ifndef POSTFUSE_RUNTIME_EXECUTION_INPLACE_H
#define POSTFUSE_RUNTIME_EXECUTION_INPLACE_H

#include "Runtime/Execution/KernelTable.h"

#include <set>

namespace postfuse::runtime {

/// Finds the results that may start at the address of an argument: the first
/// kernel that writes the result is a map or a contraction, it reads each
/// element of the argument just where it stores one, and no later kernel reads
/// the argument.
class InPlaceAnalysis {
public:
  InPlaceAnalysis(const Plan &plan, const KernelTable &table);

  /// The pairs of such a result and argument, as buffer numbers.
  std::set<std::pair<unsigned, unsigned>>
  findPairs(const ResolvedPlan &resolved) const;

private:
  /// A pair for which only the index maps are still to be compared.
  struct Candidate {
    /// In the table.
    size_t use;
    /// In the kernel.
    size_t store;
    unsigned argument;
  };

  std::vector<Candidate> candidates;
};

} // namespace postfuse::runtime

#endif // POSTFUSE_RUNTIME_EXECUTION_INPLACE_H
