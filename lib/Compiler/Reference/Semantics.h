// What each graph op computes.

#ifndef POSTFUSE_COMPILER_REFERENCE_SEMANTICS_H
#define POSTFUSE_COMPILER_REFERENCE_SEMANTICS_H

#include "Compiler/Reference/Frame.h"
#include "Graph/Ops.h"

namespace postfuse::reference {

/// The `algorithm` of `postfuse.eltwise`, on a float.
float activate(graph::Algorithm algorithm, float x, float alpha, float beta);

/// Combines elements one by one, as `postfuse.reduce` does.
class Accumulator {
public:
  Accumulator(graph::ReduceKind kind, ElementType type);

  void add(Element x);
  Element result() const;

private:
  graph::ReduceKind kind;
  double real;
  Element integer;
};

/// What `postfuse.reduce` makes of `elements`, as a `type`.
Element combine(graph::ReduceKind kind, ElementType type,
                llvm::ArrayRef<Element> elements);
/// `sum` plus `bias`, in the type of the sum.
Element addBias(Element sum, Element bias);

/// A factor's magnitude and its error. A product is the square of its error.
struct UncertainTerm {
  double magnitude = 0;
  double error = 0;

  double operator*(UncertainTerm other) const {
    // A zero, such as a masked weight, passes on not even an infinite error.
    auto times = [](double a, double b) {
      return a == 0 || b == 0 ? 0 : a * b;
    };
    double product =
        times(magnitude + error, other.error) + times(other.magnitude, error);
    return product * product;
  }
};

Array evaluate(graph::EltwiseOp op, const Frame &frame);
Array evaluate(graph::BinaryOp op, const Frame &frame);
Array evaluate(graph::FmaOp op, const Frame &frame);
Array evaluate(graph::SelectOp op, const Frame &frame);
Array evaluate(graph::SumOp op, const Frame &frame);
Array evaluate(graph::ShiftOp op, const Frame &frame);
Array evaluate(graph::FixedPointMultiplyOp op, const Frame &frame);
Array evaluate(graph::ReorderOp op, const Frame &frame);
Array evaluate(graph::CastOp op, const Frame &frame);
Array evaluate(graph::BitcastOp op, const Frame &frame);
Array evaluate(graph::CheckOp op, const Frame &frame);

Array evaluate(graph::ShuffleOp op, const Frame &frame);
Array evaluate(graph::TransposeOp op, const Frame &frame);
Array evaluate(graph::ReshapeOp op, const Frame &frame);
Array evaluate(graph::BroadcastOp op, const Frame &frame);
Array evaluate(graph::PadOp op, const Frame &frame);
Array evaluate(graph::SliceOp op, const Frame &frame);
Array evaluate(graph::DynamicSliceOp op, const Frame &frame);
Array evaluate(graph::UpdateOp op, const Frame &frame);
Array evaluate(graph::ConcatOp op, const Frame &frame);
Array evaluate(graph::GatherOp op, const Frame &frame);
Array evaluate(graph::IotaOp op, const Frame &frame);

Array evaluate(graph::InnerProductOp op, const Frame &frame);
/// The error of each sum of `op` in `f32`, if its factors are off by their
/// bounds and each product by the fraction `tolerance`. Errors of the terms are
/// taken as independent; adding them outright would leave a few layers with no
/// bound worth checking.
Array boundSumErrors(graph::InnerProductOp op, const Frame &frame,
                     float tolerance);
Array evaluate(graph::ReduceOp op, const Frame &frame);
std::vector<Array> evaluate(graph::QuantizeWeightsOp op, const Frame &frame);

Array evaluate(graph::ScanOp op, const Frame &frame);
Array evaluate(graph::ScatterOp op, const Frame &frame);
Array evaluate(graph::ArgsortOp op, const Frame &frame);
Array evaluate(graph::WindowOp op, const Frame &frame);
Array evaluate(graph::PoolOp op, const Frame &frame);
Array evaluate(graph::ConvolutionOp op, const Frame &frame);
Array boundSumErrors(graph::ConvolutionOp op, const Frame &frame,
                     float tolerance);

} // namespace postfuse::reference

#endif // POSTFUSE_COMPILER_REFERENCE_SEMANTICS_H
