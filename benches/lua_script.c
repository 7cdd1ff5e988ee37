/* Runs a script that is long enough to time, and that spends its time all over the interpreter. */
typedef struct lua_State lua_State;
lua_State *luaL_newstate(void);
void luaL_openlibs(lua_State *);
int luaL_loadstring(lua_State *, const char *);
int lua_pcallk(lua_State *, int, int, int, long, void *);

static const char script[] =
    "local function fib(n) return n < 2 and n or fib(n - 1) + fib(n - 2) end\n"
    "assert(fib(30) == 832040)\n"
    "for round = 1, 20 do\n"
    "  local numbers, words = {}, {}\n"
    "  for i = 1, 20000 do numbers[i] = (i * 7919) % 10007 end\n"
    "  table.sort(numbers)\n"
    "  for i, n in ipairs(numbers) do words['w' .. n] = {n = n, text = ('%d'):format(i)} end\n"
    "  for key, entry in pairs(words) do assert(#key:gsub('%d', entry.text) > math.abs(0)) end\n"
    "end\n";

int main(void) {
    lua_State *state = luaL_newstate();
    luaL_openlibs(state);
    return luaL_loadstring(state, script) || lua_pcallk(state, 0, 0, 0, 0, 0);
}
