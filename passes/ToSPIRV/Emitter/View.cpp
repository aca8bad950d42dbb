#include "ToSPIRV/Emitter/View.h"

#include "ToSPIRV/Emitter/Words.h"

#include <algorithm>

namespace postfuse::shader {

/// The type in which `bits` are moved.
static Type memoryType(int bits) {
  if (bits >= wordBits)
    return Type(Kind::I32, bits / wordBits);
  return bits == 16 ? Kind::I16 : Kind::I8;
}

unsigned View::pieceOf(Run run) const {
  std::vector<Size> sizes = map.boundaries(run.dimension);
  const Dimension &dimension = space->dimensions[run.dimension];
  unsigned limit = run.count;
  if (isContiguous(run))
    limit = std::min<unsigned>(limit, accessBits / bitWidth(type));
  else if (dimension.padded)
    sizes.push_back(dimension.extent);
  return space->shader.commonDivisor(sizes, limit);
}

unsigned View::contiguousCount(unsigned dimension) const {
  Run longest{dimension, accessBits};
  return isContiguous(longest) ? pieceOf(longest) : 1;
}

bool View::isUniform(Run run) const {
  return !isContiguous(run) && pieceOf(run) == run.count;
}

Value View::addressOf(const Value &offset) const {
  Value base = space->shader.buffer(buffer);
  if (bitWidth(type) < 8)
    return base + resizeUnsigned(offset >> 1, Kind::I64);
  return base + resizeUnsigned(offset, Kind::I64) * (bitWidth(type) / 8);
}

Values View::loadPiece(const Point &point, Run piece) const {
  Shader &shader = space->shader;
  auto [offset, wanted] = map.at(point);
  Value safe = shader.boolean(true);
  for (unsigned dimension = 0; dimension < point.size(); ++dimension) {
    if (space->dimensions[dimension].padded)
      wanted = wanted & space->contains(point, dimension);
    else if (map.uses(dimension))
      safe = safe & space->contains(point, dimension);
  }

  // A load that is not needed goes to the start of the buffer: a branch would
  // keep it from being issued together with its neighbours.
  int bits = piece.count * bitWidth(type);
  Value address = addressOf(select(safe & wanted, offset, 0));
  Values words = split(shader.at(address, memoryType(bits)).load());
  if (bits < wordBits)
    words[0] = resizeUnsigned(words[0], Kind::I32);
  if (bits < 8)
    words[0] = words[0] >> resizeUnsigned(offset & 1, Kind::I32) * bits;
  for (Value &word : words)
    word = select(wanted, word, 0);

  const Dimension &along = space->dimensions[piece.dimension];
  if (!along.padded ||
      shader.commonDivisor({&along.extent, 1}, piece.count) == piece.count)
    return words;
  Value left = shader.index(along.extent) - point[piece.dimension].index;
  Values elements = unpack(words, type, piece.count);
  for (unsigned index = 1; index < piece.count; ++index)
    elements[index] = select(shader.i32(index) < left, elements[index], 0);
  return pack(elements, bitWidth(type));
}

Values View::load(const Point &point, Run run) const {
  unsigned served = pieceOf(run);
  Run piece{run.dimension, isContiguous(run) ? served : 1};
  Values elements;
  while (elements.size() < run.count) {
    Values words =
        loadPiece(point.moved(run.dimension, elements.size()), piece);
    for (const Value &element : unpack(words, type, piece.count))
      elements.insert(elements.end(), served / piece.count, element);
  }
  return elements;
}

Values View::loadWords(const Point &point, Run run) const {
  Run piece{run.dimension, pieceOf(run)};
  bool fillsWords = piece.count * bitWidth(type) >= wordBits;
  if (!isContiguous(run) || !fillsWords)
    return pack(load(point, run), bitWidth(type));
  Values words;
  for (unsigned done = 0; done < run.count; done += piece.count)
    for (const Value &word : loadPiece(point.moved(run.dimension, done), piece))
      words.push_back(word);
  return words;
}

void View::write(const Value &offset, const Values &carriers) const {
  Shader &shader = space->shader;
  int bits = carriers.size() * bitWidth(type);
  Values words = pack(carriers, bitWidth(type));
  if (bitWidth(type) >= 8 || bits >= wordBits) {
    Type moved = memoryType(bits);
    words[0] = resizeUnsigned(words[0], moved.kind);
    shader.at(addressOf(offset), moved).store(join(words));
    return;
  }
  // Other invocations own the rest of this word, and perhaps of this byte.
  int perWord = wordBits / bitWidth(type);
  Value shift = resizeUnsigned(offset % perWord, Kind::I32) * bitWidth(type);
  Pointer word = shader.at(addressOf(offset & -perWord), Kind::I32);
  word.update("AtomicAnd", shader.i32((1 << bits) - 1) << shift ^ -1);
  word.update("AtomicOr", words[0] << shift);
}

void View::storePiece(const Point &point, unsigned dimension,
                      const Values &carriers) const {
  Shader &shader = space->shader;
  FlatMap::Place place = map.at(point);
  Value wanted = place.guarded;
  for (unsigned other = 0; other < point.size(); ++other)
    wanted = wanted & space->contains(point, other);

  shader.when(wanted, [&] {
    auto has = [&](size_t index) {
      return space->contains(point.moved(dimension, index), dimension);
    };
    auto whole = [&] { write(place.offset, carriers); };
    if (isMultiple(space->dimensions[dimension].extent, carriers.size()))
      return whole();
    shader.when(has(carriers.size() - 1), whole, [&] {
      for (size_t index = 0; index + 1 < carriers.size(); ++index)
        shader.when(has(index),
                    [&] { write(place.offset + index, {carriers[index]}); });
    });
  });
}

void View::store(const Point &point, Run run, const Values &carriers) const {
  unsigned piece = isContiguous(run) ? pieceOf(run) : 1;
  for (unsigned done = 0; done < run.count; done += piece)
    storePiece(point.moved(run.dimension, done), run.dimension,
               {carriers.begin() + done, carriers.begin() + done + piece});
}

} // namespace postfuse::shader
