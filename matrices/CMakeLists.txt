add_library(cholfact_generators STATIC
  box_mesh.cpp changes.cpp elasticity.cpp element.cpp generators.cpp gmsh.cpp networks.cpp signed.cpp)
target_include_directories(cholfact_generators PUBLIC .)
target_link_libraries(cholfact_generators PUBLIC cholfact_headers)
