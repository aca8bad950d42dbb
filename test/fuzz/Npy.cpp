// The input is a byte for the element type, and a .npy file.

#include "Target.h"

#include "Support/Npy.h"

void postfuse::fuzz::exercise(std::string_view input) {
  if (input.empty())
    fail("expected an element type");
  auto type = static_cast<ElementType>(static_cast<uint8_t>(input.front()) %
                                       elementTraits.size());
  auto read = [type](std::string_view file) {
    return tools::readNpy(std::as_bytes(std::span(file)), type,
                          /*signless=*/true);
  };
  Array array = read(input.substr(1));

  std::ostringstream written;
  tools::writeNpy(array, written);
  try {
    Array again = read(written.view());
    require(again.shape == array.shape && again.data == array.data,
            "an array is read as it was written");
  } catch (const Error &error) {
    require(false, error.what());
  }
}
