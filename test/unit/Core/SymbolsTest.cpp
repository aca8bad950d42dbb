#include "Core/Plan/Symbols.h"
#include "Core/Index/Syntax.h"
#include "Core/Support.h"

namespace postfuse {
namespace {

/// The refusal of a call with a 4x6 argument and a constant of 5 elements. Its
/// symbols are those three extents, and a quarter of the second.
std::string refusalOf(std::string_view left, std::string_view relation,
                      std::string_view right) {
  using Role = Buffer::Role;
  Plan plan = {.symbols = {ArgumentExtent{0, 0}, ArgumentExtent{0, 1},
                           ArgumentExtent{1, 0}, Quotient{Size::symbol(1), 4}},
               .requirements = {{parseSize(left), parseSize(right),
                                 relation == "==", "it must"}},
               .buffers = {{.role = Role::Argument,
                            .shape = {Size::symbol(0), Size::symbol(1)}},
                           {.role = Role::Argument,
                            .constant = true,
                            .shape = {Size::symbol(2)}}},
               .arguments = {0, 1}};
  try {
    solveSymbols(plan, std::vector<Extents>{{4, 6}, {5}});
    return "";
  } catch (const Error &error) {
    return error.what();
  }
}

TEST(Symbols, BlameTheArgumentThatVaries) {
  EXPECT_EQ(refusalOf("s2", "==", "s1"),
            "argument 0: expected 5 along axis 1, got shape 4x6: it must");
  EXPECT_EQ(refusalOf("s2", "==", "7"),
            "argument 1: expected 7 along axis 0, got shape 5: it must");
  EXPECT_EQ(refusalOf("s2 + 1", "==", "s1"), "");
}

TEST(Symbols, GiveTheBoundOfAnExtent) {
  EXPECT_EQ(
      refusalOf("0", "<=", "11 - 2*s1"),
      "argument 0: expected at most 5 along axis 1, got shape 4x6: it must");
  EXPECT_EQ(
      refusalOf("0", "<=", "s0*s1 - 29"),
      "argument 0: expected at least 8 along axis 1, got shape 4x6: it must");
}

TEST(Symbols, GiveTheShapesWhereNoExtentFollows) {
  EXPECT_EQ(refusalOf("s1 - 4*s3", "==", "0"),
            "argument 0 has shape 4x6, but it must");
  EXPECT_EQ(refusalOf("s0*s1", "==", "s2"),
            "argument 0 has shape 4x6 and argument 1 has shape 5, but it must "
            "(24 is not 5)");
}

} // namespace
} // namespace postfuse
