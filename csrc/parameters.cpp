#include "parameters.hpp"

#include <cstdint>
#include <fstream>
#include <map>

namespace ppsuite {
namespace {

template <typename Number>
Number read(std::istream& stream) {
  Number value = 0;
  stream.read(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

uint64_t read_varint(std::istream& stream) {
  uint64_t value = 0;
  for (int shift = 0, byte = 0x80; byte & 0x80 && shift < 64; shift += 7) {
    byte = read<uint8_t>(stream);
    value |= uint64_t(byte & 0x7F) << shift;
  }
  return value;
}

// A tensor has a version, a count of sequence levels, another version, and a protobuf message of its type and sides.
// Gives the bytes of values that follow, or -1.
double read_description(std::istream& stream) {
  static const std::map<uint64_t, int> kTypeBytes{{0, 1}, {1, 2},  {2, 4},  {3, 8},  {4, 2},  {5, 4},
                                                  {6, 8}, {20, 1}, {21, 1}, {22, 2}, {23, 8}, {24, 16}};
  constexpr uint64_t kType = 1 << 3, kSide = 2 << 3;
  if (read<uint32_t>(stream) || read<uint64_t>(stream) || read<uint32_t>(stream)) return -1;
  const std::streamoff length = read<uint32_t>(stream), end = stream.tellg() + length;
  if (read_varint(stream) != kType) return -1;
  const auto type = kTypeBytes.find(read_varint(stream));
  if (type == kTypeBytes.end()) return -1;
  double bytes = type->second;
  while (stream && stream.tellg() < end) {
    if (read_varint(stream) != kSide) return -1;
    bytes *= read_varint(stream);
  }
  return stream ? bytes : -1;
}

}  // namespace

bool holds_whole_tensors(const std::filesystem::path& file) {
  const std::streamoff size = std::filesystem::file_size(file);
  std::ifstream stream(file, std::ios::binary);
  while (stream.tellg() != size) {
    const double bytes = read_description(stream);
    if (!(0 <= bytes && bytes <= size - stream.tellg())) return false;
    stream.seekg(static_cast<std::streamoff>(bytes), std::ios::cur);
  }
  return true;
}

}  // namespace ppsuite
