// Sizes and index maps are strings in the syntax of lib/Core/Index/Syntax.h.

class Kernel_Attr<string name, string keyword> : AttrDef<Kernel_Dialect, name> {
  let mnemonic = keyword;
}

def Kernel_AccessAttr : Kernel_Attr<"Access", "access"> {
  let summary = "The elements of one buffer that a kernel reads or writes";
  let description = [{
    `<2 as i8 at "64*i0 + i1">` takes buffer 2 as an array of `i8`, whatever its
    own type, and picks one element for each index of the loops.
  }];
  let parameters = (ins "unsigned":$buffer, "::mlir::Type":$element,
                        StringRefParameter<"an index map">:$map);
  let assemblyFormat = "`<` $buffer `as` $element `at` $map `>`";
}

def Kernel_ClearedAttr : Kernel_Attr<"Cleared", "cleared"> {
  let summary = "Bytes that a kernel sets to zero before it stores anything";
  let parameters = (ins "unsigned":$buffer,
    StringRefParameter<"a size">:$offset, StringRefParameter<"a size">:$count);
  let assemblyFormat = "`<` $buffer `from` $offset `count` $count `>`";
}

def Kernel_GeometryAttr : Kernel_Attr<"Geometry", "geometry"> {
  let summary = "The shape of a dynamic tensor, and the elements that it spans";
  let parameters = (ins "::mlir::ArrayAttr":$shape,
                        StringRefParameter<"a size">:$footprint);
  let assemblyFormat = "`<` $shape `spans` $footprint `>`";
}

def Kernel_ExtentAttr : Kernel_Attr<"Extent", "extent"> {
  let summary = "A symbol that is an extent of an argument";
  let parameters = (ins "unsigned":$argument, "unsigned":$axis);
  let assemblyFormat = "`<` `argument` $argument `axis` $axis `>`";
}

def Kernel_QuotientAttr : Kernel_Attr<"Quotient", "quotient"> {
  let summary = "A symbol that is a quotient of earlier ones, rounded down";
  let parameters = (ins StringRefParameter<"a size">:$dividend,
                        StringRefParameter<"a size">:$divisor);
  let assemblyFormat = "`<` $dividend `by` $divisor `>`";
}

def Kernel_ValueAttr : Kernel_Attr<"Value", "value"> {
  let summary = "A symbol that is an element of an argument, or 0 if that is less";
  let description = [{
    The element is first multiplied by 1 or by -1, so it is the difference of
    two such symbols.
  }];
  let parameters = (ins "unsigned":$argument, "int64_t":$element, "int":$sign);
  let assemblyFormat = "`<` `argument` $argument `element` $element `times` $sign `>`";
}

class Kernel_StrideAttr<string name, string noun>
    : Kernel_Attr<name, noun # "_stride"> {
  let summary = "A symbol that is a stride of the caller's " # noun;
  let parameters = (ins "unsigned":$number, "unsigned":$axis);
  let assemblyFormat = "`<` $number `axis` $axis `>`";
}

def Kernel_ArgumentStrideAttr : Kernel_StrideAttr<"ArgumentStride", "argument">;
def Kernel_ResultStrideAttr : Kernel_StrideAttr<"ResultStride", "result">;

class Kernel_RequirementAttr<string name, string keyword>
    : Kernel_Attr<name, keyword> {
  let parameters = (ins StringRefParameter<"a size">:$left,
    StringRefParameter<"a size">:$right, "::mlir::StringAttr":$reason);
  let assemblyFormat = "`<` $left `,` $right `because` $reason `>`";
}

def Kernel_EqualAttr : Kernel_RequirementAttr<"Equal", "equal"> {
  let summary = "Requires of a call that two sizes are equal";
}

def Kernel_AtMostAttr : Kernel_RequirementAttr<"AtMost", "at_most"> {
  let summary = "Requires of a call that one size does not exceed another";
}
