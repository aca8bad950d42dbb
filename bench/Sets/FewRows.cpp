#include "Sets/Layers.h"
#include "Sets/Sets.h"
#include "Sides/Limits.h"

namespace postfuse::bench {

static void addRows(Session &session) {
  for (const Precision &precision : usualPrecisions)
    for (auto [depth, columns] : {std::pair(768, 3072), {4096, 4096}})
      for (int64_t rows : {1, 2, 4, 8}) {
        const LayerRecipe recipe{{rows, depth, columns}, precision, relu};
        session.addMatch({recipe.name(), {std::string(precision.name)}}, [&] {
          const Layer layer = recipe.make();
          const Machine &machine = session.machine();
          Match match = matchOf(layer, session, usualAdmission(session));
          match.yardsticks = {slowerOf(
              reading(layer.weights.bytes(), machine),
              arithmeticLimit(layer.source.type, layer.operations(), machine))};
          return match;
        });
      }
}

const Set fewRowsSet = {
    "rows",
    "1 to 8 rows, beside the longer of reading the weights and the arithmetic",
    {"x bound", /*isCost=*/true},
    addRows};

} // namespace postfuse::bench
