-- Has wrk send each listed webhook once. Prints how many were accepted, and in how many seconds.
-- The folder holds a request for each repository, with holes for a number and a signature, and the list.
local ffi = require("ffi")
ffi.cdef("typedef struct { long seconds, nanoseconds; } moment; int clock_gettime(int, moment *);")

local MONOTONIC, HOLE = 1, "9999999"
-- Keeps a connection busy once the list is used up, and takes the request that wrk makes only to check.
local FILLER = "GET /healthz HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n"
local templates, list = {}, {}
local sent, accepted = -1, 0
local wanted, started

local function now()
  local moment = ffi.new("moment")
  ffi.C.clock_gettime(MONOTONIC, moment)
  return tonumber(moment.seconds) + tonumber(moment.nanoseconds) / 1e9
end

local function template(path)
  if not templates[path] then
    local head, rest = io.open(path):read("*a"):match("^(.-)SIGNATURE(.*)$")
    local parts = {}
    for part in (rest .. HOLE):gmatch("(.-)" .. HOLE) do parts[#parts + 1] = part end
    templates[path] = { head = head, first = parts[1], parts = parts }
  end
  return templates[path]
end

function init(arguments)
  wanted = tonumber(arguments[2])
  for line in io.lines(arguments[1] .. "/list") do
    local name, number, signature = line:match("(%S+) (%S+) (%S+)")
    list[#list + 1] = { template(arguments[1] .. "/" .. name), number, signature }
  end
end

function request()
  sent = sent + 1
  local webhook = list[sent]
  if not webhook then return FILLER end
  started = started or now()
  local chosen = webhook[1]
  chosen.parts[1] = chosen.head .. webhook[3] .. chosen.first
  return table.concat(chosen.parts, webhook[2])
end

function response(status, headers)
  if status == wanted then accepted = accepted + 1 end
  if accepted == #list or status >= 500 then
    print(accepted, now() - started)
    os.exit(0)
  end
end
