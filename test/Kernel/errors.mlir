// RUN: postfuse-opt %s --split-input-file --verify-diagnostics

func.func @past_the_end(%x: tensor<4xf32>) {
  // expected-error @below {{expected offsets into the 4 f32 elements of buffer 0, got 1 to 4}}
  %y = kernel.map (%x) loops [4]
      : (tensor<4xf32>) -> tensor<4xf32> {
    %0 = kernel.load <0 as f32 at "1 + i0"> : f32
    kernel.store %0 to <1 as f32 at "i0"> : f32
  }
  return
}

// -----

func.func @bad_map(%x: tensor<4xf32>) {
  // expected-error @below {{expected an operator, got '^ 2'}}
  %y = kernel.map (%x) loops [4]
      : (tensor<4xf32>) -> tensor<4xf32> {
    %0 = kernel.load <0 as f32 at "i0 ^ 2"> : f32
    kernel.store %0 to <1 as f32 at "i0"> : f32
  }
  return
}

// -----

func.func @no_such_loop(%x: tensor<4xf32>) {
  // expected-error @below {{expected one of 1 loops, got i1}}
  %y = kernel.map (%x) loops [4]
      : (tensor<4xf32>) -> tensor<4xf32> {
    %0 = kernel.load <0 as f32 at "i1"> : f32
    kernel.store %0 to <1 as f32 at "i0"> : f32
  }
  return
}

// -----

func.func @no_such_symbol(%x: tensor<4xf32>) {
  // expected-error @below {{expected one of 0 symbols, got number 0}}
  %y = kernel.map (%x) loops [4]
      : (tensor<4xf32>) -> tensor<4xf32> {
    %0 = kernel.load <0 as f32 at "s0*i0"> : f32
    kernel.store %0 to <1 as f32 at "i0"> : f32
  }
  return
}

// -----

func.func @no_such_buffer(%x: tensor<4xf32>) {
  // expected-error @below {{expected one of 2 buffers, got number 2}}
  %y = kernel.map (%x) loops [4]
      : (tensor<4xf32>) -> tensor<4xf32> {
    %0 = kernel.load <0 as f32 at "i0"> : f32
    kernel.store %0 to <2 as f32 at "i0"> : f32
  }
  return
}

// -----

func.func @short_table(%x: tensor<4xf32>) {
  // expected-error @below {{expected a table of 4 entries, got 2}}
  %y = kernel.map (%x) loops [4]
      : (tensor<4xf32>) -> tensor<4xf32> {
    %0 = kernel.load <0 as f32 at "[1, 0][i0]"> : f32
    kernel.store %0 to <1 as f32 at "i0"> : f32
  }
  return
}

// -----

func.func @division_by_zero(%x: tensor<4xf32>) {
  // expected-error @below {{expected to divide an index by at least 1, got 0}}
  %y = kernel.map (%x) loops [4]
      : (tensor<4xf32>) -> tensor<4xf32> {
    %0 = kernel.load <0 as f32 at "i0 / 0"> : f32
    kernel.store %0 to <1 as f32 at "i0"> : f32
  }
  return
}

// -----

func.func @negative_extent(%x: tensor<4xf32>) {
  // expected-error @below {{expected an extent that is not negative, got -1}}
  %y = kernel.map (%x) loops [-1]
      : (tensor<4xf32>) -> tensor<4xf32> {
    %0 = kernel.load <0 as f32 at "0"> : f32
    kernel.store %0 to <1 as f32 at "0"> : f32
  }
  return
}

// -----

func.func @reads_a_result(%x: tensor<4xf32>) {
  // expected-error @below {{expected to read one of 1 operands, got buffer 1}}
  %y = kernel.map (%x) loops [4]
      : (tensor<4xf32>) -> tensor<4xf32> {
    %0 = kernel.load <1 as f32 at "i0"> : f32
    kernel.store %0 to <1 as f32 at "i0"> : f32
  }
  return
}

// -----

func.func @writes_an_operand(%x: tensor<4xf32>) {
  // expected-error @below {{expected to write a result, got buffer 0, which is an operand}}
  %y = kernel.map (%x) loops [4]
      : (tensor<4xf32>) -> tensor<4xf32> {
    %0 = kernel.load <0 as f32 at "i0"> : f32
    kernel.store %0 to <0 as f32 at "i0"> : f32
  }
  return
}

// -----

func.func @wrong_carrier(%x: tensor<4xf32>) {
  // expected-error @below {{expected f16 elements to travel as i32, got f32}}
  %y = kernel.map (%x) loops [4]
      : (tensor<4xf32>) -> tensor<4xf32> {
    %0 = kernel.load <0 as f16 at "i0"> : f32
    kernel.store %0 to <1 as f32 at "i0"> : f32
  }
  return
}

// -----

