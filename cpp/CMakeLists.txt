# Globbed, so that a new rule is one file and one line in the registry.
file(GLOB sources CONFIGURE_DEPENDS src/*/*.cpp)
add_library(conbandit STATIC ${sources})
add_library(conbandit::conbandit ALIAS conbandit)
target_compile_features(conbandit PUBLIC cxx_std_20)
target_include_directories(conbandit
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/include> $<INSTALL_INTERFACE:include>
  PRIVATE src)
conbandit_use_eigen(conbandit)
set_source_files_properties(src/support/build_info.cpp PROPERTIES
  COMPILE_DEFINITIONS CONBANDIT_VERSION="${PROJECT_VERSION}")

# Most of a small file's build time is the headers of the standard library and of Eigen, so each
# folder is compiled as one file. Private names must therefore differ within a folder.
set_target_properties(conbandit PROPERTIES UNITY_BUILD ${CONBANDIT_UNITY} UNITY_BUILD_MODE GROUP)
foreach(source ${sources})
  # CI looks for the prefetches of these in their own objects.
  if(NOT source MATCHES "/(linear_scores|quantized_catalog|id_table|population)\\.cpp$")
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME folder)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
  endif()
endforeach()

target_link_libraries(conbandit PRIVATE Threads::Threads)
if(CONBANDIT_OPENMP)
  find_package(OpenMP COMPONENTS CXX)
endif()
if(CONBANDIT_OPENMP AND OpenMP_CXX_FOUND)
  target_link_libraries(conbandit PRIVATE OpenMP::OpenMP_CXX)
else()
  message(STATUS "No OpenMP: conbandit will run on one thread")
endif()

include(../cmake/Variants.cmake)
set(variant_libraries ${variant_libraries} PARENT_SCOPE)
include(../cmake/Install.cmake)

if(SKBUILD OR CONBANDIT_DEVELOP)
  include(../cmake/PythonModule.cmake)
endif()
if(CONBANDIT_TESTS)
  add_subdirectory(tests)
endif()
