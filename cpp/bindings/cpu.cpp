// Says which instruction-set levels this machine runs. It is built for the baseline, and loaded
// before any module that might not run.
#include <pybind11/pybind11.h>

#if defined(_M_X64) && !defined(__clang__)
#include <intrin.h>
#endif

namespace {

// 0: baseline; 1: x86-64-v3; 2: x86-64-v4.
int highest_level() {
#if defined(__x86_64__)
  if (!(__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("bmi2"))) {
    return 0;
  }
  return 1 + (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
              __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512dq") &&
              __builtin_cpu_supports("avx512vl"));
#elif defined(_M_X64)
  const auto has = [](auto bits, unsigned wanted) { return (bits & wanted) == wanted; };
  int basic[4], extended[4];
  __cpuid(basic, 1);
  __cpuidex(extended, 7, 0);
  if (!has(basic[2], 0x08001000u)) return 0;                             // OSXSAVE, FMA
  if (!has(extended[1], 0x120u) || !has(_xgetbv(0), 0x6u)) return 0;     // AVX2, BMI2; YMM state
  return 1 + (has(extended[1], 0xD0030000u) && has(_xgetbv(0), 0xE6u));  // F DQ CD BW VL; ZMM
#else
  return 0;
#endif
}

}  // namespace

PYBIND11_MODULE(_cpu, module) { module.def("highest_level", &highest_level); }
