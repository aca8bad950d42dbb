#include "Sets/Layers.h"
#include "Sets/Sets.h"

namespace postfuse::bench {

static void addRows(Session &session) {
  for (const LayerRecipe &recipe : usualRecipes({{4, 8, 16}}))
    addLayer(session, recipe, {});
}

const Set tinySet = {"tiny", "layers so small that the call is the cost",
                     limitYardstick, addRows};

} // namespace postfuse::bench
