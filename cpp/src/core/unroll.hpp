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

// The same for a loop of up to 32 steps.
#if defined(__clang__)
#define ANYLIGHT_UNROLL_FULLY _Pragma("unroll")
#elif defined(__GNUC__)
#define ANYLIGHT_UNROLL_FULLY _Pragma("GCC unroll 32")
#else
#define ANYLIGHT_UNROLL_FULLY
#endif

// Put before a plain loop over a pack's lanes. GCC would unroll it first, and then not vectorise
// it.
#if defined(__GNUC__) && !defined(__clang__)
#define ANYLIGHT_KEEP_LOOP _Pragma("GCC unroll 1")
#else
#define ANYLIGHT_KEEP_LOOP
#endif

// Put after loading a register that several sums use. GCC would load it again for each of them.
#if defined(__GNUC__) && !defined(__clang__) && defined(__x86_64__)
#define ANYLIGHT_KEEP_IN_REGISTER(value) __asm__("" : "+v"(value));
#else
#define ANYLIGHT_KEEP_IN_REGISTER(value)
#endif
