// What the binding files share. Python checks shapes and values; a binding only makes views and
// releases the GIL.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include "anylight/views.hpp"

namespace anylight::bindings {

namespace py = pybind11;

// An array of another type or layout is converted on the way in.
template <typename T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;

// The first axis by all the others.
template <typename T>
View<const T> view(const Array<T>& array) {
  const Index rows = array.shape(0);
  return {array.data(), rows, rows ? array.size() / rows : 0};
}

template <typename T>
View<T> mutable_view(Array<T>& array) {
  const View<const T> shape = view(array);
  return {array.mutable_data(), shape.rows, shape.cols};
}

}  // namespace anylight::bindings
