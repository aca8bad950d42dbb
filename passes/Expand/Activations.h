// Activations of an F32, with oneDNN's use of alpha and beta. NaN goes through
// each, and an infinity gives the limit. docs/numerics.md gives their errors.

#ifndef POSTFUSE_EXPAND_ACTIVATIONS_H
#define POSTFUSE_EXPAND_ACTIVATIONS_H

#include "Core/Scalar/ProgramBuilder.h"

namespace postfuse {

/// A multiply and an add, each rounded.
Scalar linear(Scalar x, float alpha, float beta);
Scalar relu(Scalar x, float alpha);
Scalar hardSigmoid(Scalar x, float alpha, float beta);
Scalar hardSwish(Scalar x, float alpha, float beta);
/// To the nearest integer, with ties away from zero.
Scalar roundAway(Scalar x);

/// alpha * x^beta.
Scalar scaledPower(Scalar x, float alpha, float beta);
Scalar elu(Scalar x, float alpha);
Scalar tanh(Scalar x);
Scalar erf(Scalar x);
Scalar erfc(Scalar x);
Scalar logistic(Scalar x);
Scalar swish(Scalar x, float alpha);
Scalar softRelu(Scalar x, float alpha);
Scalar mish(Scalar x);
Scalar geluErf(Scalar x);
Scalar geluTanh(Scalar x);

} // namespace postfuse

#endif // POSTFUSE_EXPAND_ACTIVATIONS_H
