#include "Runtime/Cpu/Launch/TileProgram.h"

#include "Core/Plan/Accesses.h"
#include "Core/Plan/Flag.h"
#include "Core/Scalar/ScalarOps.h"
#include "Core/Support/Error.h"
#include "Runtime/Cpu/Isa/Isa.h"
#include "Runtime/Cpu/Launch/Gathers.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <numeric>

namespace postfuse::cpu {
namespace {

/// As many as have registers for their addresses.
constexpr size_t fewLoads = 8;
/// From this many rows on, code for just their length is worth generating.
constexpr int64_t leastShortRows = 48;

/// What an element is in a stage, where each has a whole byte.
ElementType unpacked(ElementType type) {
  if (bitWidth(type) != 4)
    return type;
  return isSignedInteger(type) ? ElementType::S8 : ElementType::U8;
}

Route::Side sideOf(const TileOperand &operand) {
  return {operand.type, operand.rows, operand.columns};
}

} // namespace

Scalar integerValue(Scalar carrier, ElementType type) {
  return type == ElementType::Bool ? minimum(carrier, 1) : carrier;
}

Scalar TileRecipe::load(TileOperand operand) {
  loads.push_back(std::move(operand));
  return builder.input(Primitive::Load, carrierOf(loads.back().type),
                       loads.size() - 1);
}

Scalar TileRecipe::gather(TileOperand operand, Scalar bytes) {
  loads.push_back(std::move(operand));
  return builder.append({Primitive::Gather,
                         carrierOf(loads.back().type),
                         {bytes.id},
                         loads.size() - 1});
}

bool TileRecipe::isUniform(Scalar value) const {
  while (uniform.size() <= value.id) {
    const Instruction &next = builder[uniform.size()];
    bool same =
        !isLoad(next.primitive) || loads[next.immediate].columns.isConstant();
    for (const ValueId input : next.inputs())
      same = same && uniform[input];
    uniform.push_back(same);
  }
  return uniform[value.id];
}

void TileRecipe::store(TileOperand operand, Scalar value) {
  stores.push_back(std::move(operand));
  stored.push_back(value.id);
}

std::vector<Scalar> TileRecipe::include(const Kernel &kernel, const Grid &grid,
                                        size_t first,
                                        std::span<const ValueId> results,
                                        const Replace &replace) {
  const Program &program = kernel.program;
  const auto operandOf = [&](uint64_t number) {
    return TileOperand::of(kernel.loads[number], grid, first + number);
  };
  std::vector<bool> needed(program.size());
  std::vector<std::optional<Scalar>> copies(program.size());
  for (const ValueId id : results)
    needed[id] = true;
  for (ValueId id = program.size(); id-- > 0;) {
    if (!needed[id])
      continue;
    copies[id] = replace(id);
    if (copies[id])
      continue;
    if (program[id].primitive == Primitive::Load)
      copies[id] = load(operandOf(program[id].immediate));
    for (const ValueId input : program[id].inputs())
      needed[input] = true;
  }
  for (ValueId id = 0; id < program.size(); ++id) {
    if (!needed[id] || copies[id])
      continue;
    Instruction copy = program[id];
    for (ValueId &input : copy.inputs())
      input = copies[input]->id;
    if (copy.primitive != Primitive::Gather) {
      copies[id] = builder.append(copy);
      continue;
    }
    const Access &access = kernel.loads[copy.immediate];
    copies[id] = includeGather(
        *this, operandOf(copy.immediate), *access.indirection,
        reachOf(access, kernel.loops), {&builder, copy.operands[0]});
  }
  std::vector<Scalar> values;
  for (const ValueId id : results)
    values.push_back(*copies[id]);
  return values;
}

void TileRecipe::includeKernel(const Kernel &kernel, const Grid &grid,
                               size_t first,
                               const std::function<Scalar(Primitive)> &sum) {
  std::vector<ValueId> results;
  results.reserve(kernel.stores.size());
  for (const Store &output : kernel.stores)
    results.push_back(output.value);
  const std::vector<Scalar> values = include(
      kernel, grid, first, results, [&](ValueId id) -> std::optional<Scalar> {
        const Primitive primitive = kernel.program[id].primitive;
        if (primitive == Primitive::Constant || primitive == Primitive::Load ||
            operandCount(primitive) != 0)
          return std::nullopt;
        return sum(primitive);
      });
  first += kernel.loads.size();
  for (size_t i = 0; i < values.size(); ++i)
    store(TileOperand::of(kernel.stores[i].access, grid, first + i), values[i]);
}

TileProgram::TileProgram(CodeCache &cache, ScratchLayout &scratch,
                         TileRecipe recipe, const Tiling &tiling)
    : tiling(tiling) {
  std::vector<bool> uniform;
  uniform.reserve(recipe.stored.size());
  for (const ValueId id : recipe.stored)
    uniform.push_back(recipe.isUniform({&recipe.builder, id}));
  TileCode code;
  code.stored = recipe.stored;
  code.program = recipe.builder.extract(code.stored);
  if (tryMoveOnly(cache, recipe, code.program))
    return;

  // A displacement is a part of the code, which other shapes could otherwise
  // share. So only a program with many loads, such as a stencil, gets any.
  const bool sharesCursors = recipe.loads.size() > fewLoads;
  for (Instruction &instruction : code.program) {
    if (!isLoad(instruction.primitive))
      continue;
    TileOperand &operand = recipe.loads[instruction.immediate];
    auto port = ports.end();
    if (sharesCursors && instruction.primitive == Primitive::Load)
      port = std::ranges::find_if(ports, [&](const Port &other) {
        return other.alwaysDirect && movesWith(operand, other.operand);
      });
    instruction.immediate = code.loads.size();
    code.loads.push_back({uint32_t(port - ports.begin())});
    if (port == ports.end())
      ports.push_back(
          makePort(cache, scratch, std::move(operand), false, false));
    else
      code.loads.back().displacement =
          (operand.base - port->operand.base) * port->width;
  }
  for (size_t store = 0; store < recipe.stores.size(); ++store) {
    TileOperand &operand = recipe.stores[store];
    if (operand.isFlag) {
      stagedStores.push_back(ports.size());
      ports.push_back(
          makeFlagPort(cache, scratch, std::move(operand), uniform[store]));
      continue;
    }
    // A lone column has no stride, but only a reduction is stored as uniform.
    if (operand.columns.isConstant() &&
        !isReduction(code.program[code.stored[store]].primitive)) {
      if (tiling.columns > 1)
        fail("expected each index of a kernel to store to an element of its "
             "own, got ",
             tiling.columns, " that store to one");
      operand.columns = Term(1);
    }
    ports.push_back(
        makePort(cache, scratch, std::move(operand), true, recipe.streaming));
    if (!ports.back().alwaysDirect)
      stagedStores.push_back(ports.size() - 1);
  }

  generateRoutines(cache, scratch, std::move(code), recipe.sums);
}

/// Whether code for just the tiles' numbers of vectors is possible, and worth
/// sharing less with other shapes.
bool TileProgram::hasShortRows(const Program &program, bool mayBeOnSums,
                               const Target &target) const {
  const auto accumulates = [](const Port &port) {
    return port.isStore &&
           (port.operand.isFlag || port.operand.rows.isConstant());
  };
  const auto count = [&](Primitive primitive) {
    return std::ranges::count(program, primitive, &Instruction::primitive);
  };
  if (tiling.tileColumns > maxPanelColumns || count(Primitive::Gather) != 0 ||
      std::ranges::any_of(ports, accumulates))
    return false;
  // The code of a stencil has its strides, and so is not shared anyway. That of
  // a large one would outgrow the cache of decoded instructions.
  constexpr int64_t mostLoads = 48;
  if (const int64_t loads = count(Primitive::Load);
      loads > 2 * std::ssize(ports))
    return tiling.rows > 1 && loads <= mostLoads;
  constexpr double instructions = 16;
  return tiling.rows >= leastShortRows &&
         (mayBeOnSums || double(tiling.rows) * tiling.columns >=
                             instructions * target.resultsWorthAnInstruction);
}

static TileCode withColumns(TileCode code, int64_t columns, int lanes) {
  code.tail = columns % lanes;
  if (code.vectors)
    code.vectors = columns / lanes;
  return code;
}

/// How far past a row of `operand` to fetch, so that it has come by the time a
/// microkernel has summed the next tile. It is 0 if L2 is likely to have it.
static int32_t findBytesAhead(const TileOperand &operand, const Tiling &tiling,
                              const Target &target) {
  constexpr int64_t rowsAhead = 8, farthest = 1 << 20;
  const int64_t width = byteSize(operand.type, 1);
  const int64_t pitch = operand.rows.step() * width;
  if (operand.local || operand.columns.isConstant() || pitch > farthest ||
      double(tiling.rows) * tiling.columns * width < target.level2Bytes / 2.0)
    return 0;
  return rowsAhead * pitch;
}

void TileProgram::generateRoutines(CodeCache &cache, ScratchLayout &scratch,
                                   TileCode code,
                                   std::optional<unsigned> sums) {
  // A microkernel has the program once for each vector of its tile.
  constexpr size_t longestOnSums = 96;
  const bool isShort =
      hasShortRows(code.program, sums.has_value(), cache.target());
  if (isShort)
    code.vectors = 0;
  for (const Port &port : ports)
    code.operands.emplace_back(port.code).isSameInAllRows =
        isShort && port.operand.rows.isConstant();
  cursors = scratch.reserve<Cursor>(ports.size());
  if (sums && isShort && code.program.size() <= longestOnSums &&
      std::ranges::all_of(ports, &Port::alwaysDirect)) {
    for (size_t i = 0; i < ports.size(); ++i) {
      const TileOperand &operand = ports[i].operand;
      code.operands[i].isSums = operand.local && operand.buffer == sums;
      code.operands[i].bytesAhead =
          findBytesAhead(operand, tiling, cache.target());
    }
    onSums = std::move(code);
    return;
  }

  const auto ofWidth = [&](int64_t columns) {
    return generate(cache, withColumns(code, columns, cache.target().lanes()));
  };
  routine = lastRoutine =
      ofWidth(isShort ? tiling.tileColumns : tiling.columns);
  if (const int64_t rest = tiling.columns % tiling.tileColumns; rest && isShort)
    lastRoutine = ofWidth(rest);
  spills = scratch.reserve(
      std::max(routine->spillBytes(), lastRoutine->spillBytes()));
}

TileCode TileProgram::codeOnSums(int64_t columns, int lanes) const {
  return withColumns(onSums.value(), columns, lanes);
}

bool TileProgram::tryMoveOnly(CodeCache &cache, const TileRecipe &recipe,
                              const Program &program) {
  if (recipe.stores.size() != 1 || program.size() != 1 ||
      program[0].primitive != Primitive::Load || recipe.stores[0].isFlag)
    return false;
  const TileOperand &from = recipe.loads[program[0].immediate];
  const TileOperand &to = recipe.stores[0];
  if (bitWidth(from.type) != bitWidth(to.type) || bitWidth(to.type) == 4 ||
      from.outer.isGuarded() || to.outer.isGuarded() ||
      from.columns.isConstant() || from.buffer == Access::noBuffer)
    return false;
  // Code is faster for short rows that are consecutive on both sides.
  const auto isInPlace = [&](const TileOperand &operand) {
    return operand.columns == Term(1) && isReachable(operand.rows, tiling.rows);
  };
  if (isInPlace(from) && isInPlace(to) && !recipe.streaming &&
      bitWidth(to.type) == 32 && tiling.tileColumns <= maxPanelColumns &&
      tiling.rows >= leastShortRows)
    return false;
  onlyMover = makeMover(
      cache, {sideOf(from), sideOf(to), tiling.rows, tiling.columns,
              tiling.tileColumns, recipe.streaming, /*writesOffsets=*/false,
              /*isTargetNear=*/to.local && to.rows.step() <= maxPanelColumns});
  ports.push_back({from});
  ports.push_back({to});
  return true;
}

TileProgram::Port TileProgram::makePort(CodeCache &cache,
                                        ScratchLayout &scratch,
                                        TileOperand operand, bool isStore,
                                        bool streaming) const {
  Port port{std::move(operand), isStore};
  const auto &[type, local, buffer, base, outer, rows, columns, isFlag] =
      port.operand;
  const bool uniform = columns.isConstant();
  port.code = {unpacked(type), uniform};
  port.width = bitWidth(port.code.type) / 8;
  const bool isOffsets = buffer == Access::noBuffer;
  port.alwaysStaged = bitWidth(type) == 4 || isOffsets || (streaming && !local);

  const bool consecutive =
      columns.isLinear() && (uniform || columns.at(1) == 1);
  if (consecutive && !port.alwaysStaged && !outer.isGuarded() &&
      isReachable(rows, tiling.rows)) {
    port.alwaysDirect = true;
    port.code.hasRowTable = !rows.isLinear();
    if (rows.isLinear() && outer.isLinear())
      port.strides = {base * port.width, outer.at(1) * port.width,
                      rows.at(1) * port.width, columns.at(1) * port.width};
    if (port.code.hasRowTable) {
      port.rowSteps.resize(tiling.rows);
      rows.tabulate(0, port.rowSteps, port.width);
      for (int64_t row = 0; row + 1 < tiling.rows; ++row)
        port.rowSteps[row] = port.rowSteps[row + 1] - port.rowSteps[row];
    }
    return port;
  }

  const bool oneRow = rows.isConstant() && !isStore;
  const int64_t stageColumns = uniform ? 1 : tiling.tileColumns;
  const int64_t pitch =
      uniform ? 1 : roundUp(stageColumns, cache.target().lanes());
  port.stageRowBytes = oneRow ? 0 : pitch * port.width;
  port.stage =
      scratch.reserve((oneRow ? 1 : tiling.tileRows) * pitch * port.width);
  Route route{sideOf(port.operand),
              {port.code.type, Term(pitch), Term(1)},
              tiling.rows,
              uniform ? 1 : tiling.columns,
              stageColumns,
              streaming,
              isOffsets};
  if (isStore)
    std::swap(route.from, route.to);
  port.mover = makeMover(cache, route);
  return port;
}

/// The code leaves a flag's values in the stage: one for each row if they are
/// `uniform`, as the check of an embedding's index is.
TileProgram::Port TileProgram::makeFlagPort(const CodeCache &cache,
                                            ScratchLayout &scratch,
                                            TileOperand flag,
                                            bool uniform) const {
  Port port{std::move(flag),
            /*isStore=*/true,
            {ElementType::S64, uniform},
            sizeof(Flag::value)};
  port.alwaysStaged = true;
  port.stageRowBytes =
      port.width *
      (uniform ? 1 : roundUp(tiling.tileColumns, cache.target().lanes()));
  port.stage = scratch.reserve(tiling.tileRows * port.stageRowBytes);
  return port;
}

void TileProgram::raise(const Port &port, const Memory &memory,
                        const Tile &tile) {
  const bool isOneLine = port.code.uniform;
  for (int64_t row = 0; row < (isOneLine ? 1 : tile.rows); ++row) {
    const std::span values(
        reinterpret_cast<const uint64_t *>(port.stage.in(memory.scratch) +
                                           row * port.stageRowBytes),
        isOneLine ? tile.rows : tile.columns);
    if (std::reduce(values.begin(), values.end(), uint64_t{0}, std::bit_or()) ==
        0)
      continue;
    const std::atomic_ref flag(
        reinterpret_cast<Flag *>(memory.buffers[port.operand.buffer])->value);
    const uint64_t greatest = std::ranges::max(values);
    for (uint64_t seen = flag;
         seen < greatest && !flag.compare_exchange_weak(seen, greatest);)
      ;
  }
}

Corner TileProgram::cornerOf(const TileOperand &operand, const Memory &memory,
                             const Tile &tile) {
  if (operand.local)
    return {memory.locals[operand.buffer], operand.base, 0, 0};
  return {operand.buffer == Access::noBuffer ? nullptr
                                             : memory.buffers[operand.buffer],
          addOffsets(operand.base, operand.outer.at(tile.outer)), tile.row,
          tile.column};
}

/// An uneven operand is often even within one tile.
std::optional<Cursor> TileProgram::findInPlace(const Port &port,
                                               const Corner &corner,
                                               const Tile &tile) {
  if (port.alwaysStaged)
    return std::nullopt;
  const Run columns = port.operand.columns.runAt(corner.column, tile.columns);
  if (columns.length < tile.columns ||
      (columns.stride != 1 && !port.code.uniform))
    return std::nullopt;
  const Run rows = port.operand.rows.runAt(corner.row, tile.rows);
  const int64_t offset =
      addOffsets(corner.offset, addOffsets(rows.offset, columns.offset));
  if (rows.length < tile.rows || offset == outside)
    return std::nullopt;
  return Cursor{corner.buffer + offset * port.width, rows.stride * port.width};
}

Cursor TileProgram::open(const Port &port, const Memory &memory,
                         const Tile &tile) {
  const TileOperand &operand = port.operand;
  const Corner corner = cornerOf(operand, memory, tile);
  if (port.alwaysDirect) {
    const int64_t offset = corner.offset + operand.rows.at(corner.row) +
                           operand.columns.at(corner.column);
    return {corner.buffer + offset * port.width,
            port.code.hasRowTable
                ? reinterpret_cast<intptr_t>(&port.rowSteps[corner.row])
                : operand.rows.at(1) * port.width};
  }
  if (const std::optional<Cursor> cursor = findInPlace(port, corner, tile))
    return *cursor;

  std::byte *stage = port.stage.in(memory.scratch);
  if (port.isStore)
    return {stage, port.stageRowBytes};
  const int64_t columns = port.code.uniform ? 1 : tile.columns;
  if (corner.offset == outside) {
    std::memset(stage, 0, columns * port.width);
    return {stage, 0};
  }
  port.mover->move(corner, {stage, 0, 0, 0}, port.stageRowBytes ? tile.rows : 1,
                   columns);
  return {stage, port.stageRowBytes};
}

void TileProgram::close(const Port &port, const Memory &memory,
                        const Tile &tile) {
  if (port.operand.isFlag)
    return raise(port, memory, tile);
  const Corner corner = cornerOf(port.operand, memory, tile);
  if (corner.offset != outside && !findInPlace(port, corner, tile))
    port.mover->move({port.stage.in(memory.scratch), 0, 0, 0}, corner,
                     tile.rows, tile.columns);
}

inline Cursor *TileProgram::openAll(const Memory &memory,
                                    const Tile &tile) const {
  Cursor *places = cursors.in(memory.scratch);
  Cursor *place = places;
  for (const Port &port : ports) {
    const unsigned buffer = port.operand.buffer;
    if (!port.strides) {
      *place++ = open(port, memory, tile);
      continue;
    }
    const auto [base, outer, row, column] = *port.strides;
    *place++ = {port.operand.local
                    ? memory.locals[buffer] + base
                    : memory.buffers[buffer] + base + tile.outer * outer +
                          tile.row * row + tile.column * column,
                row};
  }
  return places;
}

Cursor *TileProgram::openStrip(const Memory &memory, const Tile &tile,
                               int64_t column) const {
  Cursor *places = openAll(memory, tile);
  for (size_t i = 0; i < ports.size() && column != 0; ++i)
    if (!ports[i].code.uniform)
      places[i].address += column * ports[i].width;
  return places;
}

void TileProgram::run(const Memory &memory, const Tile &tile) const {
  if (onlyMover)
    return onlyMover->move(cornerOf(ports[0].operand, memory, tile),
                           cornerOf(ports[1].operand, memory, tile), tile.rows,
                           tile.columns);
  (tile.columns == tiling.tileColumns ? routine : lastRoutine)
      ->call(openAll(memory, tile), tile.rows, tile.columns,
             spills.in(memory.scratch));
  for (const size_t index : stagedStores)
    close(ports[index], memory, tile);
}

} // namespace postfuse::cpu
