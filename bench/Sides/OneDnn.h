// The peer, at its best: packed weights, a scratchpad of ours in huge pages,
// and every way that it has to do a job.

#ifndef POSTFUSE_BENCH_SIDES_ONEDNN_H
#define POSTFUSE_BENCH_SIDES_ONEDNN_H

#include "Harness/Session.h"
#include "Problems/Convolution.h"
#include "Problems/Layer.h"
#include "Problems/Move.h"

namespace postfuse::bench::onednn {

/// Caps the instruction set, unless `isa` is empty, and turns the primitive
/// cache off. It comes before all other calls.
void start(const std::string &isa);
std::string version();

/// Which implementations of a layer may run.
enum class Admit : uint8_t {
  /// None; the absence names the one that oneDNN would use.
  Nothing,
  /// All but reference code, which takes thousands of times as long.
  Tuned,
  All,
};

Peer run(const Layer &layer, const Machine &machine, Admit admit);
Peer run(const Convolution &layer, const Machine &machine);
Peer run(const Move &move, const Machine &machine);
Peer run(const RnnWeights &weights, const Machine &machine);

/// Creations of the layer's primitive, without packing.
Peer create(const Layer &layer, const Machine &machine);

} // namespace postfuse::bench::onednn

#endif // POSTFUSE_BENCH_SIDES_ONEDNN_H
