import os

import lit.formats

config.name = "postfuse"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["unit", "Inputs"]
config.test_source_root = os.path.join(config.postfuse_source, "test")
config.test_exec_root = os.path.join(config.postfuse_build, "test")

tools = [os.path.join(config.postfuse_build, "bin"), config.llvm_tools]
config.environment["PATH"] = os.pathsep.join([*tools, os.environ["PATH"]])
config.substitutions.append(("%project", config.postfuse_source))

host_libraries = [
    os.path.join(config.postfuse_build, "lib", "libpostfuse.so"),
    os.path.join(config.llvm_libraries, "libmlir_runner_utils.so"),
    os.path.join(config.llvm_libraries, "libmlir_c_runner_utils.so"),
]
config.substitutions.append(("%host_libraries", ",".join(host_libraries)))
