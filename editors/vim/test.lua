-- Uses the plugin and `gisel lsp` in a real editor: `nvim --clean --headless -l editors/vim/test.lua`, from the top of
-- the repository and with gisel on the path.

vim.opt.runtimepath:prepend(vim.fs.abspath('editors/vim'))
vim.cmd('filetype off | filetype plugin on')
local folder = vim.fn.tempname()
vim.fn.mkdir(folder)

local function write(name, lines)
  vim.fn.writefile(lines, folder .. '/' .. name)
  return folder .. '/' .. name
end

-- Every rule file of the repository that says anything is gisel's, and no other program's is.
for _, path in ipairs(vim.fn.glob('{targets,docs}/**/*.rules', false, true)) do
  vim.cmd.edit(path)
  assert(vim.bo.filetype == 'giselrules' or vim.fn.search('^\\h') == 0, path .. ' is not detected')
end
for name, lines in pairs({
  udev = { 'ACTION=="add", SUBSYSTEM=="usb", MODE="0666"' },
  snort = { 'include $RULE_PATH/local.rules', 'alert tcp any any -> any 80 (msg:"web"; sid:1;)' },
  polkit = { 'let Allowed = true;', 'polkit.addRule(function(action, subject) {', '});' },
  firestore = { "rules_version = '2';", 'service cloud.firestore {', '}' },
  audit = { '-w /etc/passwd -p wa -k identity' },
  empty = {},
}) do
  vim.cmd.edit(write(name .. '.rules', lines))
  assert(vim.bo.filetype ~= 'giselrules', name .. '.rules is taken for a file of gisel')
end

-- A second Neovim takes keys as a user's does. The manual's own lines start its server.
local editor = vim.fn.jobstart({ vim.v.progpath, '--clean', '--embed', '--headless', '-n', '--cmd', 'set rtp^=editors/vim' }, { rpc = true })
local function run(code, ...) return vim.rpcrequest(editor, 'nvim_exec_lua', code, { ... }) end
run(table.concat(vim.fn.readfile('docs/guide/editors.md'), '\n'):match('```lua\n(.-)```'))

local function await(what, code)
  local found
  assert(vim.wait(60000, function() found = run(code) return found ~= vim.NIL end, 20), 'there is no ' .. what)
  return found
end

run('vim.cmd.edit(...)', write('naive.rules', vim.fn.readfile('docs/tutorial/naive.rules')))
local refutation = await('refutation', 'return vim.diagnostic.get(0)[1]')
assert(refutation.lnum == 1 and refutation.message:find('refuted.*inputs: '), vim.inspect(refutation))

vim.rpcrequest(editor, 'nvim_input', 'oclampMaxNumElementsS')
local fault = await('error', 'return vim.iter(vim.diagnostic.get(0)):find(function(it) return it.source == "gisel" end)')
assert(fault.lnum == 1 and fault.severity == vim.diagnostic.severity.ERROR, vim.inspect(fault))

vim.rpcrequest(editor, 'nvim_input', '<C-x><C-o>')
await('completion', 'return vim.fn.getline(2):match("^%s*clampMaxNumElementsStrict$")')
vim.fn.jobstop(editor)
print('Neovim shows a refutation, an error and a completion\n')
