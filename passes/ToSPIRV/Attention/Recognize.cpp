#include "Core/Plan/Accesses.h"
#include "Core/Plan/Groups.h"
#include "Core/Scalar/Encoding.h"
#include "Core/Scalar/ScalarOps.h"
#include "Expand/Exponential.h"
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
  for (Scalar shift : {top, decodeToFloat(encodeFloat(top, type), type)}) {
    Scalar term = exp(values[score] - shift);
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

/// The offsets that a dimension walks through, the innermost axis first. Axes
/// that continue each other are merged, so equal walks compare equal.
struct Walk {
  struct Axis {
    Size stride;
    Size extent;
    bool operator==(const Axis &) const = default;
  };

  std::vector<Axis> axes;
  bool operator==(const Walk &) const = default;
};

/// Puts each group of `loops` in the order of `map`, and gives its walk. Fails
/// unless `map` has one plain stride for each loop that it uses.
std::optional<std::vector<Walk>>
walksOf(const Kernel &kernel, std::vector<Loops> &loops, const IndexMap &map) {
  if (map.base != 0 || !map.guards.empty())
    return std::nullopt;
  std::vector<Walk> walks;
  for (Loops &group : loops) {
    std::vector<Walk::Axis> &axes = walks.emplace_back().axes;
    if (std::ranges::any_of(group, [&](auto loop) { return map.uses(loop); }))
      group = inMemoryOrder(kernel, group, map);
    for (unsigned loop : group) {
      const Size &extent = kernel.loops[loop];
      if (extent == 1)
        continue;
      Size stride = 0;
      for (const Digit &digit : map.digits) {
        if (digit.field.axis != loop)
          continue;
        if (digit.field != Field{loop, 1, extent} || !digit.table.empty())
          return std::nullopt;
        stride = stride + digit.stride;
      }
      if (!axes.empty() && axes.back().stride * axes.back().extent == stride)
        axes.back().extent = axes.back().extent * extent;
      else
        axes.push_back({stride, extent});
    }
  }
  return walks;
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

/// Finds the steps that only feed one later step.
class Producers {
public:
  explicit Producers(const Plan &plan) : plan(plan), uses(plan.buffers.size()) {
    for (const Step &step : plan.steps) {
      forEachRead(step.kernel, [&](auto &read) { ++uses[read.buffer]; });
      forEachWrittenBuffer(step.kernel, [&](auto buffer) { ++uses[buffer]; });
    }
    for (const StepGroup &group : plan.groups)
      for (unsigned buffer : buffersOf(group))
        ++uses[buffer];
  }

  /// The step of `kind` that stores `buffer` and nothing else, if `reader`
  /// alone reads it and the step could wait until step `last`.
  std::optional<unsigned> find(unsigned buffer, Kernel::Kind kind,
                               unsigned reader, unsigned last) const {
    if (buffer == Access::noBuffer || uses[buffer] != 2 ||
        plan.buffers[buffer].role != Buffer::Role::Temporary ||
        plan.buffers[buffer].constant)
      return std::nullopt;
    for (unsigned step = reader; step-- > 0;) {
      const Kernel &kernel = plan.steps[step].kernel;
      if (buffersWrittenBy(kernel) == std::vector{buffer})
        return kernel.kind() == kind && kernel.cleared.empty() &&
                       canWait(step, last)
                   ? std::optional(step)
                   : std::nullopt;
    }
    return std::nullopt;
  }

private:
  /// A view may lie in any buffer, as far as this is concerned.
  bool mayOverlap(unsigned one, unsigned other) const {
    auto isView = [&](unsigned buffer) {
      return plan.buffers[buffer].role == Buffer::Role::View;
    };
    return one == other || isView(one) || isView(other);
  }

  bool canWait(unsigned step, unsigned last) const {
    auto isBetween = [&](unsigned edge) { return step < edge && edge <= last; };
    for (const StepGroup &group : plan.groups)
      if (isBetween(group.begin) || isBetween(group.end))
        return false;
    for (const Access *read : readsOf(plan.steps[step].kernel))
      for (unsigned later = step + 1; later <= last; ++later)
        for (unsigned written : buffersWrittenBy(plan.steps[later].kernel))
          if (mayOverlap(read->buffer, written))
            return false;
    return true;
  }

  const Plan &plan;
  /// By buffer: its reads and writes.
  std::vector<unsigned> uses;
};

} // namespace

std::map<unsigned, Attention> gatherAttention(Plan &plan) {
  std::map<unsigned, Attention> found;
  Producers producers(plan);
  std::vector<Step> &steps = plan.steps;
  auto moveBefore = [&](unsigned step, unsigned target) {
    std::rotate(&steps[step], &steps[step + 1], &steps[target]);
  };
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
      moveBefore(*softmax, mix);
      moveBefore(*scores, mix - 1);
      found.emplace(mix, std::move(*attention));
      firstFree = mix + 1;
      break;
    }
  }
  return found;
}

} // namespace postfuse::shader
