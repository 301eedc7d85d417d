-- Edits edited.dsl through Neovim's own client, and prints what a user would see.
local function say(...)
  io.stdout:write(table.concat({ ... }, " "), "\n")
end

local function messages(count)
  vim.wait(30000, function() return #vim.diagnostic.get(0) == count end)
  for _, each in ipairs(vim.diagnostic.get(0)) do
    say("line", each.lnum + 1, each.message)
  end
end

local function ask(question, pattern, more)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search(pattern) > 0, pattern)
  local parameters = vim.tbl_extend("force", vim.lsp.util.make_position_params(), more or {})
  local _, answer = next(vim.lsp.buf_request_sync(0, "textDocument/" .. question, parameters, 30000))
  return answer.result or answer.err or answer.error
end

local function item(items, label)
  return vim.tbl_filter(function(each) return each.label == label end, items)[1]
end

local function session()
  vim.lsp.buf_attach_client(0, vim.lsp.start_client({ cmd = { "dslc", "lsp" } }))
  messages(2)
  say(item(ask("completion", "filters\\.\\zsgauss"), "gaussian").detail)
  vim.lsp.util.apply_text_edits({ item(ask("completion", "\\\\grad\\zs"), "\\grad").textEdit }, 0, "utf-16")
  vim.cmd("silent %s/missing/1/")
  messages(0)
  say(ask("hover", "= \\zsscaled").contents.value)
  say(ask("hover", "print(\\zsslope").contents.value)
  say("defined on line", ask("definition", "= \\zsscaled").range.start.line + 1)
  local file = vim.uri_to_fname(ask("definition", "gaussian").uri)
  say(vim.fn.fnamemodify(file, ":t"), vim.fn.filereadable(file))
  local help = ask("signatureHelp", "(\\[0,0\\]), \\zs")
  say("parameter", help.signatures[1].parameters[help.activeParameter + 1].label)
  say(ask("rename", "vec2 \\zsv", { newName = "by" }).message)
  vim.lsp.util.apply_workspace_edit(ask("rename", "vec2 \\zsv", { newName = "θ" }), "utf-16")
  vim.lsp.util.apply_text_edits(ask("formatting", "print"), 0, "utf-16")
  say(table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, true), "\n"))
end

say(select(2, xpcall(session, debug.traceback)) or "finished")
vim.cmd("qall!")
