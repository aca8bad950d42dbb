#include "Core/Index/Syntax.h"

#include "Core/Index/Fields.h"
#include "Core/Support/Error.h"

#include <charconv>
#include <memory>

namespace postfuse {
namespace {

/// `text`, in parentheses if it has any of `operators`.
std::string group(const std::string &text, std::string_view operators) {
  if (text.find_first_of(operators) == std::string::npos)
    return text;
  return '(' + text + ')';
}

std::string toString(const Field &field, std::span<const Size> loops) {
  std::string text = 'i' + std::to_string(field.axis);
  if (field.unit != 1)
    text += " / " + group(field.unit.str(), "+-*");
  if (field.extent != outermostExtent(loops[field.axis], field.unit))
    text += " % " + group(field.extent.str(), "+-*");
  return text;
}

std::string toString(std::span<const int64_t> table) {
  std::string text;
  for (int64_t entry : table) {
    text += text.empty() ? "[" : ", ";
    text += entry == Digit::outside ? "_" : std::to_string(entry);
  }
  return text + ']';
}

/// Reads sums of products of sizes, in which a product may end with a field.
class Parser {
public:
  Parser(std::string_view text, std::span<const Size> loops)
      : rest(text), loops(loops) {}

  Size wholeSize() {
    Size value = size();
    expectEnd();
    return value;
  }

  IndexMap wholeMap() {
    IndexMap map;
    map.base = sum(&map.digits);
    for (bool more = accept("where"); more; more = accept("and")) {
      Guard &guard = map.guards.emplace_back();
      guard.begin = size();
      expect("<=");
      guard.field = field();
      expect("<");
      guard.end = size();
    }
    expectEnd();
    return map;
  }

private:
  /// Printed sizes nest once and are short; these keep other text cheap.
  static constexpr int deepestNesting = 8;
  static constexpr size_t mostMonomials = 4096;
  static constexpr size_t quotedLength = 24;

  [[noreturn]] void failExpecting(std::string_view what) {
    if (rest.empty())
      fail("expected ", what, ", got the end of the text");
    fail("expected ", what, ", got '", rest.substr(0, quotedLength), "'");
  }

  bool sees(std::string_view token) {
    while (rest.starts_with(' '))
      rest.remove_prefix(1);
    return rest.starts_with(token);
  }

  bool accept(std::string_view token) {
    if (!sees(token))
      return false;
    rest.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token))
      failExpecting("'" + std::string(token) + "'");
  }

  void expectEnd() {
    if (sees("") && !rest.empty())
      failExpecting("an operator");
  }

  template <typename Number> Number number() {
    sees("");
    Number value = 0;
    const char *begin = std::to_address(rest.begin());
    const char *end = begin + rest.size();
    auto [next, error] = std::from_chars(begin, end, value);
    if (error != std::errc())
      failExpecting("a number");
    rest = {next, end};
    return value;
  }

  Size atom() {
    if (accept("s"))
      return Size::symbol(number<unsigned>());
    if (!accept("("))
      return number<int64_t>();
    if (++nesting > deepestNesting)
      failExpecting("fewer parentheses");
    Size value = size();
    --nesting;
    expect(")");
    return value;
  }

  Field field() {
    expect("i");
    Field field{number<unsigned>()};
    if (field.axis >= loops.size())
      fail("expected one of ", loops.size(), " loops, got i", field.axis);
    if (accept("/"))
      field.unit = atom();
    field.extent =
        accept("%") ? atom() : outermostExtent(loops[field.axis], field.unit);
    return field;
  }

  Digit digit(const Size &stride) {
    Digit digit{{}, stride};
    std::string_view closing = accept("(") ? ")" : "";
    if (closing.empty() && accept("[")) {
      do
        digit.table.push_back(accept("_") ? Digit::outside : number<int64_t>());
      while (accept(","));
      expect("]");
      expect("[");
      closing = "]";
    }
    digit.field = field();
    expect(closing);
    return digit;
  }

  /// The value of a product, or 0 if it ends with a digit for `digits`.
  Size product(Size value, std::vector<Digit> *digits) {
    do {
      if (digits && (sees("i") || sees("(i") || sees("["))) {
        digits->push_back(digit(value));
        return 0;
      }
      Size factor = atom();
      if (value.monomials().size() * factor.monomials().size() > mostMonomials)
        failExpecting("a simpler size");
      value = value * factor;
    } while (accept("*"));
    return value;
  }

  Size sum(std::vector<Digit> *digits) {
    Size value;
    do
      value = value + product(accept("-") ? -1 : 1, digits);
    while (accept("+") || sees("-"));
    return value;
  }

  Size size() { return sum(nullptr); }

  std::string_view rest;
  std::span<const Size> loops;
  int nesting = 0;
};

} // namespace

std::string toString(const IndexMap &map, std::span<const Size> loops) {
  std::string text = map.base != 0 || map.digits.empty() ? map.base.str() : "";
  for (const Digit &digit : map.digits) {
    bool negative = digit.stride != 0 && digit.stride.isAtMost(0);
    Size stride = negative ? 0 - digit.stride : digit.stride;
    if (!text.empty())
      text += negative ? " - " : " + ";
    else if (negative)
      text += '-';
    if (stride != 1)
      text += group(stride.str(), "+-") + '*';
    std::string field = toString(digit.field, loops);
    if (!digit.table.empty())
      text += toString(digit.table) + '[' + field + ']';
    else
      text += digit.stride == 1 ? field : group(field, "/%");
  }
  const char *separator = " where ";
  for (const Guard &guard : map.guards) {
    text += separator + guard.begin.str() +
            " <= " + toString(guard.field, loops) + " < " + guard.end.str();
    separator = " and ";
  }
  return text;
}

Size parseSize(std::string_view text) { return Parser(text, {}).wholeSize(); }

IndexMap parseIndexMap(std::string_view text, std::span<const Size> loops) {
  return Parser(text, loops).wholeMap();
}

} // namespace postfuse
