#include "Sets/Layers.h"
#include "Sets/Sets.h"
#include "Sides/Limits.h"
#include "Sides/Postfuse.h"

#include <map>
#include <utility>

namespace postfuse::bench {
namespace {

using enum PostOp::Kind;

struct NetworkLayer {
  /// Such as `64x56x56 k3 s2 g4 128 f32 sum+relu`.
  std::string name(const Precision &precision) const;

  std::string network;
  Geometry geometry;
  std::vector<PostOp::Kind> steps;
};

std::string NetworkLayer::name(const Precision &precision) const {
  static const std::map<PostOp::Kind, std::string_view> stepNames = {
      {Relu, "relu"},  {Gelu, "gelu"}, {HardSwish, "hswish"},
      {Clip, "relu6"}, {Add, "add"},   {Sum, "sum"}};
  std::ostringstream text;
  text << geometry.inputs << 'x' << formatShape(geometry.image) << " k"
       << geometry.window;
  if (geometry.stride > 1)
    text << " s" << geometry.stride;
  if (geometry.groups > 1)
    text << " g" << geometry.groups;
  text << ' ' << geometry.outputs << ' ' << precision.name;
  for (char separator = ' '; PostOp::Kind step : steps)
    text << std::exchange(separator, '+') << stepNames.at(step);
  return text.str();
}

std::vector<NetworkLayer> networkLayers() {
  // The input channels, the image, the output channels, the window, the stride
  // and the groups.
  return {
      {"ResNet", {3, {224, 224}, 64, 7, 2}, {Relu}},
      {"ResNet", {64, {56, 56}, 64, 3}, {Relu}},
      {"ResNet", {64, {56, 56}, 256}, {Sum, Relu}},
      {"ResNet", {256, {56, 56}, 64}, {Relu}},
      {"ResNet", {256, {56, 56}, 512, 1, 2}, {}},
      {"ResNet", {128, {56, 56}, 128, 3, 2}, {Relu}},
      {"ResNet", {128, {28, 28}, 128, 3}, {Sum, Relu}},
      {"ResNet", {256, {14, 14}, 256, 3}, {Relu}},
      {"ResNet", {1024, {14, 14}, 256}, {Relu}},
      {"ResNet", {512, {7, 7}, 512, 3}, {Relu}},
      {"ResNet", {512, {7, 7}, 2048}, {Sum, Relu}},
      {"MobileNet", {3, {224, 224}, 32, 3, 2}, {Clip}},
      {"MobileNet", {32, {112, 112}, 32, 3, 1, 32}, {Clip}},
      {"MobileNet", {16, {112, 112}, 96}, {Clip}},
      {"MobileNet", {96, {112, 112}, 96, 3, 2, 96}, {Clip}},
      {"MobileNet", {144, {56, 56}, 24}, {Sum}},
      {"MobileNet", {384, {14, 14}, 384, 3, 1, 384}, {Clip}},
      {"MobileNet", {672, {14, 14}, 672, 5, 2, 672}, {HardSwish}},
      {"MobileNet", {160, {7, 7}, 960}, {HardSwish}},
      {"ShuffleNet", {58, {28, 28}, 58}, {Relu}},
      {"ShuffleNet", {58, {28, 28}, 58, 3, 1, 58}, {}},
      {"ShuffleNet", {116, {28, 28}, 116, 3, 2, 116}, {}},
      {"ShuffleNet", {232, {7, 7}, 232}, {Relu}},
      {"ShuffleNet", {120, {14, 14}, 480, 1, 1, 3}, {Sum, Relu}},
      {"Whisper", {80, {3000}, 384, 3}, {Gelu}},
      {"Whisper", {384, {3000}, 384, 3, 2}, {Gelu, Add}},
  };
}

Match matchOf(const Convolution &layer, const Machine &machine) {
  return {.ours = ourSide(layer.graph(), machine),
          .peer = [=] { return onednn::run(layer, machine); },
          .yardsticks = {arithmeticLimit(layer.source.type, layer.operations(),
                                         machine)},
          .expectation = layer.expectation()};
}

void addRows(Session &session) {
  for (const Precision &precision : {f32Precision, int8Precision})
    for (const NetworkLayer &layer : networkLayers()) {
      std::string type(precision.name);
      session.addMatch(
          {layer.name(precision), {type, layer.network + " " + type}}, [&] {
            return matchOf(
                Convolution::random(precision, layer.geometry, layer.steps),
                session.machine());
          });
    }
}

} // namespace

const Set convolutionSet = {
    "conv", "convolutions of real networks, with a bias and post-ops",
    limitYardstick, addRows};

} // namespace postfuse::bench
