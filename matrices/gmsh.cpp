#include <fstream>
#include <limits>
#include <locale>
#include <unordered_map>

#include "cholfact/error.hpp"
#include "mesh.hpp"

namespace cholfact::matrices {
namespace {

/// Gmsh's element types with four and with ten nodes.
bool is_tetrahedron(Count type) {
  return type == 4 || type == 11;
}

class GmshReader {
 public:
  explicit GmshReader(const std::string& path) : path_(path), file_(path) {
    if (!file_) refuse("cannot be opened");
    file_.imbue(std::locale::classic());
  }

  Mesh read() {
    if (!(file_ >> section_) || section_ != "$MeshFormat") {
      refuse("not a Gmsh mesh: it does not start with $MeshFormat");
    }
    const auto version = next<double>();
    if (next() != 0) refuse("the mesh is binary; save it as ASCII");
    const bool blocks = version >= 4.1 && version < 5;
    if (!blocks && (version < 2 || version >= 3)) refuse("save the mesh in format 4.1 or 2.2");

    while (file_ >> section_) {
      if (section_ == "$Nodes") {
        blocks ? read_node_blocks() : read_node_list();
      } else if (section_ == "$Elements") {
        blocks ? read_element_blocks() : read_element_list();
      } else {
        continue;
      }
      if (next<std::string>() != "$End" + section_.substr(1)) {
        refuse(section_ + " holds more than it declares");
      }
    }
    if (mesh_.tetrahedra.empty()) refuse("the mesh has no tetrahedra; mesh it with gmsh -3");
    return std::move(mesh_);
  }

 private:
  void read_node_list() {
    for (Count left = next(); left > 0; --left) read_point(next());
  }

  void read_node_blocks() {
    for (Count blocks = count_on_line(); blocks > 0; --blocks) {
      skip_numbers(3);
      std::vector<Count> tags;
      for (Count left = next(); left > 0; --left) tags.push_back(next());
      for (const Count tag : tags) read_point(tag);
    }
  }

  void read_element_list() {
    for (Count left = next(); left > 0; --left) {
      skip_numbers(1);
      const Count type = next();
      skip_numbers(next());
      read_element_nodes(type);
    }
  }

  void read_element_blocks() {
    for (Count blocks = count_on_line(); blocks > 0; --blocks) {
      skip_numbers(2);
      const Count type = next();
      for (Count left = next(); left > 0; --left) {
        skip_numbers(1);
        read_element_nodes(type);
      }
    }
  }

  void read_point(Count tag) {
    point_of_tag_[tag] = static_cast<Index>(mesh_.points.size());
    mesh_.points.push_back({next<double>(), next<double>(), next<double>()});
    skip_line();
  }

  void read_element_nodes(Count type) {
    if (is_tetrahedron(type)) {
      for (Index& corner : mesh_.tetrahedra.emplace_back()) {
        const Count tag = next();
        const auto found = point_of_tag_.find(tag);
        if (found == point_of_tag_.end()) {
          refuse("an element uses node " + std::to_string(tag) + ", which is not listed");
        }
        corner = found->second;
      }
    }
    skip_line();
  }

  template <class Value = Count>
  Value next() {
    Value value{};
    if (!(file_ >> value)) refuse(section_ + " is malformed or cut short");
    return value;
  }

  /// The first number of a line whose other numbers are not needed.
  Count count_on_line() {
    const Count count = next();
    skip_line();
    return count;
  }

  void skip_numbers(Count count) {
    for (; count > 0; --count) next();
  }

  void skip_line() { file_.ignore(std::numeric_limits<std::streamsize>::max(), '\n'); }

  [[noreturn]] void refuse(const std::string& cause) const {
    throw Error(ErrorKind::bad_input, path_ + ": " + cause);
  }

  std::string path_;
  std::ifstream file_;
  std::string section_;
  std::unordered_map<Count, Index> point_of_tag_;
  Mesh mesh_;
};

}  // namespace

Mesh read_gmsh(const std::string& path) {
  return GmshReader(path).read();
}

}  // namespace cholfact::matrices
