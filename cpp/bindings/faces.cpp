#include "anylight/faces.hpp"

#include <pybind11/complex.h>

#include "bindings.hpp"

namespace anylight::bindings {

void register_faces(py::module_ module) {
  using faces::YuNet;
  module.attr("PATCH") = py::make_tuple(faces::kPatch.rows, faces::kPatch.cols);
  module.attr("CELL") = YuNet::kCell;
  py::class_<YuNet>(module, "YuNet", py::module_local())
      .def(py::init([](const Array<float>& weights) {
        check_shape("weights", weights, {kAny});
        return std::make_unique<YuNet>(weights.data(), weights.size());
      }))
      .def("detect", [](const YuNet& self, const Array<float>& image, Index rows, Index cols,
                        float threshold) {
        const ConstImage source = view("image", image);
        std::vector<faces::Candidate> found;
        {
          const py::gil_scoped_release release;
          found = self.detect(source, {rows, cols}, threshold);
        }
        const Index count = static_cast<Index>(found.size());
        Array<float> scores(count);
        Array<std::complex<double>> points({count, Index{5}});
        for (Index i = 0; i < count; ++i) {
          scores.mutable_data()[i] = found[i].score;
          std::copy(found[i].points.begin(), found[i].points.end(), points.mutable_data(i));
        }
        return py::make_tuple(scores, points);
      });
  module.def("describe", [](const Array<float>& patch) {
    Array<float> descriptor(faces::kDescriptorSize);
    faces::describe(view("patch", patch), descriptor.mutable_data());
    return descriptor;
  });
}

}  // namespace anylight::bindings
