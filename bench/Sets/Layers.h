// What the sets of inner products share.

#ifndef POSTFUSE_BENCH_SETS_LAYERS_H
#define POSTFUSE_BENCH_SETS_LAYERS_H

#include "Problems/Layer.h"
#include "Sides/OneDnn.h"

namespace postfuse::bench {

struct Activation {
  std::string_view name;
  PostOp::Kind kind;
};

inline constexpr Activation relu = {"relu", PostOp::Kind::Relu};
inline constexpr Activation gelu = {"gelu", PostOp::Kind::Gelu};
inline constexpr std::array usualPrecisions = {f32Precision, bf16Precision,
                                               int8Precision};
inline constexpr Yardstick limitYardstick = {"of limit"};

/// A layer whose data is yet to be made.
struct LayerRecipe {
  /// Such as `16x256x256 f32 relu`.
  std::string name() const;
  Layer make() const {
    return Layer::random(precision, extents, activation.kind);
  }

  /// M, K and N.
  Extents extents;
  Precision precision;
  Activation activation;
};

/// Each shape in each usual precision, with relu and with gelu.
std::vector<LayerRecipe> usualRecipes(const std::vector<Extents> &shapes);

/// Both sides of `layer`, with no yardstick.
Match matchOf(const Layer &layer, const Session &session, onednn::Admit admit);

/// oneDNN's reference code only runs on request.
onednn::Admit usualAdmission(const Session &session);

/// Adds a row that is compared with the machine's arithmetic limit.
void addLayer(Session &session, const LayerRecipe &recipe,
              std::vector<std::string> groups);

} // namespace postfuse::bench

#endif // POSTFUSE_BENCH_SETS_LAYERS_H
