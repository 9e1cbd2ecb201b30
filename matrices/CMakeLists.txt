add_library(cholfact_generators STATIC
  box_mesh.cpp elasticity.cpp element.cpp generators.cpp gmsh.cpp)
target_include_directories(cholfact_generators PUBLIC .)
target_link_libraries(cholfact_generators PUBLIC cholfact_headers)

add_executable(cholfact-gen main.cpp)
target_link_libraries(cholfact-gen PRIVATE cholfact_generators cholfact_program_support cholfact_serial_blas)
