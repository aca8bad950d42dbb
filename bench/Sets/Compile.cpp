#include "Sets/Layers.h"
#include "Sets/Sets.h"
#include "Sides/Postfuse.h"

namespace postfuse::bench {

namespace {

enum class Start : uint8_t { Plan, Text };

/// The way from `start` to a function that is ready to call. Binding packs the
/// weights, so it does not count; it also gives each sample an empty code
/// cache.
Contender compilation(const Graph &graph, const Machine &machine, Start start) {
  SharedModule compiled = compile(graph.text);
  auto time = [=](int64_t calls) {
    double seconds = 0;
    for (int64_t done = 0; done < calls; ++done) {
      tools::Stopwatch compiling;
      SharedModule module =
          start == Start::Text ? compile(graph.text) : compiled;
      seconds += compiling.seconds();
      BoundGraph bound(*module, graph, machine);
      tools::Stopwatch generating;
      bound.prepare();
      seconds += generating.seconds();
    }
    return seconds;
  };
  return {"postfuse", Pool::Postfuse, time};
}

void addRows(Session &session) {
  for (Start start : {Start::Plan, Start::Text})
    for (const LayerRecipe &recipe :
         usualRecipes({{77, 333, 1001}, {128, 768, 3072}})) {
      std::string group = start == Start::Plan ? "from plan" : "from text";
      session.addMatch({group + " " + recipe.name(), {group}}, [&] {
        Layer layer = recipe.make();
        const Machine &machine = session.machine();
        return Match{compilation(layer.graph(), machine, start),
                     [=] { return onednn::create(layer, machine); }};
      });
    }
}

} // namespace

const Set compileSet = {
    "compile",
    "the way to machine code, against creating a primitive; packing aside",
    {},
    addRows};

} // namespace postfuse::bench
