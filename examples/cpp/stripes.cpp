// Finds the wavelength and direction of a striped image with a Gabor bank.
#include <algorithm>
#include <anylight/gabor.hpp>
#include <anylight/threads.hpp>
#include <cmath>
#include <complex>
#include <cstdint>
#include <cstdio>
#include <vector>

int main() {
  constexpr anylight::Index kSide = 96;
  constexpr double kPi = 3.141592653589793;

  // Stripes 8 pixels apart, along the diagonal.
  std::vector<float> pixels(kSide * kSide);
  const anylight::Image image{pixels.data(), kSide, kSide};
  for (anylight::Index y = 0; y < kSide; ++y) {
    for (anylight::Index x = 0; x < kSide; ++x) {
      image(y, x) = static_cast<float>(std::cos(2 * kPi * (x + y) / (8 * std::sqrt(2.0))));
    }
  }

  anylight::set_num_threads(2);
  anylight::GaborOptions options;
  options.wavelengths = {4, 8, 16};
  options.orientations = 4;
  const anylight::GaborBank bank(options);

  const std::int32_t centre[] = {kSide / 2, kSide / 2};
  std::vector<std::complex<float>> jet(bank.size());
  bank.jets(image, {centre, 1, 2}, {jet.data(), 1, bank.size()});

  const auto weaker = [](auto a, auto b) { return std::abs(a) < std::abs(b); };
  const auto best = std::max_element(jet.begin(), jet.end(), weaker) - jet.begin();
  std::printf("wavelength %g, direction %g degrees\n",
              options.wavelengths[best / options.orientations],
              180.0 * (best % options.orientations) / options.orientations);
}
