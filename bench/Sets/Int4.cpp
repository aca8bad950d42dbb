#include "Sets/Layers.h"
#include "Sets/Sets.h"

namespace postfuse::bench {

static void addRows(Session &session) {
  for (int64_t rows : {1, 32})
    for (auto [depth, columns] : {std::pair(768, 3072), {4096, 4096}})
      addLayer(session, {{rows, depth, columns}, int4Precision, relu},
               {std::to_string(rows) + (rows == 1 ? " row" : " rows")});
}

const Set int4Set = {"int4",
                     "4-bit weights in groups of 128, under f32 activations",
                     limitYardstick, addRows};

} // namespace postfuse::bench
