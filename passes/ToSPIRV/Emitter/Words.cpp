#include "ToSPIRV/Emitter/Words.h"

#include "ToSPIRV/Builder/WordPairs.h"

namespace postfuse::shader {

Kind kindOf(ScalarType type) {
  constexpr std::array kinds = {Kind::Bool, Kind::I32, Kind::I64, Kind::F32,
                                Kind::F64};
  return kinds[size_t(type)];
}

static Value fromWords(const Value *words, Kind kind) {
  return bitcast(wordsOf(kind) == 1 ? words[0] : joinWords(words[0], words[1]),
                 kind);
}

static Values toWords(const Value &value) {
  if (wordsOf(value.kind()) == 1)
    return {bitcast(value, Kind::I32)};
  Value pair = bitcast(value, Kind::I64);
  return {lowWord(pair), highWord(pair)};
}

Values unpack(const Values &words, ElementType type, unsigned count) {
  int bits = bitWidth(type);
  Values elements;
  for (unsigned index = 0; index < count; ++index) {
    const Value &word = words[index * bits / wordBits];
    int below = index * bits % wordBits;
    int above = wordBits - below - bits;
    if (bits >= wordBits)
      elements.push_back(fromWords(&word, kindOf(carrierOf(type))));
    else if (isSignedInteger(type))
      elements.push_back(shiftRightSigned(word << above, wordBits - bits));
    else
      elements.push_back(above ? word >> below & ((1 << bits) - 1)
                               : word >> below);
  }
  return elements;
}

Values pack(const Values &carriers, int bits) {
  Values words;
  int filled = 0;
  for (const Value &carrier : carriers) {
    if (bits >= wordBits) {
      for (const Value &word : toWords(carrier))
        words.push_back(word);
      continue;
    }
    bool isTop = filled + bits == wordBits;
    Value part = (isTop ? carrier : carrier & ((1 << bits) - 1)) << filled;
    if (filled == 0)
      words.push_back(part);
    else
      words.back() = words.back() | part;
    filled = (filled + bits) % wordBits;
  }
  return words;
}

Values loadAll(const std::vector<Pointer> &pointers) {
  Values values;
  for (const Pointer &pointer : pointers)
    values.push_back(pointer.load());
  return values;
}

void storeAll(const std::vector<Pointer> &pointers, const Values &values) {
  for (size_t index = 0; index < pointers.size(); ++index)
    pointers[index].store(values[index]);
}

SharedWords::SharedWords(Shader &shader, int64_t words, unsigned cellWords)
    : firstCell(shader.i32(0)), cellWords(cellWords) {
  int64_t count = ceilDiv(words, cellWords);
  cells = shader.sharedArray(Type(Kind::I32, cellWords), count);
  shader.variant.needs.sharedBytes += count * cellWords * sizeof(uint32_t);
}

SharedWords SharedWords::from(const Value &offset) const {
  SharedWords rest = *this;
  rest.firstCell = firstCell + offset / cellWords;
  return rest;
}

Pointer SharedWords::word(const Value &offset) const {
  return cellWords == 1 ? cell(offset) : cell(offset).lane(offset % cellWords);
}

Values SharedWords::read(const Value &offset, unsigned count) const {
  Values words;
  while (words.size() < count) {
    if (count < cellWords) {
      words.push_back(word(offset + words.size()).load());
      continue;
    }
    Pointer next = from(offset).cell(offset.builder->i32(words.size()));
    for (const Value &lane : split(next.load()))
      words.push_back(lane);
  }
  return words;
}

void SharedWords::write(const Value &offset, const Values &words) const {
  if (words.size() < cellWords) {
    for (size_t index = 0; index < words.size(); ++index)
      word(offset + index).store(words[index]);
    return;
  }
  for (auto first = words.begin(); first != words.end(); first += cellWords)
    from(offset)
        .cell(offset.builder->i32(first - words.begin()))
        .store(join({first, first + cellWords}));
}

Value SharedWords::readScalar(const Value &offset, Kind kind) const {
  return fromWords(read(offset, wordsOf(kind)).data(), kind);
}

void SharedWords::writeScalar(const Value &offset, const Value &value) const {
  write(offset, toWords(value));
}

Value SharedWords::readFragment(const Value &offset, const Type &type,
                                unsigned pitch, bool byRows) const {
  return cell(offset).loadFragment(type, pitch / cellWords, byRows);
}

void SharedWords::writeFragment(const Value &offset, const Value &fragment,
                                unsigned pitch, bool byRows) const {
  cell(offset).storeFragment(fragment, pitch / cellWords, byRows);
}

} // namespace postfuse::shader
