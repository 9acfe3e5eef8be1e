#include "anylight/elastic.hpp"

#include <pybind11/stl.h>

#include <cstring>
#include <optional>

#include "bindings.hpp"

namespace anylight::bindings {
namespace {

using namespace elastic;
using Bytes = Array<std::int8_t>;
using Layers = std::vector<Array<float>>;
using Rows = std::optional<Array<Index>>;

static_assert(alignof(Template) == 1);

struct PreparedFace {
  Probe face;
};

// A template is the start of each row, so that a row may go on with other data.
References references_in(const Bytes& stack, const Rows& rows = {}) {
  const auto bytes = view("templates", stack);
  check::count("the length of a template", bytes.cols, sizeof(Template), 1 << 20);
  if (rows) check_shape("rows", *rows, {kAny});
  References chosen(rows ? rows->size() : bytes.rows);
  for (Index i = 0; i < static_cast<Index>(chosen.size()); ++i) {
    const Index row = rows ? rows->data()[i] : i;
    check::count("a row", row, 0, bytes.rows - 1);
    chosen[i] = reinterpret_cast<const Template*>(bytes.row(row));
  }
  return chosen;
}

// Returns a new array, which `fill` writes without the GIL.
template <typename Fill>
Array<float> filled(std::vector<Index> shape, Fill fill) {
  Array<float> result(shape);
  float* const data = result.mutable_data();
  {
    const py::gil_scoped_release released;
    fill(data);
  }
  return result;
}

Network network_of(const Layers& layers) {
  Network network;
  for (const Array<float>& layer : layers) {
    const auto weights = view("a layer", layer);
    network.push_back(
        {weights.rows - 1, weights.cols, {weights.data, weights.data + layer.size()}});
  }
  return network;
}

Matcher make(bool logarithm, const Bytes& mean_jets, const Array<float>& usual,
             const Layers& site_whitening, const Layers& face_whitening, const Layers& site,
             const Layers& face, const Layers& evidence) {
  check_shape("mean_jets", mean_jets, {kSites.size(), kJet});
  check_shape("usual", usual, {kFeatures, kSites.size()});
  Model model{logarithm,
              {},
              {},
              network_of(site_whitening),
              network_of(face_whitening),
              network_of(site),
              network_of(face),
              network_of(evidence)};
  std::memcpy(model.mean_jets, mean_jets.data(), sizeof model.mean_jets);
  std::memcpy(model.usual, usual.data(), sizeof model.usual);
  return Matcher(model);
}

PreparedFace prepare(const Matcher& matcher, const Array<float>& crop,
                     const std::optional<Array<std::uint8_t>>& inside,
                     const std::optional<Array<float>>& plain) {
  const auto grey = view("the crop", crop);
  const auto mask = inside ? view("inside", *inside) : View<const std::uint8_t>{};
  const auto before = plain ? view("the plain crop", *plain) : ConstImage{};
  const py::gil_scoped_release released;
  return {matcher.prepare(grey, mask, before)};
}

template <typename Record>
Bytes bytes_of(const Record& record) {
  return Bytes(sizeof record, reinterpret_cast<const std::int8_t*>(&record));
}

Bytes reference(const PreparedFace& probe) {
  return bytes_of([&] {
    const py::gil_scoped_release released;
    return template_of(*probe.face);
  }());
}

Array<float> score(const Matcher& matcher, const PreparedFace& probe, const Bytes& stack) {
  const References chosen = references_in(stack);
  return filled({stack.shape(0)}, [&](float* out) { matcher.score(*probe.face, chosen, out); });
}

Array<float> terms(const PreparedFace& probe, const Bytes& stack) {
  const References chosen = references_in(stack);
  return filled({stack.shape(0), kTerms, kSites.size()},
                [&](float* out) { score_terms(*probe.face, chosen, out); });
}

Array<float> sketch(const PreparedFace& probe, const Bytes& stack, const Rows& rows, bool close,
                    bool mirror) {
  const References chosen = references_in(stack, rows);
  return filled({static_cast<Index>(chosen.size())},
                [&](float* out) { sketch_scores(*probe.face, chosen, {close, mirror}, out); });
}

py::tuple network_inputs(const Matcher& matcher, const PreparedFace& probe) {
  Array<float> face(kFaceInputs);
  float* const of_face = face.mutable_data();
  const auto site = filled({kSiteInputs, kSites.size()},
                           [&](float* out) { matcher.network_inputs(*probe.face, out, of_face); });
  return py::make_tuple(site, face);
}

py::tuple explain(const Matcher& matcher, const PreparedFace& probe, const Bytes& row) {
  check_shape("the template", row, {sizeof(Template)});
  const auto found = matcher.explain(*probe.face, *reinterpret_cast<const Template*>(row.data()));
  const auto grid = [](const SiteMap& map) {
    return Array<float>({kSites.rows, kSites.cols}, map.data());
  };
  return py::make_tuple(grid(found.shift_x), grid(found.shift_y), grid(found.light),
                        grid(found.evidence), found.mirrored);
}

}  // namespace

void register_elastic(py::module_ module) {
  module.attr("IMAGE_SHAPE") = py::make_tuple(kImage.rows, kImage.cols);
  module.attr("SITES") = py::make_tuple(kSites.rows, kSites.cols);
  module.attr("FIRST_SITE") = py::make_tuple(kFirstSiteY, kFirstSiteX);
  module.attr("STEP") = kStep;
  module.attr("JET") = kJet;
  module.attr("FEATURES") = Index{kFeatures};
  module.attr("TEXTURE_FEATURES") = Index{kNovelty};
  module.attr("SITE_INPUTS") = kSiteInputs;
  module.attr("FACE_INPUTS") = kFaceInputs;
  module.attr("TERMS") = Index{kTerms};
  module.attr("KINDS") = kKinds;
  module.attr("MOST_AT_SITE") = kMostAtSite;
  module.attr("UNDECIDED") = kUndecided;
  module.attr("TEMPLATE_BYTES") = sizeof(Template);
  module.attr("JETS_OFFSET") = offsetof(Template, jets);
  module.attr("SUMMARY_OFFSET") = offsetof(Template, summary);
  module.attr("VISIBLE_SHARE_OFFSET") = offsetof(Summary, visible_share);
  module.attr("UPRIGHT_OFFSET") = offsetof(Summary, is_upright);
  module.attr("JET_SCALE") = kJetScale;
  module.attr("SHARE_SCALE") = kShareScale;
  module.attr("NO_FACE_SCORE") = kNoFaceScore;
  py::class_<PreparedFace>(module, "Probe");
  module.def("template_of", &reference);
  module.def("summary_of",
             [](const PreparedFace& probe) { return bytes_of(summary_of(*probe.face)); });
  module.def("sketch_scores", &sketch);
  module.def("score_terms", &terms);
  py::class_<Matcher>(module, "Matcher")
      .def(py::init(&make))
      .def("prepare", &prepare)
      .def("score", &score)
      .def("explain", &explain)
      .def("network_inputs", &network_inputs);
}

}  // namespace anylight::bindings
