#include "ToSPIRV/Emitter/View.h"

#include "Core/Plan/Flag.h"
#include "ToSPIRV/Emitter/Words.h"

#include <algorithm>
#include <numeric>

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
  if (isContiguous(run) && indirection)
    sizes.push_back(indirection->stride);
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
    return base + resizeUnsigned(offset >> 1, Kind::Address);
  return base + resizeUnsigned(offset, Kind::Address) * (bitWidth(type) / 8);
}

FlatMap::Place View::placeOf(const Point &point,
                             const std::optional<Value> &index) const {
  FlatMap::Place place = map.at(point);
  if (!index)
    return place;
  Shader &shader = space->shader;
  Value extent = shader.index(indirection->extent);
  Value inside = resizeSigned(
      select(*index < 0, shader.constant(index->kind(), 0), *index),
      extent.kind());
  Value clamped = select(*index < extent, inside, extent - 1);
  return {place.offset + clamped * shader.index(indirection->stride),
          place.guarded & (shader.index(0) < extent)};
}

Values View::loadPiece(const Point &point, Run piece,
                       const std::optional<Value> &index) const {
  Shader &shader = space->shader;
  auto [offset, wanted] = placeOf(point, index);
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
  for (unsigned lane = 1; lane < piece.count; ++lane)
    elements[lane] = select(shader.i32(lane) < left, elements[lane], 0);
  return pack(elements, bitWidth(type));
}

Values View::loadOffsets(const Point &point, Run run) const {
  Values offsets;
  for (unsigned lane = 0; lane < run.count; ++lane) {
    auto [offset, guarded] = map.at(point.moved(run.dimension, lane));
    offsets.push_back(
        resizeSigned(select(guarded, offset, 0), kindOf(carrierOf(type))));
  }
  return offsets;
}

/// The largest count that divides `limit`, and for which each piece of that
/// many `indices` is one value. The builder gives equal values one handle.
static unsigned countShared(const Values &indices, unsigned limit) {
  for (unsigned lane = 1; lane < indices.size(); ++lane)
    if (indices[lane].handle != indices[lane - 1].handle ||
        indices[lane].known != indices[lane - 1].known)
      limit = std::gcd(limit, lane);
  return limit;
}

Values View::load(const Point &point, Run run, const Values &indices) const {
  if (buffer == Access::noBuffer)
    return loadOffsets(point, run);
  unsigned served = countShared(indices, pieceOf(run));
  Run piece{run.dimension, isContiguous(run) ? served : 1};
  Values elements;
  while (elements.size() < run.count) {
    Values words = loadPiece(
        point.moved(run.dimension, elements.size()), piece,
        indirection ? std::optional(indices[elements.size()]) : std::nullopt);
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

void View::raise(const Point &point, Run run, const Values &values) const {
  Shader &shader = space->shader;
  Values raised = {shader.i32(0), shader.i32(0)};
  for (unsigned lane = 0; lane < run.count; ++lane) {
    Values words = pack({values[lane]}, bitWidth(type));
    Value counts = !equal(words[0] | words[1], 0);
    for (unsigned dimension = 0; dimension < point.size(); ++dimension)
      counts =
          counts & space->contains(point.moved(run.dimension, lane), dimension);
    for (size_t word = 0; word < raised.size(); ++word)
      raised[word] = select(counts, words[word], raised[word]);
  }
  shader.when(!equal(raised[0] | raised[1], 0), [&] {
    Value flag = shader.buffer(buffer);
    Value claimed = shader.at(flag + offsetof(Flag, claim), Kind::I32)
                        .update("AtomicOr", shader.i32(1));
    shader.when(equal(claimed, 0), [&] {
      shader.at(flag, Type(Kind::I32, raised.size())).store(join(raised));
    });
  });
}

void View::store(const Point &point, Run run, const Values &carriers) const {
  if (isFlag)
    return raise(point, run, carriers);
  unsigned piece = isContiguous(run) ? pieceOf(run) : 1;
  for (unsigned done = 0; done < run.count; done += piece)
    storePiece(point.moved(run.dimension, done), run.dimension,
               {carriers.begin() + done, carriers.begin() + done + piece});
}

} // namespace postfuse::shader
