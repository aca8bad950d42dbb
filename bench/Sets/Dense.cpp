#include "Sets/Layers.h"
#include "Sets/Sets.h"

namespace postfuse::bench {

static void addRows(Session &session) {
  for (const LayerRecipe &recipe : usualRecipes({{16, 256, 256},
                                                 {32, 512, 512},
                                                 {77, 333, 1001},
                                                 {128, 384, 1536},
                                                 {128, 768, 3072},
                                                 {128, 3072, 768},
                                                 {1024, 1024, 1024}})) {
    std::string precision(recipe.precision.name);
    std::string activation(recipe.activation.name);
    addLayer(session, recipe,
             {(precision + " ").append(activation), precision, activation});
  }
}

const Set denseSet = {"dense", "MxKxN layers with a bias and an activation",
                      limitYardstick, addRows};

} // namespace postfuse::bench
