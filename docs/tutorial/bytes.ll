target triple = "amdgcn-amd-amdhsa"

define void @add4(ptr addrspace(1) %out, ptr addrspace(1) %a, ptr addrspace(1) %b) {
  %x = load <4 x i8>, ptr addrspace(1) %a
  %y = load <4 x i8>, ptr addrspace(1) %b
  %sum = add <4 x i8> %x, %y
  store <4 x i8> %sum, ptr addrspace(1) %out
  ret void
}

define void @add16(ptr addrspace(1) %out, ptr addrspace(1) %a, ptr addrspace(1) %b) {
  %x = load <16 x i8>, ptr addrspace(1) %a
  %y = load <16 x i8>, ptr addrspace(1) %b
  %sum = add <16 x i8> %x, %y
  store <16 x i8> %sum, ptr addrspace(1) %out
  ret void
}

define <4 x i8> @add4_in_registers(<4 x i8> %x, <4 x i8> %y) {
  %sum = add <4 x i8> %x, %y
  ret <4 x i8> %sum
}
