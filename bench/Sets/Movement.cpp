#include "Sets/Sets.h"
#include "Sides/Limits.h"
#include "Sides/OneDnn.h"
#include "Sides/Postfuse.h"

namespace postfuse::bench {

namespace {

using enum ElementType;

struct NamedLayout {
  std::string name;
  std::string tag;
};

const NamedLayout nchw = {"nchw", ""};
const NamedLayout nhwc = {"nhwc", "acdb"};
const NamedLayout blocked = {"nChw16c", "aBcd16b"};
/// The activations of a ShuffleNet stage.
const Extents imageShape = {32, 116, 28, 28};
constexpr int64_t shuffleGroups = 2;

// oneDNN converts to f16 and fp8 in scalar code, and to bf16 too on some
// processors. Those rows would swamp a mean, so there are means without them.
using Groups = std::vector<std::string>;
const Groups usualGroups = {"layouts and integers", "without f16 and fp8"};
const Groups bf16Groups = {"to bf16", usualGroups.back()};
const Groups narrowFloatGroups = {"to f16 and fp8"};

template <typename Make>
void add(Session &session, std::string name, Make make,
         const Groups &groups = usualGroups) {
  session.addMatch({std::move(name), groups}, [&] {
    auto job = make();
    const Machine &machine = session.machine();
    return Match{ourSide(job.graph(), machine),
                 [=] { return onednn::run(job, machine); },
                 copies(job.source.bytes() + job.output.bytes(), machine),
                 job.expectation()};
  });
}

Move moveImage(ElementType fromType, const NamedLayout &from,
               ElementType toType, const NamedLayout &to) {
  return {Tensor::random(fromType, imageShape, from.tag),
          Tensor(toType, imageShape, to.tag)};
}

/// With a scale per channel, under which some values saturate.
Move quantizeImage(ElementType type, const NamedLayout &to) {
  Move move = moveImage(F32, nchw, type, to);
  move.scales = Tensor::randomFloats({imageShape[Move::channelAxis], 1, 1},
                                     1.0 / 300, 1.0 / 100);
  return move;
}

std::string text(ElementType type) { return std::string(nameOf(type)); }

void addLayoutChanges(Session &session) {
  for (ElementType type : {F32, U8})
    for (const NamedLayout &layout : {nchw, nhwc, blocked})
      add(session, "shuffle " + text(type) + " " + layout.name, [&] {
        Move move = moveImage(type, layout, type, layout);
        move.groups = shuffleGroups;
        return move;
      });

  auto addReorder = [&](ElementType type, const NamedLayout &from,
                        const NamedLayout &to) {
    add(session, text(type) + " " + from.name + " to " + to.name,
        [&] { return moveImage(type, from, type, to); });
  };
  addReorder(F32, nchw, nhwc);
  addReorder(F32, nhwc, nchw);
  addReorder(F32, nchw, blocked);
  addReorder(U8, nchw, nhwc);

  for (ElementType type : {F32, U8})
    add(session, "transpose 1024x1024 " + text(type), [&] {
      Extents shape = {1024, 1024};
      return Move{Tensor::random(type, shape), Tensor(type, shape, "ba")};
    });
}

void addConversions(Session &session) {
  add(session, "f32 to s8 per channel", [] { return quantizeImage(S8, nchw); });
  add(session, "f32 to s8 per channel, to nhwc",
      [] { return quantizeImage(S8, nhwc); });
  add(session, "shuffle, nhwc, relu, quantize", [] {
    Move move = quantizeImage(U8, nhwc);
    move.groups = shuffleGroups;
    move.relu = true;
    return move;
  });
  add(session, "RNN weights 1024x4x1024",
      [] { return RnnWeights::random(1024, 4, 1024); });
  for (ElementType type : {BF16, F16, E4M3, E5M2})
    add(
        session, "f32 to " + text(type),
        [&] { return moveImage(F32, nchw, type, nchw); },
        type == BF16 ? bf16Groups : narrowFloatGroups);
}

void addRows(Session &session) {
  addLayoutChanges(session);
  addConversions(session);
}

} // namespace

const Set movementSet = {
    "movement",
    "shuffles and reorders of 32x116x28x28, beside a copy of the same bytes",
    {"of copy"},
    addRows};

} // namespace postfuse::bench
