#include "Core/Plan/Unmet.h"

#include <algorithm>
#include <set>

namespace postfuse {
namespace {

void addSymbols(std::set<unsigned> &symbols, const Size &size) {
  for (const Size::Monomial &monomial : size.monomials())
    symbols.insert(monomial.symbols.begin(), monomial.symbols.end());
}

/// The symbols that the quotients in `size` are made of, at any depth.
std::set<unsigned> findDividedSymbols(const Size &size, const Plan &plan) {
  std::set<unsigned> direct, divided;
  addSymbols(direct, size);
  for (unsigned symbol = plan.symbols.size(); symbol-- > 0;) {
    const auto *quotient = std::get_if<Quotient>(&plan.symbols[symbol]);
    if (quotient && (direct.contains(symbol) || divided.contains(symbol))) {
      addSymbols(divided, quotient->dividend);
      addSymbols(divided, quotient->divisor);
    }
  }
  return divided;
}

/// What `symbol` has to be for `slack` to be 0 or, unless `exact`, more: such
/// as `at most 512`. Nothing if `slack` is not linear in it, or no extent does.
std::optional<std::string> solveFor(unsigned symbol, const Size &slack,
                                    bool exact, std::vector<int64_t> symbols) {
  for (const Size::Monomial &monomial : slack.monomials())
    if (std::ranges::count(monomial.symbols, symbol) > 1)
      return std::nullopt;
  symbols[symbol] = 0;
  Size offset = slack.evaluate(symbols);
  symbols[symbol] = 1;
  Size slope = slack.evaluate(symbols) - offset;

  bool grows = slope.constant() > 0;
  int64_t step = (grows ? slope : 0 - slope).constant();
  int64_t distance = (grows ? 0 - offset : offset).constant();
  if (step == 0 || distance < 0 || (exact && distance % step != 0))
    return std::nullopt;
  if (exact)
    return std::to_string(distance / step);
  if (grows)
    return "at least " +
           std::to_string(distance / step + (distance % step > 0));
  return "at most " + std::to_string(distance / step);
}

/// Such as ` (21 is not 20)`. Against 0, as in an affine set, the other number
/// is only a difference, which tells the user nothing.
std::string compareSides(const Requirement &requirement,
                         std::span<const int64_t> symbols) {
  if (requirement.left == 0 || requirement.right == 0)
    return "";
  return " (" + std::to_string(requirement.left.evaluate(symbols)) +
         (requirement.exact ? " is not " : " exceeds ") +
         std::to_string(requirement.right.evaluate(symbols)) + ")";
}

/// Such as `argument 1 holds 40`, for each element that defines one of
/// `symbols`.
std::string describeValues(const std::set<unsigned> &symbols, const Plan &plan,
                           std::span<const Extents> arguments,
                           const Observations &observed) {
  std::set<std::pair<unsigned, int64_t>> named;
  std::string text;
  for (unsigned symbol : symbols) {
    const auto *value = std::get_if<ArgumentValue>(&plan.symbols[symbol]);
    if (!value || symbol >= observed.size() || !observed[symbol] ||
        !named.emplace(value->argument, value->element).second)
      continue;
    text += (text.empty() ? "argument " : " and argument ") +
            std::to_string(value->argument) + " holds " +
            std::to_string(observed[symbol].value_or(0));
    if (std::ranges::any_of(arguments[value->argument],
                            [](int64_t extent) { return extent > 1; }))
      text += " in element " + std::to_string(value->element);
  }
  return text;
}

} // namespace

std::string describeUnmet(const Requirement &requirement, const Plan &plan,
                          std::span<const Extents> arguments,
                          const Observations &observed,
                          std::span<const int64_t> symbols) {
  Size slack = requirement.right - requirement.left;
  std::set<unsigned> divided = findDividedSymbols(slack, plan);
  std::set<unsigned> used = divided;
  addSymbols(used, slack);
  if (std::string values = describeValues(used, plan, arguments, observed);
      !values.empty())
    return values + ", but " + requirement.reason +
           compareSides(requirement, symbols);

  std::set<unsigned> involved;
  std::optional<unsigned> blamed;
  bool blamesConstant = true;
  for (unsigned symbol : used) {
    const auto *extent = std::get_if<ArgumentExtent>(&plan.symbols[symbol]);
    if (!extent || arguments[extent->argument].empty())
      continue;
    involved.insert(extent->argument);
    bool isConstant = plan.buffers[plan.arguments[extent->argument]].constant;
    if (blamesConstant || !isConstant) {
      blamed = symbol;
      blamesConstant = isConstant;
    }
  }

  if (blamed && !divided.contains(*blamed))
    if (std::optional<std::string> expected =
            solveFor(*blamed, slack, requirement.exact,
                     {symbols.begin(), symbols.end()})) {
      auto [argument, axis] = std::get<ArgumentExtent>(plan.symbols[*blamed]);
      return "argument " + std::to_string(argument) + ": expected " +
             *expected + " along axis " + std::to_string(axis) +
             ", got shape " + formatShape(arguments[argument]) + ": " +
             requirement.reason;
    }

  std::string found;
  for (unsigned argument : involved)
    found += (found.empty() ? "argument " : " and argument ") +
             std::to_string(argument) + " has shape " +
             formatShape(arguments[argument]);
  return (found.empty() ? "the shapes of the arguments do not fit: "
                        : found + ", but ") +
         requirement.reason + compareSides(requirement, symbols);
}

} // namespace postfuse
