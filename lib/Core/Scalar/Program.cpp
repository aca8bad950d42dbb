#include "Core/Scalar/Program.h"

namespace postfuse {
namespace {

struct PrimitiveTraits {
  std::string_view name;
  unsigned operandCount;
};

/// Indexed by Primitive.
constexpr auto primitiveTraits = std::to_array<PrimitiveTraits>({
    {"constant", 0},
    {"load", 0},
    {"accumulator", 0},
    {"source_sum", 0},
    {"weights_sum", 0},
    {"fadd", 2},
    {"fsub", 2},
    {"fmul", 2},
    {"fdiv", 2},
    {"fsqrt", 1},
    {"fmul_add", 3},
    {"fmin", 2},
    {"fmax", 2},
    {"fround_even", 1},
    {"ffloor", 1},
    {"fceil", 1},
    {"ftrunc", 1},
    {"fequal", 2},
    {"fless", 2},
    {"fless_equal", 2},
    {"add", 2},
    {"sub", 2},
    {"mul", 2},
    {"div_signed", 2},
    {"div_unsigned", 2},
    {"min_signed", 2},
    {"max_signed", 2},
    {"and", 2},
    {"or", 2},
    {"xor", 2},
    {"shift_left", 2},
    {"shift_right_signed", 2},
    {"shift_right_unsigned", 2},
    {"equal", 2},
    {"less_signed", 2},
    {"select", 3},
    {"bitcast", 1},
    {"extend", 1},
    {"truncate", 1},
    {"int_to_float", 1},
    {"float_to_int", 1},
    {"half_to_float", 1},
    {"float_to_half", 1},
    {"reduce_add", 1},
    {"reduce_mul", 1},
    {"reduce_min", 1},
    {"reduce_max", 1},
    {"gather", 1},
    {"float_to_double", 1},
    {"double_to_float", 1},
    {"ffused_mul_add", 3},
});
static_assert(primitiveTraits.size() == static_cast<size_t>(lastPrimitive) + 1);

} // namespace

std::string_view nameOf(Primitive primitive) {
  return primitiveTraits.at(static_cast<size_t>(primitive)).name;
}

unsigned operandCount(Primitive primitive) {
  return primitiveTraits.at(static_cast<size_t>(primitive)).operandCount;
}

} // namespace postfuse
