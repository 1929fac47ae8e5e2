#include "io/xdmf_array.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "io/scanner.hpp"

namespace weft::io {

XdmfArray::XdmfArray(const Comm& comm, const XdmfDocument& document, XmlNode item)
    : document_(document), item_(item) {
  const std::string kind = keyword(item, "ItemType", "uniform");
  const std::string format = keyword(item, "Format", "xml");
  if (kind != "uniform" || (format != "xml" && format != "hdf")) {
    document.fail(item, "data of the kind \"{}\" cannot be read. Export them as plain XML or HDF5.",
                  excerpt(kind != "uniform" ? kind : format));
  }
  is_inline(item) ? measure_text() : open_dataset(comm);
  check_dimensions();
}

void XdmfArray::open_dataset(const Comm& comm) {
  // Both the file's name and the dataset's may hold colons.
  const std::string text = document_.expanded(trimmed(item_.child_value()));
  std::size_t colon = text.rfind(":/");
  if (colon == std::string_view::npos) colon = text.find(':');
  if (colon == std::string_view::npos) {
    document_.fail(item_, "expected FILE:/DATASET but found \"{}\". Export the file again.", excerpt(text));
  }
  if (!is_utf8(text))
    document_.fail(item_, "the name \"{}\" is not valid UTF-8. Save the file as UTF-8.", excerpt(text));
  dataset_ = text.substr(colon + 1);
  try {
    shape_ = file_.emplace(Hdf5File::open(comm, document_.path().parent_path() / text.substr(0, colon)))
                 .shape(dataset_);
  } catch (const InputError& error) {
    document_.fail(item_, "{}", error.what());
  }
}

void XdmfArray::measure_text() {
  const std::string_view text = item_.child_value();
  for (Scanner in({}, text); !in.word().empty();) ++shape_.rows;
  // DOLFINx gives no type for tags, so there the text must tell.
  const std::string type = keyword(item_, "NumberType", keyword(item_, "DataType"));
  shape_.integer = type.empty() ? text.find_first_of(".eEnN") == std::string_view::npos : type != "float";
}

void XdmfArray::check_dimensions() const {
  const std::string_view dimensions = trimmed(item_.attribute("Dimensions").value());
  if (dimensions.empty()) return;
  double product = 1;
  for (Scanner in({}, dimensions); !in.at_end();) {
    const std::string_view word = in.word();
    std::uint64_t extent = 0;
    std::from_chars(word.data(), word.data() + word.size(), extent);
    product *= static_cast<double>(extent);
  }
  if (product != static_cast<double>(size())) {
    document_.fail(item_,
                   "the dimensions are \"{}\", but there are {} numbers. Copy or export the file again.",
                   excerpt(dimensions), size());
  }
}

GlobalIndex XdmfArray::rows(GlobalIndex width) const {
  if (size() == 0) return 0;
  if (width % shape_.width != 0 || size() % width != 0) {
    document_.fail(item_, "these {} by {} numbers are not rows of {}. Export the file again.", shape_.rows,
                   shape_.width, width);
  }
  return size() / width;
}

template <class T>
Array<T> XdmfArray::read(Share share, GlobalIndex width) const {
  if (rows(width) == 0 || share.count == 0) return {};
  if (file_) {
    const GlobalIndex stored_rows = width / shape_.width;
    const Share stored{share.first * stored_rows, share.count * stored_rows};
    // PETSc writes its cells in floating point.
    if (std::is_integral_v<T> && !is_integer() &&
        !std::ranges::all_of(file_->read<double>(dataset_, stored),
                             [](double value) { return value == std::floor(value); }))
      document_.fail(item_, "the dataset {} must hold integers. Export the file again.", excerpt(dataset_));
    return file_->read<T>(dataset_, stored);
  }
  Scanner in(document_.path().string(), item_.child_value(), document_.line_of(item_.text().data()));
  for (GlobalIndex skipped = 0; skipped < share.first * width; ++skipped) in.word();
  Array<T> values(share.count * width);
  for (T& value : values) value = in.number<T>(std::is_integral_v<T> ? "an integer" : "a number");
  return values;
}

template Array<double> XdmfArray::read(Share, GlobalIndex) const;
template Array<GlobalIndex> XdmfArray::read(Share, GlobalIndex) const;

std::optional<GlobalIndex> count_attribute(const XdmfDocument& document, XmlNode node,
                                           const char* attribute) {
  const std::string_view text = trimmed(node.attribute(attribute).value());
  if (text.empty()) return std::nullopt;
  GlobalIndex count = 0;
  const auto [last, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc{} || last != text.data() + text.size() || count < 0) {
    document.fail(node, "{}=\"{}\" is not a count. Export the file again.", attribute, excerpt(text));
  }
  return count;
}

}  // namespace weft::io