func.func @not_a_primitive(%x: tensor<4xf32>) {
  // expected-error @below {{expected a scalar primitive in the body, got 'math.tanh'}}
  %y = kernel.map (%x) loops [4]
      : (tensor<4xf32>) -> tensor<4xf32> {
    %0 = kernel.load <0 as f32 at "i0"> : f32
    %1 = math.tanh %0 : f32
    kernel.store %1 to <1 as f32 at "i0"> : f32
  }
  return
}

// -----

func.func @other_predicate(%x: tensor<4xf32>) {
  // expected-error @below {{got 'arith.cmpf' with another predicate}}
  %y = kernel.map (%x) loops [4]
      : (tensor<4xf32>) -> tensor<4xf32> {
    %0 = kernel.load <0 as f32 at "i0"> : f32
    %1 = arith.cmpf ugt, %0, %0 : f32
    kernel.store %0 to <1 as f32 at "i0"> : f32
  }
  return
}

// -----

func.func @narrow_value(%x: tensor<4xf32>) {
  // expected-error @below {{expected a value of type i1, i32, i64, f32 or f64, got i8}}
  %y = kernel.map (%x) loops [4]
      : (tensor<4xf32>) -> tensor<4xf32> {
    %0 = arith.constant 1 : i8
  }
  return
}

// -----

func.func @no_geometry(%x: tensor<?xf32>) {
  // expected-error @below {{expected a geometry for tensor<?xf32>, got none}}
  %y = kernel.map (%x) loops [4]
      : (tensor<?xf32>) -> tensor<?xf32> {
    %0 = kernel.load <0 as f32 at "i0"> : f32
    kernel.store %0 to <1 as f32 at "i0"> : f32
  }
  return
}

// -----

func.func @nothing_to_reduce(%x: tensor<4xf32>) {
  // expected-error @below {{expected a loop to reduce over, got none}}
  %y = kernel.reduce (%x) loops [4] over []
      : (tensor<4xf32>) -> tensor<4xf32> {
    %0 = kernel.load <0 as f32 at "i0"> : f32
    kernel.store %0 to <1 as f32 at "i0"> : f32
  }
  return
}

// -----

func.func @integer_sum_of_floats(%x: tensor<4xf32>) {
  // expected-error @below {{expected integer operands of at most 32 bits, got f32}}
  %y = kernel.contraction (%x) loops [4] over [4] in i32
      source <0 as f32 at "i1"> weights <0 as f32 at "i1">
      : (tensor<4xf32>) -> tensor<4xf32> {
    %0 = kernel.accumulator : i32
  }
  return
}

// -----

func.func @store_along_the_sum(%x: tensor<4xf32>) {
  // expected-error @below {{to use no reduced loop, got i1}}
  %y = kernel.contraction (%x) loops [4] over [4] in f32
      source <0 as f32 at "i1"> weights <0 as f32 at "i1">
      : (tensor<4xf32>) -> tensor<4xf32> {
    %0 = kernel.accumulator : f32
    kernel.store %0 to <1 as f32 at "i1"> : f32
  }
  return
}

// -----

func.func @float_source_sum(%x: tensor<4xf32>) {
  // expected-error @below {{expected source_sum only in an integer contraction}}
  %y = kernel.contraction (%x) loops [4] over [4] in f32
      source <0 as f32 at "i1"> weights <0 as f32 at "i1">
      : (tensor<4xf32>) -> tensor<4xf32> {
    %0 = kernel.source_sum : f32
  }
  return
}

// -----

func.func @scaled_floats(%x: tensor<4xf32>) {
  // expected-error @below {{only for integer weights of 4 or 8 bits summed in f32, got f32}}
  %y = kernel.contraction (%x) loops [4] over [4] in f32
      source <0 as f32 at "i1"> weights <0 as f32 at "i1">
      scale <0 as f32 at "i0">
      : (tensor<4xf32>) -> tensor<4xf32> {
    %0 = kernel.accumulator : f32
  }
  return
}

// -----

// expected-error @below {{expected an extent, a quotient, a value or a stride as a symbol, got "rows"}}
func.func @bad_symbol() attributes {kernel.symbols = ["rows"]} {
  return
}

// -----

func.func @gather_past_the_end(%x: tensor<3x4xf32>) {
  // expected-error @below {{expected offsets into the 12 f32 elements of buffer 0, got 0 to 15}}
  %y = kernel.map (%x) loops [4] : (tensor<3x4xf32>) -> tensor<4xf32> {
    %0 = kernel.offset "i0" : i32
    %1 = kernel.gather %0 in <0 as f32 at "i0"> stride "4" extent "4" : i32 -> f32
    kernel.store %1 to <1 as f32 at "i0"> : f32
  }
  return
}

// -----

func.func @continues_an_argument(%x: tensor<4xi32>) {
  // expected-error @below {{expected to continue a kernel's result that nothing uses later}}
  %y = kernel.map (%x) loops [2] continues [0] : (tensor<4xi32>) -> tensor<4xi32> {
    %0 = kernel.offset "i0" : i32
    kernel.store %0 to <1 as i32 at "i0"> : i32
  }
  return
}
