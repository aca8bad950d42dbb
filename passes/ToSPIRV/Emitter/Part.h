#ifndef POSTFUSE_TOSPIRV_EMITTER_PART_H
#define POSTFUSE_TOSPIRV_EMITTER_PART_H

#include "ToSPIRV/Emitter/Shader.h"

namespace postfuse::shader {

/// The part of a reduced extent that this workgroup takes, and what it does in
/// the current round (see Split). In a shader that is not split it takes the
/// whole extent, and the conditions below are constants.
///
/// It is made in the body of Shader::launch.
class Part {
public:
  Part(Shader &shader, const Size &extent);

  /// Whether this round walks from `begin` to `end` for `pass`.
  Value walks(unsigned pass) const { return isWhole | equal(round, pass); }
  /// Whether it then has to save its partial results.
  Value saves(unsigned pass) const { return (!isWhole) & equal(round, pass); }
  /// The parts that have saved their results of `pass`: all of them, or none.
  Value saved(unsigned pass) const;
  /// Whether the results of all passes are complete in this round.
  Value finishes() const;

  /// The scratch memory of this tile's part `other`, from `word` on.
  Pointer scratch(const Value &other, const Value &word,
                  const Type &type) const;

  Value begin;
  Value end;
  /// Its place among the parts of its tile.
  Value number;

private:
  Shader &shader;
  Value count;
  Value isWhole;
  Value round;
};

} // namespace postfuse::shader

#endif // POSTFUSE_TOSPIRV_EMITTER_PART_H
