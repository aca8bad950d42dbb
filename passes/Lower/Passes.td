#ifndef POSTFUSE_LOWER_PASSES_TD
#define POSTFUSE_LOWER_PASSES_TD

include "mlir/Pass/PassBase.td"

def LowerPass : Pass<"postfuse-lower"> {
  let summary = "Turns each chain of graph ops into a kernel";
  let description = [{
    Each `postfuse.chain`, and each graph op outside one, becomes one kernel: a
    map, a contraction or a reduction. Views and layouts become index maps, and
    elementwise ops expand into scalar primitives. Dynamic extents and strides
    become symbols, as do the integers in arguments that give an extent or an
    offset. There is a requirement wherever two extents have to agree, or a part
    has to fit.

    A `postfuse.concat` outside a chain is no kernel: those that compute its
    parts store them into its buffer. Only a part that is in memory already is
    copied. Nor is a `postfuse.update`: the kernel of its part stores into the
    buffer of the whole, which is copied first unless a kernel wrote it for
    that update alone.

    A `postfuse.check` becomes a flag that its kernel raises, and a
    `kernel.check` of that flag.

    The function's `postfuse.requires`, a dictionary of affine sets over the
    dynamic extents of its arguments, adds requirements on each call. So does a
    `cf.assert` that compares two extents.

    A [loop or a branch](control-flow.md) stays around its kernels. It gets a
    copy wherever it would overwrite a tensor that is still needed.

    Each result of the function is written by a kernel in every call, so an
    argument, a constant or a duplicate that is returned gets a copy.
  }];
  let options = [
    Option<"foldConstants", "fold-constants", "bool", "true",
           "Run the kernels that read only constants once, not in each call">];
}

#endif // POSTFUSE_LOWER_PASSES_TD
