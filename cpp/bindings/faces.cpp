#include "anylight/faces.hpp"

#include "bindings.hpp"

namespace anylight::bindings {

void register_faces(py::module_ module) {
  module.attr("PATCH") = py::make_tuple(faces::kPatch.rows, faces::kPatch.cols);
  module.def("describe", [](const Array<float>& patch) {
    Array<float> descriptor(faces::kDescriptorSize);
    faces::describe(view("patch", patch), descriptor.mutable_data());
    return descriptor;
  });
}

}  // namespace anylight::bindings
