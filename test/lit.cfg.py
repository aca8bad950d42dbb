import os

import lit.formats

config.name = "postfuse"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["unit", "Inputs"]
config.test_source_root = os.path.join(config.postfuse_source, "test")
config.test_exec_root = os.path.join(config.postfuse_build, "test")

tools = [os.path.join(config.postfuse_build, "bin"), config.llvm_tools]
system_path = os.pathsep.join([os.path.dirname(config.cmake), os.environ["PATH"]])
config.environment["PATH"] = os.pathsep.join([*tools, system_path])
config.environment["POSTFUSE_CACHE_DIR"] = ""
config.environment["CC"] = config.c_compiler
config.environment["CXX"] = config.cxx_compiler
config.environment["MLIR_DIR"] = config.mlir_package

# `%install` starts a test in an empty folder, with an installed postfuse in
# %prefix and in $prefix, and the build's programs off the path. The tree has been
# moved since it was installed. `lit -Dprefix=FOLDER` tests that one instead.
if config.postfuse_installs and not config.sanitizer_runtime:
    config.available_features.add("installable")
if "prefix" in lit_config.params:
    install = f"cp -a '{lit_config.params['prefix']}' staged"
else:
    install = f"cmake --install '{config.postfuse_build}' --prefix staged > staged.log"
steps = [
    "rm -rf %t && mkdir %t && cd %t",
    f"{install} && mv staged %prefix",
    "export prefix=%prefix",
    f"export 'PATH=%prefix/bin:{config.llvm_tools}:{system_path}'",
]
config.substitutions.append(("%install", " && ".join(steps)))
config.substitutions.append(("%prefix", "%t/moved"))
config.substitutions.append(("%build", config.postfuse_build))
config.substitutions.append(("%project", config.postfuse_source))

host_libraries = [
    os.path.join(config.postfuse_build, "lib", "libpostfuse.so"),
    os.path.join(config.llvm_libraries, "libmlir_runner_utils.so"),
    os.path.join(config.llvm_libraries, "libmlir_c_runner_utils.so"),
]
config.substitutions.append(("%host_libraries", ",".join(host_libraries)))

# Upstream's programs can load our libraries only after the sanitizer's. What they
# leak is not ours.
if config.sanitizer_runtime:
    preload = f"env LD_PRELOAD={config.sanitizer_runtime} LSAN_OPTIONS=detect_leaks=0"
    for program in ["mlir-opt", "mlir-runner"]:
        config.substitutions.append(
            (rf"(?<![\w/-]){program} ", f"{preload} {program} ")
        )
