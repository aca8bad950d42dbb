// A cubic after a product, in Horner's form.

!x = tensor<96x256xf32>
!w = tensor<768x256xf32>
!y = tensor<96x768xf32>

func.func @plain(%x: !x, %w: !w {postfuse.constant}) -> !y {
  %a = arith.constant dense<0.25> : !y
  %b = arith.constant dense<-1.5> : !y
  %t = postfuse.inner_product %x, %w : !x, !w -> !y
  %0 = arith.mulf %t, %a : !y
  %1 = arith.addf %0, %b : !y
  %2 = arith.mulf %t, %1 : !y
  %3 = arith.addf %2, %a : !y
  %4 = arith.mulf %t, %3 : !y
  %5 = arith.addf %4, %b : !y
  return %5 : !y
}

func.func @fma(%x: !x, %w: !w {postfuse.constant}) -> !y {
  %a = arith.constant dense<0.25> : !y
  %b = arith.constant dense<-1.5> : !y
  %t = postfuse.inner_product %x, %w : !x, !w -> !y
  %0 = math.fma %t, %a, %b : !y
  %1 = math.fma %t, %0, %a : !y
  %2 = math.fma %t, %1, %b : !y
  return %2 : !y
}
