#include "anylight/turbo_hmm.hpp"

#include "bindings.hpp"

namespace anylight::bindings {
namespace {

using Codes = Array<FeatureCode>;

// The mixtures are rows x columns x components [x dimensions]. An empty `s2` turns illumination
// off, and `passes` is 0 for the banded solve.
TurboHmm make(const Array<float>& weights, const Array<float>& offsets,
              const Array<float>& variances, const Array<float>& taps, const Array<float>& s2,
              float unit, int iterations, int rounds, int passes, float adaptation) {
  return TurboHmm({{{offsets.shape(0), offsets.shape(1)}, offsets.shape(3)},
                   offsets.shape(2),
                   unit,
                   weights.data(),
                   offsets.data(),
                   variances.data(),
                   {taps.data(), taps.shape(4) / 2},
                   s2.size() ? s2.data() : nullptr},
                  {iterations,
                   rounds,
                   {passes ? FieldMethod::kPasses : FieldMethod::kBanded, passes},
                   adaptation});
}

Array<float> score(const TurboHmm& model, const Codes& query, const Codes& templates) {
  Array<float> scores(templates.shape(0));
  float* const out = scores.mutable_data();
  {
    const py::gil_scoped_release released;
    model.score(query.data(), view(templates), out);
  }
  return scores;
}

py::tuple explain(const TurboHmm& model, const Codes& query, const Codes& reference) {
  const Index rows = query.shape(0), cols = query.shape(1);
  Array<float> shifts({rows, cols, Index{2}}), field({rows, cols, query.shape(2)});
  Array<float> evidence({rows, cols});
  const TurboHmmExplanation out{shifts.mutable_data(), field.mutable_data(),
                                evidence.mutable_data()};
  {
    const py::gil_scoped_release released;
    model.explain(query.data(), reference.data(), out);
  }
  return py::make_tuple(shifts, field, evidence);
}

// `sums` holds zeroed, contiguous float64 arrays under the names of TurboHmmStatistics.
void accumulate(const TurboHmm& model, const Codes& queries, const Codes& templates,
                const Array<std::int32_t>& rows, const Array<float>& s2_candidates,
                const py::dict& sums) {
  const auto sum = [&](const char* name) {
    return static_cast<double*>(sums[name].cast<py::array>().mutable_data());
  };
  const TurboHmmStatistics statistics{
      sum("log_likelihood"),
      sum("occupancy"),
      sum("errors"),
      sum("squared_errors"),
      sum("edge_counts"),
      sum("squared_steps"),
      {sum("s2_evidence"), s2_candidates.shape(0), s2_candidates.shape(1)},
      s2_candidates.data()};
  const py::gil_scoped_release released;
  model.accumulate({view(queries), view(templates), view(rows)}, statistics);
}

}  // namespace

void register_turbo_hmm(py::module_ module) {
  py::class_<TurboHmm>(module, "Kernel", py::module_local())
      .def(py::init(&make))
      .def("score", &score)
      .def("explain", &explain)
      .def("accumulate", &accumulate);
}

}  // namespace anylight::bindings
