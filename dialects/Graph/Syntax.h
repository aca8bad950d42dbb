// The custom directives of the ops' assembly formats.
//
// Besides reading and writing, they refuse text that a person could well have
// meant in another way, and say what to write for each meaning.

#ifndef POSTFUSE_GRAPH_SYNTAX_H
#define POSTFUSE_GRAPH_SYNTAX_H

#include "Graph/Ops.h"

namespace postfuse::graph {

/// The letters of an inner product's `axes`, which may be null, for a source of
/// `rank` axes.
ProductAxes readProductAxes(mlir::StringAttr axes, int64_t rank);

/// A float literal, the hexadecimal bits of an `f32`, or `inf`.
mlir::ParseResult parseFloat(mlir::OpAsmParser &parser,
                             mlir::FloatAttr &attribute);
void printFloat(mlir::OpAsmPrinter &printer, mlir::Operation *op,
                mlir::FloatAttr attribute);

/// `[1, 2]`. In an `oilist`, MLIR's own parser would read that as an array of
/// attributes.
mlir::ParseResult parseIntegers(mlir::OpAsmParser &parser,
                                mlir::DenseI64ArrayAttr &attribute);
void printIntegers(mlir::OpAsmPrinter &printer, mlir::Operation *op,
                   mlir::DenseI64ArrayAttr attribute);

/// `-> type`. Without it, the result has the type of the input.
mlir::ParseResult parseResultType(mlir::OpAsmParser &parser, mlir::Type input,
                                  mlir::Type &result);
void printResultType(mlir::OpAsmPrinter &printer, mlir::Operation *op,
                     mlir::Type input, mlir::Type result);

/// `alpha 0.5 beta 2.0`. One may be left out only where 0 is its usual value.
mlir::ParseResult parseCoefficients(mlir::OpAsmParser &parser,
                                    AlgorithmAttr algorithm,
                                    mlir::FloatAttr &alpha,
                                    mlir::FloatAttr &beta);
void printCoefficients(mlir::OpAsmPrinter &printer, mlir::Operation *op,
                       AlgorithmAttr algorithm, mlir::FloatAttr alpha,
                       mlir::FloatAttr beta);

/// The keyword `trailing`, which confirms that the parameters of an op line up
/// with the last axes. It is needed where the shape of one suggests another
/// axis. An absent parameter has a null type.
mlir::ParseResult
parseProductAlignment(mlir::OpAsmParser &parser, mlir::StringAttr axes,
                      mlir::Type source, mlir::Type weights, mlir::Type result,
                      mlir::Type bias, mlir::Type sourceScale,
                      mlir::Type sourceZeroPoint, mlir::Type weightsScale,
                      mlir::Type weightsZeroPoint);
void printProductAlignment(mlir::OpAsmPrinter &printer, mlir::Operation *op,
                           mlir::StringAttr axes, mlir::Type source,
                           mlir::Type weights, mlir::Type result,
                           mlir::Type bias, mlir::Type sourceScale,
                           mlir::Type sourceZeroPoint, mlir::Type weightsScale,
                           mlir::Type weightsZeroPoint);
mlir::ParseResult parseReorderAlignment(mlir::OpAsmParser &parser,
                                        mlir::Type input, mlir::Type inputScale,
                                        mlir::Type inputZeroPoint,
                                        mlir::Type outputScale,
                                        mlir::Type outputZeroPoint);
void printReorderAlignment(mlir::OpAsmPrinter &printer, mlir::Operation *op,
                           mlir::Type input, mlir::Type inputScale,
                           mlir::Type inputZeroPoint, mlir::Type outputScale,
                           mlir::Type outputZeroPoint);
mlir::ParseResult parseQuantizeAlignment(mlir::OpAsmParser &parser,
                                         mlir::DenseI64ArrayAttr axes,
                                         mlir::Type input, mlir::Type scale);
void printQuantizeAlignment(mlir::OpAsmPrinter &printer, mlir::Operation *op,
                            mlir::DenseI64ArrayAttr axes, mlir::Type input,
                            mlir::Type scale);

} // namespace postfuse::graph

#endif // POSTFUSE_GRAPH_SYNTAX_H
