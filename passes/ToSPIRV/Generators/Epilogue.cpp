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

unsigned Epilogue::layerWords(unsigned sliceRows) const {
  return pitch(sliceRows) * (byRows() ? sliceRows : columns);
}

unsigned Epilogue::sliceWithin(unsigned words, unsigned leastRows) const {
  unsigned sliceRows = rows;
  while (sliceRows > leastRows && sliceWords(sliceRows) > words)
    sliceRows /= 2;
  return sliceRows;
}

Values Epilogue::readSums(const SharedWords &shared, const Value &offset,
                          unsigned count, unsigned sliceRows) const {
  Kind kind = kindOf(space.kernel.contraction->accumulator);
  Values sums;
  for (unsigned layer = 0; layer < layers; ++layer) {
    Values words = shared.read(offset + layer * layerWords(sliceRows), count);
    for (unsigned lane = 0; lane < count; ++lane) {
      Value term = bitcast(words[lane], kind);
      if (layer == 0)
        sums.push_back(term);
      else
        sums[lane] = sums[lane] + term;
    }
  }
  return sums;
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
  Value total = sum;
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

void Epilogue::addSaved(Results &sums, const Values &words,
                        const Values &rowOfLane) const {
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
      Value other = select(exists, first + ahead, first);
      forEachPiece(sums, words, other, [&](const Pointer &place, auto) {
        for (Value term : split(place.load())) {
          if (adjustSaved)
            term = adjustSaved(term, other, rowOfLane[index]);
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
    Values words, rowOfLane;
    for (const auto &[line, offset] : positions) {
      words.push_back(firstRow * columns + line * sweep.length + offset);
      Values sums = readSums(shared, line * pitch(sliceRows) + offset,
                             sweep.run.count, sliceRows);
      for (ValueId id = 0; id < program.size(); ++id) {
        Primitive primitive = program[id].primitive;
        if (!isSum(program[id]))
          continue;
        Values &lanes = results[id].emplace_back();
        for (unsigned lane = 0; lane < sums.size(); ++lane) {
          rowOfLane.push_back(firstRow + (byRows() ? line : offset + lane));
          lanes.push_back(supply(primitive, sums[lane], rowOfLane.back(),
                                 byRows() ? offset + lane : line, depthTaken));
        }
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
            addSaved(results, words, rowOfLane);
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
