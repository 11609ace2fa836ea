// Arrays that never change, so that models can share them with each other and with a mapped file.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "support/bytes.hpp"
#include "support/file_bytes.hpp"

namespace conbandit {

// For memory that has not been touched yet. Reading small pages, one here and one there, spends a
// fifth of its time on finding them.
void prefer_huge_pages(void* start, std::size_t size);

// Bytes that start on a cache line and are not initialised.
std::shared_ptr<char> allocate_lines(std::size_t size);

// The bytes of a Column. Some room is left after them, in memory and in a file. A longer column
// takes that room unless another one is using it, so appending seldom copies.
class ColumnBytes {
 public:
  static constexpr std::size_t with_room(std::size_t size) { return size + size / 64; }

  ColumnBytes() = default;
  ColumnBytes(std::shared_ptr<char> memory, std::size_t size, std::size_t capacity);

  [[nodiscard]] std::string_view view() const { return view_; }
  [[nodiscard]] ColumnBytes with(std::string_view more) const;

  void save(Writer& writer) const;
  // It points into `file`, which is what the reader reads.
  static ColumnBytes load(Reader& reader, const FileBytes& file, std::size_t value_size);

 private:
  struct Memory;
  struct Claim;

  std::shared_ptr<const Claim> claim_;
  std::string_view view_;
};

// Readies a vector to become a Column of `size` values without a copy.
template <class T, class Allocator>
void reserve_column(std::vector<T, Allocator>& values, std::size_t size) {
  if (values.capacity() >= ColumnBytes::with_room(size)) return;
  std::vector<T, Allocator> roomy;
  roomy.reserve(ColumnBytes::with_room(size));
  prefer_huge_pages(roomy.data(), roomy.capacity() * sizeof(T));
  roomy.assign(values.begin(), values.end());
  values.swap(roomy);
}

template <class T>
class Column {
 public:
  Column() = default;
  template <class Allocator>
  explicit Column(std::vector<T, Allocator> values) {
    const std::size_t size = values.size();
    reserve_column(values, size);
    values.resize(ColumnBytes::with_room(size));
    const auto held = std::make_shared<std::vector<T, Allocator>>(std::move(values));
    bytes_ = {
        {held, reinterpret_cast<char*>(held->data())}, size * sizeof(T), held->size() * sizeof(T)};
  }

  [[nodiscard]] const T* data() const { return reinterpret_cast<const T*>(bytes().data()); }
  [[nodiscard]] std::size_t size() const { return bytes().size() / sizeof(T); }
  [[nodiscard]] bool empty() const { return bytes().empty(); }
  [[nodiscard]] const T& operator[](std::size_t i) const { return data()[i]; }
  [[nodiscard]] std::span<const T> all() const { return {data(), size()}; }
  [[nodiscard]] std::string_view bytes() const { return bytes_.view(); }

  // Copies of this column stay as they were.
  void append(std::span<const T> more) {
    bytes_ = bytes_.with({reinterpret_cast<const char*>(more.data()), more.size_bytes()});
  }

  void save(Writer& writer) const { bytes_.save(writer); }
  void load(Reader& reader, const FileBytes& file) {
    bytes_ = ColumnBytes::load(reader, file, sizeof(T));
  }

 private:
  ColumnBytes bytes_;
};

// Refuses ends that do not rise to `total`.
void check_ends(const Reader& reader, std::span<const std::uint64_t> ends, std::size_t total);

// A list of values for each row.
template <class T>
class ListColumn {
 public:
  // Calls list_of(i), for i from 0 to count - 1, for each new row's values.
  template <class ListOf>
  void append(std::size_t count, const ListOf& list_of) {
    std::vector<T> values;
    std::vector<std::uint64_t> ends(count);
    for (std::size_t i = 0; i < count; ++i) {
      const auto& list = list_of(i);
      values.insert(values.end(), list.begin(), list.end());
      ends[i] = values_.size() + values.size();
    }
    values_.append(values);
    ends_.append(ends);
  }

  [[nodiscard]] std::size_t size() const { return ends_.size(); }
  [[nodiscard]] std::span<const T> operator[](std::size_t row) const {
    return {values_.data() + (row > 0 ? ends_[row - 1] : 0), values_.data() + ends_[row]};
  }
  [[nodiscard]] const Column<T>& values() const { return values_; }
  [[nodiscard]] std::uint64_t digest(std::uint64_t before) const {
    return chain(chain(before, values_.bytes()), ends_.bytes());
  }

  void save(Writer& writer) const {
    values_.save(writer);
    ends_.save(writer);
  }
  void load(Reader& reader, const FileBytes& file, std::size_t rows) {
    values_.load(reader, file);
    ends_.load(reader, file);
    reader.require(ends_.size() == rows, "a column has the wrong length");
    check_ends(reader, ends_.all(), values_.size());
  }

 private:
  Column<T> values_;
  Column<std::uint64_t> ends_;
};

using TextColumn = ListColumn<char>;

inline std::string_view text_at(const TextColumn& column, std::size_t row) {
  return {column[row].data(), column[row].size()};
}

}  // namespace conbandit
