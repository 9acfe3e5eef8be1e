#include "anylight/turbo.hpp"

#include "bindings.hpp"

namespace anylight::bindings {

void register_turbo(py::module_ module) {
  module.def("forward_backward", [](const Array<float>& log_emissions, const Array<float>& taps,
                                    float floor, int rounds, bool statistics) {
    const auto* shape = log_emissions.shape();
    const Index rows = shape[0], cols = shape[1], lanes = shape[4], width = taps.shape(4);
    Array<float> posterior({rows, cols, Index{shape[2]}, Index{shape[3]}, lanes});
    Array<float> log_likelihood(statistics ? lanes : 0);
    Array<float> counts({Index{2}, rows, cols, Index{2}, width, statistics ? lanes : 0});
    TurboResults results{posterior.mutable_data()};
    if (statistics) {
      results.log_likelihood = log_likelihood.mutable_data();
      results.edge_counts = counts.mutable_data();
    }
    {
      const py::gil_scoped_release release;
      forward_backward({rows, cols}, {shape[2], shape[3]}, lanes, log_emissions.data(),
                       {taps.data(), width / 2, floor}, rounds, results);
    }
    return py::make_tuple(posterior, log_likelihood, counts);
  });
}

}  // namespace anylight::bindings
