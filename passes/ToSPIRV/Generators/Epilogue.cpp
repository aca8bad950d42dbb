#include "ToSPIRV/Generators/Epilogue.h"

#include "ToSPIRV/Emitter/Sweep.h"

#include <algorithm>

namespace postfuse::shader {

LineSums::LineSums(Shader &shader, unsigned lines) : words(shader, lines) {
  shader.loop(shader.invocation(), lines, shader.invocations(),
              [&](const Value &line) { words.write(line, {shader.i32(0)}); });
  shader.barrier();
}

Epilogue::Epilogue(const Space &space, const Part &part, unsigned rows,
                   unsigned columns, std::array<bool, 2> flipped)
    : space(space), part(part), emitter(space), rows(rows), columns(columns),
      flipped(flipped) {
  const Kernel &kernel = space.kernel;
  if (const Access *store = mainStore(kernel))
    if (std::ranges::count(space.dimensions[Row].loops,
                           innermostLoop(kernel, store->map)))
      along = Row;

  auto uses = [&](Primitive primitive) {
    return std::ranges::count(kernel.program, primitive,
                              &Instruction::primitive);
  };
  if (uses(Primitive::SourceSum) || flipped[Column])
    lineSums[Row].emplace(space.shader, rows);
  if (uses(Primitive::WeightsSum) || flipped[Row])
    lineSums[Column].emplace(space.shader, columns);
}

unsigned Epilogue::pitch(unsigned sliceRows) const {
  // The padding spreads lines over the banks, and keeps them aligned.
  return roundUp(byRows() ? columns : sliceRows, wordsPerAccess) +
         wordsPerAccess;
}

unsigned Epilogue::sliceWords(unsigned sliceRows) const {
  return pitch(sliceRows) * (byRows() ? sliceRows : columns);
}

Value Epilogue::offsetOf(const Value &row, const Value &column,
                         unsigned sliceRows) const {
  return byRows() ? row * pitch(sliceRows) + column
                  : column * pitch(sliceRows) + row;
}

// sum(a * b) = sum((a - f) * (b - g)) + f * sum(b) + g * sum(a) - f * g * depth
Value Epilogue::supply(Primitive primitive, const Value &sum, const Value &row,
                       const Value &column, const Value &depthTaken) const {
  constexpr int64_t flip = 128;
  if (primitive == Primitive::SourceSum)
    return sums(Row)->get(row);
  if (primitive == Primitive::WeightsSum)
    return sums(Column)->get(column);
  Value total = bitcast(sum, kindOf(space.kernel.contraction->accumulator));
  if (flipped[Row])
    total = total + sums(Column)->get(column) * flip;
  if (flipped[Column])
    total = total + sums(Row)->get(row) * flip;
  if (flipped[Row] && flipped[Column])
    total = total - resizeSigned(depthTaken, Kind::I32) * (flip * flip);
  return total;
}

template <typename Sums>
void Epilogue::forEachPiece(Sums &sums, const Values &words,
                            const Value &number, auto visit) const {
  unsigned start = 0;
  for (auto &[id, runs] : sums) {
    Kind kind = kindOf(space.kernel.program[id].type);
    for (size_t run = 0; run < runs.size(); ++run) {
      std::span lanes = runs[run];
      unsigned piece = std::min<unsigned>(lanes.size(), wordsPerAccess);
      for (unsigned lane = 0; lane < lanes.size(); lane += piece)
        visit(part.scratch(number, words[run] + (start + lane), {kind, piece}),
              lanes.subspan(lane, piece));
    }
    start += rows * columns;
  }
}

void Epilogue::save(const Results &sums, const Values &words) const {
  forEachPiece(sums, words, part.number, [](const Pointer &place, auto lanes) {
    place.store(join({lanes.begin(), lanes.end()}));
  });
}

void Epilogue::addSaved(Results &sums, const Values &words) const {
  Shader &shader = space.shader;
  std::vector<Pointer> totals;
  for (const auto &[id, runs] : sums)
    for (const Values &lanes : runs)
      for (const Value &lane : lanes)
        totals.push_back(shader.variable(lane));

  Value count = part.saved(0);
  shader.loop(shader.i32(0), count, partsPerStep, [&](const Value &first) {
    Values step;
    for (unsigned ahead = 0; ahead < partsPerStep; ++ahead) {
      // Past the last part it loads the first again, so that nothing branches.
      Value exists = first + ahead < count;
      size_t index = 0;
      forEachPiece(sums, words, select(exists, first + ahead, first),
                   [&](const Pointer &place, auto) {
                     for (const Value &term : split(place.load())) {
                       if (ahead == 0)
                         step.push_back(term);
                       else
                         step[index] = step[index] + select(exists, term, 0);
                       ++index;
                     }
                   });
    }
    for (size_t index = 0; index < totals.size(); ++index)
      totals[index].store(totals[index].load() + step[index]);
  });

  auto total = totals.begin();
  for (auto &[id, runs] : sums)
    for (Values &lanes : runs)
      for (Value &lane : lanes)
        lane = total++->load();
}

void Epilogue::run(const Point &corner, const SharedWords &shared,
                   unsigned sliceRows, const Value &depthTaken,
                   const std::function<void(unsigned)> &deposit) const {
  // What an invocation can hold next to the sums that still wait.
  constexpr unsigned elementsInFlight = 16;
  Shader &shader = space.shader;
  const Program &program = space.kernel.program;
  Sweep sweep{.run = emitter.chooseRun(along),
              .length = byRows() ? columns : sliceRows,
              .across = byRows() ? Row : Column,
              .lines = byRows() ? sliceRows : columns};
  sweep.run.count = std::min(sweep.run.count, sweep.length);

  auto finish = [&](const Value &firstRow,
                    std::span<const Sweep::Position> positions) {
    Results results;
    Values words;
    for (const auto &[line, offset] : positions) {
      words.push_back(firstRow * columns + line * sweep.length + offset);
      Values sums =
          shared.read(line * pitch(sliceRows) + offset, sweep.run.count);
      for (ValueId id = 0; id < program.size(); ++id) {
        Primitive primitive = program[id].primitive;
        if (!isSum(program[id]))
          continue;
        Values &lanes = results[id].emplace_back();
        for (unsigned lane = 0; lane < sums.size(); ++lane)
          lanes.push_back(supply(primitive, sums[lane],
                                 firstRow + (byRows() ? line : offset + lane),
                                 byRows() ? offset + lane : line, depthTaken));
      }
    }
    std::vector<Point> points =
        sweep.points(corner.moved(Row, firstRow), positions);
    auto store = [&] {
      emitter.store(points, sweep.run, space.kernel.stores, results);
    };
    if (!shader.variant.split)
      return store();
    shader.when(space.contains(points.front(), sweep.across), [&] {
      shader.when(
          part.saves(0), [&] { save(results, words); },
          [&] {
            addSaved(results, words);
            store();
          });
    });
  };

  // A loop, so that the program is in the shader only once.
  unsigned slices = rows / sliceRows;
  shader.loop(shader.i32(0), slices, 1, [&](const Value &current) {
    shader.barrier();
    for (unsigned slice = 0; slice < slices; ++slice)
      shader.when(equal(current, slice), [&] { deposit(slice); });
    shader.barrier();
    sweep.visit(
        shader, emitter.chooseBatch(sweep.run, elementsInFlight),
        [&](auto positions) { finish(current * sliceRows, positions); });
  });
}

} // namespace postfuse::shader
