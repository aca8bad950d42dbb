#include "Sets/Layers.h"
#include "Sets/Sets.h"
#include "Sides/Postfuse.h"

namespace postfuse::bench {

namespace {

using Kind = PostOp::Kind;
using Change = std::function<void(Layer &)>;

constexpr int64_t width = 768;
/// The same 1024 rows, in outputs of rank 2 to 5.
const std::vector<Extents> rowShapes = {
    {1024}, {8, 128}, {2, 4, 128}, {2, 2, 2, 128}};
const Extents &usualRows = rowShapes[1];

/// Bit `i` of a mask is set if an operand varies along axis `i`.
constexpr unsigned perRow = 0b011, perColumn = 0b100, perElement = 0b111;

Extents broadcastShape(const Layer &layer, unsigned mask) {
  Extents shape = layer.output.shape;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    if (!(mask >> axis & 1))
      shape[axis] = 1;
  return shape;
}

/// Near 1, so that a long chain neither fades nor saturates.
Tensor operandOf(const Layer &layer, unsigned mask) {
  return Tensor::randomFloats(broadcastShape(layer, mask), 0.75, 1.25);
}

/// Adds a row in which `change` makes the plain chain into a cliff.
void addCliff(Session &session, Row row, const Extents &rows,
              onednn::Admit admit, const Change &change) {
  session.addMatch(std::move(row), [&] {
    Extents extents = rows;
    extents.insert(extents.end(), {width, width});
    Layer plain = Layer::random(int8Precision, extents, Kind::Relu);
    Layer layer = plain;
    change(layer);
    Match match = matchOf(layer, session, admit);
    match.yardsticks = {ourSide(plain.graph(), session.machine())};
    return match;
  });
}

Change multiplyBy(unsigned mask) {
  return [mask](Layer &layer) {
    layer.chain.push_back({Kind::Multiply, operandOf(layer, mask)});
  };
}

void addFeatures(Session &session) {
  auto add = [&](const char *name, const Change &change) {
    addCliff(session, {name, {"features"}}, usualRows, usualAdmission(session),
             change);
  };
  add("multiply per column", multiplyBy(perColumn));
  add("multiply per row", multiplyBy(perRow));
  add("transposed output", [](Layer &layer) {
    layer.output = Tensor(layer.output.type, layer.output.shape, "acb");
  });
  add("f16 output", [](Layer &layer) {
    layer.output = Tensor(ElementType::F16, layer.output.shape);
  });
  add("two sums", [](Layer &layer) {
    Tensor old = Tensor::random(layer.output.type, layer.output.shape);
    layer.chain.insert(layer.chain.begin(), {Kind::Sum, old, {}, 0.5});
    layer.chain.push_back({Kind::Sum, old, {}, 0.25});
  });
  add("full prelu", [](Layer &layer) {
    // After the relu it would have nothing to do.
    layer.chain = {{Kind::Prelu, operandOf(layer, perElement)}};
  });
  add("weight zero points per column", [](Layer &layer) {
    layer.zeroPoints = Tensor::random(ElementType::S8, {layer.columns()});
  });
  add("select, broadcast condition", [](Layer &layer) {
    layer.chain.push_back(
        {Kind::Select, operandOf(layer, perColumn),
         Tensor::random(ElementType::Bool, broadcastShape(layer, perColumn))});
  });
}

/// Each op depends on the last in a way that no rewrite could shorten.
void lengthenChain(Layer &layer, size_t length) {
  const std::array<PostOp, 4> cycle = {
      PostOp{Kind::Relu},
      {Kind::Multiply, operandOf(layer, perColumn)},
      {Kind::Add, operandOf(layer, perColumn)},
      {Kind::Linear, {}, {}, 0.875, -1.5}};
  while (layer.chain.size() < length)
    layer.chain.push_back(cycle[layer.chain.size() % cycle.size()]);
}

void addChains(Session &session) {
  // oneDNN takes at most 32.
  for (size_t length : {8, 32, 33})
    addCliff(session, {"chain of " + std::to_string(length), {"chains"}},
             usualRows, usualAdmission(session),
             [&](Layer &layer) { lengthenChain(layer, length); });
}

void addBroadcasts(Session &session) {
  // There are too many to time oneDNN on each unasked.
  onednn::Admit admit =
      session.wantsSlowPeer() ? onednn::Admit::All : onednn::Admit::Nothing;
  for (const Extents &rows : rowShapes) {
    size_t rank = rows.size() + 1;
    for (unsigned mask = 0; mask < 1U << rank; ++mask) {
      std::string name = "broadcast ";
      for (size_t axis = 0; axis < rank; ++axis)
        name.append(axis ? "x" : "").append(mask >> axis & 1 ? "D" : "1");
      addCliff(session, {name, {"broadcasts, rank " + std::to_string(rank)}},
               rows, admit, multiplyBy(mask));
    }
  }
}

void addRows(Session &session) {
  addFeatures(session);
  addChains(session);
  addBroadcasts(session);
}

} // namespace

const Set cliffsSet = {
    "cliffs",
    "additions to a u8s8 layer of 1024x768x768 with relu; D is a full extent",
    {.label = "x plain", .isCost = true},
    addRows};

} // namespace postfuse::bench
