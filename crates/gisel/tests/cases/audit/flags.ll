define i8 @sum(i8 %a, i8 %b) {
  %r = add nuw i8 %a, %b
  ret i8 %r
}
define i16 @difference(i16 %a, i16 %b) {
  %r = sub nsw i16 %a, %b
  ret i16 %r
}
define i8 @union(i8 %a, i8 %b) {
  %x = mul i8 %a, %b
  %r = or disjoint i8 %x, %b
  ret i8 %r
}
