#include "ToSPIRV/Absorb/OneRow.h"

#include "Core/Plan/Accesses.h"
#include "ToSPIRV/Absorb/Producers.h"
#include "ToSPIRV/Generators/FewRows.h"
#include "ToSPIRV/Generators/Monoid.h"

#include <algorithm>

namespace postfuse::shader {
namespace {

/// The dimensions of a norm.
enum : uint8_t { Kept, Reduced };

/// A longer row would fill shared memory, and its depth may be worth a split.
constexpr int64_t mostDepth = 4096;
/// With more, their workgroups spend longer on the norm than a dispatch takes.
constexpr int64_t mostColumns = int64_t(1056) * panelColumns;
/// A norm is straight code, for up to 16 elements.
constexpr size_t longestNorm = 256;

bool mayHaveOneRow(const Kernel &kernel) {
  if (!kernel.contraction || sumType(kernel) != ElementType::F32)
    return false;
  Shape shape = productShape(kernel);
  return (shape[Row] == 1 || !shape[Row].isConstant()) && shape[Batch] == 1 &&
         shape[Depth].isConstant() && shape[Depth].constant() > 1 &&
         shape[Depth].constant() <= mostDepth &&
         typical(shape[Column]) <= mostColumns;
}

/// Whether `sibling` computes what `load` reads, at the same index and from the
/// same source as `product`.
bool isSibling(const Kernel &sibling, const Kernel &product,
               const Access &load) {
  const Contraction &own = *sibling.contraction, &other = *product.contraction;
  return mayHaveOneRow(sibling) && sibling.loops == product.loops &&
         productLoops(sibling) == productLoops(product) &&
         own.source == other.source && own.weights.type == other.weights.type &&
         sibling.stores.front().access == load && load.map.guards.empty();
}

std::vector<Loops> loopsOfNorm(const Kernel &norm) {
  return {keptLoops(norm), inMemoryOrder(norm, reducedLoops(norm),
                                         norm.stores.front().access.map)};
}

/// Whether `norm` stores the rows of the source of `product`, in the order of
/// the depth.
bool isNorm(const Kernel &norm, const Kernel &product) {
  const Access &stored = norm.stores.front().access;
  const Access &source = product.contraction->source;
  std::vector<Loops> normLoops = loopsOfNorm(norm);
  std::vector<Loops> loops = productLoops(product);
  auto written = walksOf(norm, normLoops, stored.map);
  auto read = walksOf(product, loops, source.map);
  Shape shape = productShape(product);
  Walk alongDepth{{{1, shape[Depth]}}};
  return written && read && (*written)[Reduced] == alongDepth &&
         (*read)[Depth] == alongDepth && stored.type == source.type &&
         extentOf(norm, normLoops[Kept]) == shape[Row] &&
         norm.program.size() <= longestNorm &&
         std::ranges::none_of(norm.program, [](const Instruction &each) {
           return isReduction(each.primitive) && wordsOf(kindOf(each.type)) > 1;
         });
}

/// Puts the one row of `norm` in `row`, with zeros up to `length`.
void computeNorm(Shader &shader, const Kernel &norm, const SharedWords &row,
                 int64_t length) {
  Space space(shader, norm, loopsOfNorm(norm));
  Emitter emitter(space);
  Run run = emitter.chooseRun(Reduced);
  run.count = std::min<unsigned>(run.count, wordsPerAccess);
  int64_t stride = int64_t(shader.invocations()) * run.count;
  int64_t span = roundUp(length, stride);
  std::vector<Point> points;
  for (int64_t first = 0; first < span; first += stride)
    points.push_back(
        {{{shader.index(0)},
          space.inTile(Reduced, shader.invocation() * run.count + first,
                       span)}});
  auto orElse = [&](const Point &point, Values lanes, const Value &filler) {
    for (unsigned lane = 0; lane < run.count; ++lane)
      lanes[lane] = select(space.contains(point.moved(Reduced, lane), Reduced),
                           lanes[lane], filler);
    return lanes;
  };

  // All loads start before the first barrier.
  Results results;
  std::vector<ValueId> loads;
  for (ValueId id = 0; id < norm.program.size(); ++id)
    if (norm.program[id].primitive == Primitive::Load)
      loads.push_back(id);
  emitter.evaluate(points, run, loads, results);

  SharedWords partials(shader, shader.invocations());
  for (ValueId id = 0; id < norm.program.size(); ++id) {
    const Instruction &instruction = norm.program[id];
    if (!isReduction(instruction.primitive))
      continue;
    Monoid monoid(instruction);
    ValueId term = instruction.operands[0];
    emitter.evaluate(points, run, {&term, 1}, results);
    Values terms;
    for (size_t number = 0; number < points.size(); ++number)
      for (const Value &each : orElse(points[number], results.at(term)[number],
                                      monoid.decode(monoid.identity(shader))))
        terms.push_back(each);
    Value own = monoid.combine(shader.hide(monoid.identity(shader)),
                               monoid.encodeAll(terms));
    Value total = monoid.decode(monoid.combineWorkgroup(own, partials));
    results[id].assign(points.size(), Values(run.count, total));
  }

  const Store &store = norm.stores.front();
  emitter.evaluate(points, run, {&store.value, 1}, results);
  for (size_t number = 0; number < points.size(); ++number) {
    Values words = pack(
        asLoaded(results.at(store.value)[number], store.access.type), wordBits);
    const Value &offset = points[number][Reduced].index;
    shader.when(offset < length, [&] {
      row.write(offset, orElse(points[number], words, shader.i32(0)));
    });
  }
  shader.barrier();
}

void generateTile(const OneRow &steps, const Space &space,
                  const FewRowsTile &tile, const Point &corner,
                  const Part &part) {
  Shader &shader = space.shader;
  std::optional<Space> siblingSpace;
  std::vector<FewRowsSums> products;
  if (steps.sibling)
    products.emplace_back(
        siblingSpace.emplace(productSpace(shader, *steps.sibling)), tile,
        corner);
  products.emplace_back(space, tile, corner);
  for (FewRowsSums &sums : products)
    sums.prefetch(part);

  if (steps.norm) {
    int64_t length =
        roundUp(space.dimensions[Depth].extent.constant(), tile.step());
    SharedWords row(shader, length, wordsPerAccess);
    computeNorm(shader, *steps.norm, row, length);
    for (FewRowsSums &sums : products)
      sums.sharedSource = row;
  }
  for (const FewRowsSums &sums : products)
    sums.walk(part);
  for (const FewRowsSums &sums : products)
    sums.deposit();
  shader.barrier();

  const Value &column = shader.invocation();
  shader.when(column < panelColumns, [&] {
    const Kernel &product = steps.product;
    Point point = corner.moved(Column, column);
    Results results = resultsWithSums(product, {products.back().total(column)});
    if (siblingSpace) {
      const Store &store = steps.sibling->stores.front();
      Results own =
          resultsWithSums(*steps.sibling, {products.front().total(column)});
      Emitter(*siblingSpace)
          .evaluate({&point, 1}, {Column}, {&store.value, 1}, own);
      for (ValueId id = 0; id < product.program.size(); ++id)
        if (const Instruction &each = product.program[id];
            isLoad(each.primitive) &&
            product.loads[each.immediate] == store.access)
          results[id] = {
              asLoaded(own.at(store.value).front(), store.access.type)};
    }
    Emitter(space).store({&point, 1}, {Column}, product.stores, results);
  });
}

} // namespace

std::vector<Kernel *> OneRow::kernels() {
  std::vector<Kernel *> all;
  for (std::optional<Kernel> *kernel : {&norm, &sibling})
    if (*kernel)
      all.push_back(&**kernel);
  all.push_back(&product);
  return all;
}

std::map<unsigned, OneRow>
gatherOneRows(Plan &plan, const std::map<unsigned, Attention> &attentions) {
  std::map<unsigned, OneRow> found;
  Producers producers(plan);
  auto kernelOf = [&](unsigned step) -> const Kernel & {
    return plan.steps[step].kernel;
  };
  // Steps move only after those that a shader has absorbed already.
  unsigned firstFree = 0;
  for (unsigned last = 0; last < plan.steps.size(); ++last) {
    if (auto next = attentions.lower_bound(last);
        next != attentions.end() && next->first <= last + stepsBeforeMix) {
      firstFree = last + 1;
      continue;
    }
    if (plan.steps[last].once || !mayHaveOneRow(kernelOf(last)))
      continue;
    OneRow steps{.product = kernelOf(last)};
    unsigned first = last;
    auto absorb = [&](unsigned step, std::optional<Kernel> &place) {
      place = kernelOf(step);
      moveBefore(plan, step, first--);
    };
    for (const Access &load : steps.product.loads)
      if (std::optional<unsigned> step = producers.find(
              load.buffer, Kernel::Kind::Contraction, last, last);
          !steps.sibling && step >= firstFree &&
          isSibling(kernelOf(*step), steps.product, load))
        absorb(*step, steps.sibling);
    if (std::optional<unsigned> step =
            producers.find(steps.product.contraction->source.buffer,
                           Kernel::Kind::Reduce, first, last,
                           /*reads=*/last + 1 - first);
        step >= firstFree && isNorm(kernelOf(*step), steps.product))
      absorb(*step, steps.norm);
    if (first == last)
      continue;
    found.emplace(last, std::move(steps));
    firstFree = last + 1;
  }
  return found;
}

Generators oneRowGenerators(const OneRow &steps) {
  return {[&steps](Shader &shader) {
    shader.variant.name = std::string("one_row") + (steps.norm ? "_norm" : "") +
                          (steps.sibling ? "_pair" : "");
    shader.variant.absorbedSteps =
        int(steps.norm.has_value()) + int(steps.sibling.has_value());
    Space space = productSpace(shader, steps.product);
    shader.assumeAtMost(space.dimensions[Row].extent, 1);
    FewRowsTile tile = FewRowsTile::fitted(steps.product);
    space.launch(tile.invocations(), {{Column, panelColumns}, {Row, 1}},
                 [&](const Point &corner) {
                   generateTile(steps, space, tile, corner,
                                Part(shader, space.dimensions[Depth].extent));
                 });
  }};
}

} // namespace postfuse::shader
