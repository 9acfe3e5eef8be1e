#include <pybind11/stl.h>

#include <optional>
#include <tuple>

#include "anylight/exposure.hpp"
#include "anylight/resample.hpp"
#include "bindings.hpp"

namespace anylight::bindings {
namespace {

// One pass over an image no larger than this takes less time than handing the GIL to a waiting
// thread and winning it back.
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

// Calls `function` on the pixels as they lie. Their rows may be any distance apart.
template <typename T, typename Function>
void with_raster_of(const py::array& pixels, bool bgr, Function function) {
  const Raster<T> raster{static_cast<const T*>(pixels.data()),
                         pixels.shape(0),
                         pixels.shape(1),
                         pixels.ndim() == 3 ? pixels.shape(2) : 1,
                         pixels.strides(0) / pixels.itemsize(),
                         bgr};
  function(raster);
}

template <typename Function>
void with_raster(const py::array& pixels, bool bgr, Function function) {
  if (pixels.itemsize() == 1) return with_raster_of<std::uint8_t>(pixels, bgr, function);
  if (pixels.itemsize() == 2) return with_raster_of<std::uint16_t>(pixels, bgr, function);
  with_raster_of<float>(pixels, bgr, function);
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
    Array<float> result({rows, cols});
    const Image target = mutable_view(result);
    with_raster(pixels, bgr, [&](const auto& source) {
      const py::gil_scoped_release release;
      resize(source, target);
    });
    return result;
  });
  module.def("warp", [](const Array<float>& image, const Affine& map, Index rows, Index cols) {
    Array<float> result({rows, cols});
    const ConstImage source = view(image);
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
    const ConstImage source = view(image);
    const ReleaseIfLarge release(image);
    const Range range = value_range(source);
    return std::tuple(range.low, range.high);
  });
  module.def("set_exposure", [](Array<float>& image) {
    const Image target = mutable_view(image);
    const ReleaseIfLarge release(image);
    return set_exposure(target);
  });
  module.def("block_contrast", [](const Array<float>& image, Index block) {
    const ConstImage source = view(image);
    const ReleaseIfLarge release(image);
    return block_contrast(source, block);
  });
  module.def("encode", [](const Array<float>& image) {
    const ConstImage source = view(image);
    return filled<std::uint8_t>(source.rows, source.cols, [&](auto to) { encode(source, to); });
  });
  module.def("decode", [](const Array<std::uint8_t>& codes) {
    const auto source = view(codes);
    return filled<float>(source.rows, source.cols, [&](Image to) { decode(source, to); });
  });
}

}  // namespace anylight::bindings
