" Highlighting for gisel's rule files.
if exists('b:current_syntax')
  finish
endif

" Where two patterns start at one place, the later wins. A keyword beats them all.
syntax match giselrulesNumber /\<\(0x[0-9A-Fa-f_.]\+\(p[-+]\=\d\+\)\=\|\d[0-9_]*\(\.\d\+\)\=\(e[-+]\=\d\+\)\=\)\>/
syntax match giselrulesFunction /\<\h\w*\ze(/
syntax match giselrulesType /<\s*\d\+\s*x\s*\w\+\s*>\|\<\([vV]\d\+\)\=\([sipfSIPF]\|bf\|BF\)\d\+\>/
syntax match giselrulesOpcode /\<\([GSV]_\w\+\|SI_\w\+\|COPY\)\>\|@\=\<llvm\.[0-9A-Za-z_.*]\+/
syntax match giselrulesRegister /%\h\w*/
syntax match giselrulesString /"[^"]*"/
syntax match giselrulesComment /#.*/ contains=@Spell

syntax keyword giselrulesConditional if then else
syntax keyword giselrulesConstant true false inf nan
syntax keyword giselrulesKeyword abi addrspace architecture convention custom disable drop enable expand feature fix format generic ignore
syntax keyword giselrulesKeyword include intrinsic keep let lower meaning opcode os predicate processor refuse register release rename reserve rules spelling
syntax keyword giselrulesKeyword allow as combine default implies inherit inherited key legal or routine suggests unchanged unsupported variants with

highlight default link giselrulesNumber Number
highlight default link giselrulesFunction Function
highlight default link giselrulesType Type
highlight default link giselrulesOpcode Special
highlight default link giselrulesRegister Identifier
highlight default link giselrulesString String
highlight default link giselrulesComment Comment
highlight default link giselrulesConditional Conditional
highlight default link giselrulesConstant Constant
highlight default link giselrulesKeyword Keyword

let b:current_syntax = 'giselrules'
