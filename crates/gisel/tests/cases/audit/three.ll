define i32 @adds(i32 %a, i32 %b) {
  %r = add i32 %a, %b
  ret i32 %r
}
define i32 @subtracts(i32 %a, i32 %b) {
  %x = xor i32 %a, 5
  %r = sub i32 %x, %b
  ret i32 %r
}
define i32 @multiplies(i32 %a, i32 %b) {
  %r = mul i32 %a, %b
  ret i32 %r
}
