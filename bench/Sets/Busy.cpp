#include "Sets/Layers.h"
#include "Sets/Sets.h"
#include "Sides/Postfuse.h"

#include <sched.h>
#include <thread>

namespace postfuse::bench {

static void spin(const std::stop_token &stop, int core) {
  cpu_set_t only;
  CPU_ZERO(&only);
  CPU_SET(core, &only);
  sched_setaffinity(0, sizeof only, &only);
  while (!stop.stop_requested())
    ;
}

/// `contender` while a thread spins on each core. A turn spans many time
/// slices, since a short one might have a core to itself.
static Contender onBusyCores(Contender contender) {
  constexpr double leastSeconds = 0.2;
  contender.time = [time = contender.time](int64_t calls) {
    cpu_set_t allowed;
    sched_getaffinity(0, sizeof allowed, &allowed);
    std::vector<std::jthread> others;
    for (int core = 0; core < CPU_SETSIZE; ++core)
      if (CPU_ISSET(core, &allowed))
        others.emplace_back(spin, core);
    double seconds = 0;
    int64_t repeats = 0;
    for (; seconds < leastSeconds; ++repeats)
      seconds += time(calls);
    return seconds / repeats;
  };
  return contender;
}

static void addRows(Session &session) {
  const Machine &machine = session.machine();
  if (machine.threads == 1)
    return;
  for (const Extents &extents : std::vector<Extents>{
           {16, 256, 256}, {1, 768, 3072}, {32, 512, 512}, {128, 768, 3072}}) {
    const LayerRecipe recipe{extents, f32Precision, relu};
    session.addMatch({recipe.name()}, [&] {
      const Layer layer = recipe.make();
      return Match{
          .ours = onBusyCores(ourSide(layer.graph(), machine)),
          .peer = [] { return Peer{.absence = "not timed"}; },
          .yardsticks = {onBusyCores(ourSide(layer.graph(), {machine.isa}))},
          .expectation = layer.expectation()};
    });
  }
}

const Set busySet = {"busy",
                     "several threads beside one, while others keep all cores "
                     "busy",
                     {"x 1 thread", /*isCost=*/true},
                     addRows};

} // namespace postfuse::bench
