; The caller comes first, but llc compiles it last, so that it knows which registers its callee uses.
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @caller(ptr addrspace(1) %p, i64 %a) {
  %r = call i64 @callee(i64 %a)
  store i64 %r, ptr addrspace(1) %p
  ret void
}
define internal i64 @callee(i64 %a) noinline {
  %r = udiv i64 1000, %a
  ret i64 %r
}
