#include "ToSPIRV/Emitter/Part.h"

namespace postfuse::shader {

Part::Part(Shader &shader, const Size &extent)
    : begin(shader.index(0)), end(shader.index(extent)),
      number(shader.partIndex), shader(shader), count(shader.i32(1)),
      isWhole(shader.boolean(true)), round(shader.i32(0)) {
  using Parameter = ShaderParameter::Kind;
  if (!shader.variant.split)
    return;
  count = shader.smallParameter(Parameter::Parts);
  round = shader.smallParameter(Parameter::Round);
  isWhole = equal(count, 1);
  Value length =
      resizeSigned(shader.parameter({Parameter::PartLength}), end.kind());
  begin = length * number;
  end = select(length < end - begin, begin + length, end);
}

Value Part::saved(unsigned pass) const {
  return select(shader.i32(pass) < round, count, 0);
}

Value Part::finishes() const {
  const std::optional<Split> &split = shader.variant.split;
  return split ? walks(split->passes) : isWhole;
}

Pointer Part::scratch(const Value &other, const Value &word,
                      const Type &type) const {
  Value group = shader.tileCount * other + shader.tileIndex;
  return shader.at(shader.address({ShaderParameter::Kind::Scratch}) +
                       resizeUnsigned(group, Kind::Address) *
                           shader.variant.split->scratchBytesPerGroup +
                       word * sizeof(uint32_t),
                   type);
}

} // namespace postfuse::shader
