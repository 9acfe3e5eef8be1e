#include "anylight/threads.hpp"

#include "bindings.hpp"

namespace anylight::bindings {

void register_threads(py::module_ module) {
  module.def("num_threads", &num_threads);
  module.def("set_num_threads", &set_num_threads);
  module.def("thread_is_worker", &thread_is_worker);
  module.def("set_thread_is_worker", &set_thread_is_worker);
}

}  // namespace anylight::bindings
