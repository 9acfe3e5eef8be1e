#include "anylight/illumination.hpp"

#include "bindings.hpp"

namespace anylight::bindings {
namespace {

// `passes` is 0 for the banded solve. None if a value is out of range.
py::object solve(const Array<float>& residual, const Array<float>& variance, const Array<float>& s2,
                 int passes) {
  const GridShape grid{residual.shape(0), residual.shape(1)};
  const Index dims = s2.size();
  Array<float> field(std::vector<Index>(residual.shape(), residual.shape() + residual.ndim()));
  const FieldOptions options{passes ? FieldMethod::kPasses : FieldMethod::kBanded, passes};
  const View<float> out{field.mutable_data(), grid.size(), dims};
  bool solved;
  {
    const py::gil_scoped_release released;
    solved = solve_illumination(grid, {residual.data(), grid.size(), dims},
                                {variance.data(), grid.size(), dims}, s2.data(), options, out);
  }
  return solved ? py::object(field) : py::none();
}

}  // namespace

void register_illumination(py::module_ module) { module.def("solve", &solve); }

}  // namespace anylight::bindings
