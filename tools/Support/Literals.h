// Tensors that a command line spells out, such as `2x2xf32=1,2,3,4`. Commas,
// spaces and brackets only separate the elements, and one element fills the
// tensor. A printed result, such as `tensor<2xi8> = [1, 2]`, is read too.

#ifndef POSTFUSE_SUPPORT_LITERALS_H
#define POSTFUSE_SUPPORT_LITERALS_H

#include "Core/Scalar/Array.h"

#include <string>

namespace postfuse::tools {

/// The tensor of `type` that `text` spells out, or else the `.npy` file that it
/// names. A `signless` integer may be written with either sign. Throws Error.
Array readTensor(const std::string &text, ElementType type, bool signless);

} // namespace postfuse::tools

#endif // POSTFUSE_SUPPORT_LITERALS_H
