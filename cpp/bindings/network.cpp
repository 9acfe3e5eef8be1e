#include "anylight/network.hpp"

#include "bindings.hpp"

namespace anylight::bindings {

void register_network(py::module_ module) {
  module.attr("MAX_DIMS") = network::kMaxDims;
  module.def("cosines",
             [](const Array<std::int8_t>& probe, const Array<std::int8_t>& stack, Index first) {
               check_shape("probe", probe, {kAny});
               const auto templates = view("templates", stack);
               Array<float> result(templates.rows);
               float* const cosines = result.mutable_data();
               {
                 const py::gil_scoped_release released;
                 network::cosines(probe.data(), probe.shape(0), templates, first, cosines);
               }
               return result;
             });
  module.attr("STYLE_SCALES") = network::kStyleScales;
  module.attr("STYLE_CELLS") = network::kStyleCells;
  module.attr("STYLE_SIZE") = network::kStyleSize;
  module.def("style", [](const Array<std::uint8_t>& color_crop) {
    const auto pixels = view("color_crop", color_crop, {kAny, kAny, 3});
    Array<float> result(network::kStyleSize);
    float* const style = result.mutable_data();
    {
      const py::gil_scoped_release released;
      network::style(pixels, style);
    }
    return result;
  });
}

}  // namespace anylight::bindings
