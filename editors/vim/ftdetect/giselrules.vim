" udev, Snort, polkit and others use this extension too, so a file must have a line that only gisel's have.
" A new file gets its type when it is first written.
let s:signs = [
      \ '# gisel:',
      \ '\s*rules\s+\h\w*%(\s*,\s*\h\w*)*\s*[{,]',
      \ '\s*expand\s+\h\w*\(\%',
      \ '\s*(lower|custom|meaning)\s.*\swith\s+\h',
      \ '\s*include\s+"[^"]*\.rules"\s*(#|$)',
      \ '\s*intrinsic\s+llvm\.',
      \ '(enable|disable)\s+combine\s',
      \ 'processor\s[^:]*:',
      \ 'feature\s+\S+\s+"',
      \ 'convention\s*\{',
      \ 'opcode\s+\(?\s*\u*_\u',
      \ 'architecture\s+\h',
      \ '(fix|keep|ignore|refuse)\s+(feature|processor)\s',
      \ '\s*let\s+\h\w*\([^)]*\)\s*\=',
      \ 'let\s+\u\w*\s*\=[^;]*$',
      \ ]
let s:pattern = '\v\C^%(' . join(s:signs, '|') . ')'

autocmd BufRead,BufWritePost *.rules
      \ if &filetype !=# 'giselrules' && match(getline(1, 500), s:pattern) >= 0 | setlocal filetype=giselrules | endif
