" Vim takes other files of this extension for udev's or Snort's. Those of udev keep their type.
autocmd BufNewFile,BufRead *.rules if &filetype !=# 'udevrules' | setlocal filetype=giselrules | endif
