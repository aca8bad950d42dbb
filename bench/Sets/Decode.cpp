#include "Sets/Layers.h"
#include "Sets/Sets.h"

namespace postfuse::bench {

static void addRows(Session &session) {
  for (const LayerRecipe &recipe :
       usualRecipes({{1, 768, 3072}, {1, 4096, 4096}}))
    addLayer(session, recipe, {std::string(recipe.precision.name)});
}

const Set decodeSet = {"decode",
                       "layers of one row, bound by reading the weights",
                       limitYardstick, addRows};

} // namespace postfuse::bench
