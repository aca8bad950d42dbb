#include "Problems/Move.h"

#include <algorithm>
#include <cmath>

namespace postfuse::bench {

static constexpr int64_t sampleLimit = 16384;

Graph Move::graph() const {
  GraphWriter writer(source);
  std::string type = source.mlirType();
  if (groups > 1)
    writer.add(type, "shuffle ", writer.current().name, " axis ", channelAxis,
               " groups ", groups, " : ", type);
  if (relu)
    writer.add(type, "eltwise relu ", writer.current().name, " : ", type);
  return writer.finish(output, writer.clause("output_scale", scales));
}

Expectation Move::expectation() const {
  // oneDNN multiplies by a scale's reciprocal, and rounds to fp8 through f16.
  constexpr double relativeSlack = 0x1p-11;
  bool isExact = source.type == output.type;

  Expectation expected(output);
  int64_t groupSize = source.shape[channelAxis] / groups;
  for (int64_t position : samplePositions(output.count(), sampleLimit)) {
    Extents index = output.indexOf(position);
    Extents from = index;
    int64_t channel = index[channelAxis];
    from[channelAxis] = channel % groups * groupSize + channel / groups;
    double value = source.at(from);
    if (relu)
      value = std::max(value, 0.0);
    if (scales)
      value /= scales->at(index);
    expected.add(output.type, output.offsetOf(index), value,
                 isExact ? 0 : relativeSlack * std::abs(value));
  }
  return expected;
}

/// Where the sums start, in floats.
static int64_t firstSum(const Tensor &weights) {
  return ceilDiv(weights.count(), sizeof(float));
}

RnnWeights RnnWeights::random(int64_t inputs, int64_t gates, int64_t outputs) {
  Tensor source =
      Tensor::random(ElementType::F32, {1, 1, inputs, gates, outputs});
  int64_t bytes =
      byteSize(ElementType::F32, firstSum(source) + gates * outputs);
  return {source, Tensor::randomFloats({gates, outputs}, 64, 160),
          Tensor(ElementType::S8, {bytes})};
}

Graph RnnWeights::graph() const {
  GraphWriter writer(source);
  writer.add(output.mlirType(), "quantize_weights ", writer.current().name,
             writer.clause("scale", scales),
             " axes [2] rnn appended \"ldigo\" : ", source.mlirType(), " -> ",
             output.mlirType());
  return writer.finish(output);
}

Expectation RnnWeights::expectation() const {
  Expectation expected(output);
  int64_t columns = scales.count();
  int64_t inputs = source.count() / columns;
  // Enough columns to meet every lane of a vector.
  constexpr int64_t columnLimit = 128;
  for (int64_t column : samplePositions(columns, columnLimit)) {
    double sum = 0;
    for (int64_t input = 0; input < inputs; ++input) {
      int64_t offset = input * columns + column;
      auto scaled =
          static_cast<float>(source.atOffset(offset) * scales.atOffset(column));
      double weight = std::clamp<double>(std::rint(scaled), INT8_MIN, INT8_MAX);
      expected.add(ElementType::S8, offset, weight, 0);
      sum += weight;
    }
    expected.add(ElementType::F32, firstSum(source) + column, sum, 0);
  }
  return expected;
}

} // namespace postfuse::bench
