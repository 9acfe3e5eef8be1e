#include <pybind11/stl.h>

#include <tuple>

#include "anylight/exposure.hpp"
#include "anylight/resample.hpp"
#include "bindings.hpp"

namespace anylight::bindings {
namespace {

// Calls `function` on the pixels as they lie, without the GIL. Their rows may be any distance
// apart.
template <typename T, typename Function>
void with_raster_of(const py::array& pixels, bool bgr, Function function) {
  const Raster<T> raster{static_cast<const T*>(pixels.data()),
                         pixels.shape(0),
                         pixels.shape(1),
                         pixels.ndim() == 3 ? pixels.shape(2) : 1,
                         pixels.strides(0) / pixels.itemsize(),
                         bgr};
  const py::gil_scoped_release release;
  function(raster);
}

template <typename Function>
void with_raster(const py::array& pixels, bool bgr, Function function) {
  if (pixels.itemsize() == 1) return with_raster_of<std::uint8_t>(pixels, bgr, function);
  if (pixels.itemsize() == 2) return with_raster_of<std::uint16_t>(pixels, bgr, function);
  with_raster_of<float>(pixels, bgr, function);
}

// Returns the new array that `function` fills, without the GIL.
template <typename T, typename Function>
Array<T> filled(Index rows, Index cols, Function function) {
  Array<T> result({rows, cols});
  const View<T> target = mutable_view(result);
  {
    const py::gil_scoped_release release;
    function(target);
  }
  return result;
}

}  // namespace

void register_images(py::module_ module) {
  module.def("resize", [](const py::array& pixels, bool bgr, Index rows, Index cols) {
    Array<float> result({rows, cols});
    const Image target = mutable_view(result);
    with_raster(pixels, bgr, [&](const auto& source) { resize(source, target); });
    return result;
  });
  module.def("warp", [](const Array<float>& image, const Affine& map, Index rows, Index cols) {
    return filled<float>(rows, cols,
                         [&, source = view(image)](Image to) { warp(source, map, to); });
  });
  module.def("quantisation_step", [](const py::array& pixels) {
    float step = 0;
    with_raster(pixels, false, [&](const auto& source) { step = quantisation_step(source); });
    return step;
  });
  module.def("value_range", [](const Array<float>& image) {
    const ConstImage source = view(image);
    const py::gil_scoped_release release;
    const Range range = value_range(source);
    return std::tuple(range.low, range.high);
  });
  module.def("set_exposure", [](Array<float>& image) {
    const Image target = mutable_view(image);
    const py::gil_scoped_release release;
    return set_exposure(target);
  });
  module.def("block_contrast", [](const Array<float>& image, Index block) {
    const ConstImage source = view(image);
    const py::gil_scoped_release release;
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
