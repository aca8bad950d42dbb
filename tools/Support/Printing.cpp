#include "Support/Printing.h"

#include "Runtime/Explanation/Explanation.h"
#include "Runtime/Explanation/Words.h"
#include "Support/Elements.h"

#include <algorithm>
#include <cmath>
#include <ostream>

namespace postfuse::tools {
namespace {

void printStatistics(std::ostream &stream, const Array &array) {
  std::optional<size_t> least;
  std::optional<size_t> greatest;
  double sum = 0;
  size_t count = elementCount(array);
  size_t nans = 0;
  for (size_t index = 0; index < count; ++index) {
    double value = valueAt(array, index);
    if (std::isnan(value)) {
      ++nans;
      continue;
    }
    sum += value;
    if (!least || value < valueAt(array, *least))
      least = index;
    if (!greatest || value > valueAt(array, *greatest))
      greatest = index;
  }
  if (least)
    stream << " min " << formatElement(array, *least) << ", max "
           << formatElement(array, *greatest) << ", mean "
           << (std::isnan(sum) ? NAN : sum / (count - nans))
           << (nans ? "," : "");
  if (nans)
    stream << ' ' << nans << " nan";
}

} // namespace

void printArray(std::ostream &stream, const Array &array, bool signless) {
  stream << "tensor<" << runtime::typeName(array.shape, array.type, signless)
         << "> = ";
  printElements(stream, array);
}

void printElements(std::ostream &stream, const Array &array) {
  constexpr size_t mostPrintedWhole = 64;
  constexpr size_t printedOfLonger = 8;
  size_t count = elementCount(array);
  bool isLong = count > mostPrintedWhole;
  stream << '[';
  for (size_t index = 0; index < (isLong ? printedOfLonger : count); ++index)
    stream << (index ? ", " : "") << formatElement(array, index);
  stream << (isLong ? ", ...]" : "]");
  if (isLong)
    printStatistics(stream, array);
}

void printExplanation(std::ostream &stream, const CommandLine &line,
                      std::string_view ops, const Module &module) {
  if (line.explainsAll)
    runtime::writeListing(stream, module, ops);
  else
    runtime::writeScreen(stream, module, ops);
}

} // namespace postfuse::tools
