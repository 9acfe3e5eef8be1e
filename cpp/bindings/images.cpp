#include <pybind11/complex.h>
#include <pybind11/stl.h>

#include <cstdlib>
#include <optional>
#include <tuple>

#include "anylight/exposure.hpp"
#include "anylight/resample.hpp"
#include "bindings.hpp"
#include "unconverted.hpp"

namespace anylight::bindings {
namespace {

// One pass over an image no larger than this takes less time than handing the GIL to a waiting
// thread and taking it back.
constexpr Index kFewPixels = 128 * 128;

// Releases the GIL for one pass over an image, unless the image is small.
class ReleaseIfLarge {
 public:
  explicit ReleaseIfLarge(const py::array& image) {
    if (image.size() > kFewPixels) release_.emplace();
  }

 private:
  std::optional<py::gil_scoped_release> release_;
};

// Whether each row is contiguous and aligned, and no two rows overlap, as in a window of a frame.
template <typename T>
bool is_raster(const py::array& pixels, Index channels) {
  constexpr Index kSize = sizeof(T);
  const auto steps_by = [&](py::ssize_t axis, Index values) {
    return axis >= pixels.ndim() || pixels.strides(axis) == values * kSize;
  };
  return (pixels.flags() & kAligned) && steps_by(1, channels) && steps_by(2, 1) &&
         pixels.strides(0) % kSize == 0 &&
         std::abs(pixels.strides(0) / kSize) >= pixels.shape(1) * channels;
}

// Calls `function` on the pixels where they lie, or on a copy if a Raster cannot describe them.
template <typename T, typename Function>
void with_raster_of(const py::array& pixels, bool bgr, Function function) {
  const Index rows = pixels.shape(0), cols = pixels.shape(1);
  const Index channels = pixels.ndim() == 3 ? pixels.shape(2) : 1;
  if (is_raster<T>(pixels, channels)) {
    const auto* const data = static_cast<const T*>(pixels.data());
    function(Raster<T>{data, rows, cols, channels, pixels.strides(0) / pixels.itemsize(), bgr});
  } else {
    const Array<T> copy(pixels);
    function(Raster<T>{copy.data(), rows, cols, channels, cols * channels, bgr});
  }
}

template <typename Function>
void with_raster(const py::array& pixels, bool bgr, Function function) {
  pixels.ndim() > 2 ? check_shape("pixels", pixels, {kAny, kAny, kAny})
                    : check_shape("pixels", pixels, {kAny, kAny});
  if (holds<std::uint8_t>(pixels)) return with_raster_of<std::uint8_t>(pixels, bgr, function);
  if (holds<std::uint16_t>(pixels)) return with_raster_of<std::uint16_t>(pixels, bgr, function);
  if (holds<float>(pixels)) return with_raster_of<float>(pixels, bgr, function);
  check::fail("the dtype of pixels", py::str(pixels.dtype()), "uint8, uint16 or float32");
}

Array<float> new_image(Index rows, Index cols) {
  check::grid("the result", {rows, cols});
  return Array<float>({rows, cols});
}

// Returns the new array that `function` fills in one pass.
template <typename T, typename Function>
Array<T> filled(Index rows, Index cols, Function function) {
  Array<T> result({rows, cols});
  const View<T> target = mutable_view(result);
  {
    const ReleaseIfLarge release(result);
    function(target);
  }
  return result;
}

}  // namespace

void register_images(py::module_ module) {
  module.def("resize", [](const py::array& pixels, bool bgr, Index rows, Index cols) {
    Array<float> result = new_image(rows, cols);
    const Image target = mutable_view(result);
    with_raster(pixels, bgr, [&](const auto& source) {
      const py::gil_scoped_release release;
      resize(source, target);
    });
    return result;
  });
  module.def("sample", [](const py::array& pixels, bool bgr, std::complex<double> origin,
                          std::complex<double> step, Index rows, Index cols) {
    Array<float> result = new_image(rows, cols);
    const Image target = mutable_view(result);
    with_raster(pixels, bgr, [&](const auto& source) {
      const py::gil_scoped_release release;
      sample(source, origin, step, target);
    });
    return result;
  });
  module.def("warp", [](const Array<float>& image, const Affine& map, Index rows, Index cols) {
    Array<float> result = new_image(rows, cols);
    const ConstImage source = view("image", image);
    const Image target = mutable_view(result);
    {
      const py::gil_scoped_release release;
      warp(source, map, target);
    }
    return result;
  });
  module.def("quantisation_step", [](const py::array& pixels) {
    float step = 0;
    with_raster(pixels, false, [&](const auto& source) { step = quantisation_step(source); });
    return step;
  });
  module.def("value_range", [](const Array<float>& image) {
    check::count("the number of axes of image", image.ndim(), 1, 64);
    const ConstImage source = view(image);
    const ReleaseIfLarge release(image);
    const Range range = value_range(source);
    return std::tuple(range.low, range.high);
  });
  module.def("set_exposure", [](py::array image) {
    float* const data = output<float>("image", image, {kAny, kAny});
    const Image target{data, image.shape(0), image.shape(1)};
    const ReleaseIfLarge release(image);
    return set_exposure(target);
  });
  module.def("block_contrast", [](const Array<float>& image, Index block) {
    const ConstImage source = view("image", image);
    const ReleaseIfLarge release(image);
    return block_contrast(source, block);
  });
  module.def("encode", [](const Array<float>& image) {
    const ConstImage source = view("image", image);
    return filled<std::uint8_t>(source.rows, source.cols, [&](auto to) { encode(source, to); });
  });
  module.def("decode", [](const Array<std::uint8_t>& codes) {
    const auto source = view("codes", codes);
    return filled<float>(source.rows, source.cols, [&](Image to) { decode(source, to); });
  });
}

}  // namespace anylight::bindings
