// What one core of this processor can do at the level being built, and a kernel's share of it.
#pragma once

#include <benchmark/benchmark.h>

#include <Eigen/Core>
#include <algorithm>
#include <chrono>
#include <cstddef>
#include <utility>

namespace anylight::bench {

// The best rate of a few runs of `work`, which does `amount` of something.
template <typename Work>
double best_rate(double amount, Work work) {
  using Clock = std::chrono::steady_clock;
  double rate = 0;
  for (int run = 0; run < 12; ++run) {
    const auto start = Clock::now();
    work();
    rate = std::max(rate, amount / std::chrono::duration<double>(Clock::now() - start).count());
  }
  return rate;
}

// Independent chains of multiply-adds, one to a register.
template <std::size_t... Chain>
double measure_flops(std::index_sequence<Chain...>) {
  using Register = Eigen::Array<float, Eigen::internal::packet_traits<float>::size, 1>;
  constexpr int kSteps = 200'000;
  return best_rate(2.0 * kSteps * sizeof...(Chain) * Register::SizeAtCompileTime, [] {
    volatile float opaque = 0.5f;
    const Register factor = Register::Constant(float{opaque});
    Register sums[] = {Register::Constant(opaque + Chain)...};
    for (int step = 0; step < kSteps; ++step) ((sums[Chain] = sums[Chain] * factor + factor), ...);
    opaque = (sums[Chain].sum() + ...);
  });
}

// Float32 operations a second; a multiply-add counts as two. Twelve chains hide the latency of two
// multiply-add units and still fit in sixteen registers.
inline double peak_flops() {
  static const double rate = measure_flops(std::make_index_sequence<12>{});
  return rate;
}

// Bytes a second, read and written, in a pass over an array far larger than the caches.
inline double peak_bandwidth() {
  static const double rate = [] {
    Eigen::ArrayXf values = Eigen::ArrayXf::Zero(Eigen::Index{1} << 26);
    return best_rate(2.0 * sizeof(float) * static_cast<double>(values.size()), [&] {
      values += 1.0f;
      benchmark::DoNotOptimize(values.data());
      benchmark::ClobberMemory();
    });
  }();
  return rate;
}

}  // namespace anylight::bench

// Call after the timed loop, with one iteration's arithmetic and memory traffic. Adds the columns
// "arithmetic%" and "memory%": the larger says which limit is nearer. Both limits are one core's,
// and memory% can pass 100 while the data stay in a cache.
inline void report_share(benchmark::State& state, double flops, double bytes) {
  const auto share = [&](double amount, double limit) {
    return benchmark::Counter(100 * amount / limit, benchmark::Counter::kIsIterationInvariantRate);
  };
  state.counters["arithmetic%"] = share(flops, anylight::bench::peak_flops());
  state.counters["memory%"] = share(bytes, anylight::bench::peak_bandwidth());
}
