/* All that Lua needs of signals, which WebAssembly does not have. */

typedef int sig_atomic_t;
