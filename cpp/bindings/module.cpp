// One of these modules is built for each instruction-set level.
#include <pybind11/pybind11.h>

#include <stdexcept>

namespace py = pybind11;

namespace anylight::bindings {
void register_elastic(py::module_ module);
void register_faces(py::module_ module);
void register_gabor(py::module_ module);
void register_illumination(py::module_ module);
void register_images(py::module_ module);
void register_jets(py::module_ module);
void register_multigrid(py::module_ module);
void register_network(py::module_ module);
void register_threads(py::module_ module);
void register_turbo(py::module_ module);
void register_turbo_hmm(py::module_ module);
}  // namespace anylight::bindings

PYBIND11_MODULE(ANYLIGHT_MODULE, module) {
  using namespace anylight::bindings;
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      if (thrown) std::rethrow_exception(thrown);
    } catch (const std::invalid_argument& error) {
      py::set_error(py::module_::import("anylight.errors").attr("InputError"), error.what());
    }
  });
  register_elastic(module.def_submodule("elastic"));
  register_faces(module.def_submodule("faces"));
  register_gabor(module.def_submodule("gabor"));
  register_illumination(module.def_submodule("illumination"));
  register_images(module.def_submodule("images"));
  register_jets(module.def_submodule("jets"));
  register_multigrid(module.def_submodule("multigrid"));
  register_network(module.def_submodule("network"));
  register_threads(module.def_submodule("threads"));
  register_turbo(module.def_submodule("turbo"));
  register_turbo_hmm(module.def_submodule("turbo_hmm"));
}
