#include "Sets/Layers.h"

#include "Sides/Limits.h"
#include "Sides/Postfuse.h"

namespace postfuse::bench {

std::string LayerRecipe::name() const {
  return formatShape(extents) + " " + std::string(precision.name) + " " +
         std::string(activation.name);
}

std::vector<LayerRecipe> usualRecipes(const std::vector<Extents> &shapes) {
  std::vector<LayerRecipe> recipes;
  for (const Precision &precision : usualPrecisions)
    for (Activation activation : {relu, gelu})
      for (const Extents &extents : shapes)
        recipes.push_back({extents, precision, activation});
  return recipes;
}

Match matchOf(const Layer &layer, const Session &session, onednn::Admit admit) {
  const Machine &machine = session.machine();
  return {.ours = ourSide(layer.graph(), machine),
          .peer = [=] { return onednn::run(layer, machine, admit); },
          .expectation = layer.expectation()};
}

onednn::Admit usualAdmission(const Session &session) {
  return session.wantsSlowPeer() ? onednn::Admit::All : onednn::Admit::Tuned;
}

void addLayer(Session &session, const LayerRecipe &recipe,
              std::vector<std::string> groups) {
  session.addMatch({recipe.name(), std::move(groups)}, [&] {
    Layer layer = recipe.make();
    Match match = matchOf(layer, session, usualAdmission(session));
    match.yardsticks = {arithmeticLimit(layer.source.type, layer.operations(),
                                        session.machine())};
    return match;
  });
}

} // namespace postfuse::bench
