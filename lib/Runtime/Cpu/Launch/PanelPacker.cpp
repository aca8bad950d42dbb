#include "Runtime/Cpu/Launch/PanelPacker.h"

#include "Core/Scalar/Encoding.h"
#include "Core/Scalar/ScalarOps.h"
#include "Core/Support/AlignedMemory.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

namespace postfuse::cpu {
namespace {

/// A cache line of transposed 8-bit weights.
constexpr int64_t interleavedRows = 64;
/// Weights that are not interleaved need no memory on their way, and transposed
/// ones are read better in longer pieces.
constexpr int64_t plainRows = 256;

enum Local : uint8_t { Packed, Sums };

Scalar loadFloat(TileRecipe &recipe, const TileOperand &operand) {
  return decodeToFloat(recipe.load(operand), operand.type);
}

/// The whole of Contraction's formula, for what a panel cannot keep narrow.
Scalar dequantize(TileRecipe &recipe, const Contraction &contraction,
                  const Product &product) {
  Scalar value = loadFloat(recipe, product.weights(Product::Weights));
  if (contraction.weightsZeroPoint)
    value = value - loadFloat(recipe, product.weights(Product::ZeroPoint));
  if (contraction.weightsScale)
    value = value * loadFloat(recipe, product.weights(Product::Scale));
  const ElementType type = contraction.dequantizedType;
  return decodeToFloat(encodeFloat(value, type), type);
}

TileRecipe weightsRecipe(const Kernel &kernel, const Product &product,
                         const PanelFormat &format) {
  const Contraction &contraction = *kernel.contraction;
  const TileOperand weights = product.weights(Product::Weights);
  const TileOperand packed = TileOperand::inLocal(
      Packed, bitWidth(format.stored) == 4 ? ElementType::U8 : format.stored,
      format.columns, 1);
  TileRecipe recipe;
  if (format.stored == ElementType::F32 ||
      (isFloat(format.stored) && format.stored != weights.type)) {
    recipe.store(packed, encodeFloat(dequantize(recipe, contraction, product),
                                     format.stored));
    return recipe;
  }

  const Scalar value = integerValue(recipe.load(weights), weights.type);
  recipe.store(packed, value + format.offset);
  if (usesSum(kernel, Primitive::WeightsSum)) {
    const TileOperand sums = TileOperand::inLocal(Sums, ElementType::S32, 0, 1);
    recipe.store(sums, recipe.load(sums) + value);
  }
  return recipe;
}

TileRecipe parameterRecipe(const Product &product, const PanelFormat &format) {
  TileRecipe recipe;
  TileOperand row = TileOperand::inLocal(Packed, format.parameterType(), 0, 1);
  for (const Product::Role role : {Product::ZeroPoint, Product::Scale}) {
    if (!(role == Product::Scale ? format.hasScale : format.hasZeroPoint))
      continue;
    // The microkernel's short way of rounding to bf16 would lose other NaNs.
    const Scalar value = loadFloat(recipe, product.weights(role));
    const Scalar quiet =
        select(isNaN(value), std::numeric_limits<float>::quiet_NaN(), value);
    recipe.store(row, encodeFloat(quiet, row.type));
    row.base += format.parameterPitch();
  }
  return recipe;
}

} // namespace

bool usesSum(const Kernel &kernel, Primitive sum) {
  return std::ranges::count(kernel.program, sum, &Instruction::primitive) != 0;
}

bool repeatsColumns(const Product &product) {
  const std::vector<Term> &terms = product.columns.terms;
  return terms[Product::Weights].isConstant() &&
         terms[Product::ZeroPoint].isConstant() &&
         terms[Product::Scale].isConstant();
}

std::optional<int> findCommonZeroPoint(CodeCache &cache, const Kernel &kernel,
                                       std::byte *const *buffers) {
  const Contraction &contraction = *kernel.contraction;
  const std::optional<Access> &access = contraction.weightsZeroPoint;
  if (!access || access->map != IndexMap{access->map.base})
    return std::nullopt;
  TileRecipe recipe;
  recipe.store(TileOperand::inLocal(0, ElementType::F32, 0, 1),
               loadFloat(recipe, Product(kernel).weights(Product::ZeroPoint)));
  ScratchLayout layout;
  const TileProgram reader(cache, layout, std::move(recipe), {1, 1, 1, 1});
  const AlignedMemory scratch(layout.bytes());
  float value = 0;
  auto *place = reinterpret_cast<std::byte *>(&value);
  reader.run({buffers, &place, scratch.data()}, {0, 0, 1, 0, 1});

  const ElementType type = contraction.weights.type;
  const int count = 1 << bitWidth(type);
  const int least = isSignedInteger(type) ? -count / 2 : 0;
  if (value != std::trunc(value) || value < least || value >= least + count)
    return std::nullopt;
  return static_cast<int>(value);
}

PanelPacker::PanelPacker(CodeCache &cache, ScratchLayout &layout,
                         const Kernel &kernel, const Product &product,
                         const PanelFormat &format)
    : format(format),
      columnExtent(repeatsColumns(product) ? format.columns
                                           : product.columns.extent),
      interleave(chooseInterleave(format)),
      packedRows(interleave ? interleavedRows : plainRows) {
  if (product.depth.extent == 0)
    return;
  Tiling tiling{product.depth.extent, columnExtent, packedRows,
                std::min(format.columns, columnExtent)};
  weights.emplace(cache, layout, weightsRecipe(kernel, product, format),
                  tiling);
  if (interleave)
    plain = layout.reserve(packedRows * format.columns *
                           byteSize(format.stored, 1));
  tiling.tileRows = 1;
  if (format.parameterRows())
    parameters.emplace(cache, layout, parameterRecipe(product, format), tiling);
}

void PanelPacker::pack(const Memory &memory, int64_t batch, int64_t column,
                       int64_t first, int64_t depth, const Panel &into) const {
  if (columnExtent == format.columns)
    column = 0;
  const int64_t columns = std::min(format.columns, columnExtent - column);
  if (first == 0)
    std::memset(into.sums, 0, format.columns * sizeof(int32_t));

  for (int64_t done = 0; done < depth; done += packedRows) {
    const int64_t rows = std::min(packedRows, depth - done);
    const int64_t padded = roundUp(rows, format.unitDepth());
    std::byte *units = into.units + format.unitBytes(done);
    const std::array locals = {interleave ? plain.in(memory.scratch) : units,
                               into.sums};
    if (columns < format.columns || rows < padded)
      std::memset(locals[Packed], 0,
                  padded * format.columns * byteSize(format.stored, 1));
    weights->run({memory.buffers, locals.data(), memory.scratch},
                 {batch, first + done, rows, column, columns});
    if (interleave)
      interleave(locals[Packed], units, padded / format.unitDepth(),
                 format.columns);
  }
  if (parameters)
    packParameters(memory, {batch, first, depth, column, columns},
                   into.parameters);
}

void PanelPacker::packParameters(const Memory &memory, Tile rows,
                                 std::byte *into) const {
  std::memset(into, 0, format.parameterBytes(rows.rows));
  const int64_t end = rows.row + rows.rows;
  const int64_t step = format.groupDepth ? format.groupDepth : rows.rows;
  for (rows.rows = 1; rows.row < end; rows.row += step) {
    parameters->run({memory.buffers, &into, memory.scratch}, rows);
    into += format.groupBytes();
  }
}

} // namespace postfuse::cpu
