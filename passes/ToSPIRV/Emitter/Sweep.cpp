#include "ToSPIRV/Emitter/Sweep.h"

#include <algorithm>

namespace postfuse::shader {

static unsigned runsOf(const Sweep &sweep) {
  return sweep.length / sweep.run.count * sweep.lines;
}

static unsigned stepsOf(const Sweep &sweep, const Shader &shader) {
  return std::max(1U, runsOf(sweep) / shader.invocations());
}

static Sweep::Position locate(const Sweep &sweep, const Value &number) {
  unsigned perLine = sweep.length / sweep.run.count;
  if (sweep.linesFirst)
    return {number % sweep.lines, number / sweep.lines * sweep.run.count};
  return {number / perLine, number % perLine * sweep.run.count};
}

Sweep::Position Sweep::distance(Shader &shader, unsigned number) const {
  return locate(*this, shader.i32(number * shader.invocations()));
}

/// The positions of `count` steps from `first`. Each is a sum of a part for the
/// invocation and one for the step, so most end up as immediate offsets.
static std::vector<Sweep::Position> positionsFrom(const Sweep &sweep,
                                                  Shader &shader,
                                                  const Value &first,
                                                  unsigned count) {
  Sweep::Position own = locate(sweep, shader.invocation() % runsOf(sweep));
  Sweep::Position start = locate(sweep, first * shader.invocations());
  std::vector<Sweep::Position> positions;
  for (unsigned step = 0; step < count; ++step) {
    Sweep::Position ahead = sweep.distance(shader, step);
    positions.push_back({own.line + start.line + ahead.line,
                         own.offset + start.offset + ahead.offset});
  }
  return positions;
}

void Sweep::visit(Shader &shader, unsigned batch,
                  const Visitor &visitor) const {
  unsigned steps = stepsOf(*this, shader);
  batch = std::min(batch, steps);
  shader.when(isOwner(shader), [&] {
    shader.loop(shader.i32(0), steps, batch, [&](const Value &first) {
      visitor(positionsFrom(*this, shader, first, batch));
    });
  });
}

std::vector<Sweep::Position> Sweep::positions(Shader &shader) const {
  return positionsFrom(*this, shader, shader.i32(0), stepsOf(*this, shader));
}

Value Sweep::isOwner(Shader &shader) const {
  if (runsOf(*this) >= shader.invocations())
    return shader.boolean(true);
  return shader.invocation() < runsOf(*this);
}

std::vector<Point> Sweep::points(const Point &corner,
                                 std::span<const Position> positions) const {
  std::vector<Point> points;
  for (const Position &position : positions)
    points.push_back(corner.moved(across, position.line)
                         .moved(run.dimension, position.offset));
  return points;
}

} // namespace postfuse::shader
