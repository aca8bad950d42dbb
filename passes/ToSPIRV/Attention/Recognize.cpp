#include "Core/Scalar/Encoding.h"
#include "Core/Scalar/ScalarOps.h"
#include "Expand/Exponential.h"
#include "ToSPIRV/Absorb/Producers.h"
#include "ToSPIRV/Attention/Attention.h"

#include <algorithm>

namespace postfuse::shader {
namespace {

/// Recognises the formula by building it again. A ProgramBuilder gives equal
/// instructions one number, so equal numbers prove equal values.
std::optional<Softmax> matchSoftmax(const Kernel &kernel, unsigned input) {
  ProgramBuilder builder;
  std::vector<Scalar> values;
  std::vector<ValueId> reductions, inputs;
  for (Instruction instruction : kernel.program) {
    if (isReduction(instruction.primitive))
      reductions.push_back(values.size());
    if (isLoad(instruction.primitive) &&
        kernel.loads[instruction.immediate].buffer == input)
      inputs.push_back(values.size());
    for (ValueId &operand : instruction.inputs())
      operand = values[operand].id;
    values.push_back(builder.append(instruction));
  }
  if (reductions.size() != 2 || inputs.size() != 1)
    return std::nullopt;
  const Instruction &largest = kernel.program[reductions.front()];
  const Store &store = kernel.stores.front();
  if (largest.primitive != Primitive::ReduceMax ||
      largest.type != ScalarType::F32 || !isFloat(store.access.type) ||
      kernel.program[inputs.front()].primitive != Primitive::Load)
    return std::nullopt;

  ValueId score = largest.operands[0];
  ElementType type = store.access.type;
  auto isStored = [&](Scalar value) {
    return value.id == values[store.value].id;
  };
  // The maximum may have passed through the type of the scores.
  Scalar top = values[reductions.front()];
  Scalar narrowTop = decodeToFloat(encodeFloat(top, type), type);
  for (Scalar term :
       {expOfNegative(values[score] - top), exp(values[score] - top),
        exp(values[score] - narrowTop)}) {
    Scalar sum = builder.apply(Primitive::ReduceAdd, ScalarType::F32, {term});
    for (Scalar share : {term / sum, term * (1 / sum)}) {
      Scalar rounded = encodeFloat(share, type);
      Scalar number = decodeToFloat(rounded, type);
      if (isStored(rounded))
        return Softmax{inputs.front(), score};
      if (isStored(select(equal(number, number), rounded, 0)) ||
          isStored(encodeFloat(select(equal(share, share), share, 0), type)))
        return Softmax{inputs.front(), score, /*zeroesNaN=*/true};
    }
  }
  return std::nullopt;
}

/// Fills in the loops, if all three kernels agree on where the rows and the
/// keys lie in the tensors between them.
bool alignLoops(Attention &attention) {
  enum : uint8_t { Kept, Reduced };
  auto &[scores, softmax, mix, formula, scoresLoops, mixLoops, softmaxLoops,
         softmaxRow] = attention;
  const Access &written = scores.stores.front().access;
  const Access &read = softmax.loads[softmax.program[formula.input].immediate];
  const Access &shares = softmax.stores.front().access;
  const Access &source = mix.contraction->source;
  scoresLoops = productLoops(scores);
  mixLoops = productLoops(mix);
  softmaxLoops = {keptLoops(softmax), reducedLoops(softmax)};
  auto first = walksOf(scores, scoresLoops, written.map);
  auto second = walksOf(softmax, softmaxLoops, read.map);
  auto third = walksOf(mix, mixLoops, source.map);
  if (!first || !second || !third || read.map != shares.map ||
      written.type != read.type || !isFloat(read.type) ||
      shares.type != source.type)
    return false;

  Size keys = extentOf(softmax, softmaxLoops[Reduced]);
  Size rows = extentOf(softmax, softmaxLoops[Kept]);
  Walk alongKeys{{{1, keys}}};
  if ((*first)[Column] != alongKeys || (*second)[Reduced] != alongKeys ||
      (*third)[Depth] != alongKeys || (*first)[Row] != (*third)[Row] ||
      (*first)[Batch] != (*third)[Batch] ||
      (rows != 1 && (*second)[Kept] != Walk{{{keys, rows}}}) ||
      extentOf(scores, keptLoops(scores)) != rows * keys)
    return false;

  softmaxRow = {};
  for (Digit digit : source.map.digits) {
    if (std::ranges::count(mixLoops[Depth], digit.field.axis))
      continue;
    std::optional<Size> stride = digit.stride.dividedBy(keys);
    if (!stride)
      return false;
    digit.stride = *stride;
    softmaxRow.digits.push_back(digit);
  }
  return true;
}

std::optional<Attention>
matchAttention(const Kernel &scores, const Kernel &softmax, const Kernel &mix) {
  std::optional<Softmax> formula =
      matchSoftmax(softmax, scores.stores.front().access.buffer);
  if (!formula)
    return std::nullopt;
  Attention attention{scores, softmax, mix, *formula};
  if (Contraction &product = *attention.scores.contraction;
      !alignLoops(attention)) {
    // The keys may be the source, and the queries the weights.
    std::swap(product.source, product.weights);
    if (product.weightsScale || product.weightsZeroPoint ||
        !alignLoops(attention))
      return std::nullopt;
  }
  attention.scores.stores.front().access.map = {};
  attention.softmax.loads[softmax.program[formula->input].immediate].map = {};
  attention.softmax.stores.front().access.map = {};
  attention.mix.contraction->source.map = {};
  return attention;
}

} // namespace

std::map<unsigned, Attention> gatherAttention(Plan &plan) {
  std::map<unsigned, Attention> found;
  Producers producers(plan);
  std::vector<Step> &steps = plan.steps;
  // Steps move only after the attention that was found last.
  unsigned firstFree = 0;
  for (unsigned mix = 0; mix < steps.size(); ++mix) {
    const std::optional<Contraction> &product = steps[mix].kernel.contraction;
    std::optional<unsigned> softmax =
        product ? producers.find(product->source.buffer, Kernel::Kind::Reduce,
                                 mix, mix)
                : std::nullopt;
    if (!softmax)
      continue;
    for (const Access &load : std::vector(steps[*softmax].kernel.loads)) {
      std::optional<unsigned> scores =
          producers.find(load.buffer, Kernel::Kind::Contraction, *softmax, mix);
      if (!scores || *scores < firstFree)
        continue;
      std::optional<Attention> attention = matchAttention(
          steps[*scores].kernel, steps[*softmax].kernel, steps[mix].kernel);
      if (!attention || attentionGenerators(*attention).empty())
        continue;
      moveBefore(plan, *softmax, mix);
      moveBefore(plan, *scores, mix - 1);
      found.emplace(mix, std::move(*attention));
      firstFree = mix + 1;
      break;
    }
  }
  return found;
}

} // namespace postfuse::shader
