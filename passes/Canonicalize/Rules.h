// The groups of rules that the passes are made of. Each has a file of its own.

#ifndef POSTFUSE_CANONICALIZE_RULES_H
#define POSTFUSE_CANONICALIZE_RULES_H

#include "Canonicalize/Rewriter.h"

namespace postfuse::canonicalize {

// Simplifications.
void addIdentityRules(RuleSet &rules);
void addConversionRules(RuleSet &rules);

// Idioms.
void addSelectionRules(RuleSet &rules);
void addActivationRules(RuleSet &rules);
void addSaturationRules(RuleSet &rules);
void addRequantizationRules(RuleSet &rules);
void addShuffleRules(RuleSet &rules);
void addReductionRules(RuleSet &rules);

// Inner products.
void addProductOperandRules(RuleSet &rules);

// Linears.
/// Looks at the uses of the shifts under `root`, so the rules hold for it
/// alone.
void addShiftToLinearRules(RuleSet &rules, mlir::Operation *root, bool force);
void addLinearRules(RuleSet &rules, bool fastMath);

} // namespace postfuse::canonicalize

#endif // POSTFUSE_CANONICALIZE_RULES_H
