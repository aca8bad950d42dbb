#include "ToLinalg/AxisLoops.h"

#include "Graph/Tensors.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace postfuse::structured {
namespace {

class AxisLoopBuilder {
  using State = SmallVector<Value>;
  using Predicate = arith::CmpIPredicate;

public:
  AxisLoopBuilder(Builder &builder, Storage &storage, graph::AxisOpInterface op)
      : builder(builder), storage(storage), axis(op.getAxis()),
        shape(storage.shapeOf(op->getResult(0))), zero(index(0)),
        one(index(1)) {}

  Value create(graph::ScanOp op) {
    Value input = tensorOf(op.getInput());
    Type element = getElementTypeOrSelf(input);
    Type wide = element.isF32() ? builder.getF64Type() : element;
    Value identity = arith::getIdentityValue(operationOf(op.getKind(), wide),
                                             wide, builder, builder.getLoc());
    Value length = lengthOf(op.getInput());
    return forEachLine(createEmpty(element), [&](Value result) {
      return loop(length, {result, identity}, [&](Value step, State state) {
        if (op.getReverse())
          step = make<arith::SubIOp>(make<arith::SubIOp>(length, one), step);
        Value total = combine(op.getKind(), state[1],
                              convert(extract(input, step), wide));
        return State{insert(convert(total, element), state[0], step), total};
      })[0];
    });
  }

  Value create(graph::ScatterOp op) {
    Value indices = tensorOf(op.getIndices());
    Value updates = tensorOf(op.getUpdates());
    auto apply = [&](Value step, Value result) {
      State at = coordinatesAt(step);
      for (auto [other, extent] :
           llvm::enumerate(op.getIndices().getType().getShape()))
        if (extent == 1)
          at[other] = zero;
      Value place = make<arith::IndexCastOp>(
          builder.getIndexType(), make<tensor::ExtractOp>(indices, at));
      // A loop of one iteration or none bufferizes in place, like the others.
      Value count = make<arith::SelectOp>(
          make<arith::CmpIOp>(Predicate::ult, place, lengthOf(op)), one, zero);
      return loop(count, {result}, [&](Value, State state) {
        Value update = extract(updates, step);
        if (op.getKind())
          update = combine(*op.getKind(), extract(state[0], place), update);
        return State{insert(update, state[0], place)};
      });
    };
    return forEachLine(tensorOf(op.getData()), [&](Value result) {
      return loop(
          lengthOf(op.getUpdates()), {result},
          [&](Value step, State state) { return apply(step, state[0]); })[0];
    });
  }

  /// A merge sort of each line's places. The rounds go back and forth between
  /// the two rows of a tensor.
  Value create(graph::ArgsortOp op) {
    Value keys = tensorOf(op.getInput());
    Value length = lengthOf(op.getInput());
    Value rounds = countRounds(length);
    return forEachLine(createEmpty(builder.getI64Type()), [&](Value result) {
      Value empty = make<tensor::EmptyOp>(
          Extents{builder.getIndexAttr(2), length}, builder.getIndexType());
      State places = loop(length, {empty}, [&](Value place, State state) {
        return State{
            make<tensor::InsertOp>(place, state[0], State{zero, place})};
      });
      places = loop(rounds, places, [&](Value round, State state) {
        return State{mergeRuns(keys, length, round, state[0])};
      });
      Value row = make<arith::AndIOp>(rounds, one);
      Value count = make<arith::MinSIOp>(lengthOf(op), length);
      return loop(count, {result}, [&](Value rank, State state) {
        Value place = make<tensor::ExtractOp>(places[0], State{row, rank});
        return State{
            insert(make<arith::IndexCastOp>(builder.getI64Type(), place),
                   state[0], rank)};
      })[0];
    });
  }

private:
  template <typename Op, typename... Arguments>
  Value make(Arguments &&...arguments) {
    return Op::create(builder, std::forward<Arguments>(arguments)...);
  }

  Value index(int64_t number) { return make<arith::ConstantIndexOp>(number); }
  Value valueOf(OpFoldResult extent) {
    return getValueOrCreateConstantIndexOp(builder, builder.getLoc(), extent);
  }
  Value lengthOf(Value tensor) {
    return valueOf(storage.shapeOf(tensor)[axis]);
  }
  Value tensorOf(Value tensor) { return storage.find(tensor).memory.tensor; }
  Value createEmpty(Type element) {
    return make<tensor::EmptyOp>(shape, element);
  }

  /// The coordinates of `place` in the current line.
  State coordinatesAt(Value place) const {
    State coordinates = line;
    coordinates[axis] = place;
    return coordinates;
  }
  Value extract(Value tensor, Value place) {
    return make<tensor::ExtractOp>(tensor, coordinatesAt(place));
  }
  Value insert(Value element, Value tensor, Value place) {
    return make<tensor::InsertOp>(element, tensor, coordinatesAt(place));
  }

