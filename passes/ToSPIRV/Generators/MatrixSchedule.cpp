// The schedules were measured on an H100, whose 132 multiprocessors a product
// should fill with tiles that are as large as they can be. Other units get one
// schedule, of a size that suits any device.

#include "ToSPIRV/Generators/MatrixSchedule.h"

#include "Core/Support/Arithmetic.h"
#include "ToSPIRV/Generators/ContractionSpace.h"

#include <algorithm>

namespace postfuse::shader {
namespace {

/// Two workgroups for each multiprocessor.
constexpr int64_t splitGroups = 264;
/// With fewer tiles, smaller ones are faster.
constexpr int64_t fewestTiles = 64;

// The rows, the columns and the bytes of depth; the subgroups along those; the
// workgroups to split the depth for, and the steps that are fetched ahead.
constexpr MatrixSchedule hugeTile = {128, 128, 64, 2, 2};
constexpr MatrixSchedule largeTile = {128, 128, 128, 2, 4, 1};
constexpr MatrixSchedule largeShallowTile = {128, 128, 64, 2, 4, 1};
constexpr MatrixSchedule tallTile = {128, 64, 64, 2, 2, 1};
constexpr MatrixSchedule mediumTile = {64, 64, 128, 2, 2, 1};
constexpr MatrixSchedule mediumDeepTile = {64, 64, 256, 2, 2, 2, 0, 2};
constexpr MatrixSchedule smallTile = {32, 32, 128, 2, 2, 1, 0, 2};
constexpr MatrixSchedule smallDeepTile = {32, 32, 512, 2, 1, 4, 0, 3};
constexpr MatrixSchedule flatTile = {32, 128, 128, 1, 4, 1, splitGroups, 2};

MatrixSchedule scheduleFor(int64_t rows, int64_t columns, int64_t batches,
                           int64_t depthBytes) {
  auto tilesOf = [&](const MatrixSchedule &schedule) {
    return double(ceilDiv(rows, schedule.rows)) *
           double(ceilDiv(columns, schedule.columns)) * double(batches);
  };
  auto fits = [&](const MatrixSchedule &schedule, int64_t tiles) {
    return 2 * rows > schedule.rows && 2 * columns > schedule.columns &&
           tilesOf(schedule) >= double(tiles);
  };
  constexpr int64_t deep = 1536, veryDeep = 8192;
  if (fits(largeTile, 3 * splitGroups))
    return depthBytes > deep ? hugeTile : largeShallowTile;
  if (fits(largeTile, fewestTiles * 3 / 2))
    return depthBytes >= deep ? largeTile : largeShallowTile;
  if (fits(tallTile, 2 * splitGroups))
    return tallTile;
  if (fits(mediumTile, splitGroups / 2))
    return mediumTile;
  if (fits(mediumTile, fewestTiles) && depthBytes >= deep / 2)
    return mediumDeepTile;
  if (rows <= flatTile.rows && depthBytes >= veryDeep &&
      tilesOf(flatTile) >= double(fewestTiles) / 4)
    return flatTile;
  if (depthBytes <= smallDeepTile.depthBytes / 2 ||
      tilesOf(smallTile) > 2 * splitGroups)
    return smallTile;
  MatrixSchedule schedule = smallDeepTile;
  if (tilesOf(schedule) < fewestTiles && depthBytes >= veryDeep)
    schedule.groupsWanted = splitGroups / 2;
  return schedule;
}

/// For a product whose results are only known in a call.
std::vector<MatrixSchedule> schedulesByResults(int64_t depthBytes) {
  std::vector<MatrixSchedule> schedules = {
      depthBytes > smallDeepTile.depthBytes ? smallDeepTile : smallTile,
      mediumTile, largeShallowTile};
  schedules[0].groupsWanted = splitGroups / 2;
  schedules[0].mostResults = splitGroups * smallTile.rows * smallTile.columns;
  schedules[1].mostResults =
      fewestTiles * 3 / 2 * largeTile.rows * largeTile.columns;
  return schedules;
}

} // namespace

std::vector<MatrixSchedule> chooseSchedules(const Shape &extents,
                                            const MatrixUnit &unit) {
  const MatrixShape &shape = unit.shape;
  bool isLikeH100 = unit.subgroupSize == 32 &&
                    shape.depth * bitWidth(shape.type) == 2 * accessBits;
  if (!isLikeH100 && !unit.isInLockstep)
    return {{64, 4 * shape.columns, 64, 2, 2, 1, fewestTiles}};

  int64_t depthBytes = typical(extents[Depth]) * bitWidth(shape.type) / 8;
  bool isStatic =
      (extents[Row] * extents[Column] * extents[Batch]).isConstant();
  if (isLikeH100 && !isStatic)
    return schedulesByResults(depthBytes);
  // Lavapipe runs the same schedules, with its smaller fragments. It takes each
  // product for a larger one, so that small tests reach all of them.
  int64_t scale = unit.isInLockstep ? 8 : 1;
  MatrixSchedule schedule =
      isStatic ? scheduleFor(extents[Row].constant() * scale,
                             extents[Column].constant() * scale,
                             extents[Batch].constant(), depthBytes * scale)
               : flatTile;
  if (unit.isInLockstep) {
    schedule.rows /= 2;
    schedule.columns /= 2;
    schedule.depthBytes /= 4;
    schedule.groupsWanted /= scale;
  }
  return {schedule};
}

} // namespace postfuse::shader
