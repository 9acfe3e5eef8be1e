// Put before a short loop of fixed length. Compilers size a loop before Eigen's expressions in it
// have shrunk to single instructions, and so leave it rolled, with its packs in memory.
#pragma once

#if defined(__clang__)
#define ANYLIGHT_UNROLL _Pragma("unroll 8")
#elif defined(__GNUC__)
#define ANYLIGHT_UNROLL _Pragma("GCC unroll 8")
#else
#define ANYLIGHT_UNROLL
#endif