  Value convert(Value scalar, Type type) {
    return convertScalarToDtype(builder, builder.getLoc(), scalar, type,
                                /*isUnsignedCast=*/false);
  }

  static arith::AtomicRMWKind operationOf(graph::ReduceKind kind, Type type) {
    using enum arith::AtomicRMWKind;
    constexpr std::array onFloats = {addf, mulf, minimumf, maximumf};
    constexpr std::array onIntegers = {addi, muli, mins, maxs};
    return (isa<FloatType>(type) ? onFloats
                                 : onIntegers)[llvm::to_underlying(kind)];
  }

  Value combine(graph::ReduceKind kind, Value left, Value right) {
    return arith::getReductionOp(operationOf(kind, left.getType()), builder,
                                 builder.getLoc(), left, right);
  }

  /// Passes `state` through `body` for each index below `count`.
  State loop(Value count, const State &state,
             function_ref<State(Value, State)> body) {
    auto op = scf::ForOp::create(builder, zero, count, one, state);
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToStart(op.getBody());
    scf::YieldOp::create(
        builder, body(op.getInductionVar(), State(op.getRegionIterArgs())));
    return op.getResults();
  }

  /// Passes `result` through `body` for each line.
  Value forEachLine(Value result, function_ref<Value(Value)> body) {
    if (line.size() == shape.size())
      return body(result);
    if (line.size() == axis) {
      line.push_back(zero);
      return forEachLine(result, body);
    }
    return loop(valueOf(shape[line.size()]), {result},
                [&](Value at, State state) {
                  line.push_back(at);
                  return State{forEachLine(state[0], body)};
                })[0];
  }

  /// How often runs of one element have to be doubled to reach `length`.
  Value countRounds(Value length) {
    Value most = index(llvm::Log2_64(graph::maxTensorElements));
    return loop(most, {zero}, [&](Value round, State state) {
      Value isShort = make<arith::CmpIOp>(
          Predicate::slt, make<arith::ShLIOp>(one, round), length);
      return State{make<arith::SelectOp>(
          isShort, make<arith::AddIOp>(round, one), state[0])};
    })[0];
  }

  /// Merges each pair of sorted runs of `2^round` places into the other row.
  Value mergeRuns(Value keys, Value length, Value round, Value places) {
    Value from = make<arith::AndIOp>(round, one);
    Value to = make<arith::XOrIOp>(from, one);
    Value run = make<arith::ShLIOp>(one, round);
    Value pair = make<arith::AddIOp>(run, run);
    Value last = make<arith::SubIOp>(length, one);
    auto mergePair = [&](Value number, State outer) {
      Value begin = make<arith::MulIOp>(number, pair);
      Value middle =
          make<arith::MinSIOp>(make<arith::AddIOp>(begin, run), length);
      Value end =
          make<arith::MinSIOp>(make<arith::AddIOp>(begin, pair), length);
      auto takeNext = [&](Value step, State state) {
        Value left = state[1], right = state[2];
        auto placeAt = [&](Value at) {
          return make<tensor::ExtractOp>(
              state[0], State{from, make<arith::MinSIOp>(at, last)});
        };
        Value leftPlace = placeAt(left), rightPlace = placeAt(right);
        Value leftKey = extract(keys, leftPlace);
        Value isLess = make<arith::CmpIOp>(Predicate::slt,
                                           extract(keys, rightPlace), leftKey);
        Value hasRight = make<arith::CmpIOp>(Predicate::slt, right, end);
        Value lacksLeft = make<arith::CmpIOp>(Predicate::sge, left, middle);
        Value takesRight = make<arith::OrIOp>(
            lacksLeft, make<arith::AndIOp>(hasRight, isLess));
        Value taken = make<arith::SelectOp>(takesRight, rightPlace, leftPlace);
        return State{
            make<tensor::InsertOp>(taken, state[0],
                                   State{to, make<arith::AddIOp>(begin, step)}),
            make<arith::SelectOp>(takesRight, left,
                                  make<arith::AddIOp>(left, one)),
            make<arith::SelectOp>(takesRight, make<arith::AddIOp>(right, one),
                                  right)};
      };
      return State{loop(make<arith::SubIOp>(end, begin),
                        {outer[0], begin, middle}, takeNext)[0]};
    };
    Value pairs = make<arith::AddIOp>(make<arith::DivUIOp>(last, pair), one);
    return loop(pairs, {places}, mergePair)[0];
  }

  Builder &builder;
  Storage &storage;
  size_t axis;
  Extents shape;
  Value zero, one;
  /// The coordinates of the current line.
  State line;
};

} // namespace

Value createAxisLoops(Builder &builder, Storage &storage,
                      graph::AxisOpInterface op) {
  return TypeSwitch<Operation *, Value>(op)
      .Case<graph::ArgsortOp, graph::ScanOp, graph::ScatterOp>([&](auto known) {
        return AxisLoopBuilder(builder, storage, op).create(known);
      });
}

} // namespace postfuse::structured
